//! Lists of pools, against the devnet's own record of what it created.

use std::collections::BTreeSet;

use alloy_primitives::{Address, U256};
use bardo_tools_devnet::{Pool, full_range, sqrt_price_x96};
use bardo_tools_testkit::{Desk, assert_near, number};
use serde_json::{Value, json};

use crate::support::{ETHER, items, name};

fn names(listed: &Value) -> Vec<String> {
    items(&listed["pools"]).iter().map(|pool| pool["pool"].as_str().unwrap().to_owned()).collect()
}

/// Pools of a new token that no probe would find: one of each version.
async fn unusual_pools(desk: &Desk) -> (Address, Vec<Pool>) {
    let (admin, one) = (desk.devnet.admin(), sqrt_price_x96(1.0));
    let (token, other) =
        (admin.deploy_token("NEW", 18).await.unwrap(), desk.devnet.odd_token("INJECTION"));
    admin.enable_v3_fee(777, 7).await.unwrap();
    let pools = vec![
        admin.create_v2_pool(token, other).await.unwrap(),
        admin.create_v3_pool(token, desk.devnet.token("DAI"), 777, one).await.unwrap(),
        admin.create_v4_pool(Address::ZERO, token, 1_234, 33, Address::ZERO, one).await.unwrap(),
    ];
    (token, pools)
}

#[tokio::test]
async fn new_pools_of_every_version_come_newest_first() {
    let desk = Desk::open().await;
    let from_block = desk.devnet.admin().block_number().await.unwrap();
    let (_, pools) = unusual_pools(&desk).await;
    let listed = desk.read("data_get_new_pools", json!({ "from_block": from_block })).await;
    assert_eq!(names(&listed), pools.iter().rev().map(name).collect::<Vec<_>>());
    let of_ether =
        desk.read("data_get_new_pools", json!({ "from_block": from_block, "token": "WETH" })).await;
    assert_eq!(names(&of_ether), [name(&pools[2])]);

    let all = desk.read("data_get_new_pools", json!({ "from_block": 0, "limit": 100 })).await;
    let [unreadable] = items(&all["unreadable"]) else { panic!("{all}") };
    let found: BTreeSet<_> =
        names(&all).into_iter().chain([unreadable.as_str().unwrap().into()]).collect();
    assert_eq!(found, desk.devnet.info().pools.iter().chain(&pools).map(name).collect());
}

#[tokio::test]
async fn a_token_s_pools_include_those_that_only_logs_show() {
    let desk = Desk::open().await;
    let (admin, (token, pools)) = (desk.devnet.admin(), unusual_pools(&desk).await);
    admin.add_reserves(&pools[0], U256::from(ETHER), U256::from(ETHER)).await.unwrap();
    admin.add_liquidity(&pools[1], full_range(7), 1_000 * ETHER).await.unwrap();
    let listed = desk.read("data_get_pools_by_token", json!({ "token": token })).await;
    assert_eq!(names(&listed), [1, 0, 2].map(|at| name(&pools[at])));
    assert_near(&listed["pools"][0]["depth"], 1_000.0 * (1.0 - 1.0 / 1.02_f64.sqrt()), 0.035);
    assert_eq!(
        (&listed["coverage"]["complete"], &listed["coverage"]["from_block"]),
        (&json!(true), &json!(0))
    );

    let bitcoin = desk.read("data_get_pools_by_token", json!({ "token": "WBTC" })).await;
    let expected =
        desk.devnet.info().pools.iter().filter(|pool| pool.holds(desk.devnet.token("WBTC")));
    assert_eq!(BTreeSet::from_iter(names(&bitcoin)), expected.map(name).collect());
    assert_eq!(names(&bitcoin)[0], name(desk.devnet.v3_pool("WBTC", "WETH", 500)));
}

#[tokio::test]
async fn a_token_with_many_pools_is_searched_a_stretch_at_a_time() {
    let desk = Desk::open().await;
    let (admin, mut made) = (desk.devnet.admin(), BTreeSet::new());
    let token = admin.deploy_token("MANY", 18).await.unwrap();
    for fee in 1..=55 {
        let pool =
            admin.create_v4_pool(Address::ZERO, token, fee, 10, Address::ZERO, sqrt_price_x96(1.0));
        made.insert(name(&pool.await.unwrap()));
    }
    let first = desk.read("data_get_pools_by_token", json!({ "token": token, "limit": 99 })).await;
    assert_eq!((&first["found"], &first["coverage"]["complete"]), (&json!(50), &json!(false)));
    let to_block = first["coverage"]["from_block"].as_u64().unwrap() - 1;
    let rest =
        desk.read("data_get_pools_by_token", json!({ "token": token, "to_block": to_block })).await;
    assert_eq!(made, [names(&first), names(&rest)].concat().into_iter().collect());
}

#[tokio::test]
async fn top_pools_rank_by_depth_volume_or_fees() {
    let desk = Desk::open().await;
    let (devnet, admin) = (&desk.devnet, desk.devnet.admin());
    let deepest = desk.read("data_get_top_pools", json!({ "limit": 100 })).await;
    let depths: Vec<_> =
        items(&deepest["pools"]).iter().map(|pool| -number(&pool["depth_usd"])).collect();
    assert!(depths.len() == 30 && depths.is_sorted() && deepest.get("period").is_none());

    let from_block = admin.block_number().await.unwrap() + 1;
    let dear = devnet.v3_pool("WETH", "USDC", 10_000);
    let mut stable = devnet.pools_of(devnet.token("USDT"), devnet.token("USDC"));
    let cheap = stable.find(|pool| pool.address().is_none()).unwrap();
    for (pool, dollars) in [(dear, 1_000_u64), (cheap, 50_000)] {
        admin.swap(pool, devnet.token("USDC"), U256::from(dollars * 1_000_000)).await.unwrap();
    }
    let top = async |by| {
        desk.read("data_get_top_pools", json!({ "by": by, "from_block": from_block, "limit": 2 }))
            .await
    };
    let (busiest, richest) = (top("volume").await, top("Fees").await);
    assert_eq!(
        (names(&busiest), names(&richest)),
        ([cheap, dear].map(name).into(), [dear, cheap].map(name).into())
    );
    assert_near(&busiest["pools"][0]["volume_usd"], 50_000.0, 0.002);
    assert_near(&richest["pools"][0]["fees_usd"], 10.0, 1e-6);
}
