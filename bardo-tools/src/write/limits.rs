//! The limits that the settings, the profile and a Golem's code agree on.

use bardo_tools_core::{Bps, Decimal};

use crate::config::{AllowlistMode, Limit};
use crate::{Profile, SafetyConfig};

/// The value of every limit.
#[derive(Clone, Debug)]
pub(crate) struct Limits {
    values: Vec<Decimal>,
    pub(crate) tokens: AllowlistMode,
}

impl Limits {
    /// Each limit is the strictest that any source sets. A profile only ever tightens.
    pub(crate) fn new(sources: [&SafetyConfig; 2], profiles: &[&Profile]) -> Self {
        let value = |&limit: &Limit| {
            let stricter = if limit.is_floor() { Ord::max } else { Ord::min };
            let configured = sources.iter().filter_map(|source| source.get(limit)).reduce(stricter);
            let of_profile = profiles.iter().filter_map(|profile| match limit {
                Limit::MaxWritesPerHour => profile.max_writes_per_hour,
                Limit::MinRangeTicks => profile.min_range_ticks,
                _ => None,
            });
            of_profile
                .map(Decimal::from)
                .fold(configured.unwrap_or_else(|| limit.default_value()), stricter)
        };
        let tokens = sources.iter().filter_map(|source| source.token_allowlist).min();
        Self { values: Limit::ALL.iter().map(value).collect(), tokens: tokens.unwrap_or_default() }
    }

    pub(crate) fn get(&self, limit: Limit) -> &Decimal {
        &self.values[limit as usize]
    }

    pub(super) fn set(&mut self, limit: Limit, value: Decimal) {
        self.values[limit as usize] = value;
    }

    pub(super) fn bps(&self, limit: Limit) -> Bps {
        Bps::saturating(self.get(limit).to_units(0).map_or(0, |bps| bps.saturating_to()))
    }

    pub(crate) fn seconds(&self, limit: Limit) -> u64 {
        self.get(limit).to_units(0).map_or(0, |seconds| seconds.saturating_to())
    }
}
