//! Builds a manifest's packages again, and compares.

mod compare;
mod inputs;
mod statements;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Serialize;

pub use compare::{Likeness, RebuiltFile};
pub use inputs::WrongInput;

use crate::base::error::{Error, Result};
use crate::base::output::OutputDir;
use crate::base::path::RelativePath;
use crate::base::ui::Ui;
use crate::build::plan::Plan;
use crate::build::record::{read_manifest, settings_to_rebuild};
use crate::build::write;
use crate::config::Product;
use crate::format::find;
use crate::manifest::{Build, InputRecord, MANIFEST, Manifest};
use crate::model::{Arch, Conventions, PackageArch, PackageName};
use compare::Copies;
use inputs::Finder;
use statements::OtherManifests;

pub struct ReproduceRequest<'a> {
    /// The file, or its folder.
    pub manifest: &'a Path,
    pub binaries: &'a [PathBuf],
    pub mirrors: &'a BTreeMap<Product, String>,
    pub against: Option<&'a Path>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Reproduction {
    pub reproduced: bool,
    /// The versions of kubesmith that made the manifest.
    pub built_with: BTreeSet<String>,
    pub inputs: Vec<WrongInput>,
    pub files: Vec<RebuiltFile>,
}

pub fn reproduce(request: &ReproduceRequest, ui: &Ui) -> Result<Reproduction> {
    let path = request.manifest;
    let path = if path.is_dir() { &path.join(MANIFEST) } else { path };
    let (manifest, _) = read_manifest(path)?;
    if manifest.builds.iter().flat_map(Build::made).next().is_none() {
        return Err(Error::input(format!("{} lists no package", path.display())));
    }
    let built_with = versions_behind(&manifest, ui);
    let published = request.against.map(|folder| published_in(folder, &manifest)).transpose()?;
    let scratch = tempfile::Builder::new().prefix("kubesmith-").tempdir()?;
    let mut finder = Finder::new(request.binaries, request.mirrors, scratch.path(), ui);
    // All of them first, so that a missing input does not wait for a long rebuild.
    let inputs = manifest.builds.iter().map(|build| {
        let mut settings = settings_to_rebuild(build);
        finder.sources(&mut settings, &used_inputs(build)).map(|sources| (settings, sources))
    });
    let inputs = inputs.collect::<Result<Vec<_>>>()?;

    let other_manifests = OtherManifests::under(request.against);
    let mut files = Vec::new();
    for (build, (settings, sources)) in manifest.builds.iter().zip(inputs) {
        let rebuilt = tempfile::tempdir_in(&scratch)?;
        let copies = Copies {
            rebuilt: rebuilt.path(),
            beside_manifest: path.parent().unwrap_or(path),
            published: published.as_deref().unwrap_or_default(),
            other_manifests: &other_manifests,
            ui,
        };
        let mut plan = Plan::new(settings, sources)?;
        // Its provenance names both.
        plan.kubesmith.clone_from(&build.kubesmith);
        plan.stored_settings = build.settings.clone();
        files.extend(rebuild(build, &plan, &copies)?);
    }
    let reproduced = files.iter().all(|file| file.status == Likeness::Identical);
    Ok(Reproduction { reproduced, built_with, inputs: finder.wrong, files })
}

fn versions_behind(manifest: &Manifest, ui: &Ui) -> BTreeSet<String> {
    const THIS: &str = env!("CARGO_PKG_VERSION");
    let versions: BTreeSet<_> =
        manifest.builds.iter().map(|build| build.kubesmith.clone()).collect();
    for version in versions.iter().filter(|version| Conventions::of(version).is_none()) {
        ui.warn(format_args!(
            "the manifest came from kubesmith {version}, and this is {THIS}; only the same version of kubesmith is sure to give the same bytes"
        ));
    }
    versions
}

/// A folder with none of the manifest's packages would pass, having been compared with nothing.
fn published_in(folder: &Path, manifest: &Manifest) -> Result<Vec<PathBuf>> {
    let files = manifest.builds.iter().flat_map(Build::digests).map(|(path, _)| path.file_name());
    // Signing changes the digests in these two, and no repository has them.
    let names = BTreeSet::from_iter(
        files.filter(|it| !it.ends_with(".buildinfo") && !it.ends_with(".changes")),
    );
    let published = find::named(folder, &|name| names.contains(name))?;
    let mut packages = manifest.builds.iter().flat_map(Build::made);
    if !packages.any(|made| published.iter().any(|it| it.ends_with(made.path().file_name()))) {
        return Err(Error::input(format!(
            "{} holds none of the manifest's packages",
            folder.display()
        )));
    }
    Ok(published)
}

/// Any file of a build, as the manifest lists it.
struct ListedFile<'a> {
    path: &'a RelativePath,
    sha256: &'a str,
    /// The name that it is published under.
    package: &'a PackageName,
    arch: PackageArch,
}

impl ListedFile<'_> {
    fn all_in(build: &Build) -> impl Iterator<Item = ListedFile<'_>> {
        let packages = build.artifacts.iter().map(|it| ListedFile {
            path: &it.path,
            sha256: it.built_sha256(),
            package: &it.package,
            arch: it.arch,
        });
        let sboms = build.sboms.iter().map(|it| ListedFile {
            path: &it.path,
            sha256: &it.sha256,
            package: &it.package,
            arch: it.arch,
        });
        let attachments = build.attachments.iter().map(|it| ListedFile {
            path: &it.path,
            sha256: it.built_sha256(),
            package: &it.package,
            arch: it.arch,
        });
        packages.chain(sboms).chain(attachments)
    }

    fn comes_from(&self, build: &Build, package: &str, arch: Arch) -> bool {
        **self.package == *build.settings.published_name(package) && self.arch.covers(arch)
    }
}

/// Leaves out those whose every file a later build replaced.
fn used_inputs(build: &Build) -> Vec<&InputRecord> {
    let is_used = |input: &&InputRecord| {
        ListedFile::all_in(build).any(|it| it.comes_from(build, &input.package, input.arch))
    };
    build.inputs.iter().filter(is_used).collect()
}

fn rebuild(build: &Build, plan: &Plan, copies: &Copies) -> Result<Vec<RebuiltFile>> {
    if !plan.sources.is_empty() {
        write::packages(plan, &OutputDir::open(copies.rebuilt, copies.ui)?, None, None, copies.ui)?;
    }
    let judge = |file: ListedFile| {
        let has_inputs =
            plan.sources.iter().any(|source| file.comes_from(build, &source.package, source.arch));
        copies.judge(file.path, file.sha256, has_inputs)
    };
    ListedFile::all_in(build).map(judge).collect()
}
