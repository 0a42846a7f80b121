//! Rate limits, by the generic cell rate algorithm.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::hash::Hash;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// A key that has been quiet may spend this much of its rate at once.
const BURST: Duration = Duration::from_secs(2);

/// One rate for each key. An error is how long to wait.
#[derive(Debug)]
pub(super) struct Limiter<K> {
    /// The time that one request costs, or none for no limit.
    cost: Option<Duration>,
    /// When each key will have paid for what it has taken.
    paid_at: Mutex<HashMap<K, Instant>>,
}

impl<K: Hash + Eq> Limiter<K> {
    /// A rate of 0 lifts the limit.
    pub(super) fn per_second(rate: u32) -> Self {
        Self { cost: Duration::from_secs(1).checked_div(rate), paid_at: Mutex::default() }
    }

    /// Whether `key` could take a request. Takes none.
    pub(super) fn check(&self, key: &K, now: Instant) -> Result<(), Duration> {
        match (self.cost, self.paid_at.lock().get(key)) {
            (Some(cost), Some(&paid_at)) => charge(paid_at, cost, now).map(drop),
            _ => Ok(()),
        }
    }

    pub(super) fn take<Q>(&self, key: &Q, now: Instant) -> Result<(), Duration>
    where
        K: Borrow<Q>,
        Q: Hash + Eq + ToOwned<Owned = K> + ?Sized,
    {
        let Some(cost) = self.cost else { return Ok(()) };
        let mut keys = self.paid_at.lock();
        if let Some(paid_at) = keys.get_mut(key) {
            *paid_at = charge(*paid_at, cost, now)?;
            return Ok(());
        }
        // A key that owes nothing is as good as absent, so sweep before the table would grow.
        if keys.len() == keys.capacity() {
            keys.retain(|_, paid_at| *paid_at > now);
        }
        keys.insert(key.to_owned(), now + cost);
        Ok(())
    }
}

fn charge(paid_at: Instant, cost: Duration, now: Instant) -> Result<Instant, Duration> {
    let paid_at = paid_at.max(now) + cost;
    if paid_at > now + BURST { Err(paid_at - (now + BURST)) } else { Ok(paid_at) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_gets_a_burst_and_then_its_rate() {
        let (limiter, start) = (Limiter::per_second(10), Instant::now());
        let taken = |key: u8, now| (0..100).filter(|_| limiter.take(&key, now).is_ok()).count();
        assert_eq!(taken(1, start), 20);
        assert_eq!(limiter.check(&1, start), Err(Duration::from_millis(100)));
        assert_eq!(taken(2, start), 20);
        assert_eq!(taken(1, start + Duration::from_secs(1)), 10);
    }

    #[test]
    fn quiet_keys_are_forgotten() {
        let (limiter, start) = (Limiter::per_second(10), Instant::now());
        for key in 0..10_000 {
            limiter.take(&key, start + Duration::from_secs(key)).unwrap();
        }
        assert!(limiter.paid_at.lock().capacity() < 100);
    }
}
