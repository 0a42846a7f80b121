//! Lido in the tools that know no protocol.

use std::sync::Arc;

use bardo_tools::prelude::*;
use bardo_tools::runtime::positions::{
    BoxFuture, Found, Handle, POSITION_SOURCES, Part, Position, PositionSource,
};
use bardo_tools::{AllowKind, json};
use bardo_tools_devnet::Protocol;
use bardo_tools_testkit::{assert_has, raw};

use super::{EXIT, number, wei};
use crate::support::World;

const FRIEND: Address = Address::repeat_byte(0xf1);

#[tokio::test]
async fn a_stake_keeps_its_worth_through_the_queue_and_the_emergency_exit() {
    let world = World::with_steth(&[Protocol::Lido], "3").await;
    world.write("lido_wrap", json!({ "amount": "1" })).await;
    let assert_worth = async |count, state: &str| {
        let (labels, usd) = world.held_in("lido").await;
        assert!(labels.len() == count && labels.iter().all(|it| it.contains(state)), "{labels:?}");
        assert!((usd - 9_000.0).abs() < 0.1, "{usd}");
    };
    assert_worth(2, "staked").await;
    let exposure = world.look("safety_get_protocol_exposure", json!({})).await;
    assert_has!(exposure["protocols"], "lido");

    for (token, after) in [("ETH", 4_500.0), ("stETH", 4_500.0), ("wstETH", 7_500.0)] {
        let shocks = json!({ "shocks": [{ "token": token, "change_percent": -50 }] });
        let stress = world.look("safety_simulate_price_stress", shocks).await;
        let all = stress["positions"].as_array().unwrap().iter();
        let usd: f64 = all.map(|it| number(&it["after_usd"])).sum();
        assert!((usd - after).abs() < 0.1, "{token}: {usd}");
    }
    let cost = world.look("safety_estimate_unwind_cost", json!({})).await;
    assert_eq!(number(&cost["positions"][0]["queued_usd"]), 6_000.0);
    assert!(number(&cost["total_cost_usd"]) < 10.0, "{cost:#}");

    world.owner().halt("a drill", false).await.unwrap();
    world.verified(EXIT, json!({})).await;
    assert_worth(2, "waiting").await;
    assert_has!(world.refused("EXECUTION_CANNOT_EXIT", EXIT, json!({})).await, "lido position 1");
    world.devnet.admin().report_to_lido(80, true).await.unwrap();
    assert_worth(2, "ready").await;
    world.verified(EXIT, json!({})).await;
    world.refused("VALIDATION_NOTHING_TO_DO", EXIT, json!({})).await;
}

#[tokio::test]
async fn steth_and_a_request_can_be_given_away_despite_the_rounding() {
    let world = World::with_steth(&[Protocol::Lido], "3").await;
    let (admin, steth) = (world.devnet.admin(), world.devnet.token("stETH"));
    world.allow(AllowKind::Recipient, FRIEND).await;
    let send = json!({ "token": "stETH", "amount": "1", "recipient": FRIEND });
    world.verified("wallet_transfer_token", send).await;
    assert!(admin.balance(steth, FRIEND).await.unwrap() < wei("1"));
    world.write("lido_request_withdrawal", json!({ "amount": "1" })).await;

    world.set_limit(bardo_tools::Limit::MaxValuePerTx, "100000000").await;
    world.set_limit(bardo_tools::Limit::MaxValuePerDay, "100000000").await;
    world.write("wallet_migrate", json!({ "recipient": FRIEND })).await;
    let theirs = world.look("lido_get_position", json!({ "account": FRIEND })).await;
    assert_eq!(theirs["withdrawals"][0]["id"], 1);
    assert!(raw(&theirs["total"]).abs_diff(wei("3")) < U256::from(10), "{theirs:#}");
}

/// Whoever holds exactly this much wstETH also owes it. No other test does.
const OWED: &str = "0.777";

#[linkme::distributed_slice(POSITION_SOURCES)]
static LOANS: PositionSource =
    PositionSource { protocol: "loan", find: |_, view, owner| Box::pin(loan(view, owner)) };

#[derive(Debug)]
struct Frozen;

impl Handle for Frozen {
    fn exit<'a>(
        &'a self,
        _: &'a ToolContext,
        _: &'a View,
        _: Plan,
        _: Bps,
    ) -> BoxFuture<'a, Result<Plan>> {
        Box::pin(async { Err(Code::INTERNAL.error("It is frozen.")) })
    }
}

async fn loan(view: &View, owner: Address) -> Result<Found> {
    let Some(at) = view.spec().find_contract("lido_wsteth") else { return Ok(Found::default()) };
    let token = view.token_at(at).await?;
    let amount = view.balance(&token, owner).await?;
    let empty =
        Position::holding("loan", "1".into(), "a loan".into(), at.into(), vec![], Arc::new(Frozen));
    let loan = (amount.raw == wei(OWED))
        .then(|| Position { debts: vec![Part { token, amount }], ..empty });
    Ok(Found { positions: loan.into_iter().collect(), logs: None })
}

#[tokio::test]
async fn the_emergency_exit_does_not_queue_what_a_loan_needs() {
    let world = World::with_steth(&[Protocol::Lido], "2").await;
    let wsteth = world.devnet.token("wstETH");
    world.write("lido_wrap", json!({ "amount": "max" })).await;
    let rest = Amount::new(world.balance(wsteth).await - wei(OWED), 18);
    world.write("lido_unwrap", json!({ "amount": rest.to_string() })).await;

    let preview = world.preview(EXIT, json!({})).await.unwrap();
    assert_has!(preview["details"]["cannot_exit"], "The wallet owes wstETH");
    assert_eq!(preview["details"]["done"], json!(["lido position stETH"]));
}
