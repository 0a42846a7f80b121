//! New pools.

use alloy_primitives::aliases::{I24, U24};
use bardo_tools::argument::invalid;
use bardo_tools::plan::Pooled;
use bardo_tools_runtime::prelude::*;
use bardo_tools_uniswap::math::tick::{MAX_SQRT_PRICE, MIN_SQRT_PRICE};
use bardo_tools_uniswap::pool::sqrt_price_of;
use bardo_tools_uniswap::pool::{PoolKey, Pools, contract};

use super::choice::{self, Tier};
use crate::abi::{V3Manager, V4PoolManager};
use crate::market::Version;
use crate::nft::word_of;
use crate::range::rate;

/// Create a Uniswap v3 or v4 pool at a price, which must be near the tokens' reference prices. It
/// has no liquidity until `uniswap_lp_add_liquidity` adds some.
#[tool(
    category = Lp,
    write = true,
    public,
    keywords = ["initialize", "deploy", "launch", "new market"],
    example = { "token0": "WETH", "token1": "DAI", "fee": 10000, "price": "3000" }
)]
pub async fn uniswap_lp_create_pool(
    ctx: &ToolContext,
    /// The token that prices are of: symbol or address. ETH is the native coin, WETH the token.
    token0: TokenRef,
    /// The token that prices are in.
    token1: TokenRef,
    /// The pool's fee in millionths: 500 is 0.05%.
    fee: u32,
    /// The first price, in token1 per token0.
    price: Decimal,
    /// Chain name or id. Needed unless only one chain is configured.
    chain: Option<ChainRef>,
    /// The pool's version.
    #[default("v3")]
    version: Version,
    /// For a v4 pool with an unusual fee or spacing: its tick spacing.
    tick_spacing: Option<i32>,
    /// For a v4 pool with a hook: its address.
    hooks: Option<Addr>,
) -> Result<Plan> {
    let (view, plan) = ctx.plan(chain).await?;
    let named = choice::pair(&view, &token0, &token1).await?;
    let key = Tier { version, fee, tick_spacing, hooks }.key(&view, &named).await?;
    if !word_of(&key).is_zero() && Pools::new(ctx, &view).state(&key).await?.is_some() {
        return Err(
            Code::POOL_EXISTS.error("That pool exists. Add to it with `uniswap_lp_add_liquidity`.")
        );
    }
    let base = choice::first_of(&view, &key, &named);
    let decimals = [named[base].decimals, named[1 - base].decimals];
    let root = sqrt_price_of(&price, decimals, base);
    if !(MIN_SQRT_PRICE..MAX_SQRT_PRICE).contains(&root) {
        return Err(invalid("No pool can have that price."));
    }

    let PoolKey { currency0, currency1, tick_spacing, hooks, .. } = key;
    let (spec, tier) = (view.spec(), U24::saturating_from(fee));
    let call = match version {
        Version::V3 => Call::new(
            spec.contract(version.manager())?,
            &V3Manager::createAndInitializePoolIfNecessaryCall {
                token0: currency0,
                token1: currency1,
                fee: tier,
                sqrtPrice: root.to(),
            },
        ),
        Version::V4 => {
            let key = V4PoolManager::Key {
                currency0,
                currency1,
                fee: tier,
                tickSpacing: I24::unchecked_from(tick_spacing),
                hooks,
            };
            let call = V4PoolManager::initializeCall { key, sqrtPrice: root.to() };
            Call::new(spec.contract(contract::V4_POOL_MANAGER)?, &call)
        }
    };
    let (slippage, mix, swings) = Default::default();
    let pooled = Pooled {
        tokens: [currency0, currency1],
        rate: rate(root),
        enters: true,
        slippage,
        mix,
        swings,
    };
    let ([base, quote], version) = (named, version.name());
    Ok(plan
        .summary(format!(
            "Create a {version} pool with the fee {fee} at {price} {quote} per {base}"
        ))
        .step(Step::new("Create the pool", call))
        .effect(Effect::Pools(pooled))
        .venues((!hooks.is_zero()).then_some(hooks)))
}
