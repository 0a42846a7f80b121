//! What one unit of liquidity holds, between two prices.

/// A range of prices. The full range is 0 to infinity.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PriceRange {
    pub(crate) lower: f64,
    pub(crate) upper: f64,
}

/// Amounts of the token and of the quote token, per unit of liquidity.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Holding {
    token: f64,
    quote: f64,
}

impl PriceRange {
    pub(crate) fn holding_at(self, price: f64) -> Holding {
        let root = price.clamp(self.lower, self.upper).sqrt();
        Holding { token: root.recip() - self.upper.sqrt().recip(), quote: root - self.lower.sqrt() }
    }
}

impl Holding {
    pub(crate) fn value_at(self, price: f64) -> f64 {
        self.token * price + self.quote
    }

    /// The fraction of that value that is in the token.
    pub(crate) fn token_share_at(self, price: f64) -> f64 {
        self.token * price / self.value_at(price)
    }
}
