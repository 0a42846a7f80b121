//! A day of trading, which leaves every price where it began.

use std::f64::consts::TAU;

use alloy_primitives::Address;

use super::liquidity::Market;
use super::tokens::{USDC, WETH};
use crate::error::Result;
use crate::{Admin, PoolKind};

const HOUR: u64 = 60 * 60;
const HOURS: u32 = 24;

/// How long before the set-up the chain begins. Trading ends about an hour before it, so that a
/// 30-minute TWAP equals the spot price from the first start.
pub(crate) const AGE: u64 = (HOURS as u64 + 1) * HOUR;

/// How far ether strays from its price, up and down, in the course of the day.
const SWING: f64 = 0.02;

pub(super) async fn trade(admin: &Admin, markets: &[Market]) -> Result<()> {
    // Every pool sees a trade each way, and so has earned fees in both tokens.
    for market in markets {
        admin.swap_to_price(&market.pool, market.sqrt_price(1.001)).await?;
        admin.swap_to_price(&market.pool, market.sqrt_price(1.0)).await?;
    }

    let busy = busiest(admin, markets);
    for hour in 1..=HOURS {
        admin.command("evm_increaseTime", [HOUR]).await?;
        let factor = 1.0 + SWING * (TAU * f64::from(hour % HOURS) / f64::from(HOURS)).sin();
        admin.set_feed_prices(&[(WETH.symbol, WETH.usd * factor)]).await?;
        for market in &busy {
            admin.swap_to_price(&market.pool, market.sqrt_price(factor)).await?;
        }
    }
    Ok(())
}

/// One pool of ether and USDC for each version.
fn busiest<'a>(admin: &Admin, markets: &'a [Market]) -> Vec<&'a Market> {
    let (weth, usdc) = (admin.info.token(WETH.symbol), admin.info.token(USDC.symbol));
    let is_busy = |Market { pool, .. }: &&Market| match pool.kind {
        PoolKind::V2 { .. } => pool.holds(weth),
        PoolKind::V3 { .. } => pool.holds(weth) && pool.fee == 500,
        PoolKind::V4 { .. } => pool.holds(Address::ZERO) && pool.fee == 500,
    };
    markets.iter().filter(|market| market.pool.holds(usdc)).filter(is_busy).collect()
}
