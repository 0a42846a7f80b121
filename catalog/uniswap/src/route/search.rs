//! Chooses paths by their estimates, then works out their exact amounts.

use super::candidates::{Candidate, Candidates, Filled};
use super::split::{self, Choices, WHOLE};
use super::{apportion, gas};
use crate::math::{Exact, Fill, Shortfall};
use crate::pool::Lane;

pub(super) enum Search<'a> {
    Found(Vec<Filled>),
    /// The best split goes past the ticks that were loaded. These lanes need more.
    Unloaded(Vec<Lane<'a>>),
    Nothing {
        too_small: bool,
    },
}

/// Why a hop cannot be part of a route.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unfit {
    Short(Shortfall),
    /// It gives nothing.
    TooSmall,
}

struct Remaining<'m, 'a> {
    candidates: &'m Candidates<'a>,
    paths: Vec<&'m Candidate<'a>>,
}

impl Choices for Remaining<'_, '_> {
    fn count(&self) -> usize {
        self.paths.len()
    }

    fn overlap(&self, a: usize, b: usize) -> bool {
        let mut theirs = self.paths[b].lanes();
        theirs.any(|theirs| self.paths[a].lanes().any(|ours| std::ptr::eq(ours.pool, theirs.pool)))
    }

    fn worth(&self, path: usize, parts: u32) -> Option<f64> {
        let amount = self.candidates.trade.amount as f64 * f64::from(parts) / f64::from(WHOLE);
        self.candidates.worth(self.paths[path], amount)
    }
}

/// The best split over the paths without hooks. A path that the exact arithmetic refuses is struck
/// out, and the search runs again.
pub(super) fn run<'a>(candidates: &Candidates<'a>) -> Search<'a> {
    let (exact, amount) = (candidates.trade.exact, candidates.trade.amount);
    let mut remaining = Remaining { candidates, paths: candidates.plain.iter().collect() };
    while let Some(shares) = split::best_split(&remaining) {
        let amounts = apportion(amount, shares.iter().map(|share| share.parts.into()));
        let chosen = shares.iter().map(|share| remaining.paths[share.path]);
        let results: Vec<_> =
            chosen.clone().zip(amounts).map(|(path, amount)| fill(path, exact, amount)).collect();

        if results.iter().any(|result| matches!(result, Err(Unfit::Short(Shortfall::Unloaded)))) {
            // What one pool turns out not to hold moves to the others, so all are extended at once.
            let lanes = chosen.flat_map(Candidate::lanes);
            return Search::Unloaded(lanes.filter(|lane| lane.is_extensible()).collect());
        }
        let gas_of = |index: usize| results[index].as_ref().map_or(u64::MAX, |filled| filled.gas);
        let total = (0..results.len()).map(gas_of).fold(gas::TRANSACTION, u64::saturating_add);
        if total <= gas::TRANSACTION_LIMIT {
            return Search::Found(results.into_iter().flatten().collect());
        }
        let worst = (0..results.len()).max_by_key(|&index| gas_of(index)).unwrap_or_default();
        remaining.paths.swap_remove(shares[worst].path);
    }
    unsplit(candidates)
}

/// Estimates can be wrong about the last unit that a pool holds or the first that it gives, so a
/// trade is refused only when the exact arithmetic agrees.
fn unsplit<'a>(candidates: &Candidates<'a>) -> Search<'a> {
    let (exact, amount) = (candidates.trade.exact, candidates.trade.amount);
    let results: Vec<_> = candidates.plain.iter().map(|path| fill(path, exact, amount)).collect();
    let too_small = results.iter().any(|result| matches!(result, Err(Unfit::TooSmall)));
    let best = candidates.best(results.into_iter().flatten().map(|filled| vec![filled]));
    best.map_or(Search::Nothing { too_small }, Search::Found)
}

fn fill(candidate: &Candidate<'_>, exact: Exact, mut amount: u128) -> Result<Filled, Unfit> {
    let mut fills = Vec::with_capacity(2);
    for lane in candidate.lanes_from(exact) {
        let (fill, gas) = fill_locally(lane, exact, amount)?;
        amount = exact.orient(fill.amount_in, fill.amount_out).1;
        fills.push((fill, gas));
    }
    Ok(candidate.filled(exact, &fills))
}

/// One hop and its gas, by the pool's own arithmetic.
pub(super) fn fill_locally(
    lane: Lane<'_>,
    exact: Exact,
    amount: u128,
) -> Result<(Fill, u64), Unfit> {
    let fill = lane.quote(exact, amount).map_err(Unfit::Short)?;
    if fill.amount_out == 0 {
        return Err(Unfit::TooSmall);
    }
    Ok((fill, gas::hop(lane.pool.key().id, fill.ticks_crossed)))
}
