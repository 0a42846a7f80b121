//! The rules that the owner can waive for one action.

use std::fmt;
use std::str::FromStr;

use bardo_tools_core::text::{is_name, unknown};
use bardo_tools_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use crate::settings::Limit;

/// A rule that can refuse a write. The rehearsal and the halt are not among them: nothing waives
/// those.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    /// A numeric limit.
    Limit(Limit),
    /// Only listed and allowed tokens.
    TokenAllowlist,
    /// Only known and allowed venues.
    VenueAllowlist,
    /// Only the wallet and allowed recipients.
    RecipientAllowlist,
    /// No token that taxes transfers or cannot be sold back.
    TokenChecks,
    /// No write without a value in USD.
    ReferencePrice,
    /// Native coin is left for gas.
    GasReserve,
}

impl Rule {
    /// Every rule that can be waived.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        let is_time =
            |limit: &&Limit| matches!(limit, Limit::PreviewSeconds | Limit::DeadlineSeconds);
        Limit::ALL
            .iter()
            .filter(move |limit| !is_time(limit))
            .map(|limit| Self::Limit(*limit))
            .chain([
                Self::TokenAllowlist,
                Self::VenueAllowlist,
                Self::RecipientAllowlist,
                Self::TokenChecks,
                Self::ReferencePrice,
                Self::GasReserve,
            ])
    }

    pub(crate) fn hint(self) -> String {
        format!("The owner can waive this once with `golem-tools call --waive {self}`.")
    }

    /// Its name in the CLI.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Limit(limit) => limit.name(),
            Self::TokenAllowlist => "token_allowlist",
            Self::VenueAllowlist => "venue_allowlist",
            Self::RecipientAllowlist => "recipient_allowlist",
            Self::TokenChecks => "token_checks",
            Self::ReferencePrice => "reference_price",
            Self::GasReserve => "gas_reserve",
        }
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        by_name("rule", typed, Self::all(), Self::name)
    }
}

impl FromStr for Limit {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        by_name("limit", typed, Self::ALL.iter().copied(), Self::name)
    }
}

fn by_name<T: Copy>(
    kind: &str,
    typed: &str,
    all: impl Iterator<Item = T> + Clone,
    name: fn(T) -> &'static str,
) -> Result<T> {
    let typed = typed.replace('-', "_");
    let found = all.clone().find(|item| is_name(&typed, name(*item)));
    found.ok_or_else(|| Code::INVALID_ARGUMENT.error(unknown(kind, &typed, all.map(name))))
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
