//! What several tools need: figures fit to show, USD values, and pools to simulate.

use alloy_primitives::I256;
use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::price::{self, Price};
use bardo_tools_uniswap::math::{Book, Exact};
use bardo_tools_uniswap::pool::{PoolKey, Pools};
use bardo_tools_uniswap::route::{self, Route, Trade};
use bardo_tools_uniswap::tools::PoolRef;

use super::subject::Pair;
use crate::model::attack::Books;

const HOOKED: Code = Code::new("DATA_POOL_HAS_HOOK");

/// A statistic, to six significant digits.
pub fn figure(value: f64) -> f64 {
    format!("{value:.5e}").parse().unwrap_or(value)
}

/// A fraction as such a statistic, in percent.
pub fn percent(fraction: f64) -> f64 {
    figure(100.0 * fraction)
}

/// A gain or loss in whole tokens.
pub(super) fn whole(token: &Token, raw: I256) -> Decimal {
    let size = token.amount(raw.unsigned_abs()).to_decimal();
    if raw.is_negative() { Decimal::default() - size } else { size }
}

pub(super) fn amount(token: &Token, raw: u128) -> Amount {
    token.amount(U256::from(raw))
}

/// What gas and one token are worth now, as far as there are prices.
pub(super) struct Rates {
    usd_per_gas: Option<Decimal>,
    token: Option<Price>,
}

impl Rates {
    pub(super) async fn of(ctx: &ToolContext, view: &View, token: &Token) -> Result<Self> {
        let coin = &view.spec().native.token;
        let (gas, native, token) = try_join!(
            view.gas_price(),
            price::find(ctx, view, coin),
            price::find(ctx, view, token)
        )?;
        Ok(Self {
            usd_per_gas: native.map(|price| price.value_of(coin.amount(gas.current()))),
            token,
        })
    }

    pub(super) fn gas_usd(&self, gas: u64) -> Option<Decimal> {
        Some((self.usd_per_gas.as_ref()? * &gas.into()).round(4))
    }

    /// An amount of the token less the cost of `gas`, in whole tokens.
    pub(super) fn net(&self, amount: Amount, gas: u64) -> Option<Decimal> {
        let cost = self.gas_usd(gas)?.checked_div(&self.token.as_ref()?.usd)?;
        Some(amount.to_decimal() - cost.round(amount.decimals))
    }

    /// What an amount of the token is worth after paying for `gas`.
    pub(super) fn net_usd(&self, amount: Amount, gas: u64) -> Option<Decimal> {
        Some(self.token.as_ref()?.value_of(amount).round(4) - self.gas_usd(gas)?)
    }
}

/// Sales of one token for another: by the best route, or through one pool.
pub(super) struct Sale {
    pub(super) pools: Pools,
    pub(super) token_in: Token,
    pub(super) token_out: Token,
    only: Option<PoolKey>,
}

impl Sale {
    pub(super) async fn new(
        ctx: &ToolContext,
        view: &View,
        [sold, bought]: [&TokenRef; 2],
        pool: Option<PoolRef>,
    ) -> Result<Self> {
        let pools = Pools::new(ctx, view);
        let (token_in, token_out) = try_join!(view.token(sold), view.token(bought))?;
        let mut only = None;
        if pool.is_some() {
            let tokens = [sold, bought].map(|named| Some(named.clone()));
            only = Some(Pair::choose(&pools, pool, tokens).await?.key);
        }
        Ok(Self { pools, token_in, token_out, only })
    }

    pub(super) async fn route(&self, amount: &AmountInput) -> Result<Route> {
        self.route_among(amount, |key| self.only.is_none_or(|only| only.id == key.id)).await
    }

    pub(super) async fn route_among(
        &self,
        amount: &AmountInput,
        allowed: impl Fn(&PoolKey) -> bool,
    ) -> Result<Route> {
        let Self { pools, token_in, token_out, .. } = self;
        let trade =
            Trade { token_in, token_out, exact: Exact::Input, amount: amount.of(token_in)?.raw };
        route::best_among(pools, &trade, allowed).await
    }
}

/// Whether a route failed for want of pools or liquidity, and not of a node.
pub(super) fn is_unfillable(error: &Error) -> bool {
    [route::NO_ROUTE, route::NOT_ENOUGH_LIQUIDITY, route::TOO_SMALL]
        .iter()
        .any(|code| error.is(*code))
}

pub(super) fn pools_of(route: &Route) -> impl Iterator<Item = PoolKey> {
    route.paths.iter().flat_map(|path| &path.hops).map(|hop| hop.pool)
}

/// Copies of distinct pools, with as many ticks each way as one swap could cross.
pub(super) async fn books(pools: &Pools, keys: &[PoolKey]) -> Result<Books> {
    if let Some(key) = keys.iter().find(|key| key.is_hooked()) {
        return Err(HOOKED.error(format!(
            "The hook {} can change a swap, so its pool cannot be simulated. Name another `pool`.",
            key.hooks
        )));
    }
    let loaded = pools.with_ticks(keys).await?;
    pools.deepen(&loaded, |_| true).await?;
    Ok(loaded.iter().map(|pool| (pool.key().id, Book::of(pool))).collect())
}

/// Runs a long search where it holds up no other call.
pub(super) async fn aside<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|_| Code::INTERNAL.error("The search stopped unexpectedly."))
}
