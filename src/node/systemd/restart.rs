//! What systemd does when a service keeps failing.

use super::{Service, seconds};
use crate::model::Origin;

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
