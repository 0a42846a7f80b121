//! Turning a depth in USD into a pool at the right price.
//!
//! Floats are precise enough here: they choose amounts, and the contracts do the accounting.

use alloy_primitives::{Address, U160, U256};
use alloy_sol_types::sol;

use super::tokens::{ETH, Token};
use crate::error::Result;
use crate::setup::Setup;
use crate::{Info, Pool, Position, full_range, sqrt_price_x96};

sol! {
    function increaseObservationCardinalityNext(uint16 observations);
}

/// The ratio between the prices of neighbouring ticks.
const TICK_BASE: f64 = 1.0001;
/// The part of a pool's value that lies on the full range, so that no trade drains it.
const FULL_RANGE_SHARE: f64 = 0.1;

/// A token, and the USD value of one raw unit of it.
#[derive(Clone, Copy)]
pub(super) struct Asset {
    address: Address,
    unit_usd: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Venue {
    V2,
    /// With this fee.
    V3(u32),
    /// With this fee, and v3's tick spacing for it.
    V4(u32),
    /// As `V4`, with this hook.
    Hooked(u32, Address),
}

/// How a v3 or v4 pool is filled: with nested ranges of equal liquidity around the price.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) ranges: i32,
    /// How many ticks further each range reaches, on both sides, than the one inside it.
    pub(super) step: i32,
    /// The size of a v3 pool's oracle. Each second with a trade takes one observation.
    pub(super) observations: u16,
}

pub(super) const VOLATILE: Shape = Shape { ranges: 4, step: 600, observations: 64 };
pub(super) const STABLE: Shape = Shape { step: 10, ..VOLATILE };

/// An open pool, and the prices of its tokens.
pub(super) struct Market {
    pub(super) pool: Pool,
    assets: [Asset; 2],
}

impl Asset {
    pub(super) fn new(address: Address, decimals: u8, usd: f64) -> Self {
        Self { address, unit_usd: usd / 10f64.powi(decimals.into()) }
    }

    pub(super) fn listed(token: Token, info: &Info) -> Self {
        let address = if token == ETH { Address::ZERO } else { info.token(token.symbol) };
        Self::new(address, token.decimals, token.usd)
    }
}

impl Market {
    /// Creates a pool worth `usd` in all, and enters it in the address book.
    pub(super) async fn open(
        setup: &mut Setup<'_>,
        assets: [Asset; 2],
        venue: Venue,
        shape: Shape,
        usd: f64,
    ) -> Result<Self> {
        let [a, b] = assets;
        let [zero, one] = if a.address < b.address { [a, b] } else { [b, a] };
        let price = zero.unit_usd / one.unit_usd;

        let (admin, a, b, sqrt_price) = (&setup.admin, a.address, b.address, sqrt_price_x96(price));
        let v4 = |fee, hooks| admin.create_v4_pool(a, b, fee, spacing(fee), hooks, sqrt_price);
        let pool = match venue {
            Venue::V2 => admin.create_v2_pool(a, b).await?,
            Venue::V3(fee) => admin.create_v3_pool(a, b, fee, sqrt_price).await?,
            Venue::V4(fee) => v4(fee, Address::ZERO).await?,
            Venue::Hooked(fee, hooks) => v4(fee, hooks).await?,
        };

        if let Some(spacing) = pool.tick_spacing() {
            let positions = shape.positions(price, spacing, usd / one.unit_usd);
            admin.add_positions(&pool, &positions).await?;
        } else {
            let half = |asset: Asset| U256::from(usd / 2.0 / asset.unit_usd);
            admin.add_reserves(&pool, half(zero), half(one)).await?;
        }
        if let (Venue::V3(_), Some(address)) = (venue, pool.address()) {
            let grow = increaseObservationCardinalityNextCall { observations: shape.observations };
            admin.execute(address, grow).await?;
        }

        setup.admin.info.pools.push(pool);
        Ok(Self { pool, assets })
    }

    /// The pool's price if the first of its assets were worth `factor` times what it is.
    pub(super) fn sqrt_price(&self, factor: f64) -> U160 {
        let [a, b] = self.assets;
        let price = factor * a.unit_usd / b.unit_usd;
        sqrt_price_x96(if a.address < b.address { price } else { price.recip() })
    }
}

impl Shape {
    /// Positions around `price` that together are worth `value` raw units of token1.
    #[expect(clippy::cast_possible_truncation, reason = "ticks and liquidity are whole numbers")]
    fn positions(self, price: f64, spacing: i32, value: f64) -> Vec<Position> {
        let centre = (price.log(TICK_BASE) / f64::from(spacing)).round() as i32 * spacing;
        let reaches = (1..=self.ranges).map(|n| n * self.step);

        // One unit of liquidity is worth 2√price on the full range, and this part of it on less.
        let part = |reach: i32| 1.0 - TICK_BASE.powf(-f64::from(reach) / 2.0);
        let liquidity = value / (2.0 * price.sqrt());
        let each = liquidity * (1.0 - FULL_RANGE_SHARE) / reaches.clone().map(part).sum::<f64>();

        reaches
            .map(|reach| (centre - reach..centre + reach, each))
            .chain([(full_range(spacing), liquidity * FULL_RANGE_SHARE)])
            .map(|(ticks, liquidity)| Position { ticks, liquidity: liquidity as u128 })
            .collect()
    }
}

/// The tick spacing of a standard fee tier.
fn spacing(fee: u32) -> i32 {
    match fee {
        100 => 1,
        500 => 10,
        3000 => 60,
        _ => 200,
    }
}
