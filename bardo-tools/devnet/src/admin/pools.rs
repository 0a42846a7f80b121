//! Creating, filling and trading on Uniswap pools.

use std::ops::Range;

use alloy_primitives::aliases::{I24, U24};
use alloy_primitives::{Address, U160, U256, keccak256, uint};
use alloy_sol_types::SolValue;

use super::abi::{Market, MarketMaker, PoolKey, TickRange, V2, V3, V4};
use super::{Admin, Spot, event};
use crate::error::Result;
use crate::{Pool, PoolKind, Position};

const V2_FEE: u32 = 3000;
/// The furthest price limits that a swap accepts: one inside the prices of the outermost ticks.
const LOWEST_LIMIT: U160 = uint!(4295128740_U160);
const HIGHEST_LIMIT: U160 = uint!(1461446703485210103287273052203988822378723970341_U160);
/// As many as fit a block when each initialises two ticks.
const POSITIONS_PER_TRANSACTION: usize = 50;

/// A pair of tokens may come in either order. A price is always token1 per token0, where token0
/// has the lower address; see [`sqrt_price_x96`](crate::sqrt_price_x96).
///
/// These methods panic on a fee or a tick that does not fit Uniswap's 24 bits.
impl Admin {
    /// Creates an empty v2 pool. [`add_reserves`](Self::add_reserves) gives it a price.
    pub async fn create_v2_pool(&self, a: Address, b: Address) -> Result<Pool> {
        let factory = self.info.contract("v2_factory");
        let receipt = self.execute(factory, V2::createPairCall { a, b }).await?;
        let V2::PairCreated { token0, token1, pair, .. } = event(&receipt)?;
        Ok(Pool { token0, token1, fee: V2_FEE, kind: PoolKind::V2 { address: pair } })
    }

    /// Adds a v3 fee tier to the standard 100, 500, 3000 and 10000.
    pub async fn enable_v3_fee(&self, fee: u32, tick_spacing: i32) -> Result<()> {
        let call = V3::enableFeeAmountCall { fee: U24::from(fee), tickSpacing: tick(tick_spacing) };
        self.execute(self.info.contract("v3_factory"), call).await.map(drop)
    }

    /// Creates a v3 pool with a price and no liquidity.
    pub async fn create_v3_pool(
        &self,
        a: Address,
        b: Address,
        fee: u32,
        sqrt_price_x96: U160,
    ) -> Result<Pool> {
        let call = V3::createPoolCall { a, b, fee: U24::from(fee) };
        let receipt = self.execute(self.info.contract("v3_factory"), call).await?;
        let V3::PoolCreated { token0, token1, tickSpacing, pool, .. } = event(&receipt)?;
        self.execute(pool, V3::initializeCall { sqrtPriceX96: sqrt_price_x96 }).await?;
        let kind = PoolKind::V3 { address: pool, tick_spacing: tickSpacing.as_i32() };
        Ok(Pool { token0, token1, fee, kind })
    }

    /// Creates a v4 pool with a price and no liquidity. The zero address stands for the native
    /// coin as a token, and for none as `hooks`.
    pub async fn create_v4_pool(
        &self,
        a: Address,
        b: Address,
        fee: u32,
        tick_spacing: i32,
        hooks: Address,
        sqrt_price_x96: U160,
    ) -> Result<Pool> {
        let (token0, token1) = (a.min(b), a.max(b));
        let key = pool_key(token0, token1, fee, tick_spacing, hooks);
        let id = keccak256(key.abi_encode());
        let call = V4::initializeCall { key, sqrtPriceX96: sqrt_price_x96 };
        self.execute(self.info.contract("v4_pool_manager"), call).await?;
        Ok(Pool { token0, token1, fee, kind: PoolKind::V4 { id, tick_spacing, hooks } })
    }

    /// Deposits raw amounts of token0 and token1 in a v2 pool.
    pub async fn add_reserves(&self, pool: &Pool, amount0: U256, amount1: U256) -> Result<()> {
        let call = MarketMaker::addReservesCall { market: self.market(pool), amount0, amount1 };
        self.instruct_maker(call).await.map(drop)
    }

    /// Adds liquidity to a v3 or v4 pool, on one range of ticks.
    pub async fn add_liquidity(
        &self,
        pool: &Pool,
        ticks: Range<i32>,
        liquidity: u128,
    ) -> Result<()> {
        self.add_positions(pool, &[Position { ticks, liquidity }]).await
    }

    /// Adds many positions to a v3 or v4 pool, in as few transactions as hold them.
    pub async fn add_positions(&self, pool: &Pool, positions: &[Position]) -> Result<()> {
        for batch in positions.chunks(POSITIONS_PER_TRANSACTION) {
            let ranges = batch.iter().map(tick_range).collect();
            let call = MarketMaker::addRangesCall { market: self.market(pool), ranges };
            self.instruct_maker(call).await?;
        }
        Ok(())
    }

    /// Sells a raw amount of `token_in`, or as much as the pool takes. Returns what that bought.
    ///
    /// # Panics
    ///
    /// If the pool does not hold `token_in`.
    pub async fn swap(&self, pool: &Pool, token_in: Address, amount_in: U256) -> Result<U256> {
        assert!(pool.holds(token_in), "{token_in} is not a token of {pool:?}");
        let zero_for_one = token_in == pool.token0;
        let limit = if zero_for_one { LOWEST_LIMIT } else { HIGHEST_LIMIT };
        let market = self.market(pool);
        let call =
            MarketMaker::sellCall { market, zeroForOne: zero_for_one, amount: amount_in, limit };
        Ok(event::<MarketMaker::Bought>(&self.instruct_maker(call).await?)?.amount)
    }

    /// Trades until the pool has this price. A v2 pool stops 0.15% of the move short, for its fee.
    pub async fn swap_to_price(&self, pool: &Pool, sqrt_price_x96: U160) -> Result<()> {
        let trade = async { Ok(self.trade_to(pool, self.spot(pool).await?, sqrt_price_x96)) };
        self.read_and_execute(self.info.contract("market_maker"), trade).await
    }

    /// The market maker's trade that takes a pool from `spot` to `target`, if they differ.
    pub(crate) fn trade_to(
        &self,
        pool: &Pool,
        spot: Spot,
        target: U160,
    ) -> Option<MarketMaker::sellCall> {
        let (current, limit) = (spot.sqrt_price, target.clamp(LOWEST_LIMIT, HIGHEST_LIMIT));
        if current == limit {
            return None;
        }
        let zero_for_one = limit < current;
        let amount = match spot.reserves {
            Some([reserve0, reserve1]) => {
                // The sold token's reserve grows by the same factor as the root price moves.
                let reserve = if zero_for_one { reserve0 } else { reserve1 };
                let grown = reserve * U256::from(current.abs_diff(limit));
                grown.checked_div(U256::from(current.min(limit))).unwrap_or_default()
            }
            None => U256::from(i128::MAX),
        };
        let market = self.market(pool);
        Some(MarketMaker::sellCall { market, zeroForOne: zero_for_one, amount, limit })
    }

    fn market(&self, pool: &Pool) -> Market {
        let (version, venue) = match pool.kind {
            PoolKind::V2 { address } => (2, address),
            PoolKind::V3 { address, .. } => (3, address),
            PoolKind::V4 { .. } => (4, self.info.contract("v4_pool_manager")),
        };
        let tick_spacing = pool.tick_spacing().unwrap_or_default();
        let hooks = pool.hook().unwrap_or_default();
        let key = pool_key(pool.token0, pool.token1, pool.fee, tick_spacing, hooks);
        Market { version, venue, key }
    }
}

fn pool_key(
    currency0: Address,
    currency1: Address,
    fee: u32,
    tick_spacing: i32,
    hooks: Address,
) -> PoolKey {
    PoolKey { currency0, currency1, fee: U24::from(fee), tickSpacing: tick(tick_spacing), hooks }
}

fn tick_range(Position { ticks, liquidity }: &Position) -> TickRange {
    TickRange { lower: tick(ticks.start), upper: tick(ticks.end), liquidity: *liquidity }
}

fn tick(value: i32) -> I24 {
    I24::try_from(value).unwrap_or_else(|_| panic!("{value} does not fit a tick's 24 bits"))
}
