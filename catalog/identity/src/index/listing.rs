//! Which agents there are and where their files are, from the registry's logs.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use alloy_primitives::keccak256;
use alloy_sol_types::SolEvent;
use bardo_tools_runtime::history::{Coverage, Filter, Record};
use bardo_tools_runtime::prelude::*;

use crate::abi::Identities::{Registered, URIUpdated};
use crate::contract::IDENTITY;
use crate::registration::File;
use crate::web::embedded;

/// Longer than any URL that servers take.
const MAX_URL_BYTES: usize = 2_048;

/// An agent's latest URI.
pub(super) struct Pointer {
    /// The block and index of the log that set it.
    place: (u64, u64),
    pub(super) digest: B256,
    pub(super) target: Target,
}

pub(super) enum Target {
    Url(String),
    /// What the URI itself holds, if that is a file. It is kept in place of the much longer URI.
    Embedded(Option<Box<File>>),
}

pub(super) type Agents = BTreeMap<u64, Pointer>;

#[derive(Default)]
pub(super) struct Listing {
    pub(super) agents: Agents,
    /// The blocks that were read, and the hash of the last.
    read: Option<(Coverage, B256)>,
}

impl Listing {
    /// Reads the blocks since the last call, then further back. Nothing changes between awaits but
    /// in whole steps, so a call that is dropped leaves it right.
    pub(super) async fn follow(
        &mut self,
        ctx: &ToolContext,
        view: &View,
        goes_back: bool,
    ) -> Result<Coverage> {
        let head = view.block();
        if let Some((Coverage { to_block, .. }, hash)) = self.read
            && (to_block > head.number || view.block_at(to_block).await?.hash != hash)
        {
            *self = Self::default();
        }
        let known = self.read.map(|(coverage, _)| coverage);
        let first = known.map_or(0, |known| known.to_block + 1);
        let recent = match known {
            Some(known) if first > head.number => known,
            _ => self.take_in(ctx, view, first..=head.number).await?,
        };
        let joined = known.filter(|_| recent.from_block <= first);
        let mut all = Coverage { to_block: head.number, ..joined.unwrap_or(recent) };
        self.read = Some((all, head.hash));

        if goes_back && joined.is_some() && !all.complete {
            // A node that keeps no older logs leaves the coverage as it is.
            match self.take_in(ctx, view, 0..=all.from_block - 1).await {
                Ok(older) => all = Coverage { to_block: head.number, ..older },
                Err(error) => tracing::debug!(%error, "older agents stay unlisted"),
            }
            self.read = Some((all, head.hash));
        }
        Ok(all)
    }

    /// Reads back from the end of `blocks`. `complete` says that no agent is older.
    async fn take_in(
        &mut self,
        ctx: &ToolContext,
        view: &View,
        blocks: RangeInclusive<u64>,
    ) -> Result<Coverage> {
        let events = vec![Registered::SIGNATURE_HASH, URIUpdated::SIGNATURE_HASH];
        let filter = Filter::new().address(view.spec().contract(IDENTITY)?).event_signature(events);
        let mut scan = ctx.scan(view, filter, blocks)?.into_backfill();
        let (mut found, mut saw_first_agent) = (Agents::new(), false);
        // Ids count up from 0, so the search ends there, however old the chain is.
        while !saw_first_agent && let Some(page) = scan.next_page().await? {
            for record in &page {
                let Some((id, uri, is_new)) = decode(record) else { continue };
                saw_first_agent |= is_new && id == 0;
                found.entry(id).or_insert_with(|| Pointer::new(record, uri));
            }
        }
        for (id, pointer) in found {
            if self.agents.get(&id).is_none_or(|known| known.place < pointer.place) {
                self.agents.insert(id, pointer);
            }
        }
        let coverage = scan.coverage();
        Ok(Coverage { complete: saw_first_agent || coverage.from_block == 0, ..coverage })
    }
}

/// The agent, its URI, and whether this is its registration.
fn decode(record: &Record) -> Option<(u64, String, bool)> {
    let (agent, uri, is_new) = match record.decode::<Registered>() {
        Some(event) => (event.agent, event.uri, true),
        None => record.decode::<URIUpdated>().map(|event| (event.agent, event.uri, false))?,
    };
    Some((agent.try_into().ok()?, uri, is_new))
}

impl Pointer {
    fn new(record: &Record, uri: String) -> Self {
        let (place, digest) = ((record.block, record.log_index), keccak256(&uri));
        let target = match embedded(&uri) {
            Some(json) => Target::Embedded(json.ok().map(|json| File::of(&json).into())),
            None if uri.is_empty() || uri.len() > MAX_URL_BYTES => Target::Embedded(None),
            None => Target::Url(uri),
        };
        Self { place, digest, target }
    }
}
