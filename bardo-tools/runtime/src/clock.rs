//! Time, in the unit that chains use: seconds.

use std::time::{SystemTime, UNIX_EPOCH};

use jiff::Timestamp;

/// The seconds in a day.
pub const DAY: u64 = 24 * 60 * 60;
/// The seconds in the 365 days that every yearly rate is scaled to.
pub const YEAR: u64 = 365 * DAY;

/// Seconds since the Unix epoch.
pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_secs())
}

/// A time in Unix seconds, as people read it: `2100-01-01T00:00:00Z`.
pub fn utc(seconds: u64) -> String {
    let time = i64::try_from(seconds).ok().and_then(|it| Timestamp::from_second(it).ok());
    time.unwrap_or(Timestamp::MAX).to_string()
}
