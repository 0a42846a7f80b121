//! The fixed yields of the allowed markets.

use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::yields::{Offer, YIELD_SOURCES, YieldSource};

use crate::PROTOCOL;
use crate::curve::Curve;
use crate::known::{self, Trust};
use crate::market::PendleMarket;

#[linkme::distributed_slice(YIELD_SOURCES)]
static FIXED: YieldSource = YieldSource {
    protocol: PROTOCOL,
    offers: |ctx, view, token| Box::pin(offers(ctx, view, token)),
};

async fn offers(ctx: &ToolContext, view: &View, token: &Token) -> Result<Vec<Offer>> {
    let mut markets = known::markets(ctx, view, Trust::Allowed).await?;
    markets.retain(|market| !market.is_expired(view));
    let offers = try_join_all(markets.into_iter().map(|market| offer(view, market, token))).await?;
    Ok(offers.into_iter().flatten().collect())
}

/// The yield is in the asset, whatever else the market takes.
async fn offer(view: &View, market: PendleMarket, token: &Token) -> Result<Option<Offer>> {
    let asset = market.asset(view).await?;
    if asset.is_none_or(|asset| view.spec().as_erc20(&asset).address != token.address) {
        return Ok(None);
    }
    let curve = Curve::of(view, &market).await?;
    Ok(curve.fixed_apy().filter(|_| !curve.lp.is_zero()).map(|apy_percent| Offer {
        protocol: PROTOCOL,
        id: market.address().to_string(),
        venue: market.address().into(),
        apy_percent,
        basis: "fixed for PT that is held to expiry: the implied rate less the fee, before price impact",
        deposits: Some(token.amount(curve.liquidity())),
        fixed_until: Some(market.expiry),
        withdrawal_waits: false,
        tool: "pendle_buy_pt",
    }))
}
