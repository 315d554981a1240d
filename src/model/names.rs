//! Names and paths that are safe wherever we write them.

use super::Format;
use crate::base::path::check_steps;
use crate::base::spelling::{checked_string, require};

/// At most 100 letters, digits and marks of `punctuation`, with no mark first.
pub fn is_word(text: &str, punctuation: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
        && text.len() <= 100
}

fn is_lower_case(text: &str) -> bool {
    !text.contains(|c: char| c.is_ascii_uppercase())
}

checked_string!(
    /// A name that both dpkg and rpm accept for a package that we build.
    PackageName,
    "a package name",
    |text| require(
        text.len() >= 2 && is_word(text, "+-.") && is_lower_case(text),
        "use 2 to 100 lower-case letters, digits, `+`, `-` and `.`"
    )
);

checked_string!(
    /// What a dependency names: a package or, on rpm, a capability or a file.
    RelationName,
    "the name of a dependency",
    |text| require(
        is_word(text.trim_start_matches('/'), "+-._()/:"),
        "write one name, such as conntrack-tools"
    )
);

checked_string!(
    /// It ends up in folder names and in the release field of both formats.
    DistroId,
    "a distro id",
    |text| require(
        Format::ALL.iter().any(|format| text == any_distro(*format))
            || (is_word(text, ".") && is_lower_case(text) && !text.ends_with('.') && !text.contains("..")),
        "use lower-case letters, digits and single dots"
    )
);

fn any_distro(format: Format) -> &'static str {
    match format {
        Format::Deb => "any-deb",
        Format::Rpm => "any-rpm",
    }
}

impl DistroId {
    /// The id that stands for every distro of a format. Its packages are named and placed as upstream's are,
    /// so it is in no release field and no repository's path.
    pub fn any(format: Format) -> Self {
        Self(any_distro(format).to_owned())
    }

    pub fn is_any(&self) -> bool {
        Format::ALL.iter().any(|format| self.0 == any_distro(*format))
    }
}

checked_string!(
    /// The start of the release field, in the characters that both formats allow there.
    Revision,
    "a revision",
    |text| require(is_word(text, ".+~") && !text.contains(".."), "use letters, digits, `.`, `+` and `~`")
);

checked_string!(
    /// That of a `[release.NAME]` table.
    ReleaseName,
    "the name of a release",
    |text| require(is_word(text, "._-"), "use letters, digits, `.`, `_` and `-`")
);

checked_string!(
    /// A published flaw, by the id that its database gives it.
    AdvisoryId,
    "an advisory id",
    |text| {
        let digits = |text: &str, count: std::ops::RangeInclusive<usize>| {
            count.contains(&text.len()) && text.bytes().all(|it| it.is_ascii_digit())
        };
        let is_sound = match text.split('-').collect::<Vec<_>>()[..] {
            ["CVE", year, number] => digits(year, 4..=4) && digits(number, 4..=19),
            ["GHSA", a, b, c] => [a, b, c].iter().all(|it| it.len() == 4 && is_word(it, "") && is_lower_case(it)),
            ["CVE" | "GHSA", ..] => false,
            [database, year, number] => {
                is_word(database, "")
                    && database.bytes().all(|it| it.is_ascii_uppercase())
                    && digits(year, 4..=4)
                    && digits(number, 1..=19)
            }
            _ => false,
        };
        require(is_sound, "write it like CVE-2026-0001, GHSA-abcd-2345-wxyz or ACME-2026-1")
    }
);

checked_string!(
    /// A user or a group, by a name that every distro's useradd and a tar header take.
    AccountName,
    "the name of a user or group",
    |text| require(
        text.starts_with(|c: char| c.is_ascii_lowercase() || c == '_')
            && text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "_-".contains(c))
            && text.len() < 32,
        "use up to 31 lower-case letters, digits, `_` and `-`, with a letter or `_` first"
    )
);

checked_string!(
    /// Text that cannot add a line or a field to the file that it is written in.
    Line,
    "one line of text",
    |text| {
        require(!text.is_empty(), "it is empty")?;
        require(!text.contains(char::is_control), "it holds a newline or another control character")
    }
);

checked_string!(
    /// An absolute, normal path on the node.
    InstallPath,
    "an install path",
    |text| check_steps(text.strip_prefix('/').ok_or("it must start with `/`")?)
);

impl InstallPath {
    /// The folders above it, nearest first, without the root.
    pub fn parents(&self) -> impl Iterator<Item = Self> {
        let ends = self.0.rmatch_indices('/').map(|(end, _)| end).filter(|&end| end > 0);
        ends.map(|end| Self(self.0[..end].to_owned()))
    }

    /// Whether it is a folder of the distro's own packages. The list decides which folders an rpm of ours owns.
    pub fn is_system_folder(&self) -> bool {
        include_str!("../../pkg/system-folders.txt").lines().any(|folder| folder == self.0)
    }

    /// With its trailing slash.
    pub fn folder(&self) -> &str {
        self.0.trim_end_matches(|c| c != '/')
    }

    pub fn name(&self) -> &str {
        &self.0[self.folder().len()..]
    }
}
