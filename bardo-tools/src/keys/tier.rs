//! The three tiers of access that an owner hands out.

use std::fmt;
use std::str::FromStr;

use bardo_tools_core::{Error, Result, decode};
use serde::{Deserialize, Serialize};

use crate::Rights;

/// How much a key, or a named address, may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    /// Every read.
    Read,
    /// Every read, and additions to memory.
    Feedback,
    /// Everything in the profile.
    Write,
}

impl Tier {
    /// Its name in settings, on the command line and in a key's prefix.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Feedback => "feedback",
            Self::Write => "write",
        }
    }
}

impl From<Tier> for Rights {
    fn from(tier: Tier) -> Self {
        match tier {
            Tier::Read => Self::Read,
            Tier::Feedback => Self::Feedback,
            Tier::Write => Self::Write,
        }
    }
}

impl FromStr for Tier {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        decode(name.into())
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
