//! One step of a swap: a move of the price while the liquidity stays the same.
//!
//! v3 and v4 divide the input of a last, partial step between principal and fee differently, but
//! both consume all of it and reach the same price. Only the sum is kept here, so one
//! implementation serves both.

use alloy_primitives::{U256, Uint};

use super::{Direction, WHOLE_FEE};

/// Holds liquidity (128 bits) × price (160 bits) × 2^96.
type Wide = Uint<384, 6>;

const Q96_BITS: usize = 96;
const Q96: u128 = 1 << Q96_BITS;

/// A stretch of constant liquidity, entered at `sqrt_price`. Inputs round up and outputs round
/// down, as in the contracts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Range {
    pub(super) direction: Direction,
    pub(super) sqrt_price: U256,
    pub(super) liquidity: u128,
    /// Below [`WHOLE_FEE`].
    pub(super) fee: u32,
}

impl Range {
    /// What it takes, fee included, to move the price to `target`.
    pub(super) fn input_to(&self, target: U256) -> U256 {
        let principal = match self.direction {
            Direction::ZeroForOne => {
                let (numerator, denominator) = self.amount0_to(target);
                numerator.div_ceil(denominator)
            }
            Direction::OneForZero => (self.amount1_to(target) + Wide::from(Q96 - 1)) >> Q96_BITS,
        };
        let kept = U256::from(WHOLE_FEE - self.fee);
        (principal.to::<U256>() * U256::from(WHOLE_FEE)).div_ceil(kept)
    }

    /// What the pool gives while the price moves to `target`.
    pub(super) fn output_to(&self, target: U256) -> U256 {
        match self.direction {
            Direction::ZeroForOne => (self.amount1_to(target) >> Q96_BITS).to(),
            Direction::OneForZero => {
                let (numerator, denominator) = self.amount0_to(target);
                (numerator / denominator).to()
            }
        }
    }

    /// The price after selling `input`, which must be too little to leave the range.
    pub(super) fn after_input(&self, input: u128) -> U256 {
        let principal =
            U256::from(input) * U256::from(WHOLE_FEE - self.fee) / U256::from(WHOLE_FEE);
        if self.direction == Direction::OneForZero {
            return self.sqrt_price + (principal << Q96_BITS) / U256::from(self.liquidity);
        }
        let scaled = self.scaled_liquidity();
        match principal.checked_mul(self.sqrt_price).and_then(|added| scaled.checked_add(added)) {
            Some(denominator) => self.rescale(denominator),
            // The contracts fall back on this coarser formula when 256 bits overflow.
            None => scaled.div_ceil(scaled / self.sqrt_price + principal),
        }
    }

    /// The price after buying `output`, which must be too little to leave the range.
    pub(super) fn after_output(&self, output: u128) -> U256 {
        let output = U256::from(output);
        match self.direction {
            Direction::ZeroForOne => {
                self.sqrt_price - (output << Q96_BITS).div_ceil(U256::from(self.liquidity))
            }
            Direction::OneForZero => {
                self.rescale(self.scaled_liquidity() - output * self.sqrt_price)
            }
        }
    }

    /// The change of currency 0 as a fraction. The contracts divide by each price in turn and
    /// round the same way twice, which equals one division by their product.
    fn amount0_to(&self, target: U256) -> (Wide, Wide) {
        (self.amount1_to(target) << Q96_BITS, Wide::from(self.sqrt_price) * Wide::from(target))
    }

    /// The change of currency 1, times 2^96.
    fn amount1_to(&self, target: U256) -> Wide {
        Wide::from(self.sqrt_price.abs_diff(target)) * Wide::from(self.liquidity)
    }

    fn scaled_liquidity(&self) -> U256 {
        U256::from(self.liquidity) << Q96_BITS
    }

    /// The price at which the pool's virtual reserve of currency 0, valued at the entry price, is
    /// `reserve`.
    fn rescale(&self, reserve: U256) -> U256 {
        let product = Wide::from(self.scaled_liquidity()) * Wide::from(self.sqrt_price);
        product.div_ceil(Wide::from(reserve)).to()
    }
}
