//! A binary that is packaged from disk and never held in memory.

use std::path::PathBuf;

use super::{Arch, Series, Version};

#[derive(Debug)]
pub struct Blob {
    pub path: PathBuf,
    pub size: u64,
    pub facts: BinaryFacts,
}

/// What a Linux executable says about itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BinaryFacts {
    pub arch: Arch,
    /// The newest glibc symbol version that it needs; none for a static binary.
    pub glibc: Option<Series>,
    /// Every version that was stamped in at link time. A Kubernetes binary has exactly one.
    pub versions: Vec<Version>,
    /// When it was built, or else committed, in seconds since 1970.
    pub date: Option<u32>,
    /// Go's module list and build settings, as `go version -m` prints them, after a line `go\tVERSION`.
    pub go_build_info: Option<String>,
}
