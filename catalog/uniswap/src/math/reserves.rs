//! Exact v2 quotes.

use alloy_primitives::U256;

use super::{Exact, Fill, Shortfall, WHOLE_FEE, bounded};

/// One direction of a v2 pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reserves {
    /// The reserve of the token sold.
    pub input: u128,
    /// The reserve of the token bought.
    pub output: u128,
}

impl Reserves {
    /// The fee of every pair, in millionths.
    pub const FEE: u32 = 3_000;
    /// A pair refuses a swap that would leave it holding more than this.
    pub const MAX: u128 = (1 << 112) - 1;

    /// What the router computes when `amount` is the `exact` side of a swap.
    pub fn quote(self, exact: Exact, amount: u128) -> Result<Fill, Shortfall> {
        let possible = match exact {
            Exact::Input => amount <= Self::MAX && self.output > 0,
            Exact::Output => amount < self.output,
        };
        if !possible || self.input == 0 || self.input.max(self.output) > Self::MAX {
            return Err(Shortfall::Dry);
        }
        let [given, input, output] = [amount, self.input, self.output].map(U256::from);
        let [whole, kept] = [WHOLE_FEE, WHOLE_FEE - Self::FEE].map(U256::from);
        let quoted = match exact {
            Exact::Input => given * kept * output / (input * whole + given * kept),
            Exact::Output => input * given * whole / ((output - given) * kept) + U256::ONE,
        };
        let (amount_in, amount_out) = exact.orient(amount, bounded(quoted)?);
        if self.input + amount_in > Self::MAX {
            return Err(Shortfall::Dry);
        }
        Ok(Fill { amount_in, amount_out, ticks_crossed: 0 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_never_sells_its_last_unit_or_outgrows_its_storage() {
        let pair = Reserves { input: 1_000, output: 1_000 };
        assert_eq!(pair.quote(Exact::Output, 999).unwrap().amount_in, 1_002_007);
        assert_eq!(pair.quote(Exact::Output, 1_000), Err(Shortfall::Dry));
        assert_eq!(pair.quote(Exact::Input, Reserves::MAX - 1_000).unwrap().amount_out, 999);
        assert_eq!(pair.quote(Exact::Input, Reserves::MAX - 999), Err(Shortfall::Dry));
        assert_eq!(Reserves { input: 0, output: 0 }.quote(Exact::Input, 1), Err(Shortfall::Dry));
    }
}
