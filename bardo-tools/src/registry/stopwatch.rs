//! Times a call. Two readings of the system's clock cost a third of a cheap call's overhead, so it
//! uses the processor's counter once that has been calibrated.

use std::sync::{Once, OnceLock};
use std::time::{Duration, Instant};

static COUNTER: OnceLock<quanta::Clock> = OnceLock::new();

pub(super) enum Stopwatch {
    Counter(&'static quanta::Clock, u64),
    System(Instant),
}

impl Stopwatch {
    #[inline]
    pub(super) fn start() -> Self {
        if let Some(counter) = COUNTER.get() {
            return Self::Counter(counter, counter.raw());
        }
        // Calibration can take 200 ms, which no call should wait for.
        static CALIBRATION: Once = Once::new();
        CALIBRATION.call_once(|| {
            drop(std::thread::Builder::new().spawn(|| COUNTER.get_or_init(quanta::Clock::new)));
        });
        Self::System(Instant::now())
    }

    #[inline]
    pub(super) fn elapsed(self) -> Duration {
        match self {
            Self::Counter(counter, start) => counter.delta(start, counter.raw()),
            Self::System(start) => start.elapsed(),
        }
    }
}
