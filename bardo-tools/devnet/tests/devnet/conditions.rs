//! The block time, the drift, the held base fee, and pools moved by hand.

use std::ops::RangeInclusive;
use std::time::Duration;

use alloy_primitives::{Address, B256, U64, U256};
use alloy_rpc_types_eth::{Block, TransactionReceipt};
use bardo_tools_devnet::{Admin, Devnet, Drift, Error, GWEI, Options, Pool, Protocol};
use futures_util::future::try_join_all;
use serde_json::json;

use crate::abi::{Erc20, Feed};
use crate::support::start;

const FALLING: Drift = Drift { ether_bps: -20, noise_bps: 0, feed_lag: 3 };
const QUICK: Duration = Duration::from_millis(50);

/// Each pool's price, in token1 per token0.
async fn prices(devnet: &Devnet) -> Vec<f64> {
    let roots = devnet.info().pools.iter().map(|pool| devnet.admin().sqrt_price(pool));
    let roots = try_join_all(roots).await.unwrap();
    roots.into_iter().map(|root| f64::from(root).powi(2)).collect()
}

/// Asserts that ether costs `factor` times as much in its pools, and that no other pool has moved.
async fn assert_ether_moved(devnet: &Devnet, before: &[f64], factor: f64) {
    let is_ether = |token: Address| token.is_zero() || token == devnet.token("WETH");
    let pools = devnet.info().pools.iter().zip(before).zip(prices(devnet).await);
    for ((pool, before), after) in pools.filter(|((pool, _), _)| !is_honeypot(devnet, pool)) {
        let expected = match (is_ether(pool.token0), is_ether(pool.token1)) {
            (true, _) => factor,
            (_, true) => factor.recip(),
            _ => 1.0,
        };
        // A v2 pool stops 0.15% of the move short.
        let allowed = (expected - 1.0).abs() * 0.002;
        assert!((after / before - expected).abs() <= allowed, "{pool:?}: {}", after / before);
    }
}

fn is_honeypot(devnet: &Devnet, pool: &Pool) -> bool {
    pool.holds(devnet.odd_token("HONEYPOT"))
}

async fn assert_feed(devnet: &Devnet, symbol: &str, usd: f64) {
    let round = devnet.admin().call(devnet.feed(symbol), Feed::latestRoundDataCall {});
    let shown = f64::from(round.await.unwrap().answer.into_raw()) / 1e8;
    assert!((shown / usd - 1.0).abs() < 1e-6, "{symbol} costs {shown}, not {usd}");
}

async fn blocks(devnet: &Devnet, numbers: RangeInclusive<u64>) -> Vec<Block> {
    let block = |number| devnet.admin().request("eth_getBlockByNumber", (U64::from(number), false));
    try_join_all(numbers.map(block)).await.unwrap()
}

async fn height(devnet: &Devnet) -> u64 {
    devnet.admin().block_number().await.unwrap()
}

async fn until(holds: impl AsyncFn() -> bool) {
    let poll = async {
        while !holds().await {
            tokio::time::sleep(QUICK).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(120), poll).await.unwrap();
}

/// Sends a payment as a wallet would, without the admin's help in mining it.
async fn broadcast(devnet: &Devnet) -> B256 {
    let payment = json!({ "from": devnet.account(0).address, "to": devnet.account(1).address });
    devnet.admin().request("eth_sendTransaction", [payment]).await.unwrap()
}

async fn receipt(devnet: &Devnet, hash: B256) -> Option<TransactionReceipt> {
    devnet.admin().request("eth_getTransactionReceipt", [hash]).await.unwrap()
}

async fn pay(devnet: &Devnet) -> TransactionReceipt {
    let hash = broadcast(devnet).await;
    until(async || receipt(devnet, hash).await.is_some()).await;
    receipt(devnet, hash).await.unwrap()
}

#[tokio::test]
async fn ethers_pools_move_by_hand_in_one_block_and_the_feed_stays() {
    let devnet = start().await;

    for (bps, factor) in [(-350, 0.965), (1_000, 1.1), (-5_000, 0.5)] {
        let (before, first) = (prices(&devnet).await, height(&devnet).await);
        devnet.admin().move_pools("WETH", bps).await.unwrap();

        assert_ether_moved(&devnet, &before, factor).await;
        assert_eq!(height(&devnet).await, first + 1);
    }
    assert_feed(&devnet, "WETH", 3_000.0).await;
}

#[tokio::test]
async fn a_fall_to_zero_is_refused() {
    let drift = Some(Drift { ether_bps: -10_000, ..Drift::default() });
    let error = Devnet::start(Options { drift, ..Options::default() }).await.unwrap_err();
    assert!(matches!(error, Error::ImpossibleMove(-10_000)), "{error}");

    let error = start().await.admin().move_pools("WETH", -20_000).await.unwrap_err();
    assert!(matches!(error, Error::ImpossibleMove(-20_000)), "{error}");
}

#[tokio::test]
async fn the_drift_takes_a_step_in_each_block_and_the_feeds_follow_late() {
    let protocols = vec![Protocol::Lido];
    let options = Options { drift: Some(FALLING), protocols, ..Options::default() };
    let devnet = Devnet::start(options).await.unwrap();
    let (admin, before) = (devnet.admin(), prices(&devnet).await);

    admin.mine(3).await.unwrap();
    assert_ether_moved(&devnet, &before, 0.998_f64.powi(3)).await;
    assert_feed(&devnet, "WETH", 3_000.0).await;

    // The admin's own transaction takes no step. A wallet's comes after one.
    admin.fund(devnet.token("DAI"), &[admin.deployer()], U256::ONE).await.unwrap();
    assert_eq!(pay(&devnet).await.transaction_index, Some(1));
    admin.mine(1).await.unwrap();
    assert_ether_moved(&devnet, &before, 0.998_f64.powi(5)).await;
    for symbol in ["WETH", "stETH", "wstETH"] {
        assert_feed(&devnet, symbol, devnet.info().listings[symbol].usd * 0.998 * 0.998).await;
    }
    assert_feed(&devnet, "WBTC", 60_000.0).await;
}

#[tokio::test]
async fn the_feeds_catch_up_with_a_move_by_hand() {
    let devnet = start().await;
    devnet.admin().move_pools("WBTC", -350).await.unwrap();
    devnet.set_drift(Some(Drift { ether_bps: 0, ..FALLING })).await.unwrap();

    devnet.admin().mine(3).await.unwrap();
    assert_feed(&devnet, "WBTC", 60_000.0).await;
    devnet.admin().mine(1).await.unwrap();
    assert_feed(&devnet, "WBTC", 57_900.0).await;
}

#[tokio::test]
async fn noise_moves_every_pool_in_every_block_and_leads_nowhere() {
    let devnet = start().await;
    devnet.set_drift(Some(Drift::default())).await.unwrap();
    let mut seen = vec![prices(&devnet).await];
    for _ in 0..2 {
        devnet.admin().mine(1).await.unwrap();
        seen.push(prices(&devnet).await);
    }

    for (index, pool) in devnet.info().pools.iter().enumerate() {
        let bps = |from: usize, to: usize| (seen[to][index] / seen[from][index] - 1.0).abs() * 1e4;
        let moved = [bps(0, 1), bps(1, 2), bps(0, 2)].map(f64::round);
        assert!(moved == [1.0, 1.0, 0.0] || is_honeypot(&devnet, pool), "{pool:?}: {moved:?}");
    }
}

#[tokio::test]
async fn the_base_fee_stays_whoever_mines_and_falls_once_released() {
    let options = Options { base_fee: Some(80 * GWEI), ..Options::default() };
    let devnet = Devnet::start(options).await.unwrap();
    let (admin, first) = (devnet.admin(), height(&devnet).await);
    let fees = async |from| {
        let blocks = blocks(&devnet, from..=height(&devnet).await).await;
        blocks.iter().map(|block| block.header.base_fee_per_gas.unwrap()).collect::<Vec<_>>()
    };

    admin.mine(3).await.unwrap();
    admin.move_pools("WETH", 100).await.unwrap();
    for _ in 0..2 {
        assert_eq!(pay(&devnet).await.effective_gas_price, u128::from(81 * GWEI));
    }
    assert_eq!(fees(first).await, [80 * GWEI; 7]);

    devnet.set_base_fee(Some(10 * GWEI)).await.unwrap();
    devnet.set_base_fee(None).await.unwrap();
    admin.mine(2).await.unwrap();
    assert_eq!(fees(first + 7).await, [10 * GWEI, 10 * GWEI, 10 * GWEI * 7 / 8]);
    assert!(admin.request::<bool>("anvil_getAutomine", json!([])).await.unwrap());
}

#[tokio::test]
async fn a_wallets_transaction_waits_for_the_clock() {
    let options = Options { block_time: Some(Duration::MAX), ..Options::default() };
    let devnet = Devnet::start(options).await.unwrap();
    let (first, hash) = (height(&devnet).await, broadcast(&devnet).await);
    tokio::time::sleep(QUICK * 4).await;
    assert_eq!(receipt(&devnet, hash).await, None);

    devnet.set_block_time(Some(QUICK)).await.unwrap();

    until(async || height(&devnet).await >= first + 3).await;
    assert_eq!(receipt(&devnet, hash).await.unwrap().block_number, Some(first + 1));
}

#[tokio::test]
async fn the_admin_works_while_the_clock_and_the_drift_run() {
    let devnet = start().await;
    let (admin, dai, to) = (devnet.admin(), devnet.token("DAI"), [Address::repeat_byte(7)]);
    let (before, first) = (prices(&devnet).await, height(&devnet).await);
    devnet.set_drift(Some(FALLING)).await.unwrap();
    devnet.set_block_time(Some(QUICK)).await.unwrap();

    let snapshot = admin.snapshot().await.unwrap();
    admin.fund(dai, &to, U256::from(100)).await.unwrap();
    admin.revert_to(snapshot).await.unwrap();
    for _ in 0..5 {
        // Smaller than a step of the drift, so a stale reading would turn the trade around.
        let (funded, moved) =
            tokio::join!(admin.fund(dai, &to, U256::ONE), admin.move_pools("WETH", -5));
        funded.and(moved).unwrap();
    }
    let too_much = Erc20::transferCall { to: to[0], amount: U256::MAX };
    assert!(matches!(admin.execute(dai, too_much).await, Err(Error::Reverted { .. })));
    until(async || height(&devnet).await >= first + 11 + 3).await;
    devnet.set_block_time(None).await.unwrap();

    assert_eq!(admin.balance(dai, to[0]).await.unwrap(), U256::from(5));
    // All blocks drifted but the admin's eleven.
    let steps = i32::try_from(height(&devnet).await - first - 11).unwrap();
    assert_ether_moved(&devnet, &before, 0.998_f64.powi(steps) * 0.9995_f64.powi(5)).await;
}

#[tokio::test]
async fn an_attached_admin_does_not_wait_for_the_clock_either() {
    let (block_time, base_fee) = (Some(Duration::MAX), Some(10 * GWEI));
    let devnet =
        Devnet::start(Options { block_time, base_fee, ..Options::default() }).await.unwrap();
    let attached = Admin::attach(devnet.rpc_url(), devnet.info().contracts.clone()).await.unwrap();
    let (dai, to) = (devnet.token("DAI"), Address::repeat_byte(7));

    attached.fund(dai, &[to], U256::ONE).await.unwrap();
    assert_eq!(attached.balance(dai, to).await.unwrap(), U256::ONE);

    devnet.admin().mine(1).await.unwrap();
    let head = height(&devnet).await;
    assert_eq!(blocks(&devnet, head..=head).await[0].header.base_fee_per_gas, base_fee);
}

#[test]
fn the_clock_outlives_the_runtime_that_started_it() {
    let runtime = || tokio::runtime::Runtime::new().unwrap();
    let options = Options { block_time: Some(QUICK), ..Options::default() };
    let devnet = runtime().block_on(Devnet::start(options)).unwrap();

    runtime().block_on(async {
        let first = height(&devnet).await;
        until(async || height(&devnet).await >= first + 2).await;
    });
}
