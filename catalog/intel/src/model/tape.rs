//! A pool's swaps, gathered into equal intervals.

use alloy_primitives::{I256, U256};
use bardo_tools::{Code, Result};
use bardo_tools_runtime::history::Period;
use bardo_tools_uniswap::events::Swap;

use super::base::{Base, Flow, Tariff, price_after};
use super::require;
use super::returns::Returns;

const MAX_INTERVALS: u64 = 10_000;
/// Shorter intervals measure mostly the bounce between buys and sells.
const DEFAULT_MINUTES: u64 = 5;
/// The relative error of a volatility from this many returns is about a sixth.
pub(crate) const FEWEST_MOVES: usize = 20;
pub(crate) const MORE_INTERVALS: &str =
    "Lengthen the window, shorten `interval_minutes`, or name a busier pool.";

/// Intervals of one length, the last of which ends with the window.
#[derive(Clone, Debug)]
pub(crate) struct Tape {
    pub(crate) minutes: u64,
    end: u64,
    /// Newest first.
    bars: Vec<Bar>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Bar {
    close: Option<U256>,
    traded: Flow,
    fees: Flow,
}

/// What liquidity providers lost to rebalancing and earned in fees, in the quote's smallest unit.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rebalancing {
    pub(crate) loss: I256,
    pub(crate) fees: I256,
}

impl Tape {
    pub(crate) fn new(period: Period, minutes: Option<u32>) -> Result<Self> {
        let shortest = period.seconds().div_ceil(MAX_INTERVALS * 60).max(1);
        let minutes = minutes.map_or(shortest.max(DEFAULT_MINUTES), u64::from);
        if minutes < shortest {
            return Err(Code::INVALID_ARGUMENT.error(format!(
                "`interval_minutes` must be at least {shortest} for this window."
            )));
        }
        let bars = (0..=period.seconds() / (minutes * 60)).map(|_| Bar::default()).collect();
        Ok(Self { minutes, end: period.to_time, bars })
    }

    pub(crate) fn add(&mut self, time: u64, swap: &Swap, tariff: &Tariff) {
        let age = usize::try_from(self.end.saturating_sub(time) / (self.minutes * 60));
        let Some(bar) = age.ok().and_then(|age| self.bars.get_mut(age)) else { return };
        bar.close = price_after(swap).or(bar.close);
        bar.traded.add(tariff.traded(swap));
        bar.fees.add(tariff.earned(swap));
    }

    /// The intervals from the first that has a price, oldest first, each with its closing price.
    fn closed(&self) -> impl Iterator<Item = (&Bar, U256)> {
        let mut last = None;
        self.bars.iter().rev().filter_map(move |bar| {
            last = bar.close.or(last);
            Some((bar, last?))
        })
    }

    /// The return of each interval after the first that has a price, if there are enough.
    pub(crate) fn returns(&self, base: Base) -> Result<Returns> {
        let prices: Vec<_> = self.closed().map(|(_, close)| base.log_price(close)).collect();
        let each = prices.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let returns = Returns { each, seconds: self.minutes * 60 };
        require(
            returns.moves().count(),
            FEWEST_MOVES,
            "intervals in which the price moved",
            MORE_INTERVALS,
        )?;
        Ok(returns)
    }

    /// Against a portfolio that makes each interval's trades at its closing price. It covers the
    /// same intervals as [`returns`](Self::returns).
    pub(crate) fn rebalancing(&self, base: Base) -> Rebalancing {
        self.closed().skip(1).fold(Rebalancing::default(), |sum, (bar, close)| {
            let [gain, fees] = [bar.traded, bar.fees].map(|flow| base.value(flow, close));
            Rebalancing {
                loss: sum.loss.saturating_add(fees.saturating_sub(gain)),
                fees: sum.fees.saturating_add(fees),
            }
        })
    }
}
