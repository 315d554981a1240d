//! A `changelog`: the text of one entry, or a history.

use std::fmt;
use std::str::FromStr;

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::values::Text;
use crate::base::error::{Error, Result};
use crate::base::span::Spanned;
use crate::base::spelling::spelled_as_string;
use crate::model::{
    AdvisoryId, Format, Line, PackageVersion, Revision, SourceVersion, release_stem,
};

#[derive(Clone, Debug, JsonSchema)]
#[schemars(untagged)]
pub enum Changelog {
    /// One change a line.
    Text(Text),
    /// Newest first.
    History(Vec<ChangelogEntry>),
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangelogEntry {
    /// With its revision, as in "1.34.3-2".
    pub version: Spanned<EntryVersion>,
    #[schemars(with = "String")]
    pub date: Spanned<Day>,
    pub changes: Vec<Line>,
    /// The ids of the flaws that it mends, such as CVE-2026-0001.
    #[serde(default)]
    pub fixes: Vec<AdvisoryId>,
}

impl Changelog {
    pub(super) fn check(&self) -> Result<()> {
        let Self::History(entries) = self else {
            return Ok(());
        };
        if let Some(entry) = entries.iter().find(|it| it.changes.is_empty() && it.fixes.is_empty())
        {
            let message = format!("the changelog's entry for {} has no changes", entry.version);
            return Err(Error::input(message).about(entry.version.span));
        }
        let out_of_order = |what: String, span| {
            let error = Error::input(format!("the changelog is out of order: {what}"));
            Err(error.help("put the newest entry first").about(span))
        };
        for (upper, lower) in entries.iter().zip(entries.iter().skip(1)) {
            let newer = &upper.version;
            let older = &lower.version;
            let order =
                older.in_package(Format::Rpm).cmp_in(&newer.in_package(Format::Rpm), Format::Rpm);
            if order.is_ge() {
                return out_of_order(format!("{older} is not older than {newer}"), older.span);
            }
            if lower.date > upper.date {
                return out_of_order(format!("{older} is dated after {newer}"), lower.date.span);
            }
        }
        Ok(())
    }
}

/// By hand, as an untagged enum would lose the spans.
impl<'de> Deserialize<'de> for Changelog {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextOrList)
    }
}

struct TextOrList;

impl<'de> Visitor<'de> for TextOrList {
    type Value = Changelog;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of entries, or plain text, in quotes")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Changelog, E> {
        text.parse().map(Changelog::Text).map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Changelog, A::Error> {
        Deserialize::deserialize(SeqAccessDeserializer::new(list)).map(Changelog::History)
    }
}

#[derive(Clone, Debug)]
pub struct EntryVersion {
    pub version: SourceVersion,
    pub revision: Option<Revision>,
}

impl EntryVersion {
    /// Without the distro's tag.
    pub fn in_package(&self, format: Format) -> PackageVersion {
        let revision = self.revision.as_deref().unwrap_or("1");
        let release = release_stem(revision, self.version.suffix_words(), format);
        PackageVersion { epoch: None, upstream: self.version.in_package(), release }
    }
}

impl FromStr for EntryVersion {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self> {
        // What follows the hyphen in 1.35.0-rc.1 is no revision.
        match given.rsplit_once('-').filter(|(_, it)| it.starts_with(|c: char| c.is_ascii_digit()))
        {
            Some((version, revision)) => {
                Ok(Self { version: version.parse()?, revision: Some(revision.parse()?) })
            }
            None => Ok(Self { version: given.parse()?, revision: None }),
        }
    }
}

impl fmt::Display for EntryVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.version.fmt(f)?;
        self.revision.iter().try_for_each(|revision| write!(f, "-{revision}"))
    }
}

spelled_as_string!(EntryVersion, "a version such as 1.34.3-2");

/// A date that both formats can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Day(Date);

impl Day {
    /// In seconds since 1970. rpm dates its entries so, that no time zone shows another day.
    pub fn noon(self) -> u32 {
        let since = self.0.duration_since(Date::constant(1970, 1, 1));
        since.as_secs() as u32 + 12 * 60 * 60
    }
}

impl<'de> Deserialize<'de> for Day {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = serde_json::Value::deserialize(deserializer)?;
        let date = value.as_str().and_then(|text| text.trim().parse().ok());
        date.filter(|it: &Date| (1980..=2100).contains(&it.year())).map(Self).ok_or_else(|| {
            de::Error::custom("expected a date from 1980 to 2100, such as 2026-11-02")
        })
    }
}

impl Serialize for Day {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}
