//! Speeding up and cancelling, by request and at the deadline.

use bardo_tools::prelude::*;
use bardo_tools::{Limit, Value, json};
use bardo_tools_testkit::assert_has;

use super::fixtures::*;
use crate::support::World;

const SPEED_UP: &str = "wallet_speed_up";
const CANCEL: &str = "wallet_cancel_transaction";

async fn automine(world: &World, on: bool) {
    world.devnet.admin().command("evm_setAutomine", [on]).await.unwrap();
}

#[tokio::test]
async fn a_speed_up_outbids_the_original_in_the_pool_and_is_no_new_write() {
    let world = World::hasty().await;
    world.set_limit(Limit::MaxWritesPerHour, "1").await;
    automine(&world, false).await;
    let payment = world.begin(TRANSFER, pay(30)).await;
    let gas_limit = async |action: &Value| {
        let sent = world.devnet.admin().request("eth_getTransactionByHash", hashes(action));
        let mut sent: Value = sent.await.unwrap();
        serde_json::from_value::<U256>(sent["gas"].take()).unwrap()
    };
    let rehearsed = gas_limit(&payment).await;
    let first = world.begin(SPEED_UP, id_of(&payment)).await;
    assert_eq!(gas_limit(&first).await, rehearsed, "an estimate alone can be too low");
    let second = world.begin(SPEED_UP, id_of(&payment)).await;
    world.devnet.admin().mine(1).await.unwrap();

    assert_eq!(hashes(&world.ends(&payment, "confirmed").await), hashes(&second));
    world.ends(&second, "confirmed").await;
    assert_has!(world.ends(&first, "replaced").await["error"]["message"], "The original tells");
    assert_eq!((world.paid().await, world.used("max_value_per_day").await), (usdc(30), 30.0));
    world.refused("VALIDATION_INVALID_ARGUMENT", SPEED_UP, id_of(&payment)).await;
}

#[tokio::test]
async fn a_cancellation_frees_the_budget_and_revokes_the_approval() {
    let world = World::hasty().await;
    let before = world.balance(world.usdc()).await;
    world.intercept_after(1);
    let swap = world.begin(SWAP, sell("USDC", 25)).await;
    world.offer(1).await;
    let cancellation = world.begin(CANCEL, id_of(&swap)).await;
    world.deliver(2).await;

    world.ends(&cancellation, "confirmed").await;
    assert_has!(world.ends(&swap, "replaced").await["error"]["message"], "was cancelled");
    assert_eq!(
        (world.balance(world.usdc()).await, world.used("max_value_per_day").await),
        (before, 0.0)
    );
    assert_eq!(world.left_to_permit2("USDC").await, U256::ZERO);
}

#[tokio::test]
async fn a_cancellation_that_loses_the_race_claims_nothing_but_stops_the_later_steps() {
    for (tool, arguments, status) in
        [(TRANSFER, pay(30), "confirmed"), (SWAP, sell("USDC", 25), "reverted")]
    {
        let world = World::hasty().await;
        let weth = world.balance(world.devnet.token("WETH")).await;
        world.intercept_after(0);
        let original = world.begin(tool, arguments).await;
        let cancellation = world.begin(CANCEL, id_of(&original)).await;
        world.deliver(0).await;

        world.ends(&original, status).await;
        let lost = world.ends(&cancellation, "replaced").await;
        assert!(!lost["error"]["message"].to_string().contains("No funds moved"));
        assert_eq!(world.balance(world.devnet.token("WETH")).await, weth);
        assert_eq!(world.left_to_permit2("USDC").await, U256::ZERO);
    }
}

#[tokio::test]
async fn at_the_deadline_a_transaction_is_cancelled_and_the_queue_is_dropped() {
    let world = World::hasty().await;
    world.intercept_after(0);
    let payment = world.begin(TRANSFER, pay(30)).await;
    let queued = world.begin(TRANSFER, pay(31)).await;
    world.pass_the_deadline().await;
    world.deliver(1).await;

    let report = world.ends(&payment, "replaced").await;
    assert_eq!(world.ends(&queued, "refused").await["error"]["code"], "SAFETY_DEADLINE_PASSED");
    assert_eq!((world.paid().await, world.used("max_value_per_day").await), (U256::ZERO, 0.0));
    // A private endpoint would never mine a cancellation that the sender addressed to itself.
    let sent: Value =
        world.devnet.admin().request("eth_getTransactionByHash", hashes(&report)).await.unwrap();
    assert!(sent["to"] != sent["from"] && sent["value"] == json!("0x0"), "{sent}");
    world.finish(TRANSFER, pay(30)).await;
}

#[tokio::test]
async fn the_agent_cannot_cancel_the_owners_transaction() {
    let world = World::hasty().await;
    automine(&world, false).await;
    let owner = world.owner().caller(&[]);
    let call = |tool, arguments| world.invoke(&owner, bardo_tools::Call::new(tool, arguments));
    let payment = call(TRANSFER, pay(30)).await.unwrap().to_value().unwrap();

    world.refused("AUTH_FORBIDDEN", CANCEL, id_of(&payment)).await;
    call(CANCEL, id_of(&payment)).await.unwrap();
    world.devnet.admin().mine(1).await.unwrap();
    world.ends(&payment, "replaced").await;
}
