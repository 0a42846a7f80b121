//! The numbers in a prediction and in its outcome.

use std::borrow::Cow;
use std::collections::BTreeMap;

use bardo_tools::{Decimal, Result, decode};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

/// Figures by what they measure, such as `USDC` or `gas_used`.
pub type Figures = BTreeMap<String, Figure>;

/// An exact number, which may be negative.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Figure(pub Decimal);

impl Figure {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        Ok(Self(match text.trim().strip_prefix('-') {
            Some(size) => Decimal::default() - size.parse()?,
            None => text.parse()?,
        }))
    }
}

impl<'de> Deserialize<'de> for Figure {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let figure = match Value::deserialize(from)? {
            Value::String(text) => Self::parse(&text),
            // `Decimal` decides whether a JSON number is exact, but takes no sign.
            Value::Number(number) => match number.as_f64().filter(|n| *n < 0.0) {
                Some(below) => decode((-below).into()).map(|size| Self(Decimal::default() - size)),
                None => decode(number.into()).map(Self),
            },
            other => decode(other).map(Self),
        };
        figure.map_err(|error| de::Error::custom(error.message()))
    }
}

impl JsonSchema for Figure {
    fn schema_name() -> Cow<'static, str> {
        "Figure".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Decimal::json_schema(generator)
    }
}
