//! A pool's trades and prices, seen from one of its two tokens.

use alloy_primitives::{I256, U256, U512};
use bardo_tools_runtime::rehearsal::signed;
use bardo_tools_uniswap::events::Swap;
use bardo_tools_uniswap::math::WHOLE_FEE;

/// Which of a pool's currencies is priced, 0 or 1. The other is the quote.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Base(pub(crate) usize);

impl Base {
    /// Orders a pool's two values as (base, quote). The order is its own inverse.
    pub(crate) fn orient<T>(self, [zero, one]: [T; 2]) -> [T; 2] {
        if self.0 == 0 { [zero, one] } else { [one, zero] }
    }

    /// The logarithm of its price, up to a constant.
    pub(crate) fn log_price(self, sqrt_price: U256) -> f64 {
        self.orient([2.0, -2.0])[0] * f64::from(sqrt_price).ln()
    }

    /// What amounts of both currencies are worth at a price, in the quote's smallest unit.
    pub(crate) fn value(self, amounts: Flow, sqrt_price: U256) -> I256 {
        let [base, quote] = self.orient(amounts.0);
        let [top, bottom] = self.orient([sqrt_price.widening_mul(sqrt_price), U512::ONE << 192]);
        let worth = U512::from(base.unsigned_abs()).saturating_mul(top) / bottom.max(U512::ONE);
        let worth = signed(worth.saturating_to());
        quote.saturating_add(if base.is_negative() { -worth } else { worth })
    }

    /// How much of it a swap traded, and whether the trader bought it.
    pub(crate) fn traded(self, swap: &Swap) -> (U256, bool) {
        (swap.amounts[self.0].unsigned_abs(), swap.direction() as usize != self.0)
    }
}

/// Amounts of currency 0 and currency 1 that came into a pool, or if negative went out.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Flow(pub(crate) [I256; 2]);

impl Flow {
    /// The part of a swap's input that was the fee. `usual` is the fee in the pool's key.
    pub(crate) fn fee_of(swap: &Swap, usual: u32) -> Self {
        let fee = swap.in_and_out().0.saturating_mul(U256::from(swap.fee.unwrap_or(usual)));
        Self(swap.direction().orient(signed(fee / U256::from(WHOLE_FEE)), I256::ZERO).into())
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.0 = [0, 1].map(|side| self.0[side].saturating_add(other.0[side]));
    }
}

/// The price that a swap left. Where there is no liquidity, it moves for nothing and means nothing.
pub(crate) fn price_after(swap: &Swap) -> Option<U256> {
    (swap.after.liquidity > 0).then_some(swap.after.sqrt_price)
}
