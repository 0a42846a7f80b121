//! Pools by name, and the contracts' own views.

use alloy_primitives::{Address, U160, U256};
use bardo_tools_devnet::{Devnet, Pool, PoolKind};
use serde_json::Value;

pub(crate) const ETHER: u128 = 10_u128.pow(18);

bardo_tools::sol! {
    interface V2 {
        function getReserves() returns (uint128 reserve0, uint128 reserve1);
    }
    interface V3 {
        function slot0() returns (uint160 price, int24 tick);
        function setFeeProtocol(uint8 parts0, uint8 parts1);
        function liquidity() returns (uint128);
        function feeGrowthGlobal0X128() returns (uint256);
        function feeGrowthGlobal1X128() returns (uint256);
        function ticks(int24 tick) returns (uint128 gross, int128 net);
    }
}

/// What a caller passes as `pool`.
pub(crate) fn name(pool: &Pool) -> String {
    match pool.kind {
        PoolKind::V2 { address } | PoolKind::V3 { address, .. } => address.to_string(),
        PoolKind::V4 { id, .. } => id.to_string(),
    }
}

/// The WETH/USDC pools with a fee of 0.3% and no hook: v2, v3 and v4.
pub(crate) fn one_of_each(devnet: &Devnet) -> Vec<Pool> {
    let pools = devnet.pools_of(devnet.token("WETH"), devnet.token("USDC"));
    let pools: Vec<_> =
        pools.filter(|pool| pool.fee == 3_000 && pool.hook().is_none()).copied().collect();
    assert_eq!(pools.len(), 3);
    pools
}

/// The pool's holder's balances of its two tokens.
pub(crate) async fn holdings(devnet: &Devnet, pool: &Pool) -> [U256; 2] {
    let holder = pool.address().unwrap_or(devnet.contract("v4_pool_manager"));
    let of = async |token: Address| devnet.admin().balance(token, holder).await.unwrap();
    [of(pool.token0).await, of(pool.token1).await]
}

/// Raw token1 per raw token0.
pub(crate) async fn raw_price(devnet: &Devnet, pool: &Pool) -> f64 {
    let root: U160 = devnet.admin().sqrt_price(pool).await.unwrap();
    (f64::from(root) / 2_f64.powi(96)).powi(2)
}

/// USDC per WETH in a pool of the two.
pub(crate) async fn ether_price(devnet: &Devnet, pool: &Pool) -> f64 {
    let price = raw_price(devnet, pool).await;
    1e12 * if pool.token0 == devnet.token("WETH") { price } else { 1.0 / price }
}

pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}
