//! A view that only advises refuses no write that the chain accepts, and hides no position.

use bardo_tools::prelude::*;
use bardo_tools::{AllowKind, json};
use bardo_tools_devnet::Protocol;

use crate::staking::wei;
use crate::support::{World, change};

sol! {
    function readTokens() view returns (address sy, address pt, address yt);
    function approve(address spender, uint256 amount);
    function deposit(address receiver, address token, uint256 amount, uint256 least);
    function idToMarketParams(bytes32 id) view returns (address loan, address collateral, address oracle, address irm);
}

#[tokio::test]
async fn lido_takes_what_its_views_say_it_would_not() {
    for (contract, tool) in
        [("lido_steth", "lido_stake"), ("lido_withdrawal_queue", "lido_request_withdrawal")]
    {
        let world = World::with_steth(&[Protocol::Lido], "2").await;
        world.overlay(world.devnet.contract(contract), "Alarmist").await;
        let actual = world.verified(tool, json!({ "amount": "1" })).await;
        let moved = change(&actual, world.devnet.token("stETH")).unsigned_abs();
        assert!(U256::from(moved).abs_diff(wei("1")) < U256::from(3), "{actual:#}");
    }
}

#[tokio::test]
async fn eigenlayer_is_entered_and_left_against_its_views() {
    let world = World::with_steth(&[Protocol::EigenLayer], "2").await;
    let strategy = world.devnet.contract("eigenlayer_steth_strategy");
    world.allow(AllowKind::Venue, strategy).await;
    world.overlay(strategy, "Alarmist").await;
    let all = json!({ "token": "stETH", "amount": "max" });
    world.write("eigenlayer_deposit_lst", all.clone()).await;
    world.write("eigenlayer_queue_withdrawal", all).await;
    world.devnet.admin().mine(11).await.unwrap();
    world.write("eigenlayer_complete_withdrawal", json!({})).await;
    assert!(world.balance(world.devnet.token("stETH")).await > wei("1.999"));
}

#[tokio::test]
async fn symbiotic_takes_what_its_views_say_it_would_not() {
    let world = World::with_steth(&[Protocol::Symbiotic], "2").await;
    let vault = world.devnet.contract("symbiotic_vault");
    world.write("lido_wrap", json!({ "amount": "max" })).await;
    world.allow(AllowKind::Venue, vault).await;
    world.overlay(vault, "Alarmist").await;
    world.write("symbiotic_deposit", json!({ "vault": vault, "amount": "max" })).await;
    assert_eq!(world.balance(world.devnet.token("wstETH")).await, U256::ZERO);
}

#[tokio::test]
async fn an_sy_that_lists_no_tokens_and_previews_nothing_is_entered_and_left() {
    let world = World::with(&[Protocol::Pendle], |_, _| {}).await;
    let (admin, market) = (world.devnet.admin(), world.devnet.contract("pendle_usdc_market"));
    let (sy, token) = (world.ask(market, readTokensCall {}).await.sy, world.devnet.token("USDC"));
    let (receiver, amount) = (world.address(), U256::from(50_000_000));
    admin.execute(token, approveCall { spender: sy, amount }).await.unwrap();
    admin.execute(sy, depositCall { receiver, token, amount, least: U256::ZERO }).await.unwrap();
    world.overlay(sy, "Alarmist").await;

    world.write("pendle_buy_pt", json!({ "market": market, "amount": "100" })).await;
    let exit = world.write("safety_emergency_exit", json!({})).await;
    assert!(change(&exit["actual"], token) > 149_000_000, "{exit:#}");
}

#[tokio::test]
async fn a_later_aave_pool_is_not_held_to_rules_that_it_dropped() {
    let world = World::with(&[Protocol::Aave], |_, _| {}).await;
    world.write("aave_supply", json!({ "token": "WETH", "amount": "1" })).await;
    let has_ceiling = async || {
        let markets = world.look("aave_get_markets", json!({})).await;
        markets["reserves"].as_array().unwrap().iter().any(|it| !it["debt_ceiling_usd"].is_null())
    };
    assert!(has_ceiling().await);
    world.overlay(world.devnet.contract("aave_pool"), "LaterPool").await;
    assert!(!has_ceiling().await);

    assert_eq!(world.held_in("aave_v3").await.0.len(), 1);
    world.write("aave_withdraw", json!({ "token": "WETH", "amount": "max" })).await;
}

#[tokio::test]
async fn a_morpho_rate_model_that_fails_hides_no_position() {
    let world = World::with(&[Protocol::Morpho], |_, _| {}).await;
    let (admin, id) = (world.devnet.admin(), world.devnet.info().morpho_markets[0]);
    world.write("morpho_supply", json!({ "market": "WETH/USDC", "amount": "100" })).await;
    let irm = world.ask(world.devnet.contract("morpho"), idToMarketParamsCall { id }).await.irm;
    // This code reverts whatever it is asked.
    admin.command("anvil_setCode", (irm, "0x5f5ffd")).await.unwrap();
    admin.advance_time(1).await.unwrap();
    let (labels, usd) = world.held_in("morpho_blue").await;
    assert!(labels.len() == 1 && (usd - 100.0).abs() < 0.02, "{labels:?} {usd}");
}
