//! Whether the wallet can pay, and how much it will.

use bardo_tools::prelude::*;
use bardo_tools::runtime::spec::Stack;
use bardo_tools::{Limit, Value, json};
use bardo_tools_testkit::{GWEI, Verdict};

use super::fixtures::*;
use crate::support::World;

const FINNEY: u64 = 10_u64.pow(15);

async fn set_coin(world: &World, finney: u64) {
    world.devnet.admin().set_balance(world.address(), U256::from(finney * FINNEY)).await.unwrap();
    world.devnet.admin().mine(1).await.unwrap();
}

fn fee(tally: &Value) -> u64 {
    tally["fee"]["raw"].as_str().unwrap().parse().unwrap()
}

#[tokio::test]
async fn a_write_must_afford_its_gas_and_only_an_exit_may_use_the_reserve() {
    let world = World::friendly(|_| {}).await;
    let market = Market::open(&world).await;
    set_coin(&world, 0).await;
    assert_eq!(code(world.preview(TRANSFER, pay(1)).await), "WALLET_INSUFFICIENT_GAS");
    set_coin(&world, 5).await;
    world.refused("SAFETY_GAS_RESERVE", TRANSFER, pay(1)).await;
    world.write(EXIT, scripted(&market.withdraw(1).await)).await;
}

#[tokio::test]
async fn coin_that_a_pending_action_will_spend_is_not_free() {
    let world = World::hasty().await;
    set_coin(&world, 100).await;
    let pay_coin = |amount| and(pay(amount), "token", json!("ETH"));
    world.intercept_after(0);
    world.begin(TRANSFER, pay_coin("0.06")).await;
    world.refused("SAFETY_GAS_RESERVE", TRANSFER, pay_coin("0.036")).await;
}

#[tokio::test]
async fn dear_gas_is_refused_and_no_transaction_offers_more_than_the_ceiling() {
    let world = World::friendly(|_| {}).await;
    world.set_base_fee(500).await;
    world.refused("CAP_GAS_PER_ACTION", TRANSFER, pay(1)).await;
    world.set_base_fee(10).await;
    world.set_limit(Limit::MaxFeeGwei, "5").await;
    world.refused("CAP_FEE_PER_GAS", TRANSFER, pay(1)).await;

    world.set_limit(Limit::MaxFeeGwei, "15").await;
    let result = world.write(TRANSFER, pay(1)).await;
    let sent: Value =
        world.devnet.admin().request("eth_getTransactionByHash", hashes(&result)).await.unwrap();
    assert_eq!(sent["maxFeePerGas"], json!(U256::from(15 * GWEI)));
}

/// Against a stand-in for the oracle, which gives one fee for any transaction.
#[tokio::test]
async fn the_data_fee_of_an_op_chain_is_part_of_the_cost() {
    let world =
        World::friendly(|settings| settings.chain_mut("devnet").stack = Some(Stack::Op)).await;
    let set_data_fee = async |wei: u64| {
        let oracle = address!("0x420000000000000000000000000000000000000F");
        let returns_it = format!("0x7f{wei:064x}60005260206000f3");
        world.devnet.admin().command("anvil_setCode", (oracle, returns_it)).await.unwrap();
        world.devnet.admin().mine(1).await.unwrap();
    };
    set_data_fee(20 * FINNEY).await;
    world.refused("CAP_GAS_PER_ACTION", TRANSFER, pay(1)).await;

    set_data_fee(2 * FINNEY).await;
    world.proxy.rule(|request| match &*request.method {
        "eth_getTransactionReceipt" => Verdict::Rewrite(Box::new(|receipt| {
            if receipt.is_object() {
                receipt["l1Fee"] = json!(U256::from(FINNEY));
            }
        })),
        _ => Verdict::Forward,
    });
    let result = world.write(TRANSFER, pay(1)).await;
    assert_eq!([fee(&result["expected"]), fee(&result["actual"])].map(|wei| wei / FINNEY), [2, 1]);
    assert!(world.used("max_loss_per_day").await > 3.0);
    set_coin(&world, 3).await;
    world.refused("WALLET_INSUFFICIENT_GAS", TRANSFER, pay(1)).await;
}
