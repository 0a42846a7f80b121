//! Anvil's dumped state, as a genesis file.

use std::collections::BTreeMap;
use std::path::Path;

use alloy_primitives::{Address, U64};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

use crate::admin::unix_time;
use crate::conditions::{TRADER, TRADER_BALANCE};
use crate::error::{Error, Result};
use crate::{CHAIN_ID, json};

/// The gas of a block, as on Ethereum.
pub(super) const GAS_LIMIT: u64 = 60_000_000;

/// Anvil and geth write an account alike, so its text is copied as it is.
type Accounts = BTreeMap<Address, Box<RawValue>>;

#[derive(Deserialize)]
struct Dump {
    accounts: Accounts,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Genesis {
    config: Map<String, Value>,
    timestamp: U64,
    gas_limit: U64,
    difficulty: U64,
    alloc: Accounts,
}

/// `template` is geth's own development genesis, which has the forks and their system contracts.
pub(super) fn write(template: &[u8], dump: &Path, file: &Path) -> Result<()> {
    let malformed = |error| Error::decode("geth's genesis", error);
    let mut genesis: Genesis = serde_json::from_slice(template).map_err(malformed)?;
    genesis.config.insert("chainId".to_owned(), CHAIN_ID.into());
    // Ethereum has not reached this fork.
    genesis.config.remove("bogotaTime");
    (genesis.timestamp, genesis.gas_limit) = (U64::from(unix_time()), U64::from(GAS_LIMIT));

    for (address, account) in json::read::<Dump>(dump)?.accounts {
        genesis.alloc.entry(address).or_insert(account);
    }
    let funded = to_raw_value(&json!({ "balance": TRADER_BALANCE })).map_err(malformed)?;
    genesis.alloc.insert(TRADER.address, funded);
    json::write(file, &genesis)
}
