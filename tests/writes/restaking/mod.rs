//! EigenLayer and Symbiotic, on their makers' contracts.

mod eigenlayer;
mod symbiotic;

use bardo_tools::json;
use bardo_tools_devnet::Protocol;
use bardo_tools_testkit::assert_has;

use crate::staking::{EXIT, number};
use crate::support::World;

const NOT_ALLOWED: &str = "SAFETY_VENUE_NOT_ALLOWED";
const OVER_LIMIT: &str = "VALIDATION_DEPOSIT_LIMIT";
const WEEK: u64 = 7 * 24 * 3600;

#[tokio::test]
async fn stakes_keep_their_worth_until_the_emergency_exit_has_brought_all_home() {
    use bardo_tools::AllowKind::Venue;

    let world = World::with_steth(&[Protocol::EigenLayer, Protocol::Symbiotic], "3").await;
    let (admin, vault) = (world.devnet.admin(), world.devnet.contract("symbiotic_vault"));
    world.allow(Venue, world.devnet.contract("eigenlayer_steth_strategy")).await;
    world.allow(Venue, vault).await;
    world.write("lido_wrap", json!({ "amount": "1" })).await;
    world.write("symbiotic_deposit", json!({ "vault": vault, "amount": "max" })).await;
    world.write("eigenlayer_deposit_lst", json!({ "token": "stETH", "amount": "max" })).await;
    let assert_worth = async |state: &str| {
        for (protocol, worth) in [("eigenlayer", 6_000.0), ("symbiotic", 3_000.0)] {
            let (labels, usd) = world.held_in(protocol).await;
            assert!(labels.len() == 1 && labels[0].contains(state), "{labels:?}");
            assert!((usd - worth).abs() < 0.1, "{protocol}: {usd}");
        }
    };
    assert_worth("restaked").await;
    let exposure = world.look("safety_get_protocol_exposure", json!({})).await;
    assert_has!(exposure["protocols"], "eigenlayer", "symbiotic");
    let shocks = json!({ "shocks": [{ "token": "ETH", "change_percent": -50 }] });
    let stress = world.look("safety_simulate_price_stress", shocks).await;
    let after = [0, 1].map(|index| number(&stress["positions"][index]["after_usd"]));
    assert_eq!(after, [3_000.0, 1_500.0]);
    let cost = world.look("safety_estimate_unwind_cost", json!({})).await;
    assert!((number(&cost["positions"][0]["queued_usd"]) - 6_000.0).abs() < 0.1, "{cost:#}");
    assert!(cost["stuck"] == json!([]) && number(&cost["total_cost_usd"]) < 10.0, "{cost:#}");

    world.owner().halt("a drill", false).await.unwrap();
    let preview = world.preview(EXIT, json!({})).await.unwrap();
    let details = &preview["details"];
    assert_eq!((&details["done"], details["queued"].as_array().unwrap().len()), (&json!([]), 2));
    let times = details["queued"].as_array().unwrap().iter().map(|it| it["claimable_at"].as_u64());
    assert_eq!(details["call_again_at"].as_u64(), times.min().unwrap());
    assert_has!(preview["summary"], "2 more only join a withdrawal queue", "Call again after 2");
    assert_eq!(world.commit(&preview).await.unwrap()["actual"]["verified"], true);
    assert_worth("a withdrawal").await;
    let waiting = world.refused("EXECUTION_CANNOT_EXIT", EXIT, json!({})).await;
    assert_has!(waiting, "Call again after 2", "eigenlayer position", "symbiotic position");

    admin.mine(11).await.unwrap();
    admin.advance_time(2 * WEEK).await.unwrap();
    world.verified(EXIT, json!({})).await;
    world.refused("VALIDATION_NOTHING_TO_DO", EXIT, json!({})).await;
    assert!((world.usd_in_lido_tokens().await - 9_000.0).abs() < 0.1);
}
