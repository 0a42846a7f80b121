//! Gains in USD, net of gas.

use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::price::{self, Price};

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
