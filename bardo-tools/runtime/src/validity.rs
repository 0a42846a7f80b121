//! How long a caller's credential holds, for what outlasts the request that brought it.

use bardo_tools::Hash32;
use serde::{Deserialize, Serialize};

/// How long a credential holds. It has no secret in it, so it can be stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Validity {
    /// For as long as the process runs.
    #[default]
    Unlimited,
    /// A token's: up to and including this time, in Unix seconds.
    Until(u64),
    /// An API key's: while the secret with this hash is neither revoked nor past its grace period.
    WhileKey(Hash32),
}
