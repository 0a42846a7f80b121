//! Tools wait for the node no more often when there is more to read.

use std::time::Duration;

use bardo_tools::prelude::*;
use bardo_tools::runtime::chain::erc20::IERC20;
use bardo_tools::{AllowKind, Value, json};
use bardo_tools_devnet::{full_range, sqrt_price_x96};
use bardo_tools_testkit::{Proxy, SMALL_WALLET_KEY, fund_small_wallet};

use crate::support::World;

/// Requests that are made together overlap within this, even on a loaded machine.
const LATENCY: Duration = Duration::from_millis(300);
/// How many things are added. One round trip for each would be the fault.
const MORE: u8 = 8;
/// What load may add to a count, by parting requests that were made together.
const SLACK: usize = 4;

/// A tool's name, and its arguments.
type Request = (&'static str, Value);

/// Asserts that each request takes about as many round trips after `grow` as before it.
async fn assert_fixed(world: &World, requests: &[Request], grow: impl Future) {
    let few = counts(world, requests).await;
    grow.await;
    for ((request, few), many) in requests.iter().zip(few).zip(counts(world, requests).await) {
        assert!(many <= few + SLACK, "{request:?} went from {few} round trips to {many}");
    }
}

/// Each from a cold start, side by side.
async fn counts(world: &World, requests: &[Request]) -> Vec<usize> {
    let counts = requests.iter().map(async |(tool, arguments)| {
        let proxy = Proxy::start(world.devnet.rpc_url()).await;
        proxy.delay(LATENCY);
        let golem = world.another(|settings| {
            settings.chain_mut("devnet").rpc = vec![proxy.url().parse().unwrap()];
        });
        golem.call(tool, arguments.clone()).await.unwrap();
        proxy.round_trips()
    });
    join_all(counts).await
}

async fn world() -> World {
    let world = World::with(&[], |_, settings| {
        settings.wallet.private_key = Some(SMALL_WALLET_KEY.into());
        settings.safety.max_writes_per_hour = Some(1_000);
        settings.tools.profile = "development".into();
        settings.tools.timeout_seconds = 300.try_into().unwrap();
    })
    .await;
    fund_small_wallet(&world.devnet, world.address()).await;
    world
}

async fn open_position(world: &World, version: &str) {
    let terms =
        json!({ "token0": "ETH", "token1": "USDC", "fee": 500, "version": version, "amount1": 2 });
    world.write("uniswap_lp_add_liquidity", terms).await;
}

#[tokio::test]
async fn a_positions_past_takes_none_for_each_change() {
    let world = world().await;
    open_position(&world, "v4").await;
    let position = json!({ "position_id": 1, "version": "v4" });
    let requests = ["data_get_position_history", "uniswap_lp_get_position_pnl"]
        .map(|it| (it, position.clone()));
    let top_up = json!({ "position_id": 1, "version": "v4", "token": "USDC", "amount": 2 });
    assert_fixed(&world, &requests, async {
        for _ in 0..MORE {
            world.write("uniswap_lp_increase_liquidity", top_up.clone()).await;
        }
    })
    .await;
}

#[tokio::test]
async fn a_comparison_of_fee_tiers_takes_none_for_each_pool() {
    let world = world().await;
    let (admin, dai) = (world.devnet.admin(), world.devnet.token("DAI"));
    let (token, price) = (admin.deploy_token("T", 18).await.unwrap(), sqrt_price_x96(1.0));
    let open = async |tiers: &[(u32, i32)]| {
        for &(fee, spacing) in tiers {
            let v3 = admin.create_v3_pool(token, dai, fee, price).await;
            let v4 = admin.create_v4_pool(token, dai, fee, spacing, Address::ZERO, price).await;
            for pool in [v3.unwrap(), v4.unwrap()] {
                admin.add_liquidity(&pool, full_range(spacing), 1 << 70).await.unwrap();
            }
        }
    };
    open(&[(100, 1)]).await;
    let pair = json!({ "token0": token, "token1": dai, "amount0": 1, "from_block": 0 });
    let requests = [("uniswap_lp_recommend_fee_tier", pair)];
    assert_fixed(&world, &requests, open(&[(500, 10), (3_000, 60), (10_000, 200)])).await;
}

#[tokio::test]
async fn a_pool_is_checked_against_its_factory_only_once() {
    let world = World::start().await;
    let pool = json!({ "pool": world.devnet.v3_pool("WETH", "USDC", 500).address() });
    world.call("data_get_pool_info", pool.clone()).await.unwrap();
    world.devnet.admin().mine(1).await.unwrap();
    world.proxy.reset();
    world.look("data_get_pool_info", pool).await;
    assert_eq!(world.proxy.count("eth_call"), 1);
}

#[tokio::test]
async fn a_state_that_the_node_has_dropped_is_not_waited_for() {
    // A devnet has no state from before its start, where a vault's rate is looked up.
    let world = World::with_vault().await;
    world.call("vault_check_safety", json!({ "vault": "usdc_vault" })).await.unwrap();
    let calls = world.proxy.requests().into_iter().filter(|call| call.method == "eth_call");
    let by_height: Vec<_> =
        calls.filter_map(|call| call.params[1].as_str().map(String::from)).collect();
    assert_eq!(by_height.len(), 3, "{by_height:?}");
}

#[tokio::test]
async fn getting_out_takes_none_for_each_position_or_approval() {
    let (world, heir) = (world().await, Address::repeat_byte(0x4e));
    world.allow(AllowKind::Recipient, heir).await;
    let commit_to = async |n: u8| {
        open_position(&world, "v3").await;
        let approval = IERC20::approveCall { spender: Address::repeat_byte(n), value: U256::ONE };
        let (admin, dai) = (world.devnet.admin(), world.devnet.token("DAI"));
        admin.send(world.address(), dai, approval, U256::ZERO).await.unwrap();
    };
    commit_to(0x60).await;
    let preview =
        |tool, arguments| ("preview_action", json!({ "tool": tool, "arguments": arguments }));
    let requests = [
        preview("safety_emergency_exit", json!({})),
        preview("wallet_migrate", json!({ "recipient": heir })),
    ];
    assert_fixed(&world, &requests, async {
        for n in 1..=MORE {
            commit_to(0x60 + n).await;
        }
    })
    .await;
}
