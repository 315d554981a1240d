//! The release field: a revision, any vendor's suffix and the distro's tag, spelled to sort alike in both formats.
//!
//! Left as it is, `1.1.debian12` sorts below `1.debian12`, since dpkg compares `.` with `.debian`, while
//! `1+fix1.el9` sorts above `1.el9` and `1+fix1.suse15` below `1.suse15`, since rpm compares `fix` with the tag.
//! So each further part starts with what beats any tag: `.+` for dpkg, and a digit for rpm.

use std::cmp::Ordering;

use super::{DistroId, Format, PackageVersion};

/// The field without the distro's tag.
pub fn release_stem<'a>(
    revision: &str,
    suffix: impl IntoIterator<Item = &'a str>,
    format: Format,
) -> String {
    let higher = match format {
        Format::Deb => ".+",
        Format::Rpm => ".",
    };
    let mut parts = revision.split(['.', '+']).filter(|part| !part.is_empty());
    let mut stem = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let zero = if part.starts_with(|c: char| c.is_ascii_alphabetic()) { "0" } else { "" };
        stem.extend([higher, zero, part]);
    }
    // A suffix that starts with a number counts commits. A vendor's name has no order to keep.
    for (index, word) in suffix.into_iter().enumerate() {
        let counts = index == 0 && word.starts_with(|c: char| c.is_ascii_digit());
        stem.extend([if counts { higher } else { "." }, word]);
    }
    stem
}

/// The field as upstream's build service writes it: revision 2 is `2.1` in a deb, and `150500.2.1` in an rpm.
/// The `.1` follows the revision's first number, so that `1+fix1` and `1.1` still sort above `1`.
pub fn upstream_release(stem: &str, format: Format) -> String {
    let prefix = upstream_prefix(format);
    let rest = stem.trim_start_matches(|c: char| c.is_ascii_digit());
    match &stem[..stem.len() - rest.len()] {
        "" => format!("{prefix}{stem}"),
        number => format!("{prefix}{number}.1{rest}"),
    }
}

fn upstream_prefix(format: Format) -> &'static str {
    match format {
        Format::Deb => "",
        Format::Rpm => "150500.",
    }
}

/// What the packages of one build share on every distro: `1.34.3-2` for `1.34.3-2.el9` and for `1.34.3-150500.2.1`.
pub fn common_version(version: &str, dist_tag: &DistroId, format: Format) -> String {
    let plain = version.replace(".+", ".");
    if !dist_tag.is_any() {
        return plain.strip_suffix(&format!(".{dist_tag}")).unwrap_or(&plain).to_owned();
    }
    let Some((upstream, release)) = plain.rsplit_once('-') else {
        return plain;
    };
    let release = release.strip_prefix(upstream_prefix(format)).unwrap_or(release);
    let rest = release.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = &release[..release.len() - rest.len()];
    format!("{upstream}-{number}{}", rest.strip_prefix(".1").unwrap_or(rest))
}

/// Two builds that one format's package manager orders otherwise than their numbers say.
pub struct Misorder {
    newer: PackageVersion,
    older: PackageVersion,
    format: Format,
    are_equal: bool,
}

impl Misorder {
    /// The meant order is rpm's, with the tag left out. `None` too if either version lacks that tag.
    pub fn between(a: &str, b: &str, dist_tag: &str, format: Format) -> Option<Self> {
        let stem = |it: &str| Some(PackageVersion::new(it.strip_suffix(&format!(".{dist_tag}"))?));
        let (newer, older) = match stem(a)?.cmp_in(&stem(b)?, Format::Rpm) {
            Ordering::Greater => (PackageVersion::new(a), PackageVersion::new(b)),
            Ordering::Less => (PackageVersion::new(b), PackageVersion::new(a)),
            Ordering::Equal => return None,
        };
        let order = newer.cmp_in(&older, format);
        order.is_le().then_some(Self { newer, older, format, are_equal: order.is_eq() })
    }

    pub const REMEDY: &str = "start the newer build's --revision with a higher number";
}

impl std::fmt::Display for Misorder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { newer, older, format, are_equal } = self;
        let manager = match format {
            Format::Deb => "apt",
            Format::Rpm => "rpm",
        };
        let place = if *are_equal { "level with" } else { "below" };
        write!(f, "{manager} sorts {newer} {place} {older}, so no upgrade would bring it")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn upstreams_spelling_keeps_the_order_of_revisions() {
        let ascending = ["1~bpo", "1", "1a", "1+fix1", "1.1", "1.2", "1.10", "2", "10"];
        for (format, first) in [(Format::Deb, "1.1"), (Format::Rpm, "150500.1.1")] {
            let release = |revision| upstream_release(&release_stem(revision, [], format), format);
            assert_eq!(release("1"), first);
            let versions = ascending.map(|it| PackageVersion::new(&format!("1-{}", release(it))));
            for [older, newer] in versions.array_windows() {
                assert!(older.cmp_in(newer, format).is_lt(), "{format}: {older}, {newer}");
            }
        }
    }

    #[test]
    fn one_build_has_one_common_version() {
        for (revision, common) in
            [("2", "1.34.3-2"), ("1.1", "1.34.3-1.1"), ("1+fix1", "1.34.3-1.0fix1")]
        {
            for format in Format::ALL {
                let stem = release_stem(revision, [], format);
                let tagged = format!("1.34.3-{stem}.el9");
                assert_eq!(common_version(&tagged, &"el9".parse().unwrap(), format), common);
                let upstreams = format!("1.34.3-{}", upstream_release(&stem, format));
                assert_eq!(common_version(&upstreams, &DistroId::any(format), format), common);
            }
        }
    }
}
