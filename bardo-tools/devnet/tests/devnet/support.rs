//! Helpers shared by the tests.

use std::sync::mpsc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use alloy_primitives::aliases::{I24, U24};
use alloy_primitives::{Address, U256};
use alloy_sol_types::SolValue;
use bardo_tools_devnet::{Devnet, Options, Pool, PoolKind, Progress};

use crate::abi::{V2, V3, V4};

/// Each listed token's symbol, decimals and USD price.
pub(crate) const LISTED: [(&str, u8, u64); 5] =
    [("WETH", 18, 3_000), ("USDC", 6, 1), ("USDT", 6, 1), ("DAI", 18, 1), ("WBTC", 8, 60_000)];

pub(crate) async fn start() -> Devnet {
    // Spawned, to prove that the future is `Send`.
    tokio::spawn(Devnet::start(Options::default())).await.unwrap().unwrap()
}

/// Starts a devnet, and returns the slow steps that it took.
pub(crate) async fn start_recording(options: Options) -> (Devnet, Vec<Progress>) {
    let (sender, steps) = mpsc::channel();
    let options = options.on_progress(move |step| sender.send(step).unwrap());
    (Devnet::start(options).await.unwrap(), steps.try_iter().collect())
}

pub(crate) fn raw(whole: u64, decimals: u8) -> U256 {
    U256::from(whole) * U256::from(10).pow(U256::from(decimals))
}

pub(crate) fn unix_time() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs()
}

pub(crate) fn port(rpc_url: &str) -> u16 {
    rpc_url.strip_prefix("http://127.0.0.1:").unwrap().parse().unwrap()
}

/// Waits for something that another process brings about.
pub(crate) async fn eventually(what: &str, holds: impl Fn() -> bool) {
    let poll = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), poll).await.expect(what);
}

/// What Uniswap's own quoter for the pool's version says that `amount` of `token_in` buys.
pub(crate) async fn quote(devnet: &Devnet, pool: &Pool, token_in: Address, amount: U256) -> U256 {
    let admin = devnet.admin();
    let token_out = other(pool, token_in);
    let quoted = match pool.kind {
        PoolKind::V2 { .. } => {
            let call = V2::getAmountsOutCall { amountIn: amount, path: vec![token_in, token_out] };
            admin.call(devnet.contract("v2_router"), call).await.map(|amounts| amounts[1])
        }
        PoolKind::V3 { .. } => {
            let path = (token_in, U24::from(pool.fee), token_out).abi_encode_packed().into();
            let call = V3::quoteExactInputCall { path, amountIn: amount };
            admin.call(devnet.contract("v3_quoter"), call).await
        }
        PoolKind::V4 { .. } => {
            let call = V4::quoteExactInputSingleCall { quote: v4_quote(pool, token_in, amount) };
            admin.call(devnet.contract("v4_quoter"), call).await
        }
    };
    quoted.unwrap()
}

pub(crate) fn v4_quote(pool: &Pool, token_in: Address, amount: U256) -> V4::Quote {
    V4::Quote {
        key: V4::PoolKey {
            currency0: pool.token0,
            currency1: pool.token1,
            fee: U24::from(pool.fee),
            tickSpacing: I24::try_from(pool.tick_spacing().unwrap()).unwrap(),
            hooks: pool.hook().unwrap_or_default(),
        },
        zeroForOne: token_in == pool.token0,
        amount: amount.to(),
        hookData: Default::default(),
    }
}

pub(crate) fn other(pool: &Pool, token: Address) -> Address {
    if token == pool.token0 { pool.token1 } else { pool.token0 }
}
