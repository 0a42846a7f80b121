//! VPIN, markouts and just-in-time liquidity, on scripted flow.

use bardo_tools_devnet::sqrt_price_x96;
use bardo_tools_testkit::{Desk, assert_near, number};
use serde_json::json;

use crate::script::{
    DEPTH, Script, in_one_block, items, new_pools, price, removal, remove, tokens,
};

#[tokio::test]
async fn vpin_is_the_imbalance_of_the_flow() {
    let desk = Desk::open().await;
    let admin = desk.devnet.admin();
    // Which of every four swaps buy.
    let flows =
        [([true, false, true, false], 0.0), ([true; 4], 1.0), ([false, false, true, false], 0.5)];
    for (pool, (buys, vpin)) in new_pools(&desk).await.iter().zip(flows) {
        let script = Script::begin(&desk).await;
        for buy in buys.into_iter().cycle().take(20) {
            admin.swap(pool, if buy { pool.token1 } else { pool.token0 }, tokens(1)).await.unwrap();
        }
        let found = desk.read("intel_compute_vpin", script.of(pool, json!({ "buckets": 5 }))).await;
        for figure in ["vpin", "recent_vpin"] {
            assert!((number(&found[figure]) - vpin).abs() < 0.005, "{found:#}");
        }
        assert_near(&found["vpin_by_chance"], (2.0 / std::f64::consts::PI / 4.0).sqrt(), 0.001);
        assert_near(&found["bucket_volume"], 4.0, 0.005);
    }
}

#[tokio::test]
async fn a_large_trade_fills_several_buckets() {
    let desk = Desk::open().await;
    let (admin, [_, pool, _]) = (desk.devnet.admin(), new_pools(&desk).await);
    let script = Script::begin(&desk).await;
    for sold in [pool.token0, pool.token1].into_iter().cycle().take(20) {
        admin.swap(&pool, sold, tokens(1)).await.unwrap();
    }
    admin.swap(&pool, pool.token0, tokens(80)).await.unwrap();
    let found = desk.read("intel_compute_vpin", script.of(&pool, json!({ "buckets": 5 }))).await;
    assert_near(&found["vpin"], 0.8, 0.002);
    assert_eq!(found["recent_vpin"], 1.0);
}

#[tokio::test]
async fn markouts_value_each_swap_at_the_price_after_its_horizon() {
    let desk = Desk::open().await;
    let (admin, [pool, ..]) = (desk.devnet.admin(), new_pools(&desk).await);
    let (script, mut log) = (Script::begin(&desk).await, Vec::new());
    for step in 0..30_u64 {
        let (is_buy, size) = (step % 5 != 0, 1_000 + 100 * u128::from(step));
        script.at(60 * step).await;
        let out =
            admin.swap(&pool, if is_buy { pool.token1 } else { pool.token0 }, tokens(size)).await;
        let (paid, got) = (size as f64, -f64::from(out.unwrap()) / 1e18);
        log.push((if is_buy { [got, paid] } else { [paid, got] }, price(&desk, &pool).await));
    }

    let found = desk.read("intel_get_order_flow_metrics", script.of(&pool, json!({}))).await;
    assert_eq!([&found["buys"], &found["sells"]], [24, 6]);
    let (net, gross) = log
        .iter()
        .fold((0.0, 0.0), |(net, gross), ([token, _], _)| (net - token, gross + token.abs()));
    assert_near(&found["imbalance"], net / gross, 1e-5);
    assert_eq!(items(&found["markouts"]).len(), 2, "no swap is an hour old");
    for (markout, steps) in items(&found["markouts"]).iter().zip([1, 5]) {
        let marked = || log.iter().zip(&log[steps..]);
        let gain: f64 =
            marked().map(|(([token, quote], _), (_, later))| token * later + quote).sum();
        let volume: f64 = marked().map(|(([_, quote], _), _)| quote.abs()).sum();
        assert_near(&markout["gain"], gain, 1e-9);
        assert_near(&markout["bps"], 1e4 * gain / volume, 1e-5);
        assert_eq!(markout["swaps"], 30 - steps);
    }
}

bardo_tools::sol! {
    function setFeeProtocol(uint8 parts0, uint8 parts1);
}

#[tokio::test]
async fn liquidity_around_a_swap_in_one_block_is_just_in_time() {
    let desk = Desk::open().await;
    let (admin, [_, pool, _]) = (desk.devnet.admin(), new_pools(&desk).await);
    let script = Script::begin(&desk).await;
    let visit = async |range: std::ops::Range<i32>| {
        admin.add_liquidity(&pool, range.clone(), 3 * DEPTH).await.unwrap();
        admin.swap(&pool, pool.token0, tokens(1_000)).await.unwrap();
        remove(&desk, &pool, removal(range, 3 * DEPTH)).await;
    };
    in_one_block(&desk, visit(-60..60)).await;
    // Neither a position out of range nor one that stays for three blocks counts.
    in_one_block(&desk, visit(600..660)).await;
    visit(-60..60).await;
    for step in 0..17 {
        admin.swap_to_price(&pool, sqrt_price_x96(1.0 + f64::from(step) / 1e4)).await.unwrap();
    }

    admin.advance_time(120).await.unwrap();

    let read =
        async || desk.read("intel_get_order_flow_metrics", script.of(&pool, json!({}))).await;
    let gross = read().await;
    let found = &gross["just_in_time"];
    assert_eq!([&found["positions"], &found["swaps"]], [1, 1]);
    assert_eq!([&found["token_fees"]["value"], &found["quote_fees"]["value"]], ["2.25", "0"]);

    // The protocol takes a quarter of the fees: over 2 tokens of the three large swaps alone.
    let switch = setFeeProtocolCall { parts0: 4, parts1: 4 };
    admin.execute(pool.address().unwrap(), switch).await.unwrap();
    let net = read().await;
    assert_eq!(net["just_in_time"]["token_fees"]["value"], "1.6875");
    let gain = |found: &serde_json::Value| number(&found["markouts"][0]["gain"]);
    assert!(gain(&net) < gain(&gross) - 2.0, "{net:#}");
}
