//! The admin client.

use alloy_primitives::{Address, U160, U256};
use bardo_tools_devnet::{Devnet, Error, Pool, full_range, sqrt_price_x96};
use futures_util::future::try_join_all;
use serde_json::json;

use crate::abi::{Erc20, Multicall3};
use crate::support::{quote, raw, start};

/// A v3 pool, a v4 pool and a native v4 pool of new tokens, with a tick spacing of 200.
async fn new_pools(devnet: &Devnet, price: f64) -> [Pool; 3] {
    let (admin, price, none) = (devnet.admin(), sqrt_price_x96(price), Address::ZERO);
    let a = admin.deploy_token("A", 18).await.unwrap();
    let b = admin.deploy_token("B", 0).await.unwrap();
    [
        admin.create_v3_pool(a, b, 10_000, price).await.unwrap(),
        admin.create_v4_pool(a, b, 1_234, 200, none, price).await.unwrap(),
        admin.create_v4_pool(a, none, 0, 200, none, price).await.unwrap(),
    ]
}

async fn assert_swaps_as_quoted(devnet: &Devnet, pool: &Pool, token_in: Address, amount: U256) {
    let quoted = quote(devnet, pool, token_in, amount).await;
    assert!(quoted > U256::ZERO, "{pool:?}");
    assert_eq!(devnet.admin().swap(pool, token_in, amount).await.unwrap(), quoted, "{pool:?}");
}

#[tokio::test]
async fn swaps_cross_empty_ranges_and_stop_when_liquidity_runs_out() {
    let devnet = start().await;
    let admin = devnet.admin();

    for pool in new_pools(&devnet, 1.0).await {
        // The lower range ends on the edge of a bitmap word.
        admin.add_liquidity(&pool, -51_400..-51_200, 10u128.pow(24)).await.unwrap();
        admin.add_liquidity(&pool, -200..200, 10u128.pow(18)).await.unwrap();

        assert_swaps_as_quoted(&devnet, &pool, pool.token0, raw(1, 18)).await;
        assert!(admin.sqrt_price(&pool).await.unwrap() < sqrt_price_x96(0.01));
        admin.swap(&pool, pool.token1, raw(1, 30)).await.unwrap();
        assert!(admin.sqrt_price(&pool).await.unwrap() > sqrt_price_x96(1e38));
    }
}

#[tokio::test]
async fn pools_can_have_extreme_prices() {
    let devnet = start().await;

    for price in [1e-36, 1e36] {
        for pool in new_pools(&devnet, price).await {
            devnet.admin().add_liquidity(&pool, full_range(200), 10u128.pow(19)).await.unwrap();
            let dear = if price > 1.0 { pool.token0 } else { pool.token1 };
            assert_swaps_as_quoted(&devnet, &pool, dear, U256::from(5)).await;
        }
    }
}

#[tokio::test]
async fn a_v2_pool_can_be_created_traded_and_pushed_to_a_price() {
    let devnet = start().await;
    let admin = devnet.admin();
    let token = admin.deploy_token("A", 6).await.unwrap();
    let pool = admin.create_v2_pool(token, devnet.token("USDT")).await.unwrap();
    assert_eq!(admin.sqrt_price(&pool).await.unwrap(), U160::ZERO);

    admin.add_reserves(&pool, raw(1_000, 6), raw(4_000, 6)).await.unwrap();
    assert_eq!(admin.sqrt_price(&pool).await.unwrap(), sqrt_price_x96(4.0));
    assert_swaps_as_quoted(&devnet, &pool, pool.token1, raw(10, 6)).await;

    for target in [5.0, 3.0].map(sqrt_price_x96) {
        admin.swap_to_price(&pool, target).await.unwrap();
        let reached = admin.sqrt_price(&pool).await.unwrap();
        assert!(reached.abs_diff(target) < target / U160::from(1_000));
    }
}

#[tokio::test]
async fn any_address_can_send_and_a_revert_gives_its_reason() {
    let devnet = start().await;
    let (admin, dai, stranger) = (devnet.admin(), devnet.token("DAI"), Address::repeat_byte(7));
    admin.set_balance(stranger, raw(1, 18)).await.unwrap();
    admin.fund(dai, &[stranger], U256::ONE).await.unwrap();
    let transfer = || Erc20::transferCall { to: admin.deployer(), amount: U256::ONE };

    let receipt = admin.send(stranger, dai, transfer(), U256::ZERO).await.unwrap();
    assert_eq!(receipt.from, stranger);

    let error = admin.send(stranger, dai, transfer(), U256::ZERO).await.unwrap_err();
    assert!(matches!(&error, Error::Reverted { reason, .. } if reason.contains("balance too low")));
    let error = admin.command("eth_noSuchMethod", json!([])).await.unwrap_err();
    assert!(matches!(error, Error::Rpc { .. }), "{error}");
}

#[tokio::test]
async fn concurrent_sends_all_land() {
    let devnet = start().await;
    let (admin, dai, to) = (devnet.admin(), devnet.token("DAI"), [Address::repeat_byte(7)]);

    try_join_all((0..20).map(|_| admin.fund(dai, &to, U256::ONE))).await.unwrap();

    assert_eq!(admin.balance(dai, to[0]).await.unwrap(), U256::from(20));
}

#[tokio::test]
async fn time_moves_forward_and_a_snapshot_undoes_blocks() {
    let devnet = start().await;
    let admin = devnet.admin();
    let call = || Multicall3::getCurrentBlockTimestampCall {};
    let now = async || admin.call(devnet.contract("multicall3"), call()).await.unwrap();
    let (before, height) = (now().await, admin.block_number().await.unwrap());
    let snapshot = admin.snapshot().await.unwrap();

    admin.advance_time(3_600).await.unwrap();
    assert!(now().await >= before + U256::from(3_600));

    admin.revert_to(snapshot).await.unwrap();
    assert_eq!(admin.block_number().await.unwrap(), height);
    admin.revert_to(snapshot).await.unwrap_err();
}

#[tokio::test]
async fn recent_blocks_can_be_rolled_back_as_in_a_reorg() {
    let devnet = start().await;
    let (admin, dai, to) = (devnet.admin(), devnet.token("DAI"), Address::repeat_byte(7));
    admin.fund(dai, &[to], U256::ONE).await.unwrap();

    admin.command("anvil_rollback", [1]).await.unwrap();

    assert_eq!(admin.balance(dai, to).await.unwrap(), U256::ZERO);
}
