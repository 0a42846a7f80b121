//! Reading pools' prices.

use alloy_primitives::{U160, U256, U512};
use alloy_sol_types::SolCall;

use super::Admin;
use super::abi::{Multicall3, V2, V3, V4};
use crate::base::MULTICALL3;
use crate::error::{Error, Result};
use crate::{Pool, PoolKind};

/// Where a pool stands.
#[derive(Clone, Copy)]
pub(crate) struct Spot {
    pub(crate) sqrt_price: U160,
    /// Only a v2 pool has them.
    pub(super) reserves: Option<[U256; 2]>,
}

impl Admin {
    /// The pool's present price, as `sqrtPriceX96`. That of an empty v2 pool is zero.
    pub async fn sqrt_price(&self, pool: &Pool) -> Result<U160> {
        Ok(self.spot(pool).await?.sqrt_price)
    }

    pub(super) async fn spot(&self, pool: &Pool) -> Result<Spot> {
        let spot = self.spots(&[*pool]).await?.pop();
        spot.ok_or_else(|| Error::decode("a pool's price", "the answer is empty"))
    }

    /// Reads many pools with one request.
    pub(crate) async fn spots(&self, pools: &[Pool]) -> Result<Vec<Spot>> {
        let calls = pools.iter().map(|pool| self.spot_call(pool)).collect();
        let outcomes = self.call(MULTICALL3, Multicall3::aggregate3Call { calls }).await?;
        let spots = pools.iter().zip(outcomes).map(|(pool, outcome)| decode(pool, &outcome.data));
        spots.collect::<Result<_, _>>().map_err(|error| Error::decode("a pool's price", error))
    }

    fn spot_call(&self, pool: &Pool) -> Multicall3::Call3 {
        let (target, data) = match pool.kind {
            PoolKind::V2 { address } => (address, V2::getReservesCall {}.abi_encode()),
            PoolKind::V3 { address, .. } => (address, V3::slot0Call {}.abi_encode()),
            PoolKind::V4 { id, .. } => {
                (self.info.contract("v4_state_view"), V4::getSlot0Call { id }.abi_encode())
            }
        };
        Multicall3::Call3 { target, allowFailure: false, data: data.into() }
    }
}

fn decode(pool: &Pool, output: &[u8]) -> alloy_sol_types::Result<Spot> {
    let (sqrt_price, reserves) = match pool.kind {
        PoolKind::V2 { .. } => {
            let V2::getReservesReturn { reserve0, reserve1 } =
                V2::getReservesCall::abi_decode_returns(output)?;
            let scaled = U512::from(reserve1) << 192_usize;
            let price = scaled.checked_div(U512::from(reserve0)).unwrap_or_default();
            (U160::from(price.root(2)), Some([reserve0, reserve1]))
        }
        PoolKind::V3 { .. } => (V3::slot0Call::abi_decode_returns(output)?, None),
        PoolKind::V4 { .. } => (V4::getSlot0Call::abi_decode_returns(output)?, None),
    };
    Ok(Spot { sqrt_price, reserves })
}
