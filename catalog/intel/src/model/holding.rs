//! What one unit of liquidity holds, between two prices.

/// A range of prices. The full range is 0 to infinity.
#[derive(Clone, Copy, Debug)]
pub struct PriceRange {
    /// Its lowest price.
    pub lower: f64,
    /// Its highest price.
    pub upper: f64,
}

/// Amounts of the token and of the quote token, per unit of liquidity.
#[derive(Clone, Copy, Debug)]
pub struct Holding {
    /// Of the token that is priced.
    pub token: f64,
    /// Of the token that prices are in.
    pub quote: f64,
}

impl PriceRange {
    /// What one unit of liquidity on it holds at a price.
    pub fn holding_at(self, price: f64) -> Holding {
        let root = price.clamp(self.lower, self.upper).sqrt();
        Holding { token: root.recip() - self.upper.sqrt().recip(), quote: root - self.lower.sqrt() }
    }
}

impl Holding {
    /// Its value at a price, in the quote token.
    pub fn value_at(self, price: f64) -> f64 {
        self.token * price + self.quote
    }

    /// The fraction of that value that is in the token.
    pub(crate) fn token_share_at(self, price: f64) -> f64 {
        self.token * price / self.value_at(price)
    }
}
