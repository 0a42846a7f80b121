//! A non-negative decimal number as a caller wrote it, digit for digit.

use std::fmt;
use std::str::FromStr;

use serde::de::{self, Deserialize, Deserializer, Visitor};

use super::message_of;
use crate::argument::invalid;
use crate::{Error, Result};

/// A double keeps any 15 significant digits, so up to here a JSON number is what was written.
const MAX_EXACT_DIGITS: usize = 15;
/// Room for the 78 digits of a 256-bit number on either side of the point.
const MAX_LEN: usize = 160;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Numeral {
    /// Every digit, without the point and without zeros at the end of the fraction.
    pub(super) digits: String,
    /// How many of the digits follow the point.
    pub(super) scale: u8,
}

impl FromStr for Numeral {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let all_digits = whole.bytes().chain(fraction.bytes()).all(|b| b.is_ascii_digit());
        if text.len() > MAX_LEN || !all_digits || whole.len() + fraction.len() == 0 {
            return Err(invalid(format!(
                "{} Write digits and at most one point, as in \"1234.5\".",
                fault(text)
            )));
        }
        let fraction = fraction.trim_end_matches('0');
        let scale = u8::try_from(fraction.len()).expect("the length is bounded");
        Ok(Self { digits: ["0", whole, fraction].concat(), scale })
    }
}

fn fault(text: &str) -> &'static str {
    if text.is_empty() {
        "The number is empty."
    } else if text.len() > MAX_LEN {
        "The number is too long."
    } else if text.starts_with(['-', '+', '−']) {
        "The number has a sign."
    } else if text.contains(',') {
        "A comma is ambiguous: it may group thousands or start the fraction."
    } else if text.contains(['e', 'E']) && text.parse::<f64>().is_ok() {
        "The number has an exponent."
    } else if text.eq_ignore_ascii_case("max") {
        "\"max\" has no meaning here."
    } else {
        "This is not a plain decimal number."
    }
}

/// The text of a JSON string, or of a JSON number that cannot have been rounded.
pub(super) struct NumberText(pub(super) String);

impl<'de> Deserialize<'de> for NumberText {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(NumberTextVisitor).map(Self)
    }
}

impl NumberText {
    /// Reads a `T` from a string or a number.
    pub(super) fn parse<'de, T: FromStr<Err = Error>, D: Deserializer<'de>>(
        from: D,
    ) -> Result<T, D::Error> {
        Self::deserialize(from)?.0.parse().map_err(message_of)
    }
}

struct NumberTextVisitor;

impl NumberTextVisitor {
    fn exact<E: de::Error>(number: impl ToString) -> Result<String, E> {
        let text = number.to_string();
        let digits = text.trim_start_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit);
        if digits.count() > MAX_EXACT_DIGITS {
            return Err(E::custom(format_args!(
                "A JSON number of over {MAX_EXACT_DIGITS} digits may have been rounded. Send it \
                 as a string."
            )));
        }
        Ok(text)
    }
}

impl Visitor<'_> for NumberTextVisitor {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a number")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<String, E> {
        Ok(text.to_owned())
    }

    fn visit_string<E: de::Error>(self, text: String) -> Result<String, E> {
        Ok(text)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<String, E> {
        Self::exact(number)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<String, E> {
        Self::exact(number)
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<String, E> {
        Self::exact(number)
    }
}
