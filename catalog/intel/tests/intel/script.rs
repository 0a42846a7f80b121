//! Pools and histories that a test writes.

use alloy_primitives::{U64, U256};
use bardo_tools_devnet::{Pool, PoolKind, full_range, sqrt_price_x96};
use bardo_tools_testkit::Desk;
use serde_json::{Value, json};

pub(crate) const ONE: u128 = 10_u128.pow(18);
/// The liquidity of a new pool, which at the price 1 is a million of each token.
pub(crate) const DEPTH: u128 = 1_000_000 * ONE;
/// The default interval, in seconds.
pub(crate) const STEP: u64 = 300;
pub(crate) const STEPS_PER_YEAR: f64 = 365.0 * 288.0;

bardo_tools::sol! {
    function burn(int24 lower, int24 upper, uint128 liquidity) returns (uint256 amount0, uint256 amount1);
}

/// A v2, a v3 and a v4 pool of two new tokens, at the price 1 and with a fee of 0.3%.
pub(crate) async fn new_pools(desk: &Desk) -> [Pool; 3] {
    let (admin, price) = (desk.devnet.admin(), sqrt_price_x96(1.0));
    let (a, b) =
        (admin.deploy_token("A", 18).await.unwrap(), admin.deploy_token("B", 18).await.unwrap());
    let v2 = admin.create_v2_pool(a, b).await.unwrap();
    admin.add_reserves(&v2, U256::from(DEPTH), U256::from(DEPTH)).await.unwrap();
    let v3 = admin.create_v3_pool(a, b, 3_000, price).await.unwrap();
    let v4 = admin.create_v4_pool(a, b, 3_000, 60, Default::default(), price).await.unwrap();
    for pool in [&v3, &v4] {
        admin.add_liquidity(pool, full_range(60), DEPTH).await.unwrap();
    }
    [v2, v3, v4]
}

/// A stretch of the chain whose blocks have the times that a test chooses.
pub(crate) struct Script<'a> {
    desk: &'a Desk,
    from_block: u64,
    start: u64,
}

impl<'a> Script<'a> {
    pub(crate) async fn begin(desk: &'a Desk) -> Self {
        let latest = block(desk, "latest").await;
        let [number, time] = ["number", "timestamp"]
            .map(|field| latest[field].as_str().unwrap().parse::<U64>().unwrap().to::<u64>());
        Self { desk, from_block: number + 1, start: time + 1_000 }
    }

    /// Has the next block come this many seconds into the script.
    pub(crate) async fn at(&self, seconds: u64) {
        self.desk
            .devnet
            .admin()
            .command("evm_setNextBlockTimestamp", [self.start + seconds])
            .await
            .unwrap();
    }

    /// Takes a pool to each of these log prices, an interval apart.
    pub(crate) async fn walk(desk: &'a Desk, pool: &Pool, path: &[f64]) -> Self {
        let script = Self::begin(desk).await;
        for (step, log_price) in (0..).zip(path) {
            script.at(step * STEP).await;
            desk.devnet.admin().swap_to_price(pool, sqrt_price_x96(log_price.exp())).await.unwrap();
        }
        script
    }

    /// The arguments that name a pool over this stretch, with `more`.
    pub(crate) fn of(&self, pool: &Pool, mut more: Value) -> Value {
        let is_inverse = more["token"] == json!(pool.token1);
        let [token, quote] =
            if is_inverse { [pool.token1, pool.token0] } else { [pool.token0, pool.token1] };
        (more["token"], more["quote_token"]) = (json!(token), json!(quote));
        (more["pool"], more["from_block"]) = (name(pool).into(), self.from_block.into());
        more
    }
}

/// What `work` gives, with the chain put back.
pub(crate) async fn trial<T>(desk: &Desk, work: impl Future<Output = T>) -> T {
    let admin = desk.devnet.admin();
    let snapshot = admin.snapshot().await.unwrap();
    let outcome = work.await;
    admin.revert_to(snapshot).await.unwrap();
    outcome
}

/// Does `work`, takes it back, and mines the same transactions in one block. Gives their hashes.
pub(crate) async fn in_one_block(desk: &Desk, work: impl Future) -> Vec<Value> {
    let (admin, mut sent) = (desk.devnet.admin(), Vec::new());
    let first = admin.block_number().await.unwrap() + 1;
    let recorded = async {
        work.await;
        for number in first..=admin.block_number().await.unwrap() {
            sent.push(block(desk, &format!("{number:#x}")).await["transactions"][0].take());
        }
    };
    trial(desk, recorded).await;
    admin.command("evm_setAutomine", [false]).await.unwrap();
    let mut hashes = Vec::new();
    // A block is ordered by price.
    for (old, gwei) in sent.iter().zip((1..100_u64).rev()) {
        let (gas, price) = (U64::from(3_000_000), U64::from(gwei * 1_000_000_000));
        let new = json!({ "from": old["from"], "to": old["to"], "input": old["input"], "gas": gas, "gasPrice": price });
        hashes.push(admin.request("eth_sendTransaction", [new]).await.unwrap());
    }
    admin.mine(1).await.unwrap();
    admin.command("evm_setAutomine", [true]).await.unwrap();
    hashes
}

async fn block(desk: &Desk, number: &str) -> Value {
    desk.devnet.admin().request("eth_getBlockByNumber", (number, true)).await.unwrap()
}

/// The call that removes the market maker's liquidity from a range of a v3 pool.
pub(crate) fn removal(ticks: std::ops::Range<i32>, liquidity: u128) -> burnCall {
    burnCall {
        lower: ticks.start.try_into().unwrap(),
        upper: ticks.end.try_into().unwrap(),
        liquidity,
    }
}

/// Makes that call, and gives what the position held.
pub(crate) async fn remove(desk: &Desk, pool: &Pool, call: burnCall) -> [f64; 2] {
    let maker = desk.devnet.contract("market_maker");
    let receipt =
        desk.devnet.admin().send(maker, pool.address().unwrap(), call, U256::ZERO).await.unwrap();
    let burned = receipt.decoded_log::<bardo_tools_uniswap::events::abi::V3::Burn>().unwrap();
    [burned.amount0, burned.amount1].map(f64::from)
}

/// What a caller passes as `pool`.
pub(crate) fn name(pool: &Pool) -> String {
    match pool.kind {
        PoolKind::V2 { address } | PoolKind::V3 { address, .. } => address.to_string(),
        PoolKind::V4 { id, .. } => id.to_string(),
    }
}

/// The one of `pools` that a result names.
pub(crate) fn named<'a>(pools: &'a [Pool], pool: &Value) -> &'a Pool {
    pools.iter().find(|own| name(own).eq_ignore_ascii_case(pool.as_str().unwrap())).unwrap()
}

/// Raw token1 per raw token0.
pub(crate) async fn price(desk: &Desk, pool: &Pool) -> f64 {
    (f64::from(desk.devnet.admin().sqrt_price(pool).await.unwrap()) / 2_f64.powi(96)).powi(2)
}

pub(crate) fn tokens(whole: u128) -> U256 {
    U256::from(whole * ONE)
}

pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}
