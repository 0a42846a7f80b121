//! What the agent has earned.

use bardo_tools_runtime::clock::{self, DAY};
use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::spec::DEVNET_ID;
use bardo_tools_runtime::store::{failed, sqlx};

use super::pipeline;
use crate::write::Purse;

const USDC_DECIMALS: u8 = 6;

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

/// Calls that were paid for with x402.
#[output]
struct Sales {
    /// The USDC that the chain showed to have arrived.
    income: Amount,
    /// How many calls that paid for.
    calls: u64,
    /// How many accounts paid.
    payers: u64,
    /// Payments that may yet arrive. They are not income.
    unsettled: u64,
    /// The same by tool, the largest income first.
    by_tool: Vec<ToolSales>,
}

/// The paid calls of one tool.
#[output]
struct ToolSales {
    /// Its name.
    tool: String,
    /// How many there were.
    calls: u64,
    /// What they paid, in USDC.
    income: Amount,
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
    let (pipeline, start) = (pipeline(ctx)?, since.unwrap_or(0));
    let x402 = sales(pipeline.ledger.store.pool().await?, purse, start.cast_signed()).await?;
    let earned = pipeline.earnings(purse, start).await?;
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

async fn sales(pool: &sqlx::AnyPool, purse: Purse, since: i64) -> Result<Sales> {
    let (devnet, play) = (format!("{DEVNET_ID}:%"), purse.column());
    let by_tool = sqlx::query_as(
        "SELECT tool, COUNT(*), CAST(SUM(amount) AS BIGINT) FROM payments \
         WHERE settled_at >= $1 AND (token LIKE $2) = ($3 = 1) GROUP BY tool ORDER BY 3 DESC, tool",
    );
    let rows: Vec<(String, i64, i64)> =
        by_tool.bind(since).bind(&devnet).bind(play).fetch_all(pool).await.map_err(failed)?;
    let counts = sqlx::query_as(
        "SELECT COUNT(DISTINCT payer) FILTER (WHERE settled_at >= $1), \
         COUNT(*) FILTER (WHERE state = 'settling') FROM payments \
         WHERE (settled_at >= $1 OR state = 'settling') AND (token LIKE $2) = ($3 = 1)",
    );
    let (payers, unsettled): (i64, i64) =
        counts.bind(since).bind(&devnet).bind(play).fetch_one(pool).await.map_err(failed)?;
    let tool_sales = |(tool, calls, raw): (String, i64, i64)| ToolSales {
        tool,
        calls: calls.unsigned_abs(),
        income: Amount::new(U256::from(raw.unsigned_abs()), USDC_DECIMALS),
    };
    let by_tool: Vec<_> = rows.into_iter().map(tool_sales).collect();
    Ok(Sales {
        income: Amount::new(by_tool.iter().map(|sales| sales.income.raw).sum(), USDC_DECIMALS),
        calls: by_tool.iter().map(|sales| sales.calls).sum(),
        payers: payers.unsigned_abs(),
        unsettled: unsettled.unsigned_abs(),
        by_tool,
    })
}
