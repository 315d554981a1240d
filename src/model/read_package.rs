//! A package as we have read it, ours or anyone's. The readers make it, and the checks take it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{
    About, BinaryFacts, Body, Compressor, Content, Entry, Format, Hook, InstallPath, Package,
    PackageVersion, Relation, RelationKind, Role, Version,
};

#[derive(Clone, Debug)]
pub struct ReadPackage {
    pub format: Format,
    pub name: String,
    pub version: PackageVersion,
    /// As the format spells it, since it may say `all` or `armhf`.
    pub arch: String,
    pub about: About,
    pub relations: Vec<Relation>,
    pub scripts: BTreeMap<Hook, String>,
    /// Sorted by path.
    pub entries: Vec<ReadEntry>,
    /// Seconds since 1970.
    pub timestamp: u32,
    pub extras: Extras,
}

/// What a package file holds that the two formats do not share.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    /// A deb's control file, as written.
    pub control: String,
    /// The remaining header fields, by lower-case name.
    pub fields: BTreeMap<String, String>,
    /// Triggers and the like, by the format's name for them.
    pub scripts: BTreeMap<String, String>,
    pub compressor: Option<Compressor>,
    /// Whether it carries a signature, good or bad.
    pub signed: bool,
    /// A `.dsc` or a source rpm.
    pub is_source: bool,
    /// The paths that an rpm's header lists. Another rpm may depend on any of them.
    pub provided_paths: Vec<InstallPath>,
}

impl ReadPackage {
    pub fn file_name(&self) -> String {
        self.format.file_name(&self.name, &self.version, &self.arch)
    }

    /// As a repository has it. Neither format has the epoch there.
    pub fn usual_name(&self) -> String {
        let version = PackageVersion { epoch: None, ..self.version.clone() };
        match self.extras.is_source {
            true => self.format.source_file_name(&self.name, version),
            false => self.format.file_name(&self.name, version, &self.arch),
        }
    }

    /// The X.Y.Z that its version stands for.
    pub fn stated_version(&self) -> Option<Version> {
        // Debian's way to go back to an older release without an epoch.
        let real = self.version.upstream.rsplit("really").next()?;
        Version::leading(real.trim_start_matches(['.', '-', '+']))
    }

    pub fn is_for_any_arch(&self) -> bool {
        matches!(self.arch.as_str(), "all" | "noarch")
    }

    pub fn relations(&self, kind: RelationKind) -> impl Iterator<Item = &Relation> {
        self.relations.iter().filter(move |relation| relation.kind == kind)
    }
}

#[derive(Clone, Debug)]
pub struct ReadEntry {
    pub path: InstallPath,
    pub kind: EntryKind,
    /// The permission bits alone.
    pub mode: u32,
    pub role: Role,
    /// `user:group`, where that is not `root:root`.
    pub owner: Option<String>,
}

impl ReadEntry {
    pub fn content(&self) -> Option<&ReadContent> {
        match &self.kind {
            EntryKind::File(content) => Some(content),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum EntryKind {
    Directory,
    File(ReadContent),
    Symlink(String),
    /// A device, a FIFO or an rpm ghost, in words.
    Other(&'static str),
}

#[derive(Clone, Debug)]
pub enum ReadContent {
    Bytes(Arc<[u8]>),
    /// An executable or a large file, which was not kept. It has no digest until its package is written.
    Summary {
        size: u64,
        sha256: Option<String>,
        facts: Option<BinaryFacts>,
    },
}

impl ReadContent {
    pub fn size(&self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::Summary { size, .. } => *size,
        }
    }
}

/// What a reader would find, so that the checks can run before anything is written.
impl From<&Package> for ReadPackage {
    fn from(package: &Package) -> Self {
        Self {
            format: package.format,
            name: package.name.to_string(),
            version: package.version.clone(),
            arch: package.arch_name().to_owned(),
            about: package.about.clone(),
            relations: package.relations.clone(),
            scripts: package.scripts.clone(),
            entries: package.entries.iter().map(ReadEntry::from).collect(),
            timestamp: package.timestamp,
            extras: Extras::default(),
        }
    }
}

impl From<&Entry> for ReadEntry {
    fn from(entry: &Entry) -> Self {
        let kind = match &entry.body {
            Body::Folder => EntryKind::Directory,
            Body::Link(target) => EntryKind::Symlink(target.clone()),
            Body::File(Content::Bytes(bytes)) => {
                EntryKind::File(ReadContent::Bytes(Arc::clone(bytes)))
            }
            Body::File(Content::Blob(blob)) => {
                let facts = blob.facts.clone();
                EntryKind::File(ReadContent::Summary { size: blob.size, sha256: None, facts })
            }
        };
        let owner = (!entry.is_roots()).then(|| entry.owner().join(":"));
        Self { path: entry.path.clone(), kind, mode: entry.mode, role: entry.role, owner }
    }
}
