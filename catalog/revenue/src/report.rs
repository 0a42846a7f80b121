//! What the agent has earned.

use bardo_tools_payments::{Sales, USDC_DECIMALS, sales};
use bardo_tools_runtime::Store;
use bardo_tools_runtime::clock::{self, DAY};
use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::purse::Purse;

use crate::earnings::Earnings;

/// Income and costs, from this store's records.
#[output]
struct Revenue {
    /// The start of the period, in seconds since the Unix epoch. Absent for all time.
    #[serde(skip_serializing_if = "Option::is_none")]
    since: Option<u64>,
    /// What callers paid.
    x402: Sales,
    /// Fees taken out of v3 and v4 positions, as each plan expected them.
    lp_fees_usd: Decimal,
    /// Gains less losses on swaps and on positions that were closed or reduced, interest and rewards
    /// included. Each is what came back, less the average cost of what was given up.
    realised_gains_usd: Decimal,
    /// Gas, that of failed transactions included.
    gas_usd: Decimal,
    /// Income at 1 USD a USDC, plus fees and gains, less gas.
    net_usd: Decimal,
    /// How many committed writes the period has.
    actions: u64,
    /// How many of those are missing from a figure, because a token had no price.
    unpriced_actions: u64,
}

/// Report what this agent has earned: x402 income, liquidity fees, and gains or losses on swaps and
/// closed positions, less gas. It counts what went through this store, at the prices of the time, and
/// no open position.
#[tool(category = Intelligence, write = false, timeout = 120,
    keywords = ["earnings", "profit", "sales", "payments received", "how much money have I made"])]
async fn intel_get_agent_revenue(
    ctx: &ToolContext,
    /// Only the last so many days. Without it, all time.
    days: Option<u16>,
    /// A chain's name or id. All chains are reported together, except the devnet.
    chain: Option<ChainRef>,
) -> Result<Revenue> {
    let purse = Purse::chosen(ctx, chain)?;
    let since = days.map(|days| clock::now().saturating_sub(u64::from(days) * DAY));
    let start = since.unwrap_or(0);
    let x402 = sales(ctx.service::<Store>()?, purse, start).await?;
    let earned = Earnings::since(ctx, purse, start).await?;
    let [lp_fees_usd, realised_gains_usd, gas_usd] =
        [earned.lp_fees, earned.realised_gains, earned.gas].map(|usd| usd.round(USDC_DECIMALS));
    Ok(Revenue {
        since,
        net_usd: x402.income.to_decimal() + (&lp_fees_usd + &realised_gains_usd) - gas_usd.clone(),
        x402,
        lp_fees_usd,
        realised_gains_usd,
        gas_usd,
        actions: earned.actions,
        unpriced_actions: earned.unpriced,
    })
}
