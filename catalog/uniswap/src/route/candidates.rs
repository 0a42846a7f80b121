//! The paths that a trade could take, and what each is roughly worth.

use std::sync::Arc;

use alloy_primitives::Address;
use bardo_tools::Bps;

use super::shape::lanes_chain;
use super::trade::CheckedTrade;
use super::{Hop, Path, Route, gas, split};
use crate::math::{Estimate, Exact, Fill};
use crate::pool::{Lane, Pair, Pool, PoolKey};

/// The router cannot carry an exact output from one command into the one before it. Such a path
/// buys a fixed amount of the middle token, and reverts if its second pool moves against it at
/// all. It is chosen only when it is better by this fraction.
const BRITTLENESS: f64 = 0.005;

/// The amount of the native coin, in wei, by which it is priced in a traded token.
const GAS_SAMPLE: f64 = 1e16;

/// One or two lanes, from input to output.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate<'a> {
    first: Lane<'a>,
    second: Option<Lane<'a>>,
    /// The gas for wrapping and unwrapping on the way.
    conversions: u64,
    is_brittle: bool,
}

impl<'a> Candidate<'a> {
    fn new(trade: &CheckedTrade, first: Lane<'a>, second: Option<Lane<'a>>) -> Self {
        let (mut held, mut conversions) = (trade.currency_in, 0);
        for lane in [first].into_iter().chain(second) {
            let (sold, bought) = lane.pool.key().currencies(lane.direction);
            conversions += u64::from(sold != held);
            held = bought;
        }
        let conversions = (conversions + u64::from(held != trade.currency_out)) * gas::CONVERSION;
        let is_chained = second.is_none_or(|second| lanes_chain(first, second));
        Self { first, second, conversions, is_brittle: trade.exact == Exact::Output && !is_chained }
    }

    pub(super) fn lanes(&self) -> impl Iterator<Item = Lane<'a>> + use<'a> {
        [self.first].into_iter().chain(self.second)
    }

    /// The lanes in the order that amounts are worked out: from the exact side.
    pub(super) fn lanes_from(&self, exact: Exact) -> impl Iterator<Item = Lane<'a>> + use<'a> {
        let (near, far) = exact.orient(Some(self.first), self.second);
        near.into_iter().chain(far)
    }

    /// The quoted side and the gas of a swap of `amount`.
    pub(super) fn estimate(&self, exact: Exact, mut amount: f64) -> Option<(f64, u64)> {
        let mut gas = self.conversions;
        for lane in self.lanes_from(exact) {
            let Estimate { amount: next, ticks_crossed } = lane.curve().estimate(exact, amount)?;
            (amount, gas) = (next, gas + gas::hop(lane.pool.key().id, ticks_crossed));
        }
        Some((amount, gas))
    }

    /// The path made of `fills`, which follow [`lanes_from`](Self::lanes_from).
    pub(super) fn filled(&self, exact: Exact, fills: &[(Fill, u64)]) -> Filled {
        let mut hops = Vec::with_capacity(fills.len());
        for (Lane { pool, direction }, (fill, _)) in self.lanes_from(exact).zip(fills) {
            let Fill { amount_in, amount_out, .. } = *fill;
            hops.push(Hop { pool: *pool.key(), direction, amount_in, amount_out });
        }
        if exact == Exact::Output {
            hops.reverse();
        }
        Filled {
            path: Path { hops },
            gas: self.conversions + fills.iter().map(|(_, gas)| gas).sum::<u64>(),
            opening_rate: self.lanes().map(|lane| lane.curve().opening_rate()).product(),
            is_brittle: self.is_brittle,
        }
    }
}

/// A candidate with exact amounts.
#[derive(Debug)]
pub(super) struct Filled {
    path: Path,
    pub(super) gas: u64,
    /// `None` where a hook trades with no liquidity in its pool.
    opening_rate: Option<f64>,
    is_brittle: bool,
}

fn total_gas(paths: &[Filled]) -> u64 {
    gas::TRANSACTION + paths.iter().map(|filled| filled.gas).sum::<u64>()
}

/// Everything that one trade can choose from.
#[derive(Debug)]
pub(super) struct Candidates<'a> {
    pub(super) trade: &'a CheckedTrade,
    /// Paths that local arithmetic quotes exactly.
    pub(super) plain: Vec<Candidate<'a>>,
    /// Paths through a pool with a hook.
    pub(super) hooked: Vec<Candidate<'a>>,
    /// One unit of gas, in the token of the quoted side.
    gas_price: f64,
}

impl<'a> Candidates<'a> {
    /// `pairs` follow the trade's legs.
    pub(super) fn new(
        trade: &'a CheckedTrade,
        pairs: &'a [Arc<Pair>],
        base_fee: u128,
        allowed: impl Fn(&PoolKey) -> bool,
    ) -> Self {
        let lanes = |leg: usize| {
            let pools = pairs[leg].pools().filter(|pool| allowed(pool.key()));
            pools.map(move |pool| pool.selling(trade.legs[leg][0]))
        };
        let direct = lanes(0).map(|lane| Candidate::new(trade, lane, None));
        let through_hubs = (1..pairs.len()).step_by(2).flat_map(|leg| {
            lanes(leg).flat_map(move |first| {
                lanes(leg + 1).map(move |second| Candidate::new(trade, first, Some(second)))
            })
        });
        let (hooked, plain) = direct
            .chain(through_hubs)
            .partition(|path: &Candidate<'_>| path.lanes().any(|lane| lane.pool.key().is_hooked()));
        let mut candidates = Self { trade, plain, hooked, gas_price: 0.0 };
        candidates.gas_price = base_fee as f64 * candidates.native_price(pairs).unwrap_or_default();
        candidates
    }

    /// What a path adds to the trader's wealth, up to a constant, in the quoted token.
    pub(super) fn worth(&self, candidate: &Candidate<'_>, amount: f64) -> Option<f64> {
        let (quoted, gas) = candidate.estimate(self.trade.exact, amount)?;
        (quoted >= 1.0).then(|| self.net(quoted, gas, candidate.is_brittle))
    }

    /// The same for exact amounts.
    pub(super) fn worth_of(&self, paths: &[Filled]) -> f64 {
        let worth = paths.iter().map(|Filled { path, gas, is_brittle, .. }| {
            let (_, quoted) = self.trade.exact.orient(path.amount_in(), path.amount_out());
            self.net(quoted as f64, *gas, *is_brittle)
        });
        worth.sum()
    }

    /// The best of these routes that fits in a transaction.
    pub(super) fn best(&self, routes: impl Iterator<Item = Vec<Filled>>) -> Option<Vec<Filled>> {
        let fitting = routes.filter(|paths| total_gas(paths) <= gas::TRANSACTION_LIMIT);
        split::best(fitting.map(|paths| (self.worth_of(&paths), paths)))
    }

    fn net(&self, quoted: f64, gas: u64, is_brittle: bool) -> f64 {
        let handicap = if is_brittle { 1.0 + BRITTLENESS } else { 1.0 };
        self.trade.exact.orient(quoted, -quoted * handicap).0 - gas as f64 * self.gas_price
    }

    pub(super) fn route(&self, paths: Vec<Filled>) -> Route {
        let CheckedTrade { currency_in, currency_out, exact, .. } = *self.trade;
        let (mut ideal, mut actual) = (0.0, 0.0);
        for Filled { path, opening_rate, .. } in &paths {
            let output = path.amount_out() as f64;
            ideal += opening_rate.map_or(output, |rate| path.amount_in() as f64 * rate);
            actual += output;
        }
        #[expect(clippy::cast_possible_truncation, reason = "the cast saturates, below 0 too")]
        let price_impact = Bps::saturating(((1.0 - actual / ideal) * 1e4).round() as u16);
        let gas = total_gas(&paths);
        let paths = paths.into_iter().map(|filled| filled.path).collect();
        Route { currency_in, currency_out, exact, paths, price_impact, gas }
    }

    /// Whether some amount could be traded.
    pub(super) fn has_liquidity(&self) -> bool {
        let is_open = |lane: Lane<'_>| lane.curve().opening_rate().is_some();
        self.plain.iter().chain(&self.hooked).any(|candidate| candidate.lanes().all(is_open))
    }

    /// Up to `count` lanes that have more ticks to load, direct ones first.
    pub(super) fn extensible(&self, count: usize) -> Vec<Lane<'a>> {
        let mut found: Vec<Lane<'a>> = Vec::new();
        for lane in self.plain.iter().chain(&self.hooked).flat_map(Candidate::lanes) {
            let is_new = || !found.iter().any(|other| std::ptr::eq(other.pool, lane.pool));
            if found.len() < count && lane.is_extensible() && is_new() {
                found.push(lane);
            }
        }
        found
    }

    /// Units of the quoted token per wei: from its pools with the native coin, or else from the
    /// fixed token's and the trade's own rate.
    fn native_price(&self, pairs: &[Arc<Pair>]) -> Option<f64> {
        let CheckedTrade { exact, amount, gas_asset, ref legs, .. } = *self.trade;
        let per_wei = |asset: Address| {
            if asset == gas_asset {
                return Some(1.0);
            }
            let leg =
                legs.iter().position(|leg| leg.contains(&asset) && leg.contains(&gas_asset))?;
            let buys =
                |pool: &Pool| pool.selling(gas_asset).curve().estimate(Exact::Input, GAS_SAMPLE);
            let bought = pairs[leg].pools().filter_map(buys).map(|estimate| estimate.amount);
            bought.reduce(f64::max).map(|amount| amount / GAS_SAMPLE)
        };
        let (fixed, quoted) = exact.orient(legs[0][0], legs[0][1]);
        per_wei(quoted).or_else(|| {
            let quotes = self.plain.iter().filter_map(|path| path.estimate(exact, amount as f64));
            let best = split::best(quotes.map(|(quoted, _)| (self.net(quoted, 0, false), quoted)))?;
            Some(per_wei(fixed)? * best / amount as f64)
        })
    }
}
