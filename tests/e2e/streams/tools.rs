//! What each tool reports.

use bardo_tools::prelude::*;
use bardo_tools::{Update, Value, json};
use bardo_tools_devnet::{Pool, sqrt_price_x96};
use bardo_tools_streams::activity::{Change, stream_pool_events};
use bardo_tools_testkit::assert_has;

use super::{Reader, catch_up, name, next, one_of_each, pay};
use crate::support::{Golem, Stage};

/// Has the head polled and read, by a call that shares its reads with the subscription. While anvil
/// mines a block, it may answer a read at the one before with the new state.
async fn settle(golem: &Golem, tool: &str, arguments: &Value) {
    catch_up(golem).await;
    golem.call(tool, arguments.clone()).await.unwrap();
}

#[tokio::test]
async fn pool_events_are_the_swaps_and_deposits_of_that_pool_alone() {
    let stage = Stage::start().await;
    let (golem, devnet, admin) = (stage.golem(), &stage.devnet, stage.devnet.admin());
    let mut readers = Vec::new();
    for pool in one_of_each(devnet) {
        pay(devnet, pool, 1).await;
        readers.push((pool, Reader::of_pool(&golem, pool).await));
    }
    for ((pool, reader), version) in readers.iter_mut().zip(["v2", "v3", "v4"]) {
        let bought = admin.swap(pool, devnet.token("USDC"), U256::from(25_500_000)).await.unwrap();
        let (block, swap) = reader.event().await;
        assert_eq!(block, admin.block_number().await.unwrap());
        assert_eq!((&swap["kind"], &swap["version"]), (&json!("swap"), &json!(version)));
        assert_eq!(
            (&swap["pool"], &swap["token_in"]["symbol"]),
            (&json!(name(pool)), &json!("USDC"))
        );
        assert_eq!(swap["amount_in"]["value"], "25.5");
        assert_eq!(swap["amount_out"]["raw"], bought.to_string());

        let (field, expected) = if version == "v2" {
            let amount = U256::from(10_u64.pow(12));
            admin.add_reserves(pool, amount, amount).await.unwrap();
            ("/amount1/raw", json!(amount.to_string()))
        } else {
            admin.add_liquidity(pool, -600..1200, 1_000_000).await.unwrap();
            ("/tick_lower", json!(-600))
        };
        let deposit = reader.data().await;
        assert_eq!(
            (&deposit["kind"], deposit.pointer(field)),
            (&json!("add_liquidity"), Some(&expected))
        );
    }
}

#[tokio::test]
async fn a_direct_call_gives_typed_events() {
    let stage = Stage::start().await;
    let (golem, [_, pool, _]) = (stage.golem(), one_of_each(&stage.devnet));
    let named = name(pool).parse().unwrap();
    let mut updates = stream_pool_events(golem.context(), named, None).await.unwrap();
    pay(&stage.devnet, pool, 7).await;
    let Update::Event { data, .. } = next(&mut updates).await else { panic!("no event") };
    let Change::Swap { exchange, .. } = data.change else { panic!("no swap") };
    assert_eq!(exchange.amount_in.raw, U256::from(7_000_000));
}

#[tokio::test]
async fn trades_come_from_every_pool_of_a_pair_above_the_least_amount() {
    let stage = Stage::start().await;
    let (golem, devnet) = (stage.golem(), &stage.devnet);
    let pair = json!({ "token_a": "eth", "token_b": "USDC", "min_amount": "0.1" });
    let mut of_ether = Reader::open(&golem, "stream_trades", pair).await;
    let mut of_usdc =
        Reader::open(&golem, "stream_trades", json!({ "token_a": "USDC", "token_b": "WETH" }))
            .await;
    let ether = golem.call("data_get_token_price", json!({ "token": "WETH" })).await.unwrap();
    let number = |text: &Value| text.as_str().unwrap().parse::<f64>().unwrap();

    pay(devnet, devnet.v3_pool("WBTC", "USDC", 3000), 5_000).await;
    for pool in one_of_each(devnet) {
        pay(devnet, pool, 10).await;
        pay(devnet, pool, 1_000).await;
    }
    for pool in one_of_each(devnet) {
        let trade = of_ether.data().await;
        assert_eq!((&trade["pool"], &trade["side"]), (&json!(name(pool)), &json!("buy")));
        assert_eq!(trade["amount_in"]["value"], "1000");
        assert!((number(&trade["price"]) / number(&ether["price"]) - 1.0).abs() < 0.02, "{trade}");
        for paid in ["10", "1000"] {
            let trade = of_usdc.data().await;
            assert_eq!(
                (&trade["side"], &trade["amount_in"]["value"]),
                (&json!("sell"), &json!(paid))
            );
        }
    }

    let alone = devnet.admin().deploy_token("ALONE", 18).await.unwrap();
    golem.head().await;
    let no_pool = golem.subscribe("stream_trades", json!({ "token_a": alone, "token_b": "USDC" }));
    assert_has!(no_pool.await.unwrap_err(), "DATA_POOL_NOT_FOUND", "stream_new_pools");
}

#[tokio::test]
async fn a_pool_s_state_comes_at_once_and_when_it_has_changed() {
    let stage = Stage::start().await;
    let (golem, devnet) = (stage.golem(), &stage.devnet);
    for pool in one_of_each(devnet) {
        let arguments = json!({ "pool": name(pool) });
        let mut reader = Reader::open(&golem, "stream_pool_state", arguments.clone()).await;
        let before = reader.data().await;
        devnet.admin().mine(1).await.unwrap();
        settle(&golem, "data_get_pool_info", &arguments).await;
        let block = pay(devnet, pool, 10_000).await;

        let (seen_at, mut after) = reader.event().await;
        assert_ne!(after["price"], before["price"]);
        (after["chain"], after["block"]) = ("devnet".into(), block.into());
        assert_eq!(
            (seen_at, after),
            (block, golem.call("data_get_pool_info", arguments).await.unwrap())
        );
    }
}

#[tokio::test]
async fn a_price_comes_when_it_is_far_enough_from_the_last_one_reported() {
    let stage = Stage::start().await;
    let (golem, admin) = (stage.golem(), stage.devnet.admin());
    admin.set_feed_prices(&[("WETH", 2000.0)]).await.unwrap();
    let arguments = json!({ "token": "WETH", "min_change_bps": 100 });
    let mut reader = Reader::open(&golem, "stream_price_feed", arguments).await;
    for usd in [2015.0, 2020.0, 2001.0, 1990.0] {
        admin.set_feed_prices(&[("WETH", usd)]).await.unwrap();
        settle(&golem, "data_get_token_price", &json!({ "token": "WETH" })).await;
    }
    for usd in ["2000", "2020", "1990"] {
        assert_eq!(reader.data().await["usd"], usd);
    }

    let unpriced = admin.deploy_token("UNPRICED", 18).await.unwrap();
    golem.head().await;
    let refused = golem.subscribe("stream_price_feed", json!({ "token": unpriced })).await;
    assert_has!(refused.unwrap_err(), "DATA_NO_PRICE");
}

#[tokio::test]
async fn new_pools_of_every_version_come_even_of_what_is_no_token() {
    let stage = Stage::start().await;
    let (golem, devnet, admin) = (stage.golem(), &stage.devnet, stage.devnet.admin());
    let mut all = Reader::open(&golem, "stream_new_pools", json!({})).await;
    let mut of_ether = Reader::open(&golem, "stream_new_pools", json!({ "token": "WETH" })).await;

    let (new, price) = (admin.deploy_token("NEW", 9).await.unwrap(), sqrt_price_x96(1.0));
    let (native, no_token) = (Address::ZERO, Address::repeat_byte(0xff));
    let pools: [Pool; 3] = [
        admin.create_v2_pool(new, no_token).await.unwrap(),
        admin.create_v3_pool(new, devnet.token("WETH"), 500, price).await.unwrap(),
        admin.create_v4_pool(native, new, 777, 7, Address::ZERO, price).await.unwrap(),
    ];
    let mut created = Vec::new();
    for pool in &pools {
        let event = all.data().await;
        assert_eq!((&event["pool"], &event["fee"]), (&json!(name(pool)), &json!(pool.fee)));
        assert_eq!(event["tick_spacing"], json!(pool.tick_spacing()));
        created.push(event);
    }
    assert_eq!(
        (&created[0]["token0"]["decimals"], &created[0]["token1"]),
        (&json!(9), &json!(null))
    );
    assert_eq!(created[1..], [of_ether.data().await, of_ether.data().await]);
}
