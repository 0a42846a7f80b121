//! What needs no chain. The rest is in `tests/writes/pipeline`.

use std::time::Duration;

use bardo_tools_runtime::chain::NetworkSettings;
use bardo_tools_runtime::spec::ChainSettings;
use bardo_tools_runtime::{Networks, Store};
use serde_json::{Value, json};

use crate::action::{Proposal, Record};
use crate::pipeline::check_committable;
use crate::policy::Decision;
use crate::settings::WalletSettings;
use crate::{Backend, Custody, CustodyConfig, Limits};

/// A record as release 1.0 stores it, with one of each kind of effect, op and fate. Never edit it:
/// stores hold records like it, and one that cannot be read blocks its wallet.
const STORED_ACTION: &str = include_str!("action-1.0.json");

/// Whether `new` has all that `old` has. It may have more fields.
fn keeps(new: &Value, old: &Value) -> bool {
    match old {
        Value::Object(fields) => fields.iter().all(|(name, old)| keeps(&new[name], old)),
        Value::Array(items) => items.iter().enumerate().all(|(at, old)| keeps(&new[at], old)),
        _ => new == old,
    }
}

#[test]
fn stored_records_stay_readable() {
    let record = Record::from_json(STORED_ACTION.as_bytes()).unwrap();
    let rewritten = serde_json::from_str(&record.to_json().unwrap()).unwrap();
    assert!(keeps(&rewritten, &serde_json::from_str(STORED_ACTION).unwrap()));

    let address = "0x1111111111111111111111111111111111111111";
    let stored = json!([
        { "halt": { "reason": "A test.", "by": "owner", "since": 1, "all": true } },
        { "limit": ["max_value_per_day", "100"] },
        { "allow": { "kind": "recipient", "chain_id": 1, "address": address } },
    ]);
    let decisions: Vec<Decision> = serde_json::from_value(stored.clone()).unwrap();
    assert!(keeps(&json!(decisions), &stored));
}

/// The check is synchronous, so no endpoint is dialled whatever it decides.
#[test]
fn a_keyless_endpoint_takes_no_commit_and_no_part_of_one() {
    let base =
        ChainSettings { rpc: vec!["http://127.0.0.1:1".parse().unwrap()], ..Default::default() };
    let (chains, timeout) = ([("base".to_owned(), base)].into(), Duration::from_secs(1));
    let settings =
        NetworkSettings { chains, public_endpoints: true, token_lists: Vec::new(), timeout };
    let networks = Networks::new(settings, Default::default()).unwrap();
    let key = WalletSettings { private_key: Some("11".repeat(32).into()), ..Default::default() };
    let custody = Custody::new(&CustodyConfig::LocalKey, &key, None, networks.chains()).unwrap();
    let (store, limits) =
        (Store::new(None, None).unwrap(), Limits::new([&Default::default(); 2], &[]));
    let backend = Backend::new(store, networks, custody, limits, Default::default());
    let wallet = backend.custody().unwrap().wallet();
    let on_chain = |chain_id| Proposal {
        plan: bardo_tools::Plan::new(chain_id, wallet, 0).into(),
        sender: wallet,
        expires_at: u64::MAX,
        ..serde_json::from_str(STORED_ACTION).unwrap()
    };

    assert!(check_committable(&backend, &on_chain(8453)).is_ok());
    let refusal = check_committable(&backend, &on_chain(1)).unwrap_err();
    assert_eq!(refusal.code(), "CONFIG_OWN_ENDPOINT_REQUIRED");
    assert!(refusal.message().contains("BARDO_RPC_ETHEREUM"));
    assert_eq!(backend.signs_for(on_chain(1).lane()), None);
}
