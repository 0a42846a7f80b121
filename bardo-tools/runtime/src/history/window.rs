//! The one way in which tools take a stretch of the past.

use std::ops::RangeInclusive;

use bardo_tools::{Code, Result, input, output, parameters};
use futures_util::future::try_join;

use crate::View;
use crate::task::boxed;

const HOUR: f64 = 3600.0;
/// Twenty years, which is more than any chain has.
const MAX_HOURS: f64 = 175_200.0;

/// A length of time in hours, which may be fractional.
#[input]
#[derive(Clone, Copy, PartialEq)]
#[serde(transparent)]
pub struct Hours(pub f64);

impl Hours {
    /// The length of a window that names no start.
    pub const DAY: Self = Self(24.0);

    /// The same in seconds, of which there must be at least one.
    #[expect(clippy::cast_possible_truncation, reason = "the range is checked")]
    pub fn seconds(self) -> Result<u64> {
        if !(1.0 / HOUR..=MAX_HOURS).contains(&self.0) {
            return Err(Code::INVALID_ARGUMENT
                .error(format!("`hours` must be more than 0 and at most {MAX_HOURS}.")));
        }
        Ok((self.0 * HOUR).round() as u64)
    }
}

/// A stretch of the past, as a caller names it. A tool takes it with `#[flatten]`.
#[parameters]
#[derive(Clone, Copy, Default)]
pub struct Window {
    /// How many hours back from the window's end. The default is 24.
    pub hours: Option<Hours>,
    /// The window's first block, in place of `hours`.
    pub from_block: Option<u64>,
    /// The window's last block. The default is the latest.
    pub to_block: Option<u64>,
}

/// The stretch of the past that was read.
#[output]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Period {
    /// Its first block.
    pub from_block: u64,
    /// Its last block, which is included.
    pub to_block: u64,
    /// When it begins, in Unix seconds.
    pub from_time: u64,
    /// When it ends.
    pub to_time: u64,
}

impl Window {
    /// Makes the window this long if the caller named no start.
    #[must_use]
    pub fn or_hours(self, hours: f64) -> Self {
        Self { hours: self.hours.or(self.from_block.is_none().then_some(Hours(hours))), ..self }
    }

    /// The blocks and times that it stands for.
    #[boxed]
    pub async fn resolve(self, view: &View) -> Result<Period> {
        let invalid = |message: String| Err(Code::INVALID_ARGUMENT.error(message));
        let to_block = self.to_block.unwrap_or(view.block().number);
        let (from_block, from_time, last) = match (self.from_block, self.hours) {
            (Some(_), Some(_)) => return invalid("Give `hours` or `from_block`, not both.".into()),
            (Some(from), None) if from > to_block => {
                return invalid(format!("`from_block` is after the last block, {to_block}."));
            }
            (Some(from), None) => {
                let (first, last) = try_join(view.block_at(from), view.block_at(to_block)).await?;
                (from, first.timestamp, last)
            }
            (None, hours) => {
                let seconds = hours.unwrap_or(Hours::DAY).seconds()?;
                let last = view.block_at(to_block).await?;
                let start = last.timestamp.saturating_sub(seconds);
                match view.block_at_time(start).await? {
                    Some(before) => (before.number + 1, start, last),
                    None => (0, view.block_at(0).await?.timestamp, last),
                }
            }
        };
        Ok(Period { from_block, to_block, from_time, to_time: last.timestamp })
    }
}

impl Period {
    /// Its blocks.
    pub fn blocks(&self) -> RangeInclusive<u64> {
        self.from_block..=self.to_block
    }

    /// How long it lasts.
    pub fn seconds(&self) -> u64 {
        self.to_time.saturating_sub(self.from_time)
    }
}
