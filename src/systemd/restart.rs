//! What systemd does when a service keeps failing.

use super::{Origin, Service};

/// Times are in seconds.
pub struct RestartPolicy {
    pub restarts_on_failure: bool,
    pub delay: f64,
    /// systemd gives up after this many starts within `interval`.
    pub burst: u32,
    pub interval: f64,
    /// The line that has most to do with the limit.
    pub origin: Option<Origin>,
}

impl RestartPolicy {
    pub fn of(service: &Service) -> Self {
        let mode = service.last(&["Restart"], |mode| Some(mode.to_owned()));
        let delay = service.last(&["RestartSec"], seconds);
        let burst = service.last(&["StartLimitBurst"], |count| count.parse().ok());
        let interval = service.last(&["StartLimitInterval", "StartLimitIntervalSec"], seconds);
        let origins = [
            interval.map(|it| it.1),
            burst.map(|it| it.1),
            delay.map(|it| it.1),
            mode.as_ref().map(|it| it.1),
        ];
        Self {
            restarts_on_failure: mode
                .is_some_and(|(mode, _)| mode == "always" || mode == "on-failure"),
            delay: delay.map_or(0.1, |it| it.0),
            burst: burst.map_or(5, |it| it.0),
            interval: interval.map_or(10.0, |it| it.0),
            origin: origins.into_iter().flatten().next().cloned(),
        }
    }

    /// Whether a service that fails at once reaches the start limit.
    pub fn gives_up(&self) -> bool {
        self.restarts_on_failure
            && self.burst > 0
            && f64::from(self.burst) * self.delay < self.interval
    }
}

/// A span such as `10`, `500ms` or `1min 30s`.
fn seconds(span: &str) -> Option<f64> {
    if span == "infinity" {
        return Some(f64::INFINITY);
    }
    let (mut total, mut rest) = (None, span);
    while !rest.is_empty() {
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let number: f64 = rest[..rest.len() - after.len()].parse().ok()?;
        let after = after.trim_start();
        rest = after.trim_start_matches(char::is_alphabetic);
        let unit = match &after[..after.len() - rest.len()] {
            "us" | "usec" | "µs" | "μs" => 1e-6,
            "ms" | "msec" => 1e-3,
            "" | "s" | "sec" | "second" | "seconds" => 1.0,
            "m" | "min" | "minute" | "minutes" => 60.0,
            "h" | "hr" | "hour" | "hours" => 3600.0,
            "d" | "day" | "days" => 86_400.0,
            "w" | "week" | "weeks" => 604_800.0,
            "M" | "month" | "months" => 2_629_800.0,
            "y" | "year" | "years" => 31_557_600.0,
            _ => return None,
        };
        *total.get_or_insert(0.0) += number * unit;
        rest = rest.trim_start();
    }
    total
}

#[cfg(test)]
mod tests {
    use super::seconds;

    #[test]
    fn reads_time_spans() {
        assert_eq!(seconds("10"), Some(10.0));
        assert_eq!(seconds("500ms"), Some(0.5));
        assert_eq!(seconds("1min 30s"), Some(90.0));
        assert_eq!(seconds("1.5 h"), Some(5400.0));
        for bad in ["", "soon", "5 fortnights", "-1"] {
            assert_eq!(seconds(bad), None, "{bad}");
        }
    }
}
