//! The size at which a trade earns most.

/// Sizes that are tried in each round, which narrows the search to two gaps between them.
const PROBES: u128 = 8;
/// Enough to come within a part in a million of the best size.
const ROUNDS: usize = 10;

/// The size up to `most` with the greatest `profit`, and that profit, if any is positive.
///
/// Liquidity that varies along the way can give several peaks, and rounding makes small sizes
/// ragged. So every halving of `most` is tried before the search closes in.
pub(super) fn peak(most: u128, profit: impl Fn(u128) -> Option<i128>) -> Option<(u128, u128)> {
    let best_of = |sizes: &mut dyn Iterator<Item = u128>| {
        sizes.filter_map(|size| Some((profit(size)?, size))).max()
    };
    let mut best = best_of(&mut (0..=most.checked_ilog2()?).map(|halvings| most >> halvings))?;
    let mut reach = best.1;
    for _ in 0..ROUNDS {
        let (low, high) = (best.1.saturating_sub(reach), best.1.saturating_add(reach).min(most));
        reach = (high - low).div_ceil(PROBES);
        let mut sizes = (0..=PROBES).map(|n| (low + n * reach).min(high));
        best = best_of(&mut sizes).map_or(best, |found| found.max(best));
    }
    (best.0 > 0).then_some((best.1, best.0.unsigned_abs()))
}

/// What is left of `got` after `paid`.
pub(super) fn surplus(got: u128, paid: u128) -> Option<i128> {
    got.checked_signed_diff(paid)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peak_is_found_inside_the_range_or_at_its_end() {
        let tent = |top: u128| move |size: u128| surplus(top, size.abs_diff(top));
        for top in [1, 77, 123_456_789_012, 1 << 100] {
            let (size, _) = peak(u128::MAX >> 1, tent(top)).unwrap();
            assert!(size.abs_diff(top) <= top / 1_000_000, "{size} for {top}");
        }
        assert_eq!(peak(1_000, tent(5_000)), Some((1_000, 1_000)));
        assert_eq!(peak(1_000, |size| surplus(0, size)), None);
        assert_eq!(peak(0, tent(5)), None);
    }
}
