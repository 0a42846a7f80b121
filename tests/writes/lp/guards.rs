//! What the pipeline and the contracts refuse.

use bardo_tools::prelude::*;
use bardo_tools::{AllowKind, json};
use bardo_tools_testkit::assert_has;

use super::*;

#[tokio::test]
async fn the_conservative_profile_refuses_a_range_of_40_ticks() {
    let world =
        World::with(&[], |_, settings| settings.tools.profile = "conservative".into()).await;
    let (narrow, wider) = (V3.deposit(2_994, 3_006), V3.deposit(2_991, 3_009));
    let quote = world.call("uniswap_lp_quote_position", narrow.clone()).await.unwrap();
    assert_eq!(quote["tick_upper"].as_i64().unwrap() - quote["tick_lower"].as_i64().unwrap(), 40);
    world.refused("SAFETY_RANGE_TOO_NARROW", ADD, narrow).await;
    world.write(ADD, wider).await;
}

/// The rehearsal fails in the contract, and not on a declared effect.
#[tokio::test]
async fn the_contracts_hold_every_step_to_its_floor() {
    for venue in [V3, V4, V4_NATIVE] {
        let world = World::busy().await;
        let id = world.open(venue.deposit(2_800, 3_200)).await;
        let more = with(&id, json!({ "token": "USDC", "amount": 100 }));
        for (tool, arguments) in [
            (ADD, venue.deposit(2_800, 3_200)),
            (ADD, venue.deposit(2_994, 3_006)),
            ("uniswap_lp_increase_liquidity", more),
            (CLOSE, id),
        ] {
            let (start, admin, pool) =
                (world.signatures(), world.devnet.admin(), venue.on_devnet(&world));
            let fair = admin.sqrt_price(&pool).await.unwrap();
            for factor in [1_006, 994] {
                let preview = world.preview(tool, arguments.clone()).await.unwrap();
                venue.sway(&world, &[factor]).await;
                let error = world.commit(&preview).await.unwrap_err();
                assert_eq!(
                    (error.code(), world.signatures()),
                    ("EXECUTION_PRICE_MOVED", start),
                    "{venue:?} {tool}"
                );
                admin.swap_to_price(&pool, fair).await.unwrap();
            }
            let preview = world.preview(tool, arguments).await.unwrap();
            venue.sway(&world, &[1_001]).await;
            assert_eq!(world.commit(&preview).await.unwrap()["status"], "confirmed");
            admin.swap_to_price(&pool, fair).await.unwrap();
        }
    }
}

#[tokio::test]
async fn a_pushed_pool_can_be_left_but_not_entered() {
    let world = World::start().await;
    let id = world.open(V3.deposit(2_000, 4_000)).await;
    for factor in [1_200, 690] {
        V3.sway(&world, &[factor]).await;
        world.refused("SAFETY_PRICE_IMPACT", ADD, V3.deposit(2_000, 4_000)).await;
    }
    let loose = with(&id, json!({ "slippage_bps": 101 }));
    world.refused("SAFETY_SLIPPAGE", CLOSE, loose).await;
    world.write(CLOSE, id).await;
}

#[tokio::test]
async fn a_new_pool_starts_near_the_reference_price() {
    let world = World::busy().await;
    for (version, ether) in [("v3", "WETH"), ("v4", "ETH")] {
        let pool = json!({ "token0": "USDT", "token1": ether, "fee": 10_000, "version": version });
        let at = |price| with(&pool, json!({ "price": price }));
        for price in ["3000", "0.00032", "0.00035"] {
            world.refused("SAFETY_PRICE_IMPACT", "uniswap_lp_create_pool", at(price)).await;
        }
        world.write("uniswap_lp_create_pool", at("0.000333")).await;
        world.refused("VALIDATION_POOL_EXISTS", "uniswap_lp_create_pool", at("0.000333")).await;
        let position =
            world.position(&world.open(with(&pool, json!({ "amount0": 300 }))).await).await;
        bardo_tools_testkit::assert_near(&position["amount0"], 0.0999, 1e-6);
    }
}

#[tokio::test]
async fn a_hook_must_be_allowed_before_funds_go_in() {
    let world = World::start().await;
    let hook = world.devnet.contract("v4_skim_hook");
    let deposit = with(&V4.deposit(2_800, 3_200), json!({ "fee": 3_000, "hooks": hook }));
    assert_has!(world.refused("SAFETY_VENUE_NOT_ALLOWED", ADD, deposit.clone()).await, hook);
    world.allow(AllowKind::Venue, hook).await;
    let id = world.open(deposit).await;
    world.write(CLOSE, id).await;
}

#[tokio::test]
async fn a_narrow_range_neither_fills_the_loss_budget_nor_hides_a_loose_floor() {
    let world = World::start().await;
    let id = world.open(V3.deposit(2_994, 3_006)).await;
    // Both of its floors are next to nothing, and it is worth 3,000 USD.
    let wider = with(&id, json!({ "token0": "WETH", "price_lower": 2_900, "price_upper": 3_100 }));
    let id = minted(&world.write("uniswap_lp_rebalance_position", wider).await, "v3");

    let honest = world.plan_of(CLOSE, id.clone()).await;
    let mut silent = honest.clone();
    silent.effects.retain(|effect| !matches!(effect, Effect::Pools(_)));
    let mut stretched = honest;
    for effect in &mut stretched.effects {
        if let Effect::Pools(pooled) = effect {
            pooled.swings[0][1] = U256::ZERO;
        }
    }
    for plan in [silent, stretched] {
        world.refused("SAFETY_SLIPPAGE", "scripted_exit", scripted(&plan)).await;
    }

    // v3 lets anyone add to any position.
    let more = with(&id, json!({ "token": "USDC", "amount": 100 }));
    let gift = scripted(&world.plan_of("uniswap_lp_increase_liquidity", more).await);
    let (from, to) = (world.address(), world.devnet.account(1).address);
    let call = transferFromCall { from, to, id: U256::from(id["position_id"].as_u64().unwrap()) };
    let manager = world.devnet.contract("v3_position_manager");
    world.devnet.admin().send(from, manager, call, U256::ZERO).await.unwrap();
    assert_has!(
        world.refused("SAFETY_UNDECLARED_EFFECT", "scripted_write", gift).await,
        "ownership"
    );
}

sol! {
    function transferFrom(address from, address to, uint256 id) external;
}

#[tokio::test]
async fn a_deposit_in_a_mispriced_pool_counts_as_a_loss() {
    let world = World::start().await;
    let pool = json!({ "token0": "WETH", "token1": "USDT", "fee": 10_000, "version": "v3" });
    world.write("uniswap_lp_create_pool", with(&pool, json!({ "price": 2_925 }))).await;
    let range = json!({ "price_lower": 2_700, "price_upper": 3_200, "amount0": 1 });
    world.open(with(&pool, range)).await;

    // One WETH is on offer 2.5% under its feed's 3,000 USD.
    let limits = world.call("safety_get_limits", json!({})).await.unwrap();
    let lost = bardo_tools_testkit::number(&limits["limits"]["max_loss_per_day"]["used"]);
    assert!((75.0..150.0).contains(&lost), "{lost}");
}
