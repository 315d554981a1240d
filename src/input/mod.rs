//! Finds the binaries, reads what they say about themselves, and assigns them to packages.

mod candidate;
pub mod elf;
mod find;
mod gather;
mod go;
mod impostor;
mod select;
mod tarball;
mod version;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use candidate::{Candidate, check_unchanged};
pub use find::Inputs;
pub use gather::{Gathered, Gathering, Wanted};

use crate::model::{Arch, Blob, PackageName, Version};

/// All that one package needs from outside, for one architecture.
#[derive(Clone, Debug)]
pub struct Source {
    /// A key of `Settings::packages`.
    pub package: PackageName,
    pub arch: Arch,
    pub version: Version,
    pub binaries: BTreeMap<String, Arc<Blob>>,
    pub downloaded: bool,
}
