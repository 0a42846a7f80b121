//! Divides a trade between paths. Knows nothing of pools.

/// A whole trade, in the parts that it is divided into.
pub(super) const WHOLE: u32 = 10_000;

/// The most paths that one trade takes.
const MAX_PATHS: usize = 5;

/// What one more path must gain, as a fraction of the trade, on top of its gas. It keeps a trade
/// in one piece for a gain that the next block would erase.
const MIN_GAIN: f64 = 1e-5;

/// The sizes at which a new path is tried.
const TRIALS: [u32; 8] = [5_000, 2_500, 1_250, 625, 312, 156, 78, 39];

/// The sizes of the moves that balance a split, coarse to fine.
const MOVES: [u32; 5] = [1_280, 320, 80, 20, 5];

/// The paths to choose from, by index.
pub(super) trait Choices {
    fn count(&self) -> usize;

    /// Whether two paths, or a path and itself, use a pool in common.
    fn overlap(&self, a: usize, b: usize) -> bool;

    /// What it is worth, net of gas, to send `parts` of the trade down a path. More is better.
    /// `None` when the path cannot take that much.
    fn worth(&self, path: usize, parts: u32) -> Option<f64>;
}

/// The part of a trade that one path takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Share {
    pub(super) path: usize,
    pub(super) parts: u32,
}

/// Shares that add up to [`WHOLE`], largest first, on paths with no pool in common.
///
/// Starts from the best single path and adds one path at a time while that pays, so the result is
/// never worse than the best single path, and the work is linear in the number of paths.
pub(super) fn best_split(choices: &impl Choices) -> Option<Vec<Share>> {
    let mut split = best_single(choices).or_else(|| widest(choices))?;
    let mut worth = balance(choices, &mut split);
    while split.len() < MAX_PATHS {
        let Some(mut wider) = widen(choices, &split) else { break };
        let wider_worth = balance(choices, &mut wider);
        if wider_worth <= worth + worth.abs() * MIN_GAIN {
            break;
        }
        // Balancing may have emptied a path, and then the split has not grown.
        let grew = wider.len() > split.len();
        (split, worth) = (wider, wider_worth);
        if !grew {
            break;
        }
    }
    split.sort_by_key(|share| std::cmp::Reverse(share.parts));
    Some(split)
}

fn best_single(choices: &impl Choices) -> Option<Vec<Share>> {
    let whole = (0..choices.count()).filter_map(|path| Some((choices.worth(path, WHOLE)?, path)));
    best(whole).map(|path| vec![Share { path, parts: WHOLE }])
}

/// Covers a trade that no path can take alone, with the paths that take the most.
fn widest(choices: &impl Choices) -> Option<Vec<Share>> {
    let mut capacities: Vec<_> =
        (0..choices.count()).map(|path| Share { path, parts: capacity(choices, path) }).collect();
    capacities.sort_by_key(|share| std::cmp::Reverse(share.parts));
    let (mut split, mut left) = (Vec::new(), WHOLE);
    for Share { path, parts } in capacities {
        if parts.min(left) > 0 && split.len() < MAX_PATHS && is_free(choices, &split, path) {
            split.push(Share { path, parts: parts.min(left) });
            left -= parts.min(left);
        }
    }
    (left == 0).then_some(split)
}

fn capacity(choices: &impl Choices, path: usize) -> u32 {
    (0..=WHOLE.ilog2()).rev().fold(0, |parts, bit| {
        let more = parts + (1 << bit);
        if more <= WHOLE && choices.worth(path, more).is_some() { more } else { parts }
    })
}

/// `split` with the most promising new path added, at the others' expense.
fn widen(choices: &impl Choices, split: &[Share]) -> Option<Vec<Share>> {
    let shrunk = TRIALS.map(|trial| {
        let rest = split
            .iter()
            .map(|&Share { path, parts }| Share { path, parts: parts * (WHOLE - trial) / WHOLE });
        let rest: Vec<_> = rest.collect();
        let freed = WHOLE - rest.iter().map(|share| share.parts).sum::<u32>();
        (total(choices, &rest), freed, rest)
    });
    let free = (0..choices.count()).filter(|&path| is_free(choices, split, path));
    let trials = free.flat_map(|path| {
        shrunk.iter().filter_map(move |(rest_worth, parts, rest)| {
            let worth = rest_worth + choices.worth(path, *parts)?;
            Some((worth, (Share { path, parts: *parts }, rest)))
        })
    });
    let (added, rest) = best(trials)?;
    Some(rest.iter().copied().chain([added]).collect())
}

/// Moves parts between paths until no move gains. Returns what the split is then worth.
fn balance(choices: &impl Choices, split: &mut Vec<Share>) -> f64 {
    for size in MOVES {
        // Each size is a quarter of the last, so a few moves settle it.
        for _ in 0..2 * MAX_PATHS {
            let Some((from, to, parts)) = best_move(choices, split, size) else { break };
            split[from].parts -= parts;
            split[to].parts += parts;
        }
    }
    split.retain(|share| share.parts > 0);
    total(choices, split)
}

fn best_move(choices: &impl Choices, split: &[Share], size: u32) -> Option<(usize, usize, u32)> {
    if split.len() < 2 {
        return None;
    }
    let at = |index: usize, parts| worth_of(choices, Share { parts, ..split[index] });
    let (mut now, mut grown) = ([0.0; MAX_PATHS], [0.0; MAX_PATHS]);
    for (index, share) in split.iter().enumerate() {
        (now[index], grown[index]) = (at(index, share.parts), at(index, share.parts + size));
    }
    let moves = split.iter().enumerate().flat_map(|(from, share)| {
        let parts = size.min(share.parts);
        let loss = now[from] - at(from, share.parts - parts);
        (0..split.len()).filter(move |&to| to != from).map(move |to| {
            let after = if parts == size { grown[to] } else { at(to, split[to].parts + parts) };
            (after - now[to] - loss, (from, to, parts))
        })
    });
    best(moves.filter(|(gain, _)| *gain > 0.0))
}

fn is_free(choices: &impl Choices, split: &[Share], path: usize) -> bool {
    split.iter().all(|share| !choices.overlap(share.path, path))
}

fn total(choices: &impl Choices, split: &[Share]) -> f64 {
    split.iter().map(|&share| worth_of(choices, share)).sum()
}

fn worth_of(choices: &impl Choices, share: Share) -> f64 {
    match share.parts {
        0 => 0.0,
        parts => choices.worth(share.path, parts).unwrap_or(f64::NEG_INFINITY),
    }
}

/// The item with the highest score.
pub(super) fn best<T>(scored: impl Iterator<Item = (f64, T)>) -> Option<T> {
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, item)| item)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Constant-product pools at a price of 1, and a trade of [`WHOLE`] units.
    struct Pools {
        reserves: Vec<f64>,
        gas: f64,
        capacity: u32,
        shared: Option<(usize, usize)>,
    }

    impl Choices for Pools {
        fn count(&self) -> usize {
            self.reserves.len()
        }

        fn overlap(&self, a: usize, b: usize) -> bool {
            a == b || self.shared == Some((a.min(b), a.max(b)))
        }

        fn worth(&self, path: usize, parts: u32) -> Option<f64> {
            let (reserve, amount) = (self.reserves[path], f64::from(parts));
            (parts <= self.capacity).then(|| reserve * amount / (reserve + amount) - self.gas)
        }
    }

    fn pools(reserves: &[f64]) -> Pools {
        Pools { reserves: reserves.to_vec(), gas: 1.0, capacity: WHOLE, shared: None }
    }

    fn shares(pools: &Pools) -> Vec<(usize, u32)> {
        let split = best_split(pools).unwrap();
        assert_eq!(split.iter().map(|share| share.parts).sum::<u32>(), WHOLE);
        split.iter().map(|share| (share.path, share.parts)).collect()
    }

    #[test]
    fn pools_at_one_price_share_by_their_depth() {
        let found = shares(&pools(&[10_000.0, 60_000.0, 30_000.0]));
        assert_eq!(found.len(), 3);
        for (share, expected) in found.iter().zip([(1, 6_000), (2, 3_000), (0, 1_000)]) {
            assert!(share.0 == expected.0 && share.1.abs_diff(expected.1) <= 10, "{found:?}");
        }
    }

    #[test]
    fn a_path_that_does_not_earn_its_gas_is_left_out() {
        let dear = Pools { gas: 1_000.0, ..pools(&[60_000.0, 30_000.0]) };
        assert_eq!(shares(&dear), [(0, WHOLE)]);
    }

    #[test]
    fn paths_with_a_pool_in_common_are_never_combined() {
        let found = shares(&Pools { shared: Some((0, 1)), ..pools(&[6e4, 5e4, 1e4]) });
        assert_eq!(found.iter().map(|share| share.0).collect::<Vec<_>>(), [0, 2]);
    }

    #[test]
    fn paths_too_small_alone_fill_a_trade_together() {
        let found = shares(&Pools { capacity: 3_400, ..pools(&[1e6, 1e5, 1e4]) });
        assert!(found.iter().all(|share| share.1 <= 3_400), "{found:?}");
        assert_eq!(best_split(&Pools { capacity: 3_300, ..pools(&[1e6, 1e5, 1e4]) }), None);
    }

    #[test]
    fn the_number_of_paths_is_bounded() {
        assert_eq!(shares(&pools(&[1e4; 40])).len(), MAX_PATHS);
    }
}
