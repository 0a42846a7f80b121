//! Realised volatility. Every tool that reports one samples the price and estimates it here.

use alloy_primitives::U256;
use bardo_tools::{Code, Result};
use bardo_tools_runtime::clock::YEAR;
use bardo_tools_runtime::history::Period;

use crate::events::Swap;

/// The relative error of a volatility from this many returns is about a sixth.
pub const FEWEST_MOVES: usize = 20;
const MAX_INTERVALS: u64 = 10_000;
/// Shorter intervals measure mostly the bounce between buys and sells.
const DEFAULT_MINUTES: u64 = 5;

/// A pool's closing prices in intervals of one length, the last of which ends with the window.
#[derive(Clone, Debug)]
pub struct Closes {
    minutes: u64,
    end: u64,
    /// Square-root prices, oldest first. `None` where no swap set one.
    prices: Vec<Option<U256>>,
}

impl Closes {
    /// With no swaps yet. The intervals last 5 minutes by default, or longer in a very long window.
    pub fn new(period: Period, minutes: Option<u32>) -> Result<Self> {
        let shortest = period.seconds().div_ceil(MAX_INTERVALS * 60).max(1);
        let minutes = minutes.map_or(shortest.max(DEFAULT_MINUTES), u64::from);
        if minutes < shortest {
            return Err(Code::INVALID_ARGUMENT.error(format!(
                "`interval_minutes` must be at least {shortest} for this window."
            )));
        }
        let prices = (0..=period.seconds() / (minutes * 60)).map(|_| None).collect();
        Ok(Self { minutes, end: period.to_time, prices })
    }

    /// The length of an interval.
    pub fn minutes(&self) -> u64 {
        self.minutes
    }

    /// How many intervals there are.
    pub fn intervals(&self) -> usize {
        self.prices.len()
    }

    /// Takes the next swap, and says which interval it is in, counted from the oldest.
    pub fn add(&mut self, time: u64, swap: &Swap) -> Option<usize> {
        let age = usize::try_from(self.end.saturating_sub(time) / (self.minutes * 60)).ok()?;
        let interval = (self.prices.len() - 1).checked_sub(age)?;
        self.prices[interval] = swap.price_after().or(self.prices[interval]);
        Some(interval)
    }

    /// Puts a price ahead of the first interval, so that the move to the first close counts too.
    #[must_use]
    pub fn opening_at(mut self, sqrt_price: U256) -> Self {
        self.prices.insert(0, Some(sqrt_price));
        self
    }

    /// The intervals from the first that has a price, each with its closing square-root price.
    pub fn prices(&self) -> impl Iterator<Item = (usize, U256)> {
        let mut last = None;
        self.prices.iter().enumerate().filter_map(move |(interval, close)| {
            last = close.or(last);
            Some((interval, last?))
        })
    }

    /// The log returns of currency 0 from each of those closes to the next.
    pub fn returns(&self) -> Vec<f64> {
        let logs: Vec<_> = self.prices().map(|(_, root)| 2.0 * f64::from(root).ln()).collect();
        logs.windows(2).map(|pair| pair[1] - pair[0]).collect()
    }
}

/// The yearly volatility, as a fraction, of the log returns of intervals that last `minutes`.
pub fn realised(returns: &[f64], minutes: u64) -> f64 {
    let mean_square = returns.iter().map(|step| step * step).sum::<f64>() / returns.len() as f64;
    (mean_square * YEAR as f64 / (minutes * 60) as f64).sqrt()
}
