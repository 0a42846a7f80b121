//! Token amounts, which never pass through a float.

use std::fmt;
use std::str::FromStr;

use alloy_primitives::U256;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::numeral::{NumberText, Numeral};
use crate::argument::invalid;
use crate::text::is_name;
use crate::{Decimal, Error, Result, Token};

/// An exact amount of a token. In JSON: `{"value": "1.5", "raw": "1500000"}`.
///
/// It is a count of the token's smallest unit, with the token's decimals, so it never rounds.
///
/// ```
/// # use bardo_tools_core::prelude::*;
/// assert_eq!(Amount::new(U256::from(1_500_000), 6).to_string(), "1.5");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Amount {
    /// The amount in the token's smallest unit.
    pub raw: U256,
    /// The token's decimals.
    pub decimals: u8,
}

impl Amount {
    /// `raw` smallest units of a token with these decimals.
    pub const fn new(raw: U256, decimals: u8) -> Self {
        Self { raw, decimals }
    }

    /// The amount in whole tokens.
    pub fn to_decimal(self) -> Decimal {
        Decimal::scaled(self.raw, self.decimals)
    }
}

/// Writes the amount in whole tokens.
impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = usize::from(self.decimals);
        let digits = format!("{:0>width$}", self.raw.to_string(), width = decimals + 1);
        let (whole, fraction) = digits.split_at(digits.len() - decimals);
        match fraction.trim_end_matches('0') {
            "" => f.write_str(whole),
            fraction => write!(f, "{whole}.{fraction}"),
        }
    }
}

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut fields = to.serialize_struct("Amount", 2)?;
        fields.serialize_field("value", &self.to_string())?;
        fields.serialize_field("raw", &self.raw.to_string())?;
        fields.end()
    }
}

impl JsonSchema for Amount {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Amount".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({
            "type": "object",
            "properties": {
                "value": { "type": "string", "description": "In whole tokens." },
                "raw": { "type": "string", "description": "In the token's smallest unit." },
            },
            "required": ["value", "raw"],
        })
    }
}

/// An amount in whole tokens, as a caller gave it: `"1.5"`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AmountInput(Numeral);

impl AmountInput {
    /// This much of `token`, which must be more than nothing.
    pub fn of(&self, token: &Token) -> Result<Amount> {
        let amount = self.at_decimals(token.decimals)?;
        if amount.raw.is_zero() {
            return Err(invalid("The amount must be more than 0."));
        }
        Ok(amount)
    }

    /// This much, zero included, of a token with these decimals. Nothing is ever rounded.
    pub fn at_decimals(&self, decimals: u8) -> Result<Amount> {
        let Numeral { digits, scale } = &self.0;
        let zeros = decimals.checked_sub(*scale).ok_or_else(|| {
            invalid(format!("The amount has {scale} decimals, but the token has only {decimals}."))
        })?;
        let raw = U256::from_str_radix(&(digits.clone() + &"0".repeat(zeros.into())), 10)
            .map_err(|_| invalid("The amount is too large for any token (2^256 units or more)."))?;
        Ok(Amount::new(raw, decimals))
    }
}

impl FromStr for AmountInput {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse().map(Self)
    }
}

impl<'de> Deserialize<'de> for AmountInput {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        NumberText::parse(from)
    }
}

string_schema!(AmountInput);

/// An amount in whole tokens, or `"max"` for all there is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AmountOrMax {
    /// This much.
    Exact(AmountInput),
    /// All there is.
    Max,
}

impl FromStr for AmountOrMax {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if is_name(text, "max") { Ok(Self::Max) } else { text.parse().map(Self::Exact) }
    }
}

impl<'de> Deserialize<'de> for AmountOrMax {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        NumberText::parse(from)
    }
}

string_schema!(AmountOrMax);
