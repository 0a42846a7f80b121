//! The `[safety]` table.

use bardo_tools_core::{Bps, Decimal};
use serde::Deserialize;

/// Limits on writes. One that is `None` keeps its default.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct SafetyConfig {
    /// USD that one action may move.
    pub max_value_per_tx: Option<Decimal>,
    /// USD that may move in a rolling day.
    pub max_value_per_day: Option<Decimal>,
    /// Writes in a rolling hour.
    pub max_writes_per_hour: Option<u32>,
    /// The most slippage that a write may tolerate.
    pub max_slippage_bps: Option<Bps>,
    /// The most price impact, or distance from the reference price.
    pub max_price_impact_bps: Option<Bps>,
    /// Which tokens a write may touch.
    pub token_allowlist: Option<AllowlistMode>,
}

/// Which tokens a write may touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AllowlistMode {
    /// Listed tokens, and those that the owner allowed.
    Strict,
    /// Any token.
    Off,
}
