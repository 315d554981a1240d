//! Reads a manifest. One from 0.1.0 or 0.2.0 has no records, so its packages are rendered to make them.

use std::path::Path;

use super::{Recorder, kubernetes_minor};
use crate::base::error::{Error, Result};
use crate::base::path::RelativePath;
use crate::base::text;
use crate::build::render::{self, Budget, Rendering};
use crate::config::Settings;
use crate::manifest::{Artifact, Build, InputRecord, MANIFEST, Manifest, Uses};
use crate::model::{Conventions, Distro, Package};

/// With the very bytes that it was parsed from, which are what a signature covers.
pub fn read_manifest(path: &Path) -> Result<(Manifest, Vec<u8>)> {
    let bytes = text::read_bytes(path, Manifest::SIZE_LIMIT)?;
    Ok((parse_manifest(path, &bytes)?, bytes))
}

/// The folder's manifest, if it has one.
pub fn manifest_in_folder(folder: &Path) -> Result<Option<Manifest>> {
    let path = folder.join(MANIFEST);
    if !path.exists() {
        return Ok(None);
    }
    Ok(Some(read_manifest(&path)?.0))
}

pub fn parse_manifest(path: &Path, bytes: &[u8]) -> Result<Manifest> {
    let mut manifest = Manifest::parse_as_written(path, bytes)?;
    // One for all builds, so that a stranger's manifest cannot cost more by having many.
    let budget = Budget::default();
    for index in 0..manifest.builds.len() {
        if !manifest.builds[index].has_records {
            let reused = reused_by(&manifest, index);
            let build = &mut manifest.builds[index];
            build.reused = reused;
            add_records(build, &budget).map_err(|error| error.context(path.display()))?;
        }
    }
    Ok(manifest)
}

/// The settings that give a build's bytes again.
pub fn settings_to_rebuild(build: &Build) -> Settings {
    let conventions = Conventions::of(&build.kubesmith).unwrap_or_default();
    Settings { conventions, ..build.settings.clone() }
}

/// The packages that one build would have written, had another not been listing them.
fn reused_by(manifest: &Manifest, index: usize) -> Vec<RelativePath> {
    let build = &manifest.builds[index];
    let settings = settings_to_rebuild(build);
    let would_write = |artifact: &Artifact| {
        let (Some(input), Ok(distro)) = (build.input_of(artifact), build.distro_of(artifact))
        else {
            return false;
        };
        render::version(&settings, &input.without_binaries(), distro).to_string()
            == artifact.version
    };
    let others = manifest.builds.iter().enumerate().filter(|(other, _)| *other != index);
    let listed = others.flat_map(|(_, other)| &other.artifacts);
    listed.filter(|artifact| would_write(artifact)).map(|artifact| artifact.path.clone()).collect()
}

fn add_records(build: &mut Build, budget: &Budget) -> Result<()> {
    let settings = settings_to_rebuild(build);
    let recorder = Recorder::new(&settings, &build.kubesmith)?;
    for index in 0..build.artifacts.len() {
        let artifact = &build.artifacts[index];
        let input = build.input_of(artifact).ok_or_else(|| no_input(&artifact.path))?;
        let distro = build.distro_of(artifact)?;
        let (package, rendering) = render_again(&settings, input, distro, budget)?;
        build.artifacts[index].record = recorder.record(input, distro, &package, &rendering)?;
    }
    for index in 0..build.attachments.len() {
        let attachment = &build.attachments[index];
        if attachment.kind.is_source_package() {
            let distro = build.distro_named(&attachment.distro)?;
            let inputs = build.inputs_of(&attachment.package);
            let first = inputs.first().ok_or_else(|| no_input(&attachment.path))?;
            let uses = uses_of_source(&settings, first, &inputs, distro, budget)?;
            build.attachments[index].record = Some(recorder.source_record(&inputs, distro, uses)?);
        }
    }
    build.kubernetes_minor = kubernetes_minor(&settings, &build.inputs);
    build.has_records = true;
    Ok(())
}

fn render_again(
    settings: &Settings,
    input: &InputRecord,
    distro: &Distro,
    budget: &Budget,
) -> Result<(Package, Rendering)> {
    let source = input.with_placeholders();
    let (package, mut rendering) = render::package(settings, &source, distro, budget)?;
    // The templates of those versions looked at kubelet's arguments for every service.
    if rendering.uses.kubelet_args && !settings.kubelet.words().is_empty() {
        let without = Settings { kubelet: Default::default(), ..settings.clone() };
        let other = render::package(&without, &source, distro, budget);
        rendering.uses.kubelet_args = !other.is_ok_and(|(other, _)| other == package);
    }
    Ok((package, rendering))
}

fn uses_of_source(
    settings: &Settings,
    first: &InputRecord,
    inputs: &[&InputRecord],
    distro: &Distro,
    budget: &Budget,
) -> Result<Uses> {
    let mut uses = Uses::default();
    let mut packages: Vec<Package> = Vec::new();
    for input in inputs {
        let (package, rendering) = render_again(settings, input, distro, budget)?;
        uses.add(&rendering.uses);
        if packages.iter().all(|other| other.arch != package.arch) {
            packages.push(package);
        }
    }
    let packages: Vec<&Package> = packages.iter().collect();
    let (_, own) =
        render::source_package(settings, &first.with_placeholders(), distro, &packages, budget)?;
    uses.add(&own);
    Ok(uses)
}

fn no_input(path: &str) -> Error {
    Error::input(format!("the manifest has no input for {path}"))
}
