//! The version of what a package holds: an upstream release, or whatever a recipe says.

use std::fmt;
use std::str::FromStr;

use super::{Series, Version, is_word};
use crate::base::error::Error;
use crate::base::spelling::spelled_as_string;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SourceVersion {
    Release(Version),
    /// Such as `2024.1`, in the characters that both formats allow and order.
    Other(String),
}

impl SourceVersion {
    pub fn as_release(&self) -> Option<&Version> {
        match self {
            Self::Release(version) => Some(version),
            Self::Other(_) => None,
        }
    }

    /// Reads `1.4.3-dev.5` as semver does, and so gives `1.4.3~dev.5`, which sorts below 1.4.3.
    pub fn as_semver(&self) -> Result<Self, Error> {
        let Some(version) = self.as_release() else {
            return Ok(self.clone());
        };
        let Some(prerelease) = version.other_prerelease() else {
            return Ok(self.clone());
        };
        let words: Vec<&str> =
            prerelease.split(['-', '_', '.']).filter(|it| !it.is_empty()).collect();
        format!("{}~{}", version.release(), words.join(".")).parse()
    }

    /// The version field of a package.
    pub fn in_package(&self) -> String {
        self.as_release().map_or_else(|| self.to_string(), Version::in_package)
    }

    pub fn suffix_words(&self) -> impl Iterator<Item = &str> {
        self.as_release().into_iter().flat_map(Version::suffix_words)
    }

    /// Its first two numbers.
    pub fn series(&self) -> Series {
        let text = self.to_string();
        let mut numbers = text.split(|c: char| !c.is_ascii_digit()).map(|it| it.parse().ok());
        let mut next = || numbers.next().flatten().unwrap_or(0);
        Series(next(), next())
    }
}

impl FromStr for SourceVersion {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self, Error> {
        let text = given.trim().trim_start_matches(['v', 'V']);
        let is_sound = text.starts_with(|c: char| c.is_ascii_digit())
            && text.ends_with(|c: char| c.is_ascii_alphanumeric())
            && is_word(text, ".+~")
            && !text.contains("..");
        match given.parse() {
            Ok(version) => Ok(Self::Release(version)),
            Err(_) if is_sound => Ok(Self::Other(text.to_owned())),
            Err(_) => Err(Error::input(format!("{given:?} is not a version")).help(
                "start with a digit, and go on with letters, digits, `.`, `+` and `~`, as in 1.34.3, \
                 2024.1 or 2.0~rc1",
            )),
        }
    }
}

impl fmt::Display for SourceVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Release(version) => version.fmt(f),
            Self::Other(text) => f.write_str(text),
        }
    }
}

spelled_as_string!(SourceVersion, "a version such as 1.34.3");
