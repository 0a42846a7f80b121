//! The agent's revenue report, against what its own writes did.

use bardo_tools::prelude::*;
use bardo_tools::{Value, json};
use bardo_tools_testkit::{assert_near, number};

use super::{CLOSE, COLLECT, V3, raw};
use crate::support::{World, change};

impl World {
    async fn revenue(&self) -> Value {
        self.call("intel_get_agent_revenue", json!({})).await.unwrap()
    }

    async fn swap(&self, amount: &str, sold: &str, bought: &str) -> Value {
        let swap = json!({ "token_in": sold, "token_out": bought, "amount": amount });
        self.write("uniswap_execute_swap", swap).await["actual"].take()
    }
}

#[tokio::test]
async fn fees_count_without_their_principal_and_gas_counts_against_them() {
    let world = World::busy().await;
    let (coin, id) =
        (world.balance(Token::NATIVE).await, world.open(V3.deposit(2_810, 3_210)).await);
    let mut earned = 0.0;
    for tool in [COLLECT, CLOSE] {
        V3.sway(&world, &[1_050, 952]).await;
        let [wei, usdc] = raw(&world.position(&id).await["uncollected_fees"]);
        earned += wei as f64 * 3_000e-18 + usdc as f64 * 1e-6;
        world.write(tool, id.clone()).await;
    }
    let gas = f64::from(coin - world.balance(Token::NATIVE).await) * 3_000e-18;
    let report = world.revenue().await;
    assert_near(&report["lp_fees_usd"], earned, 1e-3);
    assert_near(&report["gas_usd"], gas, 1e-4);
    assert_near(&report["net_usd"], number(&report["lp_fees_usd"]) - gas, 1e-3);
    assert_eq!((&report["realised_gains_usd"], &report["actions"]), (&json!("0"), &json!(3)));
}

#[tokio::test]
async fn a_round_trip_realises_what_it_returned_less_what_it_cost() {
    let world = World::busy().await;
    let bought = change(&world.swap("3000", "USDC", "ETH").await, Token::NATIVE);
    let bought = Amount::new(U256::from(bought), 18).to_string();
    world.write("uniswap_wrap_native", json!({ "amount": bought })).await;

    world.devnet.admin().set_feed_prices(&[("WETH", 3_010.0)]).await.unwrap();
    world.write("uniswap_wrap_native", json!({ "amount": "0.1" })).await;
    let usdc = change(&world.swap(&bought, "WETH", "USDC").await, world.devnet.token("USDC"));
    let report = world.revenue().await;
    assert_near(&report["realised_gains_usd"], usdc as f64 * 1e-6 - 3_000.0, 1e-4);
    assert_eq!((&report["lp_fees_usd"], &report["unpriced_actions"]), (&json!("0"), &json!(0)));
}

#[tokio::test]
async fn the_swap_within_a_zap_realises_its_loss() {
    let world = World::busy().await;
    let zap = world.tool("uniswap_lp_zap_in").unwrap();
    world.write(zap.name, zap.example()).await;
    let report = world.revenue().await;
    assert!((-5.0..0.0).contains(&number(&report["realised_gains_usd"])), "{report:#}");
    assert_eq!(report["unpriced_actions"], 0);
}
