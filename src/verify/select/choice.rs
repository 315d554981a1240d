//! Which packages and hosts the user asks for.

use std::path::PathBuf;

use crate::model::{Arch, VersionRequest};

/// An empty list leaves that choice open.
#[derive(Clone)]
pub struct Choice {
    pub paths: Vec<PathBuf>,
    pub distros: Vec<String>,
    pub arches: Vec<Arch>,
    pub kubernetes_version: Option<VersionRequest>,
    /// Each distro as the user wrote it, and its image.
    pub images: Vec<(String, String)>,
    pub upgrade_from: Option<PathBuf>,
    pub with: Vec<PathBuf>,
}

impl Choice {
    /// `all` names none.
    pub fn names_distros(&self) -> bool {
        !self.distros.is_empty()
            && !self.distros.iter().any(|name| name.trim().eq_ignore_ascii_case("all"))
    }
}
