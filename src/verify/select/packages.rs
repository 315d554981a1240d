//! Package files, and what a manifest or their own contents say about them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use crate::base::error::{Error, Result};
use crate::build::record::manifest_in_folder;
use crate::config::Distros;
use crate::format::{find, package_file};
use crate::manifest::built_by::{BuiltBy, Manifests};
use crate::model::{Arch, Distro, ReadEntry, ReadPackage, Relation, RelationKind, Version};

/// The packages that carry Kubernetes' own version.
pub const KUBERNETES: [&str; 3] = ["kubelet", "kubeadm", "kubectl"];

#[derive(Clone)]
pub struct PackageFile {
    pub path: PathBuf,
    /// Its entries are empty until [`super::target::unpack`].
    pub package: Arc<ReadPackage>,
    /// `None` when it does not say, as with upstream's.
    pub distro: Option<Distro>,
    /// `None` when no manifest lists it.
    pub built_by: Option<Arc<BuiltBy>>,
}

impl PartialEq for PackageFile {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

impl PackageFile {
    pub fn name(&self) -> &str {
        &self.package.name
    }

    /// Its name in the config file, which a build may have published under another.
    pub fn recipe_name(&self) -> &str {
        self.built_by.as_ref().map_or(self.name(), |it| &it.record.recipe)
    }

    pub fn version(&self) -> String {
        self.package.version.to_string()
    }

    pub fn kubernetes_version(&self) -> Option<Version> {
        KUBERNETES
            .contains(&self.recipe_name())
            .then(|| self.package.version.upstream.parse().ok())?
    }

    pub fn is_for(&self, distro: &Distro) -> bool {
        self.package.format == distro.format
            && self.distro.as_ref().is_none_or(|own| own.id == distro.id || own.id.is_any())
    }

    pub fn is_for_any_distro(&self) -> bool {
        self.distro.as_ref().is_some_and(|own| own.id.is_any())
    }

    pub fn suits(&self, distro: &Distro, arch: Arch) -> bool {
        self.is_for(distro)
            && (self.package.is_for_any_arch() || self.package.arch == arch.name_in(distro.format))
    }

    /// Where it installs the executable of this name.
    pub fn program(&self, name: &str) -> Option<&str> {
        // Completions and environment files share their program's name.
        let is_program = |entry: &&ReadEntry| {
            entry.mode & 0o111 != 0
                && !entry.path.starts_with("/etc/")
                && !entry.path.contains("/share/")
        };
        let mut named = self.files().filter(|entry| entry.path.name() == name);
        named.find(is_program).map(|entry| &*entry.path)
    }

    pub fn files(&self) -> impl Iterator<Item = &ReadEntry> {
        self.package.entries.iter().filter(|entry| entry.content().is_some())
    }

    /// Its service units, without the templates that cannot be started as they are.
    pub fn units(&self) -> impl Iterator<Item = &ReadEntry> {
        self.files().filter(|entry| {
            let (folder, name) = (entry.path.folder(), entry.path.name());
            folder.ends_with("/systemd/system/")
                && name.ends_with(".service")
                && !name.contains('@')
        })
    }

    /// Whether it holds kubelet, a unit, or kubelet's configuration or data.
    pub fn shapes_the_node(&self) -> bool {
        let is_state = |path: &str| {
            path.contains("kube") && (path.starts_with("/etc/") || path.starts_with("/var/"))
        };
        let matters = |entry: &ReadEntry| is_state(&entry.path) || entry.path.contains("/systemd/");
        self.program("kubelet").is_some() || self.package.entries.iter().any(matters)
    }

    pub fn needs(&self, other: &Self) -> bool {
        self.dependencies().any(|need| other.answers(&need.name))
    }

    /// Whether it goes by a name in `dependency`, which may list alternatives.
    pub fn answers(&self, dependency: &str) -> bool {
        let provided = self.package.relations(RelationKind::Provides).map(|it| it.name.as_str());
        let mut names = provided.chain([self.name()]);
        names.any(|name| {
            name == dependency
                || dependency.split([' ', '|', '(', ')', ':']).any(|word| word == name)
        })
    }

    pub fn dependencies(&self) -> impl Iterator<Item = &Relation> {
        self.package.relations(RelationKind::Depends)
    }
}

/// Reads the headers of every package at `paths`, each once.
pub fn read_all(paths: &[PathBuf], distros: &Distros) -> Result<Vec<PackageFile>> {
    let mut manifests = Manifests::new(manifest_in_folder);
    let mut files = BTreeMap::new();
    for path in find::packages(paths)? {
        let package = package_file::metadata(&path)?;
        let built_by = manifests.describe(&path)?.map(Arc::new);
        let distro = match &built_by {
            Some(built_by) => Some(built_by.distro.clone()),
            None => tagged_distro(&package, distros),
        };
        let real_path = fs_err::canonicalize(&path).map_err(Error::reading)?;
        files.entry(real_path).or_insert(PackageFile {
            path,
            package: Arc::new(package),
            distro,
            built_by,
        });
    }
    Ok(files.into_values().collect())
}

/// The distro whose tag ends the release field, as in `1.el9`.
fn tagged_distro(package: &ReadPackage, distros: &Distros) -> Option<Distro> {
    let is_tagged =
        |distro: &&Distro| package.version.release.ends_with(&format!(".{}", distro.dist_tag));
    let mut same_format = distros.all().iter().filter(|distro| distro.format == package.format);
    same_format.find(is_tagged).cloned()
}
