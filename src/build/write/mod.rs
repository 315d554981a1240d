//! Carries out a plan.

pub mod advice;
mod attachments;
mod merge;
mod stage;
mod tree;
mod unchanged;

use std::collections::BTreeSet;
use std::io::{BufWriter, Write};
use std::num::NonZeroUsize;

use rayon::prelude::*;

pub use stage::stage;

use super::plan::{PackageSet, Plan};
use super::record::{Recorder, kubernetes_minor};
use super::{input, sbom};
use crate::base::digest::{self, Sha256Writer};
use crate::base::error::{Error, Result};
use crate::base::output::{OutputDir, Staged};
use crate::base::sync::on_threads;
use crate::base::ui::Ui;
use crate::format::compress::Store;
use crate::format::package_file;
use crate::manifest::{Artifact, Build, Manifest, Record, Sbom};
use crate::model::{Blob, Package, Source};

const THREAD_LIMIT: usize = 256;

/// Adds the plan's packages to `out`, whose manifest is `earlier`, and returns them as the manifest now lists them.
/// With no `jobs`, it uses every core.
pub fn packages(
    plan: &Plan,
    out: &OutputDir,
    earlier: Option<Manifest>,
    jobs: Option<NonZeroUsize>,
    ui: &Ui,
) -> Result<Vec<Artifact>> {
    earlier.as_ref().unwrap_or(&Manifest::new(Vec::new())).check_owns_checksums(out.root())?;
    let threads = jobs.map_or(0, |jobs| jobs.get().min(THREAD_LIMIT));
    let staged = on_threads(threads, || stage_all(plan, earlier.as_ref(), out, ui));
    // First, since a change would explain any other failure.
    blobs(plan).try_for_each(input::check_unchanged)?;
    let (build, files) = staged?;
    merge::merge(out, earlier, build, files)
}

fn blobs(plan: &Plan) -> impl Iterator<Item = &Blob> {
    // The manifest needs the digest even of a binary that no format's package took.
    let binaries =
        plan.sources.iter().flat_map(|source| source.binaries.values()).map(AsRef::as_ref);
    let mut seen = BTreeSet::new();
    binaries
        .chain(plan.packages().flat_map(|(_, it)| it.blobs()))
        .filter(move |it| seen.insert(&it.path))
}

fn stage_all(
    plan: &Plan,
    earlier: Option<&Manifest>,
    out: &OutputDir,
    ui: &Ui,
) -> Result<(Build, merge::Files)> {
    let settings = &plan.settings;
    let store = Store::new(blobs(plan), *settings.compression, settings.xz_filter, out.scratch());
    let packages =
        Vec::from_iter(plan.packages().zip(unchanged::find(plan, earlier, &store, out)?));
    let new = || packages.iter().filter(|(_, old)| old.is_none()).map(|((_, package), _)| package);
    let needed = BTreeSet::from_iter(new().flat_map(|it| it.blobs()).map(|it| &it.path));
    let needed = blobs(plan).filter(|it| needed.contains(&it.path)).inspect(|blob| {
        ui.detail(format_args!("compressing {} with {}", blob.label, settings.compression));
    });
    store.prepare(needed, &ui.byte_progress("compressing", 0))?;
    store.hash(blobs(plan))?;
    let inputs = plan.input_records(|blob| Ok(store.blob_sha256(blob)?))?;
    let recorder = Recorder::new(settings, &plan.kubesmith)?;

    let progress = ui.byte_progress("writing", new().map(|it| it.installed_size()).sum());
    let staged = packages.into_par_iter().with_max_len(1).map(|((set, package), old)| {
        if let Some(old) = old {
            ui.detail(format_args!("keeping {}, which is unchanged", package.file_name()));
            return Ok((old, None));
        }
        ui.detail(format_args!("writing {}", package.file_name()));
        let input = plan.input_of(package, &inputs)?;
        let record = recorder.record(input, &set.distro, package, set.rendering_of(package))?;
        let (artifact, file) = stage_package(plan, set, package, record, &store, out)?;
        progress.inc(package.installed_size());
        Ok((artifact, Some(file)))
    });
    let mut files = merge::Files::new();
    let mut artifacts = Vec::new();
    for (artifact, file) in staged.collect::<Result<Vec<_>>>()? {
        files.extend(file.map(|file| (artifact.path.clone(), file)));
        artifacts.push(artifact);
    }
    let attachments =
        attachments::attach(plan, &artifacts, &inputs, &recorder, &store, out, &mut files)?;
    let mut sboms = Vec::new();
    for source in &plan.sources {
        let (sbom, file) = stage_sbom(plan, source, &store, out)?;
        if files.insert(sbom.path.clone(), file).is_none() {
            sboms.push(sbom);
        }
    }
    let build = Build {
        kubesmith: plan.kubesmith.clone(),
        has_records: true,
        kubernetes_minor: kubernetes_minor(settings, &inputs),
        artifacts,
        reused: Vec::new(),
        sboms,
        attachments,
        inputs,
        settings: plan.stored_settings.clone(),
    };
    Ok((build, files))
}

fn stage_package(
    plan: &Plan,
    set: &PackageSet,
    package: &Package,
    record: Record,
    store: &Store,
    out: &OutputDir,
) -> Result<(Artifact, Staged)> {
    let (file, (sha256, size)) = out.stage(|file| {
        let mut buffered = BufWriter::with_capacity(1 << 16, file);
        let mut writer = Sha256Writer::new(&mut buffered);
        package_file::write(package, store, &mut writer)?;
        writer.flush()?;
        Ok(writer.finish())
    })?;
    let artifact = Artifact {
        path: set.path_of(package)?,
        package: package.name.value.clone(),
        distro: set.distro.id.clone(),
        format: package.format,
        arch: package.arch,
        version: package.version.to_string(),
        size,
        sha256,
        unsigned_sha256: None,
        plan_sha256: Some(unchanged::plan_sha256(plan, package, store)?),
        record,
    };
    Ok((artifact, file))
}

fn stage_sbom(
    plan: &Plan,
    source: &Source,
    store: &Store,
    out: &OutputDir,
) -> Result<(Sbom, Staged)> {
    let name = plan.settings.published_name(&source.package);
    let found = plan
        .packages()
        .find(|(_, package)| package.arch.covers(source.arch) && **package.name == *name);
    let (_, package) = found.ok_or_else(|| Error::input("the build has no distro"))?;
    let document = sbom::document(package, plan.settings.conventions, |blob| {
        store.blob_sha256(blob).unwrap_or_default()
    });
    let path = sbom::path(&plan.settings, source, package.arch).parse()?;
    let sbom = Sbom {
        path,
        package: name.parse()?,
        arch: package.arch,
        sha256: digest::sha256(&document),
    };
    Ok((sbom, out.stage_bytes(&document)?))
}
