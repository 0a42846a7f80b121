//! A position that one of Uniswap's position managers holds.

use alloy_primitives::aliases::U24;
use bardo_tools::plan::Probe;
use bardo_tools_runtime::prelude::*;
use bardo_tools_uniswap::pool::{PoolKey, Pools, contract};

use crate::abi::{Manager, V3Factory, V3Manager, V3Pool, V4Manager, V4StateView};
use crate::market::{Market, Version};
use crate::range::{Range, mul_div, plus};

pub(crate) const NO_POSITION: Code = Code::new("DATA_POSITION_NOT_FOUND");

/// Where `positions` has the liquidity.
const V3_LIQUIDITY_WORD: usize = 7;

#[derive(Clone, Debug)]
pub(crate) struct Nft {
    pub(crate) id: U256,
    pub(crate) owner: Address,
    pub(crate) market: Market,
    pub(crate) range: Range,
    pub(crate) liquidity: u128,
    /// What collecting would pay. In v3 that includes liquidity that was removed and left there.
    pub(crate) fees: [U256; 2],
}

impl Nft {
    pub(crate) async fn read(pools: &Pools, version: Version, id: u64) -> Result<Self> {
        let found = Self::find(pools, version, U256::from(id)).await?;
        found.ok_or_else(|| missing(pools.view(), version, id))
    }

    /// `None` if it was burned, or never minted.
    pub(crate) async fn find(pools: &Pools, version: Version, id: U256) -> Result<Option<Self>> {
        let manager = pools.view().spec().contract(version.manager())?;
        let Some(owner) = pools.view().try_read(manager, Manager::ownerOfCall { id }).await? else {
            return Ok(None);
        };
        Ok(Some(match version {
            Version::V3 => Self::v3(pools, manager, id, owner).await?,
            Version::V4 => Self::v4(pools, manager, id, owner).await?,
        }))
    }

    async fn v3(pools: &Pools, manager: Address, id: U256, owner: Address) -> Result<Self> {
        let view = pools.view();
        let held = view.read(manager, V3Manager::positionsCall { id }).await?;
        let (pool, spacing) = v3_pool(view, [held.token0, held.token1], held.fee).await?;
        let range = Range { lower: held.tickLower, upper: held.tickUpper };
        let [lower, upper] = range.ticks().map(|tick| view.read(pool, V3Pool::ticksCall { tick }));
        let (market, lower, upper, global0, global1) = try_join!(
            Market::read(pools, PoolKey::v3(pool, [held.token0, held.token1], held.fee, spacing)),
            lower,
            upper,
            view.read(pool, V3Pool::feeGrowthGlobal0X128Call {}),
            view.read(pool, V3Pool::feeGrowthGlobal1X128Call {}),
        )?;
        // A tick records the growth on its far side from the price. All of it is meant to wrap.
        let inside = |global: U256, lower: U256, upper: U256| match market.slot.tick {
            tick if tick < range.lower => lower.wrapping_sub(upper),
            tick if tick < range.upper => global.wrapping_sub(lower).wrapping_sub(upper),
            _ => upper.wrapping_sub(lower),
        };
        let growth = [
            inside(global0, lower.outside0, upper.outside0),
            inside(global1, lower.outside1, upper.outside1),
        ];
        let earned = earned(held.liquidity, [held.growth0, held.growth1], growth);
        let fees = plus([held.owed0, held.owed1], earned);
        Ok(Self { id, owner, market, range, liquidity: held.liquidity, fees })
    }

    async fn v4(pools: &Pools, manager: Address, id: U256, owner: Address) -> Result<Self> {
        let view = pools.view();
        let held = view.read(manager, V4Manager::getPoolAndPositionInfoCall { id }).await?;
        let key =
            PoolKey::v4([held.currency0, held.currency1], held.fee, held.tickSpacing, held.hooks);
        // 25 bytes of the pool's id, the upper tick, the lower tick, and a flag.
        let [.., u0, u1, u2, l0, l1, l2, _] = held.info.0;
        let [lower, upper] =
            [[l0, l1, l2, 0], [u0, u1, u2, 0]].map(|at| i32::from_be_bytes(at) >> 8);
        let range = Range { lower, upper };

        let ([lower, upper], pool) = (range.ticks(), word_of(&key));
        let state = view.spec().contract(contract::V4_STATE_VIEW)?;
        let position = V4StateView::getPositionInfoCall {
            pool,
            owner: manager,
            lower,
            upper,
            salt: id.into(),
        };
        let (market, last, now) = try_join!(
            Market::read(pools, key),
            view.read(state, position),
            view.read(state, V4StateView::getFeeGrowthInsideCall { pool, lower, upper }),
        )?;
        let fees = earned(last.liquidity, [last.growth0, last.growth1], [now.growth0, now.growth1]);
        Ok(Self { id, owner, market, range, liquidity: last.liquidity, fees })
    }

    /// What its liquidity would pay out now.
    pub(crate) fn principal(&self) -> [U256; 2] {
        self.range.holdings(self.liquidity, self.market.price())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.liquidity == 0 && self.fees == [U256::ZERO; 2]
    }

    /// Declares that its liquidity changes by at least so much, for these amounts.
    pub(crate) fn resizes(&self, at_least: alloy_primitives::I256, amounts: [U256; 2]) -> Effect {
        let (Self { id, market, .. }, label) = (self, format!("the liquidity of {self}"));
        let (id, manager) = (*id, market.manager);
        let probe = match market.version() {
            Version::V3 => {
                Probe::new(label, manager, &V3Manager::positionsCall { id }, V3_LIQUIDITY_WORD)
            }
            Version::V4 => {
                Probe::new(label, manager, &V4Manager::getPositionLiquidityCall { id }, 0)
            }
        };
        let worth = crate::market::worth(&market.tokens, amounts);
        Effect::Resizes { probe, at_least, nft: Some((manager, id)), worth }
    }
}

/// Such as "v3 WETH/USDC position 12".
impl std::fmt::Display for Nft {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} position {}", self.market, self.id)
    }
}

/// The address of a v3 pool and the spacing of its fee. Each is zero if there is none.
pub(crate) async fn v3_pool(view: &View, [a, b]: [Address; 2], fee: u32) -> Result<(Address, i32)> {
    let (factory, fee) = (view.spec().contract(contract::V3_FACTORY)?, U24::saturating_from(fee));
    try_join!(
        view.read(factory, V3Factory::getPoolCall { a, b, fee }),
        view.read(factory, V3Factory::feeAmountTickSpacingCall { fee }),
    )
}

/// A pool's address or id, as a log's topic or a contract's argument.
pub(crate) fn word_of(key: &PoolKey) -> B256 {
    use bardo_tools_uniswap::pool::PoolId::{V2, V3, V4};
    match key.id {
        V2(address) | V3(address) => address.into_word(),
        V4(id) => id,
    }
}

/// The fees of `liquidity` between two readings of the growth per unit, which is in Q128.128.
fn earned(liquidity: u128, last: [U256; 2], now: [U256; 2]) -> [U256; 2] {
    [0, 1].map(|i| mul_div(now[i].wrapping_sub(last[i]), U256::from(liquidity), U256::ONE << 128))
}

pub(crate) fn missing(view: &View, version: Version, id: u64) -> Error {
    NO_POSITION.error(format!(
        "Uniswap {} has no position {id} on {}. Check the id, its version and the chain, or list \
         positions with `data_get_positions_by_owner`.",
        version.name(),
        view.spec().name
    ))
}
