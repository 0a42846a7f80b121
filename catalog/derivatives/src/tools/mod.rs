//! The tools of the derivatives category.

pub mod hedge;
pub mod option;
pub mod position;
pub mod volatility;

use bardo_tools_runtime::prelude::*;

use crate::DAYS_A_YEAR;
use crate::black_scholes::VOLATILITIES;

/// From about a minute to ten years.
const DAYS: [f64; 2] = [0.001, 3_650.0];

fn within(name: &str, value: f64, [least, most]: [f64; 2]) -> Result<f64> {
    if (least..=most).contains(&value) {
        return Ok(value);
    }
    Err(Code::INVALID_ARGUMENT.error(format!("`{name}` must be from {least} to {most}.")))
}

fn years(days: f64) -> Result<f64> {
    Ok(within("days", days, DAYS)? / DAYS_A_YEAR)
}

/// A caller's volatility, as a fraction.
fn volatility(percent: Option<f64>) -> Result<Option<f64>> {
    let check = |percent| within("volatility_percent", percent, VOLATILITIES.map(|it| 100.0 * it));
    percent.map(|percent| Ok(check(percent)? / 100.0)).transpose()
}
