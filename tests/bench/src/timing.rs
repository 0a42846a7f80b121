//! Measures contenders side by side.

use std::fmt;
use std::time::Instant;

/// Samples for each contender. The median is reported.
const ROUNDS: usize = 31;

/// The time of one operation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Nanos(pub(crate) f64);

impl fmt::Display for Nanos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            time if time < 1e3 => write!(f, "{time:.0} ns"),
            time if time < 1e6 => write!(f, "{:.1} µs", time / 1e3),
            time if time < 1e9 => write!(f, "{:.1} ms", time / 1e6),
            time => write!(f, "{:.1} s", time / 1e9),
        }
    }
}

/// The mean time of `operation` over `count` runs. It is told which run it is on.
pub(crate) async fn mean<T>(count: u32, mut operation: impl AsyncFnMut(u32) -> T) -> Nanos {
    let start = Instant::now();
    for run in 0..count {
        std::hint::black_box(operation(std::hint::black_box(run)).await);
    }
    Nanos(start.elapsed().as_secs_f64() * 1e9 / f64::from(count))
}

/// The median of each contender over many rounds. A round times them all, one after the other, so
/// that a busy spell of the machine falls on all alike.
pub(crate) async fn medians<const N: usize>(
    mut round: impl AsyncFnMut() -> [Nanos; N],
) -> [Nanos; N] {
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        rounds.push(round().await);
    }
    std::array::from_fn(|contender| {
        rounds.sort_by(|a, b| a[contender].0.total_cmp(&b[contender].0));
        rounds[ROUNDS / 2][contender]
    })
}
