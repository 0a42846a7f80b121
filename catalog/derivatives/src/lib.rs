//! Bardo tools that price options and hedge liquidity positions. They read, and trade nothing.

extern crate bardo_tools_core as bardo_tools;

mod black_scholes;
mod liquidity;
pub mod tools;

pub use crate::black_scholes::OptionKind;

const DAYS_A_YEAR: f64 = 365.0;

/// The standard normal distribution function. `erfc` keeps its precision far into the tail.
fn normal(z: f64) -> f64 {
    0.5 * libm::erfc(-z / std::f64::consts::SQRT_2)
}

#[cfg(test)]
mod checks {
    use proptest::test_runner::{Config, RngSeed};

    pub(crate) fn seeded() -> Config {
        Config { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Config::default() }
    }

    /// The derivative of `f` at `x`, by a central difference.
    pub(crate) fn slope(f: impl Fn(f64) -> f64, x: f64) -> f64 {
        let step = 1e-6 * x.abs().max(0.01);
        (f(x + step) - f(x - step)) / (2.0 * step)
    }

    #[track_caller]
    pub(crate) fn assert_close(found: f64, expected: f64, margin: f64) {
        assert!((found - expected).abs() <= margin, "{found} is not within {margin} of {expected}");
    }
}
