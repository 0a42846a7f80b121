//! Depth and ticks, against real swaps and the pools' own views; hooks and grades.

use alloy_primitives::Address;
use bardo_tools_devnet::sqrt_price_x96;
use bardo_tools_testkit::{Desk, assert_has, assert_near, number, raw};
use serde_json::{Value, json};

use crate::support::{V3, items, name, one_of_each, raw_price};

#[tokio::test]
async fn trading_the_depth_moves_the_price_by_the_range() {
    let desk = Desk::open().await;
    let (admin, mut pools) = (desk.devnet.admin(), one_of_each(&desk.devnet));
    // Its 30% hold more ticks than a first load brings.
    pools.push(*desk.devnet.v3_pool("WETH", "USDC", 500));
    for (pool, bps) in pools.iter().zip([200, 150, 700, 3_000]) {
        let depth = desk
            .read("data_get_liquidity_depth", json!({ "pool": name(pool), "range_bps": bps }))
            .await;
        for (side, sold, sign) in [("down", pool.token0, -1.0), ("up", pool.token1, 1.0)] {
            let (snapshot, before) =
                (admin.snapshot().await.unwrap(), raw_price(&desk.devnet, pool).await);
            let out = admin.swap(pool, sold, raw(&depth[side]["amount_in"])).await.unwrap();
            assert_near(
                &json!(raw_price(&desk.devnet, pool).await / before - 1.0),
                sign * f64::from(bps) / 1e4,
                1e-6,
            );
            assert_near(&depth[side]["amount_out"]["raw"], f64::from(out), 1e-9);
            let dollars =
                if sold == desk.devnet.token("USDC") { "amount_in" } else { "amount_out" };
            assert_near(&depth[side]["usd"], number(&depth[side][dollars]), 1e-6);
            assert_eq!(depth[side]["complete"], true);
            admin.revert_to(snapshot).await.unwrap();
        }
    }
}

#[tokio::test]
async fn ticks_are_the_pool_s_own_and_add_up_to_its_liquidity() {
    let desk = Desk::open().await;
    let (admin, pool) = (desk.devnet.admin(), desk.devnet.v3_pool("WETH", "USDC", 500));
    let address = pool.address().unwrap();
    let near = desk.read("data_get_tick_data", json!({ "pool": name(pool), "limit": 3 })).await;
    let ticks = items(&near["ticks"]);
    for tick in ticks {
        let index = tick["tick"].as_i64().unwrap().try_into().unwrap();
        let own = admin.call(address, V3::ticksCall { tick: index }).await.unwrap();
        assert_eq!(tick["liquidity_net"], own.net.to_string());
    }
    let liquidity = admin.call(address, V3::liquidityCall {}).await.unwrap().to_string();
    assert_eq!((ticks.len(), &ticks[2]["liquidity"]), (6, &json!(liquidity)));
    assert_eq!([&near["from_tick"], &near["to_tick"]], [&ticks[0]["tick"], &ticks[5]["tick"]]);

    let far = desk.read("data_get_tick_data", json!({ "pool": name(pool), "limit": 1_000 })).await;
    assert!(items(&far["ticks"]).len() >= 400);
    let v2 = json!({ "pool": name(&one_of_each(&desk.devnet)[0]) });
    assert_has!(desk.refusal("data_get_tick_data", v2).await, "no ticks");
}

#[tokio::test]
async fn a_hook_s_powers_follow_its_address() {
    let desk = Desk::open().await;
    let hooked = desk.devnet.info().pools.iter().find(|pool| pool.hook().is_some()).unwrap();
    let skim = desk.read("data_get_hook_info", json!({ "hook": name(hooked) })).await;
    assert_eq!(skim["permissions"], json!(["after_swap", "after_swap_returns_delta"]));
    let facts = ["has_code", "can_take_from_swaps", "can_block_withdrawals", "sets_fee"];
    assert_eq!(facts.map(|fact| &skim[fact]), [true, true, false, false]);

    let hook = Address::left_padding_from(&[0xe2, 0x01]);
    let other = desk.read("data_get_hook_info", json!({ "hook": hook })).await;
    let granted =
        ["before_initialize", "before_remove_liquidity", "after_remove_liquidity_returns_delta"];
    assert_eq!(other["permissions"], json!(granted));
    let facts = ["has_code", "can_block_swaps", "can_block_withdrawals", "can_take_from_liquidity"];
    assert_eq!(facts.map(|fact| &other[fact]), [false, false, true, true]);
}

#[tokio::test]
async fn a_grade_falls_with_the_part_that_is_wrong() {
    let desk = Desk::open().await;
    let (admin, pool) = (desk.devnet.admin(), desk.devnet.v3_pool("WETH", "USDC", 500));
    let grade = async |pool| {
        desk.read("data_get_pool_health_score", json!({ "pool": name(pool), "hours": 1 })).await
    };
    let part = |health: &Value, name: &str| {
        number(&items(&health["parts"]).iter().find(|part| part["name"] == name).unwrap()["score"])
    };
    let price = raw_price(&desk.devnet, pool).await;
    for factor in [1.001, 0.999, 1.001, 0.999, 1.0] {
        admin.swap_to_price(pool, sqrt_price_x96(price * factor)).await.unwrap();
    }
    let sound = grade(pool).await;
    assert_eq!(sound["grade"], "A", "{sound}");
    assert_eq!(["activity", "price", "tokens", "hook"].map(|name| part(&sound, name)), [100.0; 4]);

    admin.swap_to_price(pool, sqrt_price_x96(price * 1.02)).await.unwrap();
    assert_eq!(part(&grade(pool).await, "price"), 60.0);
    admin.swap_to_price(pool, sqrt_price_x96(price * 1.2)).await.unwrap();
    assert_eq!(grade(pool).await["grade"], "D");

    let [a, b] =
        [admin.deploy_token("A", 18).await.unwrap(), admin.deploy_token("B", 18).await.unwrap()];
    let empty = admin.create_v3_pool(a, b, 3_000, sqrt_price_x96(1.0)).await.unwrap();
    assert_eq!(grade(&empty).await["grade"], "F");
}
