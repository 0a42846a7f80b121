//! A v3 pool's own average of its price.

use bardo_tools_runtime::prelude::*;
use bardo_tools_uniswap::math::tick::sqrt_price_at;
use bardo_tools_uniswap::pool::{PoolId, Pools, price_at};
use bardo_tools_uniswap::tools::PoolRef;

use crate::pool::PoolMetadata;

const NO_AVERAGE: Code = Code::new("DATA_TWAP_UNAVAILABLE");

sol! {
    function observe(uint32[] secondsAgo) external view returns (int64[] tickCumulatives);
}

/// Get the time-weighted average price (TWAP) of a Uniswap v3 pool from its own oracle, beside its
/// spot price. An average is much harder to manipulate than a spot price.
#[tool(
    category = Data,
    write = false,
    public,
    keywords = ["mean", "observe", "manipulation"],
    example = { "pool": "0xeb276c7d94423259e24f6f913e0dc0d4598dad88", "seconds": 1800 }
)]
pub async fn data_get_twap(
    ctx: &ToolContext,
    /// The address of a v3 pool. `data_get_pools_by_token_pair` finds one.
    pool: PoolRef,
    /// How many seconds to average over, ending now.
    #[default(1800)]
    seconds: std::num::NonZeroU32,
    chain: Option<ChainRef>,
) -> Result<Twap> {
    let view = ctx.view(chain).await?;
    let (pools, seconds) = (Pools::new(ctx, &view), seconds.get());
    let market = PoolMetadata::named(&pools, pool).await?;
    let PoolId::V3(address) = market.key.id else {
        return Err(NO_AVERAGE
            .error("Only a v3 pool keeps an average. Name one, or use `data_get_price_history`."));
    };
    let observed = view.try_read(address, observeCall { secondsAgo: vec![seconds, 0] });
    let (observed, state) = try_join!(observed, pools.state(&market.key))?;
    let average = || {
        let &[then, now] = &observed?[..] else { return None };
        let tick = i32::try_from((now - then).div_euclid(seconds.into())).ok()?;
        let price = price_at(sqrt_price_at(tick), market.decimals())?;
        let inverse = Decimal::from(1_u32).checked_div(&price)?;
        Some((tick, price, inverse, state?.price(market.decimals())?))
    };
    let (tick, price, inverse_price, spot_price) = average().ok_or_else(|| {
        NO_AVERAGE.error(format!(
            "The pool's observations do not go back {seconds} seconds. Ask for fewer, or use \
             `data_get_price_history`."
        ))
    })?;
    let (chain, block) = (view.chain_name(), view.block().number);
    Ok(Twap { market, price, inverse_price, spot_price, tick, seconds, chain, block })
}

/// A pool's average price.
#[output]
pub struct Twap {
    /// The pool.
    #[serde(flatten)]
    pub market: PoolMetadata,
    /// Whole token1 per whole token0: the geometric mean, rounded down to a tick (0.01%).
    pub price: Decimal,
    /// Whole token0 per whole token1.
    pub inverse_price: Decimal,
    /// Whole token1 per whole token0, now.
    pub spot_price: Decimal,
    /// The mean tick.
    pub tick: i32,
    /// The seconds that the average is over.
    pub seconds: u32,
    /// The chain that was read.
    pub chain: String,
    /// The block that was read.
    pub block: u64,
}
