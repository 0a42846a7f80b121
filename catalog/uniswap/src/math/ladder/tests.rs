use alloy_primitives::U512;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::math::tick::{MAX_TICK, MIN_TICK, sqrt_price_at};
use crate::math::{Curve, Direction, Stop};

/// The contracts' loop, one step at a time, with each step's fee rounded by itself.
fn walk(course: &Course, exact: Exact, amount: u128) -> Result<(U256, U256), Shortfall> {
    let Course { direction, sqrt_price, liquidity, fee, .. } = *course;
    let mut range = Range { direction, sqrt_price, liquidity, fee };
    let (mut remaining, mut quoted) = (U256::from(amount), U256::ZERO);
    for &stop in &course.stops {
        let target = stop.sqrt_price();
        let principal = Range { fee: 0, ..range }.input_to(target);
        let kept = U256::from(1_000_000 - fee);
        let charged = (U512::from(principal) * U512::from(fee)).div_ceil(U512::from(kept));
        let (input, output) = (principal + charged.to::<U256>(), range.output_to(target));
        let (spent, earned) = match exact {
            Exact::Input if remaining * kept / U256::from(1_000_000) >= principal => {
                (input, output)
            }
            Exact::Input => (remaining, range.output_to(range.after_input(remaining.to()))),
            Exact::Output if remaining >= output => (output, input),
            Exact::Output => (remaining, range.input_to(range.after_output(remaining.to()))),
        };
        (remaining, quoted) = (remaining - spent, quoted + earned);
        if remaining.is_zero() {
            return bounded(quoted).map(|_| exact.orient(U256::from(amount), quoted));
        }
        range = Range {
            sqrt_price: target,
            liquidity: course.cross(stop, range.liquidity).unwrap(),
            ..range
        };
    }
    Err(if course.is_complete() { Shortfall::Dry } else { Shortfall::Unloaded })
}

prop_compose! {
    /// A third of the ranges are empty, and the liquidity spans every magnitude.
    fn courses()(
        rising: bool,
        complete: bool,
        start in -800_000..800_000,
        fee in prop::sample::select(vec![0, 100, 3_000, 3_997, 999_999]),
        scale in 1..120_u32,
        ranges in prop::collection::vec((0..2_000, 0..3_u128, any::<u128>()), 1..40),
    ) -> Course {
        let sign = if rising { 1 } else { -1 };
        let levels: Vec<_> =
            ranges.iter().map(|&(_, filled, noise)| filled * (noise >> (128 - scale))).collect();
        let mut tick = start;
        let mut stops: Vec<_> = (0..ranges.len()).map(|index| {
            tick += sign * ranges[index].0;
            let next = levels.get(index + 1).unwrap_or(&levels[index]);
            let gained = next.cast_signed() - levels[index].cast_signed();
            Stop { tick, liquidity_net: gained * i128::from(sign) }
        }).collect();
        stops.extend(complete.then_some(Stop { tick: sign * MAX_TICK, liquidity_net: 0 }));
        let direction = Direction::BOTH[usize::from(rising)];
        Course { direction, sqrt_price: sqrt_price_at(start), liquidity: levels[0], fee, stops }
    }
}

/// Amounts on and beside every rung, and between each two.
fn amounts(course: &Course, exact: Exact) -> Vec<u128> {
    let ladder = Ladder::new(course.clone());
    let _ = ladder.quote(exact, MAX_AMOUNT);
    let totals: Vec<_> = ladder.rungs.lock().iter().map(|rung| rung.reached(exact)).collect();
    let near =
        totals.iter().flat_map(|&total| [total.saturating_sub(1), total, total.saturating_add(1)]);
    let between = totals.windows(2).map(|pair| pair[0].midpoint(pair[1]));
    near.chain(between)
        .chain([MAX_AMOUNT])
        .filter(|amount| (1..=MAX_AMOUNT).contains(amount))
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn one_ladder_serves_both_modes_as_a_walk_would(course in courses()) {
        let ladder = Ladder::new(course.clone());
        for exact in [Exact::Input, Exact::Output] {
            for amount in amounts(&course, exact) {
                let climbed = ladder.quote(exact, amount);
                let climbed = climbed.map(|fill| (U256::from(fill.amount_in), U256::from(fill.amount_out)));
                prop_assert_eq!(climbed, walk(&course, exact, amount), "{:?} {}", exact, amount);
            }
        }
    }
}

fn shallow(stops: Vec<Stop>) -> Course {
    let (direction, sqrt_price) = (Direction::ZeroForOne, sqrt_price_at(0));
    Course { direction, sqrt_price, liquidity: 1 << 70, fee: 500, stops }
}

#[test]
fn a_quote_computes_only_the_rungs_it_needs() {
    let stops = (1..=100).map(|index| Stop { tick: -10 * index, liquidity_net: 1 }).collect();
    let ladder = Ladder::new(shallow(stops));
    assert_eq!(ladder.quote(Exact::Input, 1 << 61).unwrap().ticks_crossed, 3);
    assert_eq!(ladder.stops_used(), 4);
    assert_eq!(ladder.quote(Exact::Input, 1 << 70), Err(Shortfall::Unloaded));
}

#[test]
fn a_pool_at_its_price_limit_or_with_a_whole_fee_gives_nothing() {
    let open = shallow(vec![Stop { tick: MIN_TICK, liquidity_net: 0 }]);
    let floor = Course { sqrt_price: sqrt_price_at(MIN_TICK), ..open.clone() };
    for course in [floor, Course { fee: 1_000_000, ..open }] {
        assert!(Curve::of_course(&course, true).estimate(Exact::Input, 1e3).is_none());
        assert_eq!(Ladder::new(course).quote(Exact::Input, 1_000), Err(Shortfall::Dry));
    }
}

#[test]
fn the_curve_follows_the_ladder_across_an_empty_range() {
    let nets = [(-100, 1 << 69), (-300, 1 << 69), (-900, -(1 << 72)), (-2_000, 1 << 72)];
    let falling = shallow(nets.map(|(tick, liquidity_net)| Stop { tick, liquidity_net }).to_vec());
    let mirrored = nets.map(|(tick, net)| Stop { tick: -tick, liquidity_net: -net }).to_vec();
    let rising = Course { direction: Direction::OneForZero, ..shallow(mirrored) };
    for course in [falling, rising] {
        let (curve, ladder) = (Curve::of_course(&course, true), Ladder::new(course));
        for (exact, bits) in (50..72).flat_map(|bits| [(Exact::Input, bits), (Exact::Output, bits)])
        {
            let estimate = curve.estimate(exact, 2_f64.powi(bits));
            let Ok(fill) = ladder.quote(exact, 1 << bits) else {
                assert!(estimate.is_none(), "{exact:?} 2^{bits} is past the last position");
                continue;
            };
            let (estimate, quoted) =
                (estimate.unwrap(), exact.orient(fill.amount_in, fill.amount_out).1);
            assert!((estimate.amount / quoted as f64 - 1.0).abs() < 1e-9, "{exact:?} 2^{bits}");
            assert_eq!(estimate.ticks_crossed, fill.ticks_crossed);
        }
    }
}
