//! Cached chain states: the base, and each further protocol as a layer on the one before.

use std::collections::BTreeSet;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use alloy_primitives::{Bytes, U64};
use flate2::read::GzDecoder;
use serde_json::{Value, json};

use crate::admin::unix_time;
use crate::anvil::{self, Origin};
use crate::cache::{Cache, Entry, Staging};
use crate::error::{Error, Result};
use crate::process::Process;
use crate::setup::Setup;
use crate::{Admin, Info, Protocol, base, json};

/// Covers the pinned versions, the Solidity and the deploying code; see `build.rs`.
const FINGERPRINT: &str = env!("SOURCE_FINGERPRINT");
const CHAIN_FILE: &str = "chain.json";
const INFO_FILE: &str = "info.json";

/// A cache entry with a dumped chain and its address book.
pub(crate) struct State(PathBuf);

impl State {
    /// The state with the base and `protocols`. Builds the layers that the cache lacks.
    pub(crate) async fn with(protocols: &[Protocol], cache: &Cache<'_>) -> Result<Self> {
        let mut inputs = vec![FINGERPRINT];
        let mut state = match cache.entry("states", "base", &inputs).await? {
            Entry::Ready(folder) => Self(folder),
            Entry::Vacant(staging) => Self::build_base(staging, cache).await?,
        };
        // Sorted, so that the order in which they are asked for makes no second entry.
        let needed = protocols.iter().flat_map(|protocol| protocol.needs()).chain(protocols);
        for protocol in BTreeSet::from_iter(needed.copied()) {
            inputs.push(protocol.name());
            state = match cache.entry("states", protocol.name(), &inputs).await? {
                Entry::Ready(folder) => Self(folder),
                Entry::Vacant(staging) => state.build_layer(protocol, staging, cache).await?,
            };
        }
        Ok(state)
    }

    /// Anvil's dump of the chain.
    pub(crate) fn chain_file(&self) -> PathBuf {
        self.0.join(CHAIN_FILE)
    }

    pub(crate) fn info(&self) -> Result<Info> {
        json::read(&self.0.join(INFO_FILE))
    }

    /// Starts anvil on this state, with its clock at the present.
    pub(crate) async fn launch(&self, cache: &Cache<'_>, port: u16) -> Result<(Process, Admin)> {
        let file = self.chain_file();
        let (anvil, admin) = anvil::start(cache, Origin::State(&file), self.info()?, port).await?;
        admin.set_time(unix_time()).await?;
        Ok((anvil, admin))
    }

    async fn build_base(staging: Staging, cache: &Cache<'_>) -> Result<Self> {
        let origin = Origin::Genesis(unix_time() - base::AGE);
        let (_anvil, admin) = anvil::start(cache, origin, Info::default(), 0).await?;
        let mut setup = Setup { admin, cache };
        base::deploy(&mut setup).await?;
        Self::save(&setup.admin, staging).await
    }

    async fn build_layer(
        &self,
        protocol: Protocol,
        staging: Staging,
        cache: &Cache<'_>,
    ) -> Result<Self> {
        let (_anvil, admin) = self.launch(cache, 0).await?;
        let mut setup = Setup { admin, cache };
        protocol.deploy(&mut setup).await?;
        Self::save(&setup.admin, staging).await
    }

    async fn save(admin: &Admin, staging: Staging) -> Result<Self> {
        let dump: Bytes = admin.request("anvil_dumpState", json!([])).await?;
        write_chain(&dump, &staging.path().join(CHAIN_FILE))?;
        json::write(&staging.path().join(INFO_FILE), &admin.info)?;
        staging.commit().map(Self)
    }
}

/// Writes a dump without its call traces: they are most of its size, and so of every start's time.
fn write_chain(gzipped: &[u8], file: &Path) -> Result<()> {
    let mut chain: Value = serde_json::from_reader(BufReader::new(GzDecoder::new(gzipped)))
        .map_err(|error| Error::decode("anvil's state dump", error))?;
    for transaction in chain["transactions"].as_array_mut().into_iter().flatten() {
        transaction["info"]["traces"] = json!([]);
    }
    if let Some(blocks) = chain["blocks"].as_array_mut() {
        keep_first_genesis(blocks);
    }
    json::write(file, &chain)
}

/// Anvil makes a block 0 of the present before it loads a state, and dumps that too. Loaded in place
/// of the real one, it would be younger than block 1, and mislead every search by time.
fn keep_first_genesis(blocks: &mut Vec<Value>) {
    let genesis_time = |block: &Value| {
        let header = Some(&block["header"]).filter(|header| header["number"] == "0x0")?;
        header["timestamp"].as_str()?.parse::<U64>().ok()
    };
    let first = blocks.iter().filter_map(genesis_time).min();
    blocks.retain(|block| genesis_time(block).is_none_or(|time| Some(time) == first));
}
