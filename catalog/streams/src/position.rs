//! A position that one of Uniswap's position managers holds.

use bardo_tools_runtime::prelude::*;
use bardo_tools_uniswap::pool::{PoolId, PoolKey, Pools, State, contract};

const NO_POSITION: Code = Code::new("DATA_POSITION_NOT_FOUND");

// A selector does not depend on return types, so those are widened to Rust's own integers.
sol! {
    interface V3 {
        function positions(uint256 id) external view returns (
            uint96 nonce, address operator, address token0, address token1, uint24 fee,
            int32 tickLower, int32 tickUpper, uint128 liquidity
        );
        function getPool(address a, address b, uint24 fee) external view returns (address);
    }

    interface V4 {
        function getPoolAndPositionInfo(uint256 id) external view returns (
            address currency0, address currency1, uint32 fee, int32 tickSpacing, address hooks,
            bytes32 info
        );
        function getPositionLiquidity(uint256 id) external view returns (uint128);
    }
}

/// What never changes about a position.
pub(crate) struct Position {
    pub(crate) id: u64,
    pub(crate) pool: PoolKey,
    /// Its lower and upper tick.
    pub(crate) range: (i32, i32),
    manager: Address,
}

impl Position {
    pub(crate) async fn v3(pools: &Pools, id: u64) -> Result<Self> {
        let (view, spec) = (pools.view(), pools.view().spec());
        let manager = spec.contract(contract::V3_POSITION_MANAGER)?;
        let found = view.try_read(manager, V3::positionsCall { id: U256::from(id) }).await?;
        let found = found.ok_or_else(|| missing(view, "v3", id))?;
        let call = V3::getPoolCall { a: found.token0, b: found.token1, fee: found.fee };
        let pool = view.read(spec.contract(contract::V3_FACTORY)?, call).await?;
        let range = (found.tickLower, found.tickUpper);
        Ok(Self { id, pool: pools.at_address(pool).await?, range, manager })
    }

    pub(crate) async fn v4(view: &View, id: u64) -> Result<Self> {
        let manager = view.spec().contract(contract::V4_POSITION_MANAGER)?;
        let found =
            view.read(manager, V4::getPoolAndPositionInfoCall { id: U256::from(id) }).await?;
        if found.info.is_zero() {
            return Err(missing(view, "v4", id));
        }
        let currencies = [found.currency0, found.currency1];
        let pool = PoolKey::v4(currencies, found.fee, found.tickSpacing, found.hooks);
        // 25 bytes of the pool's id, the upper tick, the lower tick, and a flag.
        let [.., u0, u1, u2, l0, l1, l2, _] = found.info.0;
        let range = [[l0, l1, l2, 0], [u0, u1, u2, 0]].map(|tick| i32::from_be_bytes(tick) >> 8);
        Ok(Self { id, pool, range: range.into(), manager })
    }

    /// Its pool's tick, and whether it holds liquidity.
    pub(crate) async fn read(&self, pools: &Pools) -> Result<(i32, bool)> {
        let (state, liquidity) = try_join!(pools.state(&self.pool), self.liquidity(pools.view()))?;
        // Only a reorg can take a position's pool away, and the position goes with it.
        let Some(State::Concentrated(slot)) = state else { return Ok((0, false)) };
        Ok((slot.tick, liquidity > 0))
    }

    async fn liquidity(&self, view: &View) -> Result<u128> {
        let id = U256::from(self.id);
        if let PoolId::V4(_) = self.pool.id {
            return view.read(self.manager, V4::getPositionLiquidityCall { id }).await;
        }
        // This reverts once the position is burned.
        let position = view.try_read(self.manager, V3::positionsCall { id }).await?;
        Ok(position.map_or(0, |position| position.liquidity))
    }
}

fn missing(view: &View, version: &str, id: u64) -> Error {
    let chain = &view.spec().name;
    NO_POSITION.error(format!(
        "Uniswap {version} has no position {id} on {chain}. Check the id, its version and the chain."
    ))
}
