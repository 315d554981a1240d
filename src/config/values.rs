//! Small checked values of a recipe.

use std::fmt;
use std::str::FromStr;

use crate::base::error::Error;
use crate::base::spelling::{checked_string, require, spelled_as_string};
use crate::node::systemd;

checked_string!(
    /// Prose that may run over several lines.
    Text,
    "plain text",
    |text| {
        require(!text.is_empty(), "it is empty")?;
        require(!text.contains(|c: char| c.is_control() && c != '\n' && c != '\t'), "it holds a control character")
    }
);

checked_string!(
    /// A file name to look for among the inputs.
    BinaryName,
    "the name of a binary",
    |text| require(
        text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-._".contains(c)),
        "write its file name alone, and list its folder in `binaries`"
    )
);

checked_string!(UnitName, "a unit name", |text| {
    const TYPES: [&str; 11] = [
        "service",
        "socket",
        "target",
        "mount",
        "automount",
        "swap",
        "path",
        "timer",
        "slice",
        "scope",
        "device",
    ];
    let (stem, kind) = text.rsplit_once('.').unwrap_or_default();
    require(
        !stem.is_empty() && TYPES.contains(&kind),
        "end it with its type, as in docker.service",
    )?;
    require(
        text.len() < 256
            && text.chars().all(|c| c.is_ascii_alphanumeric() || ":-_.\\@".contains(c)),
        "write one name, of letters, digits and `:-_.\\@`",
    )
});

/// Permission bits, written in octal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode(pub u32);

impl FromStr for Mode {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self, Error> {
        let bits = u32::from_str_radix(given.trim(), 8).ok().filter(|&bits| bits <= 0o7777);
        bits.map(Self).ok_or_else(|| {
            Error::input(format!("{given:?} is not a mode"))
                .help("write it in octal, like \"0755\"")
        })
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04o}", self.0)
    }
}

spelled_as_string!(Mode, "an octal mode such as 0755");

/// A span of time, written as systemd writes them: `5s`, `500ms`, `1min 30s`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delay {
    milliseconds: u32,
}

impl Delay {
    pub fn seconds(self) -> f64 {
        f64::from(self.milliseconds) / 1000.0
    }
}

impl FromStr for Delay {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self, Error> {
        const DAY: f64 = 86_400.0;
        let seconds = systemd::seconds(given.trim()).filter(|&seconds| seconds <= DAY);
        seconds.map(|it| Self { milliseconds: (it * 1000.0).round() as u32 }).ok_or_else(|| {
            Error::input(format!("{given:?} is not a delay of at most a day"))
                .help("write it like \"5s\" or \"1min 30s\"")
        })
    }
}

impl fmt::Display for Delay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}s", self.seconds())
    }
}

spelled_as_string!(Delay, "a delay such as 5s");
