//! A chain's agents, searchable. Each call carries the work on for a bounded time.

mod files;
mod listing;
mod ranking;

use std::collections::HashMap;
use std::sync::Arc;

use bardo_tools_runtime::history::Coverage;
use bardo_tools_runtime::prelude::*;
use tokio::sync::{Mutex, OwnedMutexGuard};

use self::files::Files;
use self::listing::Listing;
pub(crate) use self::ranking::terms;
use crate::Registration;

/// How much of the registry a search saw.
#[output]
pub struct Searched {
    /// The blocks whose registrations are known.
    pub blocks: Coverage,
    /// The agents that registered, or changed their URI, in those blocks.
    pub agents: usize,
    /// Those whose file has not been tried yet. Calling again reads more of them.
    pub files_pending: usize,
    /// Those whose file is missing, malformed, unreachable or at a refused URL.
    pub files_unreadable: usize,
}

/// The index of each chain, by id.
#[derive(Default)]
struct Indexes(parking_lot::Mutex<HashMap<u64, Arc<Mutex<Index>>>>);

#[derive(Default)]
pub(crate) struct Index {
    listing: Listing,
    files: Files,
}

impl Index {
    /// The chain's index, brought up to the view that comes with it. Other searches of the chain
    /// wait until it is dropped. One that had to wait leaves the slow work to a later call, so that a
    /// queue of outsiders holds the owner up for one round and no more.
    pub(crate) async fn current(
        ctx: &ToolContext,
        chain: Option<ChainRef>,
    ) -> Result<(OwnedMutexGuard<Self>, View, Searched)> {
        let chain = ctx.chain(chain)?;
        let shared =
            Arc::clone(ctx.state::<Indexes>().0.lock().entry(chain.spec().id).or_default());
        let (mut index, is_thorough) = match Arc::clone(&shared).try_lock_owned() {
            Ok(index) => (index, true),
            Err(_) => (shared.lock_owned().await, false),
        };
        // Taken under the lock, or a view older than the index would look like a rollback.
        let view = chain.view().await?;
        let Self { listing, files } = &mut *index;
        let blocks = listing.follow(ctx, &view, is_thorough).await?;
        files.refresh(ctx, view.spec().id, &listing.agents, is_thorough).await?;

        let (agents, (read, unreadable)) = (listing.agents.len(), files.counts());
        let files_pending = agents - read - unreadable;
        Ok((index, view, Searched { blocks, agents, files_pending, files_unreadable: unreadable }))
    }

    /// The active agents that have any word of `query`, best first.
    pub(crate) fn ranked(&self, query: &str) -> impl Iterator<Item = (u64, &Registration)> {
        self.active(self.files.ranking.best(query))
    }

    /// The active agents, newest first.
    pub(crate) fn newest(&self) -> impl Iterator<Item = (u64, &Registration)> {
        self.active(self.listing.agents.keys().rev().copied())
    }

    fn active(
        &self,
        ids: impl IntoIterator<Item = u64>,
    ) -> impl Iterator<Item = (u64, &Registration)> {
        let known = ids.into_iter().filter_map(|id| Some((id, self.files.registration(id)?)));
        known.filter(|(_, registration)| registration.active)
    }
}
