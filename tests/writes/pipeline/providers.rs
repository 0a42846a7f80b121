//! Writes behind providers that keep little, or leave things out.

use bardo_tools::json;
use bardo_tools::prelude::*;
use bardo_tools_testkit::{Provider, Verdict};

use super::fixtures::*;
use crate::support::{World, change};

#[tokio::test]
async fn a_write_whose_state_is_pruned_settles_and_the_endpoint_stays_in_use() {
    let world = World::friendly(|_| {}).await;
    world.proxy.act_as(&[Provider::Pruned]);
    let payment = world.write(TRANSFER, and(pay("0.01"), "token", json!("ETH"))).await;
    assert_eq!(payment["actual"]["verified"], false);
    assert_eq!(change(&payment["actual"], Token::NATIVE), -(10_i128.pow(16)));

    // The receipts' logs still give a token's amounts.
    let swap = world.write(SWAP, sell("USDC", 25)).await;
    assert_eq!(change(&swap["actual"], world.usdc()), -25_000_000);

    world.proxy.rule(|request| {
        match request.method == "eth_call" && request.params[1].is_string() {
            true => Verdict::Status(403),
            false => Verdict::Forward,
        }
    });
    world.write(SWAP, sell("USDC", 26)).await;
    assert!(world.health().await.healthy);
}

#[tokio::test]
async fn a_receipt_that_the_node_refuses_for_good_settles_at_the_deadline() {
    let world = World::hasty().await;
    let first = world.finish(TRANSFER, pay(1)).await;
    world.proxy.rule(|request| match &*request.method {
        "eth_getTransactionReceipt" | "eth_getTransactionByHash" => Verdict::Status(403),
        _ => Verdict::Forward,
    });
    let payment = world.begin(TRANSFER, pay(2)).await;
    until(async || world.paid().await == usdc(3)).await;
    world.pass_the_deadline().await;
    let report = world.ends(&payment, "replaced").await;
    bardo_tools_testkit::assert_has!(report["error"], "check the balances");
    assert_eq!(world.status(&first).await["status"], "confirmed");
    assert_eq!(world.used("max_value_per_day").await, 3.0);
}

#[tokio::test]
async fn a_transaction_that_is_shown_in_a_block_but_never_gets_a_receipt_settles_too() {
    let world = World::hasty().await;
    world.proxy.rule(|request| match &*request.method {
        "eth_getTransactionReceipt" => Verdict::Status(403),
        _ => Verdict::Forward,
    });
    let payment = world.begin(TRANSFER, pay(2)).await;
    until(async || world.paid().await == usdc(2)).await;
    world.devnet.admin().advance_time(600).await.unwrap();
    bardo_tools_testkit::assert_has!(
        world.ends(&payment, "replaced").await["error"],
        "check the balances"
    );
    assert_eq!((world.signatures(), world.used("max_value_per_day").await), (1, 2.0));
}

#[tokio::test]
async fn a_write_gets_through_a_provider_that_fails_now_and_then() {
    let world = World::hasty().await;
    world.intercept_after(0);
    let swap = world.begin(SWAP, sell("USDC", 25)).await;
    world.deliver(0).await;
    world.proxy.act_as(&[Provider::Flaky(9)]);
    assert_eq!(change(&world.ends(&swap, "confirmed").await["actual"], world.usdc()), -25_000_000);
}

#[tokio::test]
async fn the_fee_is_exact_without_the_optional_fields() {
    let world = World::start().await;
    world.proxy.act_as(&[Provider::Sparse]);
    let before = world.balance(Token::NATIVE).await;
    let swap = world.write(SWAP, sell("USDC", 25)).await;
    let paid = before - world.balance(Token::NATIVE).await;
    assert_eq!(
        (&swap["actual"]["fee"]["raw"], &swap["actual"]["verified"]),
        (&json!(paid.to_string()), &json!(true))
    );

    let lookups = hashes(&swap)
        .iter()
        .map(|hash| world.call("data_get_transaction", json!({ "hash": hash })));
    let fees = try_join_all(lookups).await.unwrap();
    assert_eq!(
        fees.iter().map(|it| bardo_tools_testkit::raw(&it["outcome"]["fee"])).sum::<U256>(),
        paid
    );
}
