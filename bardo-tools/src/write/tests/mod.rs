//! What needs no chain. The rest is in `tests/writes/pipeline`.

use serde_json::{Value, json};

use super::ledger::Decision;
use super::{Action, State};
use crate::{Settings, ToolRegistry};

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
    let action: Action = serde_json::from_str(STORED_ACTION).unwrap();
    assert!(keeps(&json!(action), &serde_json::from_str(STORED_ACTION).unwrap()));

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
    let mut settings = Settings::default();
    settings.wallet.private_key = Some("11".repeat(32).into());
    settings.chain_mut("base").rpc = vec!["http://127.0.0.1:1".parse().unwrap()];
    let registry = ToolRegistry::from_settings(settings).unwrap();
    let (pipeline, wallet) = (registry.owner().0, registry.wallet().unwrap());
    let mut action: Action = serde_json::from_str(STORED_ACTION).unwrap();
    (action.state, action.expires_at) = (State::Previewed, u64::MAX);
    (action.plan.wallet, action.sender) = (wallet, wallet);

    action.plan.chain_id = 8453;
    assert!(pipeline.check_committable(&action).is_ok());
    action.plan.chain_id = 1;
    let refusal = pipeline.check_committable(&action).unwrap_err();
    assert_eq!(refusal.code(), "CONFIG_OWN_ENDPOINT_REQUIRED");
    assert!(refusal.message().contains("BARDO_RPC_ETHEREUM"));
    assert!(!pipeline.can_sign_for(&action));
}
