//! A set of packages that belong on one node.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::packages::PackageFile;
use crate::base::error::Result;
use crate::base::ui::Ui;
use crate::format::package_file;
use crate::model::{Arch, Distro, Version};

#[derive(Clone)]
pub struct Target {
    /// As short as it can be while no other target has it.
    pub label: String,
    pub distro: Distro,
    pub arch: Arch,
    /// One of each name. The first is the one that the others were chosen to go with.
    pub packages: Vec<PackageFile>,
    /// Their counterparts in `--upgrade-from`, if any.
    pub previous: Vec<PackageFile>,
    /// From `--with`: installed beside them, and never judged.
    pub offered: Vec<PackageFile>,
}

impl Target {
    pub fn kubernetes_version(&self) -> Option<Version> {
        self.packages.iter().find_map(PackageFile::kubernetes_version)
    }

    /// The package that ships this program, and where it puts it.
    pub fn program(&self, name: &str) -> Option<(&PackageFile, &str)> {
        program_in(&self.packages, name)
    }
}

/// Reads the entries of all their packages.
pub fn unpack<'a>(targets: impl Iterator<Item = &'a mut Target>, ui: &Ui) -> Result<()> {
    let mut by_path = BTreeMap::<PathBuf, Vec<&mut PackageFile>>::new();
    for Target { packages, previous, offered, .. } in targets {
        for file in packages.iter_mut().chain(previous).chain(offered) {
            by_path.entry(file.path.clone()).or_default().push(file);
        }
    }
    let paths = Vec::from_iter(by_path.keys().map(PathBuf::as_path));
    let packages = package_file::open_all(&paths, ui)?.into_iter().map(Arc::new);
    for (files, package) in by_path.into_values().zip(packages) {
        files.into_iter().for_each(|file| file.package = Arc::clone(&package));
    }
    Ok(())
}

pub fn program_in<'a>(set: &'a [PackageFile], name: &str) -> Option<(&'a PackageFile, &'a str)> {
    set.iter().find_map(|file| Some((file, file.program(name)?)))
}

/// The packages of `set` that are `wanted`, and those of it that they need.
pub fn with_dependencies(
    set: &[PackageFile],
    wanted: impl Fn(&PackageFile) -> bool,
) -> Vec<&PackageFile> {
    let (mut chosen, mut rest): (Vec<_>, Vec<_>) = set.iter().partition(|file| wanted(file));
    let mut done = 0;
    while let Some(&file) = chosen.get(done) {
        chosen.extend(rest.extract_if(.., |other| file.needs(other)));
        done += 1;
    }
    chosen
}

/// The packages that shape the node, and those that cannot stay without them.
pub fn central(set: &[PackageFile]) -> Vec<&PackageFile> {
    let shapers = || set.iter().filter(|file| file.shapes_the_node());
    set.iter().filter(|file| shapers().any(|it| it == *file || file.needs(it))).collect()
}

/// All that could change what a scenario sees. That leaves out kubectl, which is only a file.
pub fn active(set: &[PackageFile]) -> Vec<&PackageFile> {
    let central = central(set);
    with_dependencies(set, |file| central.contains(&file) || !file.package.scripts.is_empty())
}
