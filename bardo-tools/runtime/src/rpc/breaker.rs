//! Decides when an endpoint may be asked.

use std::time::Duration;

use tokio::time::Instant;

/// Failures in a row that open the circuit.
const THRESHOLD: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// A circuit breaker that also keeps the pause that a server asked for.
#[derive(Debug, Default)]
pub(super) struct Breaker {
    failures: u32,
    pause: Duration,
    open_until: Option<Instant>,
    throttled_until: Option<Instant>,
}

impl Breaker {
    /// Whether a request may go now. Once an open circuit's pause is over, one request may.
    pub(super) fn admit(&mut self, now: Instant) -> bool {
        if self.throttled_until.max(self.open_until).is_some_and(|until| now < until) {
            return false;
        }
        if self.open_until.is_some() {
            self.pause = (self.pause * 2).min(LONGEST_PAUSE);
            self.open_until = Some(now + self.pause);
        }
        true
    }

    pub(super) fn succeeded(&mut self) {
        (self.failures, self.open_until) = (0, None);
    }

    pub(super) fn failed(&mut self, now: Instant) {
        self.failures = self.failures.saturating_add(1);
        if self.failures == THRESHOLD {
            self.pause = FIRST_PAUSE;
            self.open_until = Some(now + self.pause);
        }
    }

    /// The server is alive but asked for a pause.
    pub(super) fn throttle(&mut self, until: Instant) {
        self.succeeded();
        self.throttled_until = self.throttled_until.max(Some(until));
    }

    /// When waiting will let a request through; `None` while the circuit is open.
    pub(super) fn ready_at(&self, now: Instant) -> Option<Instant> {
        let closed = self.open_until.is_none_or(|until| until <= now);
        closed.then(|| self.throttled_until.map_or(now, |until| until.max(now)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_opens_then_lets_one_probe_through_then_closes() {
        let (mut breaker, start) = (Breaker::default(), Instant::now());
        for _ in 0..THRESHOLD {
            assert!(breaker.admit(start));
            breaker.failed(start);
        }
        assert!(!breaker.admit(start + FIRST_PAUSE / 2));

        let later = start + FIRST_PAUSE;
        assert!(breaker.admit(later));
        assert!(!breaker.admit(later), "only one probe at a time");
        breaker.failed(later);
        assert!(!breaker.admit(later + FIRST_PAUSE), "the pause doubles");

        assert!(breaker.admit(later + FIRST_PAUSE * 2));
        breaker.succeeded();
        assert!(breaker.admit(later + FIRST_PAUSE * 2));
    }
}
