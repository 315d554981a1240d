//! Writes what goes with the packages: their provenance, and any source packages.

use std::io::{BufWriter, Write};

use super::merge::Files;
use crate::base::digest::Sha256Writer;
use crate::base::error::{Error, Result};
use crate::base::output::OutputDir;
use crate::base::path::RelativePath;
use crate::base::text;
use crate::build::plan::{Plan, PlannedSource};
use crate::build::provenance;
use crate::build::record::Recorder;
use crate::format::compress::{Store, gzip};
use crate::format::deb::Tar;
use crate::format::deb::upload::{self, Sums};
use crate::format::{in_toto, rpm};
use crate::manifest::{
    Artifact, Attachment, AttachmentKind, InputRecord, settings_sha256, statement_of,
};
use crate::model::{
    Compressor, Content, Distro, EARLIEST_TIMESTAMP, Entry, Format, Package, PackageArch,
    SourcePackage,
};

const README: &str = "This source package holds binaries that were built elsewhere. They are in the folder binaries-REVISION.\n";

struct Attacher<'a> {
    plan: &'a Plan,
    store: &'a Store,
    out: &'a OutputDir,
    files: &'a mut Files,
    attachments: Vec<Attachment>,
}

/// What a file is attached to.
#[derive(Clone, Copy)]
struct Owner<'a> {
    distro: &'a Distro,
    package: &'a Package,
    arch: PackageArch,
}

/// `artifacts` are in the plan's order. Source packages need them all to be in `files`.
pub fn attach(
    plan: &Plan,
    artifacts: &[Artifact],
    inputs: &[InputRecord],
    recorder: &Recorder,
    store: &Store,
    out: &OutputDir,
    files: &mut Files,
) -> Result<Vec<Attachment>> {
    let mut attacher = Attacher { plan, store, out, files, attachments: Vec::new() };
    let settings = &settings_sha256(&plan.stored_settings).map_err(Error::machine)?;
    for ((set, package), artifact) in plan.packages().zip(artifacts) {
        let owner = Owner { distro: &set.distro, package, arch: package.arch };
        attacher.add_provenance(owner, &[package], (&artifact.path, &artifact.sha256), settings)?;
    }
    // dpkg-source reads no zstd.
    let needs_xz = plan.settings.compression.compressor == Compressor::Zstd
        && plan.source_packages.iter().any(|it| it.source.binaries.is_some());
    let xz = || {
        let (filter, scratch) = (plan.settings.xz_filter, out.scratch());
        let store = Store::new(super::blobs(plan), Compressor::Xz.into(), filter, scratch);
        store.prepare(super::blobs(plan), &indicatif::ProgressBar::hidden()).map(|()| store)
    };
    let xz = needs_xz.then(xz).transpose()?;
    for PlannedSource { distro, source, uses } in &plan.source_packages {
        let owner = Owner { distro, package: &source.package, arch: PackageArch::All };
        let is_built =
            |it: &Package| it.name == source.package.name && it.version == source.package.version;
        let built = Vec::from_iter(
            plan.packages()
                .filter(|(set, it)| set.distro.id == distro.id && is_built(it))
                .map(|(_, it)| it),
        );
        let (path, sha256) = match distro.format {
            Format::Deb => {
                attacher.add_debian(owner, source, &built, xz.as_ref().unwrap_or(store))?
            }
            Format::Rpm => {
                attacher.add(owner, AttachmentKind::SourceRpm, &source.file_name(), &|out| {
                    Ok(rpm::write_source(source, store, out)?)
                })?
            }
        };
        let recipe = &plan.source_of(&source.package)?.package;
        let inputs: Vec<&InputRecord> = inputs.iter().filter(|it| it.package == *recipe).collect();
        if let Some(listed) = attacher.attachments.iter_mut().rfind(|it| it.path == path) {
            listed.record = Some(recorder.source_record(&inputs, distro, uses.clone())?);
        }
        attacher.add_provenance(owner, &built, (&path, &sha256), settings)?;
    }
    Ok(attacher.attachments)
}

type Writing<'a> = &'a dyn Fn(&mut dyn Write) -> Result<()>;

impl Attacher<'_> {
    /// Puts it in the distro's folder, and returns its path and digest.
    fn add(
        &mut self,
        owner: Owner<'_>,
        kind: AttachmentKind,
        name: &str,
        write: Writing<'_>,
    ) -> Result<(RelativePath, String)> {
        self.add_at(owner, kind, format!("{}/{name}", owner.distro.id).parse()?, write)
    }

    fn add_at(
        &mut self,
        owner: Owner<'_>,
        kind: AttachmentKind,
        path: RelativePath,
        write: Writing<'_>,
    ) -> Result<(RelativePath, String)> {
        let (staged, (sha256, _)) = self.out.stage(|file| {
            let mut writer = Sha256Writer::new(BufWriter::with_capacity(1 << 16, file));
            write(&mut writer)?;
            writer.flush()?;
            Ok(writer.finish())
        })?;
        let Owner { distro, package, arch } = owner;
        self.files.insert(path.clone(), staged);
        self.attachments.push(Attachment {
            path: path.clone(),
            kind,
            package: package.name.value.clone(),
            distro: distro.id.clone(),
            arch,
            version: package.version.to_string(),
            sha256: sha256.clone(),
            unsigned_sha256: None,
            record: None,
        });
        Ok((path, sha256))
    }

    fn add_provenance(
        &mut self,
        owner: Owner<'_>,
        packages: &[&Package],
        (path, sha256): (&RelativePath, &str),
        settings: &str,
    ) -> Result<()> {
        let predicate =
            provenance::predicate(self.plan, owner.distro, packages, settings, self.store)?;
        let statement = in_toto::statement(path.file_name(), sha256, predicate);
        self.add_at(owner, AttachmentKind::Provenance, statement_of(path).parse()?, &|out| {
            Ok(out.write_all(&statement)?)
        })
        .map(drop)
    }

    fn sums(&self, distro: &Distro, name: &str) -> Result<Sums> {
        let staged = self
            .files
            .get(&*format!("{}/{name}", distro.id))
            .ok_or_else(|| Error::machine(format!("{name} was not written")))?;
        Ok(Sums::of(name, text::open(&self.out.staged_path(staged))?)?)
    }

    fn add_listed(
        &mut self,
        owner: Owner<'_>,
        kind: AttachmentKind,
        name: &str,
        write: Writing<'_>,
    ) -> Result<Sums> {
        self.add(owner, kind, name, write)?;
        self.sums(owner.distro, name)
    }

    /// Returns the path and digest of the `.dsc`.
    fn add_debian(
        &mut self,
        owner: Owner<'_>,
        source: &SourcePackage,
        built: &[&Package],
        store: &Store,
    ) -> Result<(RelativePath, String)> {
        let Package { name, version, timestamp, entries, .. } = &source.package;
        let (original, kind) =
            (format!("{name}_{}.orig", version.upstream), AttachmentKind::Tarball);
        // Every revision shares this one, so no setting may change it.
        let readme = Entry::file(
            format!("/{name}-{}/README", version.upstream).parse()?,
            Content::Bytes(README.as_bytes().into()),
            0o644,
        );
        let plain =
            |entries: &[Entry], time| gzip(&Tar::of_source(time).with(entries).into_bytes(), 9);
        let mut tarballs =
            vec![self.add_listed(owner, kind, &format!("{original}.tar.gz"), &|out| {
                Ok(out.write_all(&plain(std::slice::from_ref(&readme), EARLIEST_TIMESTAMP)?)?)
            })?];
        if let Some((component, entries)) = &source.binaries {
            let file =
                format!("{original}-{component}.tar.{}", store.compression.compressor.extension());
            let write = |out: &mut dyn Write| {
                Ok(store.compress(&Tar::of_source(*timestamp).with(entries))?.write_to(out)?)
            };
            tarballs.push(self.add_listed(owner, kind, &file, &write)?);
        }
        tarballs.push(self.add_listed(
            owner,
            kind,
            &format!("{name}_{version}.debian.tar.gz"),
            &|out| Ok(out.write_all(&plain(entries, *timestamp)?)?),
        )?);

        let text = upload::dsc(source, &tarballs);
        let dsc = self.add_listed(owner, AttachmentKind::Dsc, &source.file_name(), &|out| {
            Ok(out.write_all(text.as_bytes())?)
        })?;
        let debs = built
            .iter()
            .map(|it| self.sums(owner.distro, &it.file_name()))
            .collect::<Result<Vec<_>>>()?;
        let stem = match source.arch_names()[..] {
            [arch] => format!("{name}_{version}_{arch}"),
            _ => format!("{name}_{version}_multi"),
        };
        let text = upload::buildinfo(
            source,
            &[std::slice::from_ref(&dsc), &debs].concat(),
            &self.plan.kubesmith,
        );
        let buildinfo = self.add_listed(
            owner,
            AttachmentKind::Buildinfo,
            &format!("{stem}.buildinfo"),
            &|out| Ok(out.write_all(text.as_bytes())?),
        )?;
        let text =
            upload::changes(source, &[vec![dsc.clone()], tarballs, debs, vec![buildinfo]].concat());
        self.add(owner, AttachmentKind::Changes, &format!("{stem}.changes"), &|out| {
            Ok(out.write_all(text.as_bytes())?)
        })?;
        Ok((format!("{}/{}", owner.distro.id, dsc.name).parse()?, dsc.sha256))
    }
}
