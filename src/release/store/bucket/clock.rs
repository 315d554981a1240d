//! The store's time, which every run agrees on whatever its own clock says.

use std::sync::Mutex;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Instant;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;

use crate::base::sync::locked;

/// Never ahead of the store once the store has answered. Times are seconds since 1970.
#[derive(Default)]
pub struct Clock(Mutex<Option<Reading>>);

struct Reading {
    time: i64,
    taken: Instant,
}

/// The time at which a run's turn ends, unless the run extends it.
pub struct Deadline(AtomicI64);

impl Reading {
    fn now(&self) -> i64 {
        self.time.saturating_add_unsigned(self.taken.elapsed().as_secs())
    }
}

impl Clock {
    pub fn now(&self) -> i64 {
        locked(&self.0).as_ref().map_or_else(|| Timestamp::now().as_second(), Reading::now)
    }

    /// Takes an answer's `Date` header. A slow answer does not set the clock back.
    pub fn learn(&self, date: &str) {
        let Ok(time) = DateTimeParser::new().parse_timestamp(date) else {
            return;
        };
        let mut reading = locked(&self.0);
        if reading.as_ref().is_none_or(|known| known.now() < time.as_second()) {
            *reading = Some(Reading { time: time.as_second(), taken: Instant::now() });
        }
    }
}

impl Deadline {
    pub fn new(time: i64) -> Self {
        Self(AtomicI64::new(time))
    }

    pub fn get(&self) -> i64 {
        self.0.load(Ordering::SeqCst)
    }

    pub fn set(&self, time: i64) {
        self.0.store(time, Ordering::SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use super::Clock;

    #[test]
    fn the_clock_follows_the_newest_date_that_the_store_has_sent() {
        let clock = Clock::default();
        clock.learn("Sun, 09 Sep 2001 01:46:40 GMT");
        clock.learn("Sat, 08 Sep 2001 01:46:40 GMT");
        clock.learn("soon");
        assert!((1_000_000_000..1_000_003_600).contains(&clock.now()));
    }
}
