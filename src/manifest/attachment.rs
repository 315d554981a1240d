//! The files of a build that are no packages, and that belong to one version of one on one distro.

use serde::{Deserialize, Serialize};

use super::SourceRecord;
use crate::base::path::RelativePath;
use crate::model::{DistroId, PackageArch, PackageName};

pub const STATEMENT_SUFFIX: &str = ".intoto.json";
pub const ENVELOPE_SUFFIX: &str = ".dsse.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Attachment {
    pub path: RelativePath,
    pub kind: AttachmentKind,
    pub package: PackageName,
    pub distro: DistroId,
    /// `all` for what covers every architecture of its build.
    pub arch: PackageArch,
    pub version: String,
    pub sha256: String,
    /// Present once signing has changed the file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unsigned_sha256: Option<String>,
    /// A source package has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record: Option<SourceRecord>,
}

/// Each may hold the digests of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AttachmentKind {
    Tarball,
    SourceRpm,
    Dsc,
    Buildinfo,
    Changes,
    Provenance,
}

impl AttachmentKind {
    pub fn is_source_package(self) -> bool {
        matches!(self, Self::SourceRpm | Self::Dsc)
    }
}

impl Attachment {
    /// Whether the two belong to one version of one package on one distro.
    pub fn is_beside(&self, other: &Self) -> bool {
        self.distro == other.distro
            && self.package == other.package
            && self.version == other.version
    }

    /// The digest that a rebuild must match.
    pub fn built_sha256(&self) -> &str {
        self.unsigned_sha256.as_ref().unwrap_or(&self.sha256)
    }
}

/// Where a build folder has the provenance of one of its files.
pub fn statement_of(path: &str) -> String {
    format!("provenance/{path}{STATEMENT_SUFFIX}")
}

/// The file that a statement is about. `None` for any other path.
pub fn subject_of(statement: &str) -> Option<&str> {
    statement.strip_prefix("provenance/")?.strip_suffix(STATEMENT_SUFFIX)
}

pub fn envelope_of(statement: &str) -> String {
    format!("{}{ENVELOPE_SUFFIX}", statement.trim_end_matches(STATEMENT_SUFFIX))
}
