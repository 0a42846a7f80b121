//! A route, with the exact amounts of every hop.

use std::mem::discriminant;

use alloy_primitives::{Address, U256};
use bardo_tools::Bps;

use crate::math::{Direction, Exact};
use crate::pool::{Lane, PoolKey};

/// The best way found to fill a whole trade.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Route {
    /// What the trader sells. Zero is the native coin.
    pub currency_in: Address,
    /// What the trader buys. Zero is the native coin.
    pub currency_out: Address,
    /// Which side the trader fixed.
    pub exact: Exact,
    /// At least one, largest first. No pool appears twice.
    pub paths: Vec<Path>,
    /// How much less the trade yields than at each path's opening price. Fees are not part of it.
    pub price_impact: Bps,
    /// An estimate of the transaction's gas, without approvals.
    pub gas: u64,
}

impl Route {
    /// The total sold.
    pub fn amount_in(&self) -> u128 {
        self.paths.iter().map(Path::amount_in).fold(0, u128::saturating_add)
    }

    /// The total bought. A v2 pair pays for every unit of input it gets, so an exact output through
    /// one may come to a little more than this: at most what one such unit is worth.
    pub fn amount_out(&self) -> u128 {
        self.paths.iter().map(Path::amount_out).fold(0, u128::saturating_add)
    }

    /// The least output of an exact input, or the most input of an exact output, after `slippage`.
    pub fn limit(&self, slippage: Bps) -> U256 {
        match self.exact {
            Exact::Input => slippage.below(U256::from(self.amount_out())),
            Exact::Output => slippage.above(U256::from(self.amount_in())),
        }
    }
}

/// One part of a trade, through one pool or two in a row.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Path {
    /// From input to output. Where one hop has the native coin and its neighbour the wrapped one,
    /// the router converts between them.
    pub hops: Vec<Hop>,
}

impl Path {
    /// What the first pool takes.
    pub fn amount_in(&self) -> u128 {
        self.hops[0].amount_in
    }

    /// What the last pool gives.
    pub fn amount_out(&self) -> u128 {
        self.hops[self.hops.len() - 1].amount_out
    }

    pub(crate) fn currency_in(&self) -> Address {
        self.hops[0].currency_in()
    }

    pub(crate) fn currency_out(&self) -> Address {
        self.hops[self.hops.len() - 1].currency_out()
    }
}

/// A swap in one pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hop {
    /// The pool.
    pub pool: PoolKey,
    /// Which of its currencies is sold.
    pub direction: Direction,
    /// What it takes, fee included.
    pub amount_in: u128,
    /// What it gives.
    pub amount_out: u128,
}

impl Hop {
    /// The currency that the pool takes.
    pub fn currency_in(&self) -> Address {
        self.pool.currencies(self.direction).0
    }

    /// The currency that the pool gives.
    pub fn currency_out(&self) -> Address {
        self.pool.currencies(self.direction).1
    }

    /// Whether the router makes this hop and `next` in one command.
    pub(crate) fn chains_into(&self, next: &Self) -> bool {
        chained((&self.pool, self.direction), (&next.pool, next.direction))
    }
}

/// [`Hop::chains_into`], for hops that have no amounts yet.
pub(super) fn lanes_chain(first: Lane<'_>, second: Lane<'_>) -> bool {
    chained((first.pool.key(), first.direction), (second.pool.key(), second.direction))
}

fn chained(first: (&PoolKey, Direction), second: (&PoolKey, Direction)) -> bool {
    discriminant(&first.0.id) == discriminant(&second.0.id)
        && first.0.currencies(first.1).1 == second.0.currencies(second.1).0
}

/// Divides `total` in proportion to `weights`, at least one of which is not zero. The first part
/// gets what rounding leaves over.
pub(crate) fn apportion(total: u128, weights: impl Iterator<Item = u128> + Clone) -> Vec<u128> {
    let sum: U256 = weights.clone().map(U256::from).sum();
    let mut parts: Vec<u128> =
        weights.map(|weight| (U256::from(total) * U256::from(weight) / sum).to()).collect();
    parts[0] += total - parts.iter().sum::<u128>();
    parts
}
