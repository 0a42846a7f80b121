//! Swaps, liquidity changes, volume and candles, against balances and the pools' own counters.

use alloy_primitives::U256;
use bardo_tools_devnet::{Pool, PoolKind, full_range, sqrt_price_x96};
use bardo_tools_testkit::{Desk, Verdict, assert_has, assert_near, number, raw};
use serde_json::{Value, json};

use crate::support::{ETHER, V3, ether_price, holdings, items, name, one_of_each, raw_price};

async fn next_block(desk: &Desk) -> u64 {
    desk.devnet.admin().block_number().await.unwrap() + 1
}

/// Sells each token in turn, and gives what went in and out each time.
async fn trade(desk: &Desk, pool: &Pool) -> Vec<(U256, U256)> {
    let mut fills = Vec::new();
    for (symbol, amount) in [("WETH", 3 * ETHER), ("USDC", 20_000_000_000), ("WETH", ETHER)] {
        let (token, amount) = (desk.devnet.token(symbol), U256::from(amount));
        fills.push((amount, desk.devnet.admin().swap(pool, token, amount).await.unwrap()));
    }
    fills
}

#[tokio::test]
async fn swaps_of_every_version_are_what_was_paid_and_received() {
    let desk = Desk::open().await;
    for pool in one_of_each(&desk.devnet) {
        let from_block = next_block(&desk).await;
        let fills = trade(&desk, &pool).await;
        let listed = desk
            .read("data_get_pool_swaps", json!({ "pool": name(&pool), "from_block": from_block }))
            .await;
        let swaps = items(&listed["swaps"]);
        let found: Vec<_> =
            swaps.iter().map(|swap| (raw(&swap["amount_in"]), raw(&swap["amount_out"]))).collect();
        assert_eq!(found, fills);
        assert_eq!(swaps[1]["token_in"], desk.devnet.token("USDC").to_string());

        let price = raw_price(&desk.devnet, &pool).await;
        let shift = number(&listed["token0"]["decimals"]) - number(&listed["token1"]["decimals"]);
        assert_near(&swaps[2]["price"], price * 10_f64.powf(shift), 1e-9);
        assert_eq!(number(&swaps[2]["tick"]), price.log(1.0001).floor());
        let block: Value =
            desk.devnet.admin().request("eth_getBlockByNumber", ("latest", false)).await.unwrap();
        assert_eq!(block["timestamp"], format!("{:#x}", swaps[2]["time"].as_u64().unwrap()));
        assert_eq!(block["transactions"][0], swaps[2]["transaction"]);
    }
}

#[tokio::test]
async fn pages_in_either_order_add_up_to_the_list_under_any_cap() {
    let desk = Desk::open().await;
    let pool = name(&one_of_each(&desk.devnet)[0]);
    let whole = desk.read("data_get_pool_swaps", json!({ "pool": pool, "from_block": 0 })).await;
    assert_eq!((items(&whole["swaps"]).len(), whole.get("next_cursor")), (26, None));

    desk.proxy.rule(|request| match &*request.method {
        "eth_getLogs" if request.log_blocks().unwrap().count() > 100 => Verdict::Status(413),
        "eth_call" if request.params[1].get("blockHash").is_none() => {
            Verdict::Error(-32000, "missing trie node".into())
        }
        _ => Verdict::Forward,
    });
    for newest_first in [false, true] {
        let (mut swaps, mut cursor) = (Vec::new(), Value::Null);
        while swaps.is_empty() || !cursor.is_null() {
            let arguments = json!({ "pool": pool, "from_block": 0, "limit": 13, "cursor": cursor, "newest_first": newest_first });
            let mut page = desk.read("data_get_pool_swaps", arguments).await;
            assert_eq!(items(&page["swaps"]).len(), 13);
            swaps.extend_from_slice(items(&page["swaps"]));
            cursor = page["next_cursor"].take();
        }
        if newest_first {
            swaps.reverse();
        }
        assert_eq!(swaps, items(&whole["swaps"]));
    }
    for (wrong, cause) in [("limit", "from 1 to 1000"), ("cursor", "`cursor`")] {
        assert_has!(
            desk.refusal("data_get_pool_swaps", json!({ "pool": pool, wrong: 0 })).await,
            cause
        );
    }
}

bardo_tools::sol! {
    function burn(int24 lower, int24 upper, uint128 liquidity) returns (uint256 amount0, uint256 amount1);
}

#[tokio::test]
async fn liquidity_events_are_what_the_pool_gained_and_lost() {
    let desk = Desk::open().await;
    let admin = desk.devnet.admin();
    for pool in one_of_each(&desk.devnet) {
        let (from_block, before) = (next_block(&desk).await, holdings(&desk.devnet, &pool).await);
        let range = pool.tick_spacing().map(full_range);
        match range.clone() {
            None => admin.add_reserves(&pool, before[0], before[1]).await.unwrap(),
            Some(ticks) => admin.add_liquidity(&pool, ticks, 10_u128.pow(15)).await.unwrap(),
        }
        let after = holdings(&desk.devnet, &pool).await;
        let arguments = json!({ "pool": name(&pool), "from_block": from_block });
        let listed = desk.read("data_get_pool_liquidity_events", arguments.clone()).await;
        let [added] = items(&listed["events"]) else { panic!("{listed}") };
        assert_eq!(
            (&added["kind"], &added["tick_lower"]),
            (&json!("add"), &json!(range.as_ref().map(|r| r.start)))
        );
        let doubled = (f64::from(before[0]) * f64::from(before[1])).sqrt();
        assert_near(&added["liquidity"], if range.is_some() { 1e15 } else { doubled }, 1e-12);
        if !matches!(pool.kind, PoolKind::V4 { .. }) {
            assert_eq!(
                [raw(&added["amount0"]), raw(&added["amount1"])],
                [after[0] - before[0], after[1] - before[1]]
            );
        }

        let (PoolKind::V3 { address, .. }, Some(ticks)) = (pool.kind, range) else { continue };
        let maker = desk.devnet.contract("market_maker");
        admin.set_balance(maker, U256::from(ETHER)).await.unwrap();
        for liquidity in [0, 10_u128.pow(15)] {
            let [lower, upper] = [ticks.start, ticks.end].map(|tick| tick.try_into().unwrap());
            admin
                .send(maker, address, burnCall { lower, upper, liquidity }, U256::ZERO)
                .await
                .unwrap();
        }
        let listed = desk.read("data_get_pool_liquidity_events", arguments).await;
        let [_, removed] = items(&listed["events"]) else { panic!("{listed}") };
        assert_eq!(
            (&removed["kind"], &removed["liquidity"]),
            (&json!("remove"), &added["liquidity"])
        );
        assert_eq!(raw(&removed["amount0"]) + U256::ONE, raw(&added["amount0"]));
    }
}

#[tokio::test]
async fn volume_and_fees_follow_the_trades_in_every_version() {
    let desk = Desk::open().await;
    for pool in one_of_each(&desk.devnet) {
        let from_block = next_block(&desk).await;
        let fills = trade(&desk, &pool).await;
        let volume = desk
            .read("data_get_pool_volume", json!({ "pool": name(&pool), "from_block": from_block }))
            .await;
        let (ether, dollar) =
            if pool.token0 == desk.devnet.token("WETH") { (0, 1) } else { (1, 0) };
        let dollars = fills[0].1 + fills[1].0 + fills[2].1;
        assert_eq!(raw(&volume[format!("volume{dollar}")]), dollars);
        assert_eq!(raw(&volume[format!("volume{ether}")]), fills[0].0 + fills[1].1 + fills[2].0);
        assert_eq!(volume[format!("fees{ether}")]["value"], "0.012");
        assert_eq!(volume[format!("fees{dollar}")]["value"], "60");
        assert_near(&volume["volume_usd"], f64::from(dollars) / 1e6, 1e-6);
        assert_near(&volume["fees_usd"], 60.0 + 0.012 * 3_000.0, 0.005);
        assert_eq!(
            (&volume["usd_from"]["token"], &volume["usd_from"]["price"]["source"]),
            (&json!(dollar), &json!("feed"))
        );
        assert_eq!((&volume["swaps"], volume.get("fee_apr_percent")), (&json!(3), None));
    }
}

#[tokio::test]
async fn fee_yields_agree_with_the_pool_s_fee_growth() {
    assert_fee_yields([0, 0], 10.0 + 6.0).await;
}

#[tokio::test]
async fn fee_yields_leave_out_the_protocol_s_share() {
    assert_fee_yields([10, 4], 10.0 * 0.75 + 6.0 * 0.9).await;
}

/// The protocol takes one of so many `parts` of the fees in WETH and in USDC, which leaves `kept` USD.
async fn assert_fee_yields(mut parts: [u8; 2], kept: f64) {
    let desk = Desk::open().await;
    let (admin, pool) = (desk.devnet.admin(), desk.devnet.v3_pool("WETH", "USDC", 500));
    let address = pool.address().unwrap();
    if pool.token0 != desk.devnet.token("WETH") {
        parts.reverse();
    }
    admin
        .execute(address, V3::setFeeProtocolCall { parts0: parts[0], parts1: parts[1] })
        .await
        .unwrap();
    let growth = async || {
        let zero = admin.call(address, V3::feeGrowthGlobal0X128Call {}).await.unwrap();
        [zero, admin.call(address, V3::feeGrowthGlobal1X128Call {}).await.unwrap()]
    };
    let (from_block, before) = (next_block(&desk).await, growth().await);
    trade(&desk, pool).await;
    admin.advance_time(7_200).await.unwrap();
    let (after, root) = (growth().await, raw_price(&desk.devnet, pool).await.sqrt());
    let [zero, one] = [0, 1].map(|side| f64::from(after[side] - before[side]) / 2_f64.powi(128));

    let volume = desk
        .read("data_get_pool_volume", json!({ "pool": name(pool), "from_block": from_block }))
        .await;
    let years = (number(&volume["period"]["to_time"]) - number(&volume["period"]["from_time"]))
        / 31_536_000.0;
    // One unit of liquidity on the full range is worth twice the price's root, in token1.
    let earned = (zero * root * root + one) / (2.0 * root);
    assert_near(&volume["full_range_apr_percent"], 100.0 * earned / years, 0.01);
    assert_near(&volume["tvl_usd"], 6e6, 0.02);
    assert_near(&volume["fee_apr_percent"], 100.0 * kept / 6e6 / years, 0.03);
    assert_near(&volume["fees_usd"], 10.0 + 6.0, 0.005);
    assert_near(&volume["provider_fees_usd"], kept, 0.005);
}

#[tokio::test]
async fn candles_trace_a_scripted_price_either_way_up() {
    let desk = Desk::open().await;
    let (admin, pool) = (desk.devnet.admin(), desk.devnet.v3_pool("WETH", "USDC", 500));
    let (from_block, start) = (next_block(&desk).await, raw_price(&desk.devnet, pool).await);
    let midnight = (bardo_tools_runtime::clock::now() / 86_400 + 2) * 86_400;
    let mut prices = Vec::new();
    for (minute, factor) in [(1, 1.01), (2, 1.03), (3, 0.98), (59, 0.99), (125, 1.02)] {
        admin.command("evm_setNextBlockTimestamp", [midnight + 60 * minute]).await.unwrap();
        admin.swap_to_price(pool, sqrt_price_x96(start * factor)).await.unwrap();
        prices.push(ether_price(&desk.devnet, pool).await);
    }
    let history = desk
        .read("data_get_price_history", json!({ "token": "eth", "from_block": from_block }))
        .await;
    assert_eq!(
        (&history["pool"], &history["quote_token"]["symbol"]),
        (&json!(name(pool)), &json!("USDC"))
    );
    let [first, second] = items(&history["candles"]) else { panic!("{history}") };
    assert_eq!([&first["time"], &second["time"], &first["swaps"]], [midnight, midnight + 7_200, 4]);
    let (high, low) = (prices[1].max(prices[2]), prices[1].min(prices[2]));
    for (field, price) in [("open", prices[0]), ("high", high), ("low", low), ("close", prices[3])]
    {
        assert_near(&first[field], price, 1e-9);
    }
    assert_near(&first["quote_volume"], number(&first["volume"]) * 3_000.0, 0.03);

    let arguments = json!({ "pool": name(pool), "quote_token": "WETH", "from_block": from_block });
    let inverse = desk.read("data_get_price_history", arguments).await;
    assert_near(&inverse["candles"][0]["high"], 1.0 / low, 1e-9);
    for (arguments, cause) in [
        (json!({}), "a `token`, a `pool` or both"),
        (json!({ "pool": name(pool), "token": "DAI" }), "not DAI"),
        (json!({ "token": "WETH", "interval_minutes": 1 }), "at least 2"),
    ] {
        assert_has!(desk.refusal("data_get_price_history", arguments).await, cause);
    }
}

#[tokio::test]
async fn an_average_weighs_each_price_by_how_long_it_stood() {
    let desk = Desk::open().await;
    let (admin, pool) = (desk.devnet.admin(), desk.devnet.v3_pool("WETH", "USDC", 500));
    let (start, now) = (raw_price(&desk.devnet, pool).await, bardo_tools_runtime::clock::now());
    admin.command("evm_setNextBlockTimestamp", [now + 10_000]).await.unwrap();
    admin.swap_to_price(pool, sqrt_price_x96(start * 1.08)).await.unwrap();
    admin.command("evm_mine", [now + 10_250]).await.unwrap();

    let twap = desk.read("data_get_twap", json!({ "pool": name(pool), "seconds": 1_000 })).await;
    assert_near(&twap["price"], number(&twap["spot_price"]) / 1.08_f64.powf(0.75), 2e-4);
    assert_near(&twap["inverse_price"], 1.0 / number(&twap["price"]), 1e-12);
    let too_long = json!({ "pool": name(pool), "seconds": 900_000_000 });
    assert_has!(desk.refusal("data_get_twap", too_long).await, "do not go back");
    assert_has!(
        desk.refusal("data_get_twap", json!({ "pool": name(&one_of_each(&desk.devnet)[0]) })).await,
        "Only a v3"
    );
}
