//! Upstream versions, and how they are spelled in a package.

use std::fmt;
use std::str::FromStr;

use crate::base::error::Error;
use crate::base::spelling::spelled_as_string;

/// A major and a minor number: a Kubernetes minor, or a version of glibc or rpm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Series(pub u32, pub u32);

impl Series {
    /// The first that reads `(a or b)`.
    pub const RPM_WITH_RICH_DEPENDENCIES: Self = Self(4, 13);
}

impl FromStr for Series {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self, Error> {
        let numbers = without_v(given).split_once('.');
        let series = numbers.and_then(|(major, minor)| Some(Self(number(major)?, number(minor)?)));
        series.ok_or_else(|| Error::input(format!("{given:?} is not a version of the form X.Y")))
    }
}

impl fmt::Display for Series {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

spelled_as_string!(Series, "a version of the form X.Y");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Stage {
    Alpha(u32),
    Beta(u32),
    Candidate(u32),
    Final,
}

/// `X.Y.Z`, then perhaps `-rc.N`, then perhaps a vendor's suffix. Its order ignores nothing,
/// but only that of [`Version::release`] is promised to agree with dpkg and rpm.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub series: Series,
    pub patch: u32,
    stage: Stage,
    /// As written, with its leading `-`, `+` or `.`.
    suffix: String,
}

impl Version {
    /// The upstream release that this is a build of: the version without a vendor's suffix.
    pub fn release(&self) -> Self {
        Self { suffix: String::new(), ..self.clone() }
    }

    /// The version field of a package. A tilde sorts before anything, so a candidate precedes its release.
    pub fn in_package(&self) -> String {
        self.release().to_string().replace('-', "~")
    }

    /// The words of the vendor's suffix, for the release field.
    pub fn suffix_words(&self) -> impl Iterator<Item = &str> {
        self.suffix.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
    }

    /// The suffix without its hyphen, where semver would take it for a prerelease and we do not.
    pub(super) fn other_prerelease(&self) -> Option<&str> {
        if self.stage == Stage::Final { self.suffix.strip_prefix('-') } else { None }
    }

    /// The X.Y.Z that a distro's version begins with.
    pub fn leading(text: &str) -> Option<Self> {
        without_v(text).split(|c: char| !c.is_ascii_digit() && c != '.').next()?.parse().ok()
    }

    /// Whether it was built from a tree with uncommitted changes.
    pub fn is_dirty(&self) -> bool {
        self.suffix_words().any(|word| word == "dirty")
    }

    fn parse(text: &str) -> Option<Self> {
        let (major, rest) = leading_number(text)?;
        let (minor, rest) = leading_number(rest.strip_prefix('.')?)?;
        let (patch, rest) = leading_number(rest.strip_prefix('.')?)?;
        let (stage, suffix) = leading_stage(rest).unwrap_or((Stage::Final, rest));
        let is_suffix = suffix.len() <= 64
            && (suffix.starts_with(['-', '+'])
                || (suffix.starts_with('.') && stage != Stage::Final))
            && suffix.ends_with(|c: char| c.is_ascii_alphanumeric())
            && suffix.chars().all(|c| c.is_ascii_alphanumeric() || "-+._".contains(c));
        let version =
            Self { series: Series(major, minor), patch, stage, suffix: suffix.to_owned() };
        (suffix.is_empty() || is_suffix).then_some(version)
    }
}

fn without_v(text: &str) -> &str {
    let text = text.trim();
    text.strip_prefix(['v', 'V']).unwrap_or(text)
}

fn number(text: &str) -> Option<u32> {
    leading_number(text).and_then(|(number, rest)| rest.is_empty().then_some(number))
}

fn leading_number(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    Some((digits.parse().ok()?, rest))
}

fn leading_stage(text: &str) -> Option<(Stage, &str)> {
    let text = text.strip_prefix(['-', '~'])?;
    let (word, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(text.len()));
    let stage = match word.to_ascii_lowercase().as_str() {
        "alpha" => Stage::Alpha,
        "beta" => Stage::Beta,
        "rc" => Stage::Candidate,
        _ => return None,
    };
    let (count, rest) = leading_number(rest.strip_prefix('.').unwrap_or(rest)).unwrap_or((0, rest));
    Some((stage(count), rest))
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self, Error> {
        Self::parse(without_v(given)).ok_or_else(|| {
            Error::input(format!("{given:?} is not a version"))
                .help("write it like 1.34.3 or 1.35.0-rc.1")
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.series, self.patch)?;
        match self.stage {
            Stage::Alpha(count) => write!(f, "-alpha.{count}")?,
            Stage::Beta(count) => write!(f, "-beta.{count}")?,
            Stage::Candidate(count) => write!(f, "-rc.{count}")?,
            Stage::Final => {}
        }
        f.write_str(&self.suffix)
    }
}

spelled_as_string!(Version, "a version such as 1.34.3");

/// What a user asks for: one version, or any of a minor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VersionRequest {
    Exact(Version),
    Minor(Series),
}

impl VersionRequest {
    pub fn series(&self) -> Series {
        match self {
            Self::Exact(version) => version.series,
            Self::Minor(series) => *series,
        }
    }

    /// A vendor's build of a release counts as that release.
    pub fn accepts(&self, version: &Version) -> bool {
        match self {
            Self::Exact(exact) => exact.release() == version.release(),
            Self::Minor(series) => *series == version.series,
        }
    }
}

impl FromStr for VersionRequest {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self, Error> {
        given.parse().map(Self::Minor).or_else(|_| given.parse().map(Self::Exact))
    }
}

impl fmt::Display for VersionRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(version) => version.fmt(f),
            Self::Minor(series) => series.fmt(f),
        }
    }
}

spelled_as_string!(VersionRequest, "a version such as 1.34 or 1.34.3");

#[cfg(test)]
mod tests {
    use std::cmp::Ordering;
    use std::process::Command;

    use proptest::prelude::*;

    use super::*;

    fn dpkg_order(a: &str, b: &str) -> Ordering {
        let holds = |relation| {
            Command::new("dpkg")
                .args(["--compare-versions", a, relation, b])
                .status()
                .unwrap()
                .success()
        };
        holds("gt").cmp(&holds("lt"))
    }

    fn rpm_order(a: &str, b: &str) -> Ordering {
        let script = format!("%{{lua: print(rpm.vercmp('{a}', '{b}'))}}");
        let output = Command::new("rpm").args(["--eval", &script]).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().parse::<i32>().unwrap().cmp(&0)
    }

    fn versions() -> impl Strategy<Value = Version> {
        r"1\.(9|10)\.(2|10)(-(alpha|beta|rc)\.(0|2|10))?".prop_map(|text| text.parse().unwrap())
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 120,
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn our_order_is_that_of_dpkg_and_rpm(a in versions(), b in versions()) {
            prop_assert_eq!(dpkg_order(&a.in_package(), &b.in_package()), a.cmp(&b));
            prop_assert_eq!(rpm_order(&a.in_package(), &b.in_package()), a.cmp(&b));
        }
    }

    #[test]
    fn a_candidate_sorts_before_its_release_only_thanks_to_the_tilde() {
        let [candidate, release] =
            ["1.30.0-rc.0", "1.30.0"].map(|text| text.parse::<Version>().unwrap());
        assert!(candidate < release);
        for order in [dpkg_order, rpm_order] {
            assert_eq!(order(&candidate.in_package(), &release.in_package()), Ordering::Less);
            assert_eq!(order("1.30.0.rc.0", "1.30.0"), Ordering::Greater);
        }
    }

    #[test]
    fn what_is_not_a_version_is_refused() {
        for text in [
            "",
            "1",
            "1.34",
            "1.34.x",
            "1.34.3.1",
            "1.34.3-",
            "1.34.3 4",
            "1.34.99999999999",
            "1.34.3-é",
        ] {
            assert!(text.parse::<Version>().is_err(), "{text}");
        }
    }
}
