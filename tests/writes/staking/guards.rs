//! Limits, pauses and bad input.

use bardo_tools::json;
use bardo_tools::prelude::*;
use bardo_tools::runtime::chain::erc20::IERC20;
use bardo_tools_devnet::Protocol;
use bardo_tools_testkit::{assert_has, raw};

use super::{EXIT, ILido, wei};
use crate::support::{World, change};

const PAUSED: &str = "EXECUTION_PROTOCOL_PAUSED";

#[tokio::test]
async fn staking_keeps_to_lidos_limit_and_pause() {
    let world = World::with(&[Protocol::Lido], |_, _| {}).await;
    let (admin, steth) = (world.devnet.admin(), world.devnet.token("stETH"));
    world.refused("CAP_VALUE_PER_TX", "lido_stake", json!({ "amount": "4" })).await;
    world
        .refused("VALIDATION_AMOUNT_TOO_SMALL", "lido_stake", json!({ "amount": "0.0000000001" }))
        .await;

    let limit = ILido::setStakingLimitCall { ceiling: wei("2"), growthPerBlock: U256::ZERO };
    admin.execute(steth, limit).await.unwrap();
    let over = world.refused("VALIDATION_DEPOSIT_LIMIT", "lido_stake", json!({ "amount": "3" }));
    assert_has!(over.await, "at most 2 ETH");
    let staked = world.verified("lido_stake", json!({ "amount": "max" })).await;
    assert_eq!(U256::from(-change(&staked, Token::NATIVE)), wei("2"));

    admin.execute(steth, ILido::pauseStakingCall {}).await.unwrap();
    world.refused(PAUSED, "lido_stake", json!({ "amount": "1" })).await;
    assert_eq!(world.look("lido_get_rates", json!({})).await["staking_paused"], true);
}

#[tokio::test]
async fn the_queue_says_why_it_takes_no_request_and_still_pays() {
    const REQUEST: &str = "lido_request_withdrawal";
    let world = World::with_steth(&[Protocol::Lido], "2").await;
    let (admin, queue) = (world.devnet.admin(), world.devnet.contract("lido_withdrawal_queue"));
    for (code, arguments) in [
        ("VALIDATION_AMOUNT_TOO_SMALL", json!({ "amount": "0.000000000000000099" })),
        ("VALIDATION_INVALID_ARGUMENT", json!({ "amount": "1", "token": "WETH" })),
        ("VALIDATION_INVALID_ARGUMENT", json!({ "amount": "50001" })),
        ("WALLET_INSUFFICIENT_BALANCE", json!({ "amount": "max", "token": "wstETH" })),
        ("EXECUTION_REHEARSAL_REVERTED", json!({ "amount": "3" })),
    ] {
        world.refused(code, REQUEST, arguments).await;
    }

    let bunker = ILido::onOracleReportCall { isBunker: true, since: U256::ZERO, at: U256::ZERO };
    admin.execute(queue, bunker).await.unwrap();
    let one = json!({ "amount": "1" });
    let preview = world.preview(REQUEST, one.clone()).await.unwrap();
    assert_has!(preview["summary"], "bunker mode");
    world.commit(&preview).await.unwrap();
    admin.report_to_lido(80, true).await.unwrap();

    for (duration, until) in [(U256::from(3600), "until 20"), (U256::MAX, "until further notice")] {
        admin.execute(queue, ILido::pauseForCall { duration }).await.unwrap();
        assert_has!(world.refused(PAUSED, REQUEST, one.clone()).await, until);
    }
    world.verified("lido_claim_withdrawal", json!({})).await;
}

/// Another account makes so many requests, of so many wei each, in the wallet's name.
async fn flood(world: &World, count: usize, each: u64) {
    let (admin, steth) = (world.devnet.admin(), world.devnet.token("stETH"));
    let spender = world.devnet.contract("lido_withdrawal_queue");
    let stake = ILido::submitCall { referral: Address::ZERO };
    admin.send(admin.deployer(), steth, stake, wei("1")).await.unwrap();
    admin.execute(steth, IERC20::approveCall { spender, value: U256::MAX }).await.unwrap();
    for amounts in vec![U256::from(each); count].chunks(100) {
        let call =
            ILido::requestWithdrawalsCall { amounts: amounts.into(), owner: world.address() };
        admin.execute(spender, call).await.unwrap();
    }
}

#[tokio::test]
async fn a_flood_of_requests_hides_none_of_the_large_ones() {
    let world = World::with_steth(&[Protocol::Lido], "3").await;
    world.write("lido_request_withdrawal", json!({ "amount": "1" })).await;
    world.devnet.admin().report_to_lido(80, true).await.unwrap();
    flood(&world, 1_001, 100).await;
    let stake = world.look("lido_get_position", json!({})).await;
    assert_eq!((&stake["dust_withdrawals"], &stake["left_out"]), (&json!(1_001), &json!(null)));
    let exit = world.preview(EXIT, json!({})).await.unwrap();
    assert_eq!(exit["details"]["done"], json!(["lido position 1"]));

    flood(&world, 201, 2_000_000_000).await;
    world.write("lido_request_withdrawal", json!({ "amount": "1.5" })).await;
    let stake = world.look("lido_get_position", json!({})).await;
    assert_eq!(raw(&stake["withdrawals"][199]["steth"]), wei("1.5"));
    let left_out = "3 past the 200 largest, of 0.000000006 stETH";
    assert_has!(stake["left_out"], left_out);
    let portfolio = world.look("data_get_portfolio", json!({})).await;
    assert_has!(portfolio["coverage"], left_out);
    let claimed = world.verified("lido_claim_withdrawal", json!({})).await;
    assert_eq!(U256::from(change(&claimed, Token::NATIVE)), raw(&stake["claimable"]));
}

#[tokio::test]
async fn a_strangers_dust_is_no_position_and_is_not_claimed() {
    let world = World::with(&[Protocol::Lido], |_, _| {}).await;
    flood(&world, 20, 100).await;
    world.devnet.admin().report_to_lido(80, true).await.unwrap();

    assert_eq!(world.held_in("lido").await.0, [""; 0]);
    world.refused("VALIDATION_NOTHING_TO_DO", "lido_claim_withdrawal", json!({})).await;
}

#[tokio::test]
async fn a_chain_without_lido_says_so() {
    let world = World::start().await;
    world.refused("CONFIG_CONTRACT_MISSING", "lido_stake", json!({ "amount": "1" })).await;
}

#[tokio::test]
async fn a_flood_of_small_requests_holds_up_no_loan_and_uses_none_of_the_gas_for_exits() {
    let world = World::with(&[Protocol::Lido, Protocol::Aave], |_, _| {}).await;
    flood(&world, 60, 2_000_000_000).await;
    for _ in ["waiting", "ready"] {
        world.write("aave_supply", json!({ "token": "WETH", "amount": "1" })).await;
        world.write("aave_borrow", json!({ "token": "USDC", "amount": "100" })).await;
        let exit = world.preview(EXIT, json!({})).await.unwrap();
        assert_eq!(exit["details"]["done"], json!(["aave_v3 position loan"]));
        assert_eq!(world.commit(&exit).await.unwrap()["status"], "confirmed");
        world.devnet.admin().report_to_lido(80, true).await.unwrap();
    }
    world.refused("VALIDATION_AMOUNT_TOO_SMALL", "lido_claim_withdrawal", json!({})).await;
    world.verified("lido_claim_withdrawal", json!({ "request_ids": [1] })).await;
}
