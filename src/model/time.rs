//! Times and lengths of time, as people write them. All are in UTC, to the second.

use std::fmt;
use std::str::FromStr;

use jiff::fmt::rfc2822;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use jiff::{Span, SpanRelativeTo, Timestamp};

use crate::base::error::{Error, Result};
use crate::base::spelling::spelled_as_string;

const DAY: u32 = 24 * 60 * 60;

/// Seconds since 1970, written as RFC 3339 does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub u32);

impl Time {
    pub fn after(self, period: Period) -> Self {
        Self(self.0.saturating_add(period.0))
    }

    fn of(timestamp: Timestamp) -> Option<Self> {
        timestamp.as_second().try_into().ok().map(Self)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Timestamp::from_second(self.0.into()).unwrap_or_default().fmt(f)
    }
}

impl FromStr for Time {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let time = text.parse().ok().and_then(Self::of);
        time.ok_or_else(|| Error::input(format!("{text:?} is not a time in RFC 3339's form")))
    }
}

spelled_as_string!(Time, "a time");

/// A length of time in seconds, such as `3d`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Period(pub u32);

impl FromStr for Period {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self> {
        let text = given.trim();
        if text == "0" {
            return Ok(Self(0));
        }
        let refuse = |reason: &str| {
            Error::input(format!("{given:?} is not a length of time{reason}"))
                .help("write it like 90m, 36h, 3d or 2w")
        };
        if text.ends_with('M') && !text.starts_with('P') {
            return Err(refuse(", as M may mean minutes or months"));
        }
        let span: Span = text.to_lowercase().parse().map_err(|_| refuse(""))?;
        let duration = span
            .to_duration(SpanRelativeTo::days_are_24_hours())
            .map_err(|_| refuse(", as months and years differ in length"))?;
        let seconds = duration.as_secs().try_into();
        seconds.map(Self).map_err(|_| refuse(" between 0 and 136 years"))
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(DAY, "d"), (3600, "h"), (60, "m")];
        let whole = units.into_iter().find(|(seconds, _)| self.0.is_multiple_of(*seconds));
        let (seconds, unit) = whole.unwrap_or((1, "s"));
        write!(f, "{}{unit}", self.0 / seconds)
    }
}

spelled_as_string!(Period, "a length of time such as \"3d\"");

/// The seconds that a user may have meant: one for a time of day, and all of the day for a date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct When {
    pub first: Time,
    pub last: Time,
}

impl When {
    pub const SPELLINGS: &str = "2026-03-17, \"2026-03-17 14:30\", 2026-03-17T14:30:00+01:00, \
        \"Tue, 17 Mar 2026 14:30:00 UTC\", @1773757800, yesterday or \"3d ago\"";

    /// A time with no offset is in UTC.
    pub fn parse(given: &str, now: Time) -> Option<Self> {
        let text = given.trim().to_lowercase();
        let today = now.0 - now.0 % DAY;
        match text.as_str() {
            "now" => return Some(Self::second(now)),
            "today" => return Some(Self::day(Time(today))),
            "yesterday" => return Some(Self::day(Time(today.checked_sub(DAY)?))),
            _ => {}
        }
        if let Some(period) = text.strip_suffix("ago") {
            let period: Period = period.parse().ok()?;
            return Some(Self::second(Time(now.0.checked_sub(period.0)?)));
        }
        // Eight digits are a date, and ten are what `date +%s` prints.
        let seconds = text.strip_prefix('@').unwrap_or(if text.len() == 10 { &text } else { "" });
        if let Ok(seconds) = seconds.parse() {
            return Some(Self::second(Time(seconds)));
        }
        let text = text.to_uppercase().replace("UTC", "+0000").replace("GMT", "+0000");
        Self::in_mail_form(&text).or_else(|| Self::in_iso_form(&text))
    }

    /// As apt's Release file and HTTP have it.
    fn in_mail_form(text: &str) -> Option<Self> {
        // The parser takes any letters for a zone, and calls those that it does not know UTC.
        if !text.ends_with(|it: char| it.is_ascii_digit()) {
            return None;
        }
        let timestamp = rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
        Time::of(timestamp).map(Self::second)
    }

    fn in_iso_form(text: &str) -> Option<Self> {
        // git and Go put a space before the offset.
        let text = text.replace(" +", "+").replace(" -", "-").replace('/', "-");
        let pieces = Pieces::parse(&text).ok()?;
        if pieces.time_zone_annotation().is_some() {
            return None;
        }
        let offset = pieces.to_numeric_offset().unwrap_or(Offset::UTC);
        let on_the_clock = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        let time = Time::of(offset.to_timestamp(on_the_clock).ok()?)?;
        Some(if pieces.time().is_some() { Self::second(time) } else { Self::day(time) })
    }

    pub fn second(time: Time) -> Self {
        Self { first: time, last: time }
    }

    fn day(first: Time) -> Self {
        Self { first, last: first.after(Period(DAY - 1)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Time = Time(1_773_757_800);

    #[test]
    fn a_period_is_read_in_its_usual_spellings() {
        for given in ["3d", " 3D ", "72h", "3 days", "2d 24h", "P3D", "4320m"] {
            assert_eq!(given.parse::<Period>().unwrap().to_string(), "3d", "{given}");
        }
        assert_eq!("0".parse::<Period>().unwrap(), Period(0));
        assert_eq!("1w".parse::<Period>().unwrap(), Period(7 * DAY));
        for bad in ["3", "", "-3d", "3d ago", "1mo", "1y", "3M", "soon", "9999999d"] {
            assert!(bad.parse::<Period>().is_err(), "{bad}");
        }
    }

    #[test]
    fn a_time_is_read_in_its_usual_spellings() {
        assert_eq!(NOW.to_string(), "2026-03-17T14:30:00Z");
        for given in [
            "2026-03-17T14:30:00Z",
            "2026-03-17t14:30:00.25z",
            " 2026-03-17 14:30 ",
            "2026-03-17 14:30:00 UTC",
            "2026-03-17 15:30:00 +0100",
            "2026-03-17T09:30:00-05:00",
            "2026/03/17 14:30",
            "20260317T143000Z",
            "Tue, 17 Mar 2026 14:30:00 UTC",
            "Tue, 17 Mar 2026 14:30:00 GMT",
            "17 Mar 2026 15:30:00 +0100",
            "@1773757800",
            "1773757800",
            "now",
        ] {
            assert_eq!(When::parse(given, NOW), Some(When::second(NOW)), "{given}");
        }
        let later = NOW.after(Period(2 * DAY));
        assert_eq!(When::parse("2 days ago", later), Some(When::second(NOW)));
    }

    #[test]
    fn a_date_is_a_whole_day() {
        for given in ["2026-03-16", "20260316", "Yesterday"] {
            let day = When::parse(given, NOW).unwrap();
            assert_eq!(day.first.to_string(), "2026-03-16T00:00:00Z");
            assert_eq!(day.last.to_string(), "2026-03-16T23:59:59Z");
        }
    }

    #[test]
    fn what_could_be_misread_is_no_time() {
        for bad in [
            "03/04/2026",
            "14:30",
            "2026-02-30",
            "1969-12-31",
            "2026-03-17 14:30 CET",
            "2026-03-17T14:30[Europe/Paris]",
            "Tue, 17 Mar 2026 14:30:00 CET",
            "ago",
            "",
        ] {
            assert_eq!(When::parse(bad, NOW), None, "{bad}");
        }
    }
}
