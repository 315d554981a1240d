//! The name under which nodes subscribe to a set of packages.

use super::{DistroId, Format, Series, is_word};
use crate::base::digest::sha256;
use crate::base::spelling::{checked_string, require};

const MINOR: &str = "{minor}";
/// Stands for the minor of a build that has none.
const NO_MINOR: &str = "main";

fn check_name(text: &str) -> Result<(), &'static str> {
    require(
        text.split('/').all(|step| is_word(step, "._-:")),
        "use letters, digits, `.`, `_`, `-` and `:` between slashes, and at most one {minor}",
    )?;
    require(text.len() <= 255, "it may have 255 characters")
}

checked_string!(
    /// The names of nested folders, safe in a URL as they stand.
    Channel,
    "a channel name",
    check_name
);

checked_string!(
    /// A channel, or with `{minor}` one for each Kubernetes minor.
    ChannelPattern,
    "a channel name",
    |text| check_name(&text.replacen(MINOR, "v1000.1000", 1))
);

impl Channel {
    /// Where its repository for a distro lies. `any-deb` and `any-rpm` have no folder of their own, as upstream.
    pub fn folder(&self, distro: &DistroId, format: Format) -> String {
        if *distro == DistroId::any(format) {
            format!("{self}/{format}")
        } else {
            format!("{self}/{distro}/{format}")
        }
    }

    /// For a release field. No two channels give the same words.
    pub fn words(&self) -> Vec<String> {
        let is_plain = |step: &str| {
            step.starts_with(|c: char| c.is_ascii_lowercase())
                && (minor_named(step).is_some() || step.bytes().all(|it| it.is_ascii_lowercase()))
        };
        let words = self.split(['/', '.', '_', '-', ':']).filter(|it| !it.is_empty());
        // It starts with a letter and holds a digit, as no plain step but a minor does.
        let digest = (!self.split('/').all(is_plain))
            .then(|| format!("c0{}", &sha256(self.as_bytes())[..8]));
        words.map(str::to_lowercase).chain(digest).collect()
    }
}

fn minor_named(text: &str) -> Option<Series> {
    let minor: Series = text.strip_prefix('v')?.parse().ok()?;
    (format!("v{minor}") == text).then_some(minor)
}

impl ChannelPattern {
    pub fn has_minor(&self) -> bool {
        self.contains(MINOR)
    }

    pub fn of(&self, minor: Option<Series>) -> Channel {
        Channel(self.replace(MINOR, &minor.map_or(NO_MINOR.to_owned(), |it| format!("v{it}"))))
    }

    pub fn matches(&self, channel: &Channel) -> bool {
        self.of(self.minor_in(channel)) == *channel
    }

    /// What `{minor}` stands for in a channel that matches.
    pub fn minor_in(&self, channel: &Channel) -> Option<Series> {
        let (before, after) = self.split_once(MINOR)?;
        minor_named(channel.strip_prefix(before)?.strip_suffix(after)?)
    }
}

impl From<&Channel> for ChannelPattern {
    fn from(channel: &Channel) -> Self {
        Self(channel.to_string())
    }
}

impl Default for ChannelPattern {
    fn default() -> Self {
        Self(MINOR.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_pattern_matches_each_minor_and_nothing_else() {
        let pattern: ChannelPattern = "testing/{minor}".parse().unwrap();
        let matches = |name: &str| pattern.matches(&name.parse().unwrap());
        assert!(matches("testing/v1.34") && matches("testing/main"));
        assert!(
            !["testing", "stable/v1.34", "testing/v1.34.3", "testing/old"].into_iter().any(matches)
        );
        for bad in [
            "a//b",
            "a/../b",
            ":a",
            "a b",
            &"a/".repeat(200),
            "../a",
            "a/",
            "{minor}/{minor}",
            "{major}",
            "",
        ] {
            assert!(bad.parse::<ChannelPattern>().is_err(), "{bad}");
        }
    }

    #[test]
    fn upstreams_layout_is_a_channel() {
        let pattern: ChannelPattern = "core:/stable:/{minor}".parse().unwrap();
        let channel = pattern.of(Some(Series(1, 34)));
        let own_distro = "el9".parse().unwrap();
        assert_eq!(pattern.minor_in(&channel), Some(Series(1, 34)));
        assert_eq!(channel.folder(&own_distro, Format::Rpm), "core:/stable:/v1.34/el9/rpm");
        let any = DistroId::any(Format::Deb);
        assert_eq!(channel.folder(&any, Format::Deb), "core:/stable:/v1.34/deb");
    }

    #[test]
    fn channels_that_look_alike_have_words_of_their_own() {
        let names = [
            "a/v1.34", "a.v1.34", "a-v1.34", "A/v1.34", "a_v1.34", "v1.34", "v1/34", "a/b", "a.b",
            "a:/b", "a:b",
        ];
        let words = names.map(|it| it.parse::<Channel>().unwrap().words().join("."));
        assert_eq!(words[0], "a.v1.34");
        assert_eq!(BTreeSet::from(words).len(), names.len());
    }
}
