//! One package, in neither format. The renderer and the readers make it; the writers and the checks take it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::{BinaryFacts, Blob, Format, InstallPath};

/// The most that one package's files may add up to. cpio and rpm's headers count in 32 bits.
pub const PAYLOAD_LIMIT: u64 = 4000 << 20;

/// 1980-01-01, the date of a package that has no other. Debian's tools refuse files from before 1976.
pub const EARLIEST_TIMESTAMP: u32 = 315_532_800;

#[derive(Clone, Debug)]
pub struct Package {
    pub format: Format,
    pub name: String,
    pub version: PackageVersion,
    /// As the format spells it, since other people's packages may say `all` or `armhf`.
    pub arch: String,
    pub about: About,
    pub relations: Vec<Relation>,
    pub scripts: BTreeMap<Hook, String>,
    /// Sorted by path. In a package that we render, folders that it does not own are left out.
    pub entries: Vec<Entry>,
    /// Seconds since 1970.
    pub timestamp: u32,
}

impl Package {
    pub fn file_name(&self) -> String {
        let Self { name, version, arch, .. } = self;
        match self.format {
            Format::Deb => format!("{name}_{version}_{arch}.deb"),
            Format::Rpm => format!("{name}-{version}.{arch}.rpm"),
        }
    }

    pub fn is_for_any_arch(&self) -> bool {
        matches!(self.arch.as_str(), "all" | "noarch")
    }

    pub fn installed_size(&self) -> u64 {
        self.entries.iter().filter_map(Entry::content).map(Content::size).sum()
    }

    pub fn relations(&self, kind: RelationKind) -> impl Iterator<Item = &Relation> {
        self.relations.iter().filter(move |relation| relation.kind == kind)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PackageVersion {
    /// Only other people's packages have one.
    pub epoch: Option<u32>,
    pub upstream: String,
    /// Empty in a native deb.
    pub release: String,
}

impl fmt::Display for PackageVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let epoch = self.epoch.map(|epoch| format!("{epoch}:")).unwrap_or_default();
        let dash = if self.release.is_empty() { "" } else { "-" };
        f.pad(&format!("{epoch}{}{dash}{}", self.upstream, self.release))
    }
}

/// The descriptive fields. One that a package lacks is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct About {
    pub summary: String,
    pub description: String,
    pub maintainer: String,
    pub vendor: String,
    pub license: String,
    pub homepage: String,
    /// The text of the newest changelog entry.
    pub changelog: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RelationKind {
    Depends,
    Recommends,
    Provides,
    Conflicts,
    /// `Obsoletes` on rpm.
    Replaces,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Relation {
    pub kind: RelationKind,
    /// From a reader, this may be a whole expression with alternatives.
    pub name: String,
    pub bound: Option<(Comparison, String)>,
}

impl Relation {
    /// As the format's own tools take it.
    pub fn spelled_in(&self, format: Format) -> String {
        match (&self.bound, format) {
            (Some((comparison, version)), Format::Deb) => {
                format!("{} ({} {version})", self.name, comparison.deb_symbol())
            }
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.bound {
            Some((comparison, version)) => {
                write!(f, "{} {} {version}", self.name, comparison.symbol())
            }
            None => f.write_str(&self.name),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Comparison {
    Less,
    AtMost,
    Equal,
    AtLeast,
    Greater,
}

impl Comparison {
    pub const ALL: [Self; 5] =
        [Self::Less, Self::AtMost, Self::Equal, Self::AtLeast, Self::Greater];

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Equal => "=",
            Self::AtLeast => ">=",
            Self::Greater => ">",
        }
    }

    /// dpkg reads a lone `<` as `<=`.
    pub fn deb_symbol(self) -> &'static str {
        match self {
            Self::Less => "<<",
            Self::Greater => ">>",
            other => other.symbol(),
        }
    }

    /// Takes either format's spelling.
    pub fn from_symbol(symbol: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| symbol == it.symbol() || symbol == it.deb_symbol())
    }
}

/// When a maintainer script runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hook {
    PreInstall,
    PostInstall,
    PreRemove,
    PostRemove,
    /// rpm only.
    PreTransaction,
    /// rpm only: after the old package's scripts, on an upgrade.
    PostTransaction,
}

impl Hook {
    pub const ALL: [Self; 6] = [
        Self::PreInstall,
        Self::PostInstall,
        Self::PreRemove,
        Self::PostRemove,
        Self::PreTransaction,
        Self::PostTransaction,
    ];

    pub fn name_in(self, format: Format) -> &'static str {
        match (self, format) {
            (Self::PreInstall, Format::Deb) => "preinst",
            (Self::PostInstall, Format::Deb) => "postinst",
            (Self::PreRemove, Format::Deb) => "prerm",
            (Self::PostRemove, Format::Deb) => "postrm",
            (Self::PreInstall, Format::Rpm) => "pre",
            (Self::PostInstall, Format::Rpm) => "post",
            (Self::PreRemove, Format::Rpm) => "preun",
            (Self::PostRemove, Format::Rpm) => "postun",
            (Self::PreTransaction, _) => "pretrans",
            (Self::PostTransaction, _) => "posttrans",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub path: InstallPath,
    pub kind: EntryKind,
    /// The permission bits alone.
    pub mode: u32,
    pub role: Role,
    /// `user:group`, where that is not `root:root`. Only other people's packages have one.
    pub owner: Option<String>,
}

impl Entry {
    pub fn new(path: InstallPath, kind: EntryKind, mode: u32) -> Self {
        Self { path, kind, mode, role: Role::Plain, owner: None }
    }

    pub fn content(&self) -> Option<&Content> {
        match &self.kind {
            EntryKind::File(content) => Some(content),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum EntryKind {
    Directory,
    File(Content),
    Symlink(String),
    /// A device, a FIFO or an rpm ghost, in words.
    Other(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Plain,
    /// A conffile, or `config(noreplace)`: upgrades keep the admin's edits.
    Config,
    /// rpm's plain `config`, which an upgrade may replace.
    ReplacedConfig,
    License,
}

#[derive(Clone, Debug)]
pub enum Content {
    Bytes(Arc<[u8]>),
    /// A binary that we are packaging.
    Blob(Arc<Blob>),
    /// A large file that a reader hashed and did not keep.
    Summary {
        size: u64,
        sha256: String,
        facts: Option<BinaryFacts>,
    },
}

impl Content {
    pub fn size(&self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::Blob(blob) => blob.size,
            Self::Summary { size, .. } => *size,
        }
    }
}
