//! The tools that look back and ahead.

use bardo_tools::json;
use bardo_tools::prelude::*;
use bardo_tools_testkit::{assert_near, number};

use super::*;

#[tokio::test]
async fn a_backtest_and_a_pnl_match_a_position_that_sat_through_the_swaps() {
    let world = World::start().await;
    for (venue, protocol_fee) in [(V3, false), (V4_NATIVE, false), (V3, true), (V4, true)] {
        if protocol_fee {
            charge_protocol_fee(&world, venue).await;
        }
        let deposit = venue.deposit(2_850, 3_130);
        let id = world.open(deposit.clone()).await;
        let from_block = world.devnet.admin().block_number().await.unwrap();
        venue.sway(&world, &[1_010, 960, 1_100, 900, 1_035, 1_003, 1_003]).await;

        let real = world.position(&id).await;
        let window = with(&deposit, json!({ "from_block": from_block }));
        let backtest = world.latest("uniswap_lp_backtest_strategy", window.clone()).await;
        assert_eq!(
            (raw(&backtest["closing_amounts"]), &backtest["swaps"]),
            (raw(&real), &json!(7))
        );
        let pnl = world.latest("uniswap_lp_get_position_pnl", id).await;
        let (due, mut reported) = (raw(&real["uncollected_fees"]), raw(&pnl["fees"]));
        reported.sort_by_key(|amount| -amount);
        for found in [raw(&backtest["fees"]), reported] {
            // The pool rounds each step's fee up, by a unit that all its liquidity shares.
            assert!(
                (0..2).all(|i| due[i] > 1_000 && found[i].abs_diff(due[i]) <= 2),
                "{found:?} {due:?}"
            );
        }
        assert!(
            number(&backtest["fees_if_diluted"]["amount1"]) < number(&backtest["fees"]["amount1"])
        );
        assert!(number(&pnl["gas"]) > 0.0);

        let active = with(&window, json!({ "rebalance": true }));
        let active = world.latest("uniswap_lp_backtest_strategy", active).await;
        assert!(number(&active["rebalances"]) >= 2.0);
        assert!(
            number(&active["loss_against_holding"]) > number(&backtest["loss_against_holding"])
        );
    }
}

sol! {
    struct Key { address currency0; address currency1; uint24 fee; int24 spacing; address hooks; }

    function setFeeProtocol(uint8 parts0, uint8 parts1) external;
    function setProtocolFeeController(address controller) external;
    function setProtocolFee(Key key, uint24 packed) external;
}

/// A different one in each direction.
async fn charge_protocol_fee(world: &World, venue: Venue) {
    let (admin, pool) = (world.devnet.admin(), venue.on_devnet(world));
    if let Some(pool) = pool.address() {
        admin.execute(pool, setFeeProtocolCall { parts0: 4, parts1: 10 }).await.unwrap();
        return;
    }
    let (manager, controller) = (world.devnet.contract("v4_pool_manager"), admin.deployer());
    admin.execute(manager, setProtocolFeeControllerCall { controller }).await.unwrap();
    let [fee, packed] = [500, (100 << 12) | 250].map(|fee: u32| fee.try_into().unwrap());
    let (spacing, hooks) = (10.try_into().unwrap(), Address::ZERO);
    let key = Key { currency0: pool.token0, currency1: pool.token1, fee, spacing, hooks };
    admin.execute(manager, setProtocolFeeCall { key, packed }).await.unwrap();
}

#[tokio::test]
async fn the_pool_that_trades_is_recommended_and_a_seed_repeats_its_advice() {
    let world = World::start().await;
    let from_block = world.devnet.admin().block_number().await.unwrap();
    for factor in [1_010, 990, 1_010] {
        world.devnet.admin().advance_time(600).await.unwrap();
        V4.sway(&world, &[factor]).await;
    }
    let pair =
        json!({ "token0": "WETH", "token1": "USDC", "amount0": 1, "from_block": from_block + 1 });
    let tiers = world.latest("uniswap_lp_recommend_fee_tier", pair).await;
    let [best, second, ..] = &tiers["tiers"].as_array().unwrap()[..] else { panic!("{tiers:#}") };
    assert_eq!(
        (&best["version"], &best["fee"], &second["fees_value"]),
        (&json!("v4"), &json!(500), &json!("0"))
    );

    let advise = async |seed: u64| {
        let request =
            json!({ "from_block": from_block + 1, "seed": seed, "paths": 200, "horizon_hours": 1 });
        world.latest("uniswap_lp_optimize_range", V4.pool(request)).await
    };
    let advice = advise(7).await;
    assert_eq!(advice, advise(7).await);
    assert_ne!(advice["candidates"], advise(8).await["candidates"]);
    assert!(number(&advice["recommended"]["time_in_range_percent"]) >= 80.0);
    let seconds = number(&advice["period"]["to_time"]) - number(&advice["period"]["from_time"]);
    let whole_intervals = 300.0 * ((seconds / 300.0).floor() + 1.0);
    assert_near(&advice["volatility_percent"], (3.0 * 31_536_000.0 / whole_intervals).sqrt(), 0.01);
}

#[tokio::test]
async fn a_range_is_chosen_by_the_volatility_that_the_analytics_report() {
    let world = World::start().await;
    let from_block = world.devnet.admin().block_number().await.unwrap() + 1;
    for step in 0..24 {
        world.devnet.admin().advance_time(310).await.unwrap();
        V3.sway(&world, &[[1_002, 995, 1_004][step % 3]]).await;
    }
    let request = V3.pool(json!({ "from_block": from_block, "paths": 1 }));
    let advice = world.latest("uniswap_lp_optimize_range", request).await;
    let request = json!({ "pool": advice["pool"], "from_block": from_block });
    let measured = world.latest("intel_compute_volatility", request).await;
    assert_near(&advice["volatility_percent"], number(&measured["annual_percent"]), 1e-4);
}
