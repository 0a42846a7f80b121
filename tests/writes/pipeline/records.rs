//! The audit log, the history and the metrics.

use bardo_tools::{Value, json};
use bardo_tools_testkit::assert_has;

use super::fixtures::*;
use crate::support::World;

/// One field of every item of a paged list, oldest first, fetched two at a time.
async fn listed(world: &World, tool: &str, list: &str, field: &str) -> Value {
    let (mut found, mut before) = (Vec::new(), Value::Null);
    loop {
        let mut page = world.call(tool, json!({ "limit": 2, "before": before })).await.unwrap();
        found.extend(page[list].as_array().unwrap().iter().map(|item| item[field].clone()));
        before = page["next_before"].take();
        if before.is_null() {
            return found.into_iter().rev().collect();
        }
    }
}

#[tokio::test]
async fn every_decision_is_logged_and_counted() {
    let world = World::friendly(|_| {}).await;
    let mut ids = Vec::new();
    for amount in [10, 20] {
        ids.push(world.write(TRANSFER, pay(amount)).await["action_id"].take());
    }
    world.refused("CAP_VALUE_PER_TX", TRANSFER, pay(20_000)).await;
    let dropped = world.preview(TRANSFER, pay(1)).await.unwrap();
    world.call("cancel_action", id_of(&dropped)).await.unwrap();
    world.owner().halt("a test", false).await.unwrap();
    world.owner().resume().await.unwrap();

    let write = "previewed committed confirmed";
    let events = format!("allowed {write} {write} refused previewed cancelled halted resumed");
    let logged = listed(&world, "safety_get_audit_log", "entries", "event").await;
    assert_eq!(logged, events.split(' ').collect::<Value>());
    assert_eq!(listed(&world, "wallet_get_history", "actions", "action_id").await, json!(ids));
    let one = world.call("safety_get_audit_log", json!({ "action_id": ids[0] })).await.unwrap();
    assert_eq!(one["entries"].as_array().unwrap().len(), 3);
    assert_has!(one, "Send 10 USDC", TRANSFER, "local");
    assert_has!(
        world.metrics().render(),
        r#"bardo_safety_rejections_total{code="CAP_VALUE_PER_TX"} 1"#,
        r#"bardo_spending_usd{chain="devnet"} 30"#,
        "bardo_capability_minted_total 2",
    );
}
