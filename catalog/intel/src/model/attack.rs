//! The most that a sandwich can take from a trade.

use std::collections::HashMap;

use bardo_tools_uniswap::math::{Book, Direction, Fill, largest};
use bardo_tools_uniswap::pool::PoolId;
use bardo_tools_uniswap::route::{Hop, Path, Route};

use super::peak::{peak, surplus};

/// A copy of each pool of a route.
pub(crate) type Books = HashMap<PoolId, Book>;

/// A sandwich in one pool of a route.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Attack {
    pub(crate) hop: Hop,
    pub(crate) front: Fill,
    /// It sells all that the front-run bought.
    pub(crate) back: Fill,
    /// What the whole route then gives its trader.
    pub(crate) left: u128,
}

impl Attack {
    /// In the currency that the hop sells.
    pub(crate) fn profit(&self) -> u128 {
        self.back.amount_out.saturating_sub(self.front.amount_in)
    }
}

/// The most profitable sandwich in any one pool that leaves the trader at least `floor`.
pub(crate) fn best(route: &Route, books: &Books, floor: u128) -> Option<Attack> {
    let hops = route.paths.iter().flat_map(|path| path.hops.iter().map(move |hop| (path, hop)));
    let attacks = hops.filter_map(|(path, hop)| {
        let elsewhere = route.amount_out() - path.amount_out();
        let attempt =
            |size| play(path, hop, books, size, elsewhere).filter(|attack| attack.left >= floor);
        let most = largest(|size| attempt(size).is_some());
        let (size, profit) = peak(most, |size| surplus(attempt(size)?.back.amount_out, size))?;
        // Hops sell different currencies, and the path's own rates compare them.
        Some((profit as f64 * path.amount_in() as f64 / hop.amount_in as f64, attempt(size)?))
    });
    attacks.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, attack)| attack)
}

/// Front-runs `target` by `size`, lets the path trade, and sells back.
fn play(path: &Path, target: &Hop, books: &Books, size: u128, elsewhere: u128) -> Option<Attack> {
    let mut attacked = books.get(&target.pool.id)?.clone();
    let front = attacked.sell(target.direction, size).ok()?;
    let mut amount = path.amount_in();
    for hop in &path.hops {
        let book =
            if hop == target { &mut attacked } else { &mut books.get(&hop.pool.id)?.clone() };
        amount = book.sell(hop.direction, amount).ok()?.amount_out;
    }
    let back =
        attacked.sell(Direction::BOTH[1 - target.direction as usize], front.amount_out).ok()?;
    Some(Attack { hop: *target, front, back, left: elsewhere + amount })
}
