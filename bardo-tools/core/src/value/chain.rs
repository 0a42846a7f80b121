//! A chain, as a caller names it.

use std::str::FromStr;

use serde::{Deserialize, Deserializer};

use super::numeral::NumberText;
use crate::{Described, Error, Result};

/// The chain's name or id. Required unless only one is configured.
///
/// A caller writes `"base"`, `8453` or `"8453"`.
#[derive(Clone, Debug, PartialEq, Eq, Described)]
pub enum ChainRef {
    /// A name, in any letter case.
    Name(String),
    /// An EIP-155 chain id.
    Id(u64),
}

impl FromStr for ChainRef {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        Ok(text.parse().map_or_else(|_| Self::Name(text.to_owned()), Self::Id))
    }
}

impl<'de> Deserialize<'de> for ChainRef {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        NumberText::parse(from)
    }
}

string_schema!(ChainRef);
