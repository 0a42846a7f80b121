//! How much a pool trades before its price has moved by a given fraction.

use alloy_primitives::{U256, U512};
use bardo_tools::Bps;

use super::range::Range;
use super::{Course, Direction, Exact, Reserves};

const WHOLE: u32 = 10_000;

/// What one direction of a pool trades within a move of its price.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Depth {
    /// What it takes, fee included.
    pub amount_in: U256,
    /// What it gives.
    pub amount_out: U256,
    /// Whether the move goes past the ticks that were loaded, so that there may be more.
    pub is_partial: bool,
}

/// The price of currency 0 after the move, in ten-thousandths of the price before.
fn moved(direction: Direction, by: Bps) -> U512 {
    let by = u32::from(by.get());
    U512::from(direction.orient(WHOLE - by, WHOLE + by).0)
}

impl Course {
    /// What the pool trades while the price of currency 0 moves by the fraction `by`.
    pub fn depth(&self, by: Bps) -> Depth {
        let Self { direction, mut sqrt_price, mut liquidity, fee, .. } = *self;
        let mut depth = Depth::default();
        if self.is_closed() {
            return depth;
        }
        let price: U512 = sqrt_price.widening_mul(sqrt_price);
        let target: U256 = (price * moved(direction, by) / U512::from(WHOLE)).root(2).to();
        for &stop in &self.stops {
            let edge = stop.sqrt_price();
            let next = direction.orient(edge.max(target), edge.min(target)).0;
            let range = Range { direction, sqrt_price, liquidity, fee };
            depth.amount_in += range.input_to(next);
            depth.amount_out += range.output_to(next);
            match self.cross(stop, liquidity) {
                Some(beyond) if next != target => (sqrt_price, liquidity) = (next, beyond),
                _ => return depth,
            }
        }
        Depth { is_partial: !self.is_complete(), ..depth }
    }
}

impl Reserves {
    /// [`Course::depth`] for a pair. Its fee stays in the reserves, and so moves the price too.
    pub fn depth(self, direction: Direction, by: Bps) -> Depth {
        let wide = |(zero, one): (u128, u128)| (U512::from(zero), U512::from(one));
        let (zero, one) = wide(direction.orient(self.input, self.output));
        let within = |amount: u128| {
            let fill = self.quote(Exact::Input, amount).ok()?;
            let after = wide(direction.orient(self.input + amount, self.output - fill.amount_out));
            let price = after.1 * zero * U512::from(WHOLE);
            let bound = one * after.0 * moved(direction, by);
            direction.orient(price >= bound, price <= bound).0.then_some(fill)
        };
        let largest =
            (0..=Self::MAX.ilog2()).rev().fold(Default::default(), |fill: super::Fill, bit| {
                within(fill.amount_in + (1 << bit)).unwrap_or(fill)
            });
        let [amount_in, amount_out] = [largest.amount_in, largest.amount_out].map(U256::from);
        Depth { amount_in, amount_out, is_partial: false }
    }
}
