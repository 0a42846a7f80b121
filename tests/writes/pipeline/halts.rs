//! Halts, and the exits that pass them.

use bardo_tools::prelude::*;
use bardo_tools::{AllowKind, Limit, json};
use bardo_tools_testkit::assert_has;

use super::fixtures::*;
use crate::support::World;

const HALTED: &str = "SAFETY_HALTED";

#[tokio::test]
async fn a_halt_stops_previews_commits_and_the_next_signature() {
    let world = World::hasty().await;
    let preview = world.preview(TRANSFER, pay(1)).await.unwrap();
    world.intercept_after(0);
    let swap = world.begin(SWAP, sell("USDC", 25)).await;
    let queued = world.begin(TRANSFER, pay(2)).await;
    let halted = world.call("emergency_halt", json!({ "reason": "The feed looks wrong." })).await;
    assert_eq!(halted.unwrap()["pending_actions"], json!([swap["action_id"], queued["action_id"]]));
    assert_has!(world.refused(HALTED, TRANSFER, pay(3)).await, "golem-tools resume");
    world.refused(HALTED, "wallet_speed_up", id_of(&swap)).await;
    assert_eq!(code(world.commit(&preview).await), HALTED);

    world.deliver(0).await;
    assert_eq!(world.ends(&swap, "reverted").await["error"]["code"], HALTED);
    world.ends(&queued, "refused").await;
    assert_eq!(code(world.commit(&queued).await), HALTED);
    assert_eq!((world.left_to_permit2("USDC").await, world.paid().await), (U256::ZERO, U256::ZERO));
    assert_eq!(world.used("max_value_per_day").await, 0.0);

    assert!(world.owner().resume().await.unwrap());
    world.finish(TRANSFER, pay(3)).await;
}

#[tokio::test]
async fn an_exit_passes_a_halt_every_budget_the_allowlists_and_stale_prices() {
    let world = World::start().await;
    let market = Market::open(&world).await;
    world.owner().disallow(AllowKind::Venue, market.address.into(), None).await.unwrap();
    for limit in
        [Limit::MaxWritesPerHour, Limit::MaxValuePerTx, Limit::MaxValuePerDay, Limit::MaxLossPerDay]
    {
        world.set_limit(limit, "0").await;
    }
    world.owner().halt("a test", false).await.unwrap();
    let withdrawal = scripted(&market.withdraw(100).await);
    world.refused(HALTED, WRITE, withdrawal.clone()).await;
    world.write(EXIT, withdrawal.clone()).await;
    assert!(world.used("max_exit_gas_per_day").await > 0.0);

    world.set_limit(Limit::MaxExitGasPerDay, "0.01").await;
    world.refused("CAP_EXIT_GAS_PER_DAY", EXIT, withdrawal).await;
    world.let_feeds_lapse().await;
    world.write(EXIT, scripted(&market.withdraw(100).await)).await;
}

#[tokio::test]
async fn the_exit_tag_is_void_on_a_plan_that_pays_approves_borrows_or_gives_away() {
    let world = World::friendly(|_| {}).await;
    let (market, token) = (Market::open(&world).await, world.usdc());
    world.write(WRITE, scripted(&market.mint(10).await)).await;
    world.owner().halt("a test", false).await.unwrap();
    // Without prices, no check of value could catch them.
    world.let_feeds_lapse().await;

    let withdrawal = market.withdraw(1_000).await;
    let skimmed = withdrawal.clone().step(transfer(token, FRIEND, usdc(5))).spends(token, usdc(5));
    let allowance = bardo_tools::plan::Allowance { token, spender: market.address, permit2: false };
    let approval = bardo_tools::plan::Approval { allowance, amount: usdc(1), expiration: 0 };
    let id = U256::ONE;
    let burned =
        Effect::GivesNft { collection: market.address, id, to: None, worth: market.worth(10) };
    let given = world.plan().await.step(market.step(IMarket::giveCall { to: STRANGER, id }));
    for plan in [
        skimmed.clone().pays(FRIEND, token, usdc(5)),
        skimmed,
        given.effect(burned),
        withdrawal.clone().approve(approval),
        market.borrow(10).await,
    ] {
        world.refused(HALTED, EXIT, scripted(&plan)).await;
    }
    world.write(EXIT, scripted(&withdrawal)).await;
}

#[tokio::test]
async fn a_full_halt_stops_the_agents_exits_but_never_the_owners() {
    let world = World::hasty().await;
    let market = Market::open(&world).await;
    world.intercept_after(0);
    let stuck = world.begin(TRANSFER, pay(1)).await;
    world.owner().halt("The agent is compromised.", true).await.unwrap();
    // The agent's own halt does not narrow the owner's.
    world.call("emergency_halt", json!({ "reason": "Narrower." })).await.unwrap();
    let withdrawal = scripted(&market.withdraw(100).await);
    world.refused(HALTED, EXIT, withdrawal.clone()).await;

    world.proxy.heal();
    let owner = world.owner().caller(&[]);
    for (tool, arguments) in [("wallet_cancel_transaction", id_of(&stuck)), (EXIT, withdrawal)] {
        let result = world.invoke(&owner, bardo_tools::Call::new(tool, arguments)).await;
        world.ends(&result.unwrap().to_value().unwrap(), "confirmed").await;
    }
    world.ends(&stuck, "replaced").await;
    assert_eq!(world.paid().await, U256::ZERO);
}
