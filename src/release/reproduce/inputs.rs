//! Finds the very binaries and large files that a build recorded. Only their digests count.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::ui::Ui;
use crate::base::{digest, text, walk};
use crate::build::input::{Candidate, Gathering, Inputs, Wanted};
use crate::config::{LargeFile, Product, Settings};
use crate::manifest::{InputFile, InputRecord};
use crate::model::{Arch, PackageName, Source, VersionRequest};

/// A binary that has an input's name, but other bytes.
#[derive(PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct WrongInput {
    pub package: PackageName,
    pub arch: Arch,
    pub name: String,
    pub path: String,
    pub expected_sha256: String,
    pub found_sha256: String,
}

pub struct Finder<'a> {
    binaries: &'a [PathBuf],
    mirrors: &'a BTreeMap<Product, String>,
    /// Where tarballs are unpacked.
    scratch: &'a Path,
    ui: &'a Ui,
    /// Each file is hashed once, however many builds use it.
    digests: BTreeMap<PathBuf, String>,
    /// Why the last of `binaries` that held none of a build's inputs was passed over.
    passed_over: Option<Error>,
    /// Everything under `binaries` by name, once a large file has been looked for.
    all_files: BTreeMap<String, Vec<Candidate>>,
    pub wrong: Vec<WrongInput>,
}

impl<'a> Finder<'a> {
    pub fn new(
        binaries: &'a [PathBuf],
        mirrors: &'a BTreeMap<Product, String>,
        scratch: &'a Path,
        ui: &'a Ui,
    ) -> Self {
        let (digests, passed_over, all_files, wrong) = Default::default();
        Self { binaries, mirrors, scratch, ui, digests, passed_over, all_files, wrong }
    }

    /// A source for each record, except those with a file in `wrong`. It puts the large files in `settings`.
    pub fn sources(
        &mut self,
        settings: &mut Settings,
        records: &[&InputRecord],
    ) -> Result<Vec<Source>> {
        let mut inputs = Inputs::new(settings);
        for path in self.binaries {
            match inputs.add(Candidate::at(path), self.scratch) {
                // It may be there for a large file, or for a package of another manifest.
                Err(error) if path.exists() => self.passed_over = Some(error),
                added => added?,
            }
        }
        let mut sources = Vec::new();
        for record in records {
            let mut candidates: Vec<_> =
                inputs.candidates().filter(|it| could_be_in(it, record)).cloned().collect();
            if record.downloaded && candidates.is_empty() {
                candidates = self.download(settings, record)?;
            }
            let mut binaries = BTreeMap::new();
            for file in &record.files {
                let namesakes =
                    Vec::from_iter(candidates.iter().filter(|it| it.name == file.name).cloned());
                if let Some(candidate) = self.find(&namesakes, record, file)? {
                    binaries.insert(file.name.clone(), Arc::new(candidate.open()?.1));
                }
            }
            if self.find_large_files(settings, record)? && binaries.len() == record.files.len() {
                sources.push(record.with_binaries(binaries));
            }
        }
        Ok(sources)
    }

    /// Says whether all that the record's package needs were found. They may have any name.
    fn find_large_files(&mut self, settings: &mut Settings, record: &InputRecord) -> Result<bool> {
        let specs =
            settings.packages.get(&record.package).into_iter().flat_map(|it| &it.recipe.files);
        let mut is_complete = true;
        for key in specs.filter_map(|it| it.source.as_deref()) {
            let Some(large) = settings.large_files.get_mut(key) else {
                continue;
            };
            match self.find_large_file(record, large)? {
                Some(found) => *large = found,
                None => is_complete = false,
            }
        }
        Ok(is_complete)
    }

    fn find_large_file(
        &mut self,
        record: &InputRecord,
        wanted: &LargeFile,
    ) -> Result<Option<LargeFile>> {
        let file = InputFile {
            name: wanted.name.clone(),
            size: wanted.blob.size,
            sha256: wanted.sha256.clone(),
        };
        let namesakes = self.all_files()?.get(&file.name).cloned().unwrap_or_default();
        for namesake in &namesakes {
            if self.sha256_of(&namesake.path)? == file.sha256 {
                return LargeFile::open(&namesake.path).map(Some);
            }
            if let Some(converted) = LargeFile::open_converted(&namesake.path)?
                && converted.sha256 == file.sha256
            {
                return Ok(Some(converted));
            }
        }
        // It may have been renamed.
        let has_its_size =
            |it: &&Candidate| it.path.metadata().is_ok_and(|it| it.len() == file.size);
        let mut candidates = namesakes;
        candidates.extend(self.all_files()?.values().flatten().filter(has_its_size).cloned());
        let Some(found) = self.find(&candidates, record, &file)? else {
            return Ok(None);
        };
        let mut large = LargeFile::open(&found.path)?;
        large.name = file.name;
        Ok(Some(large))
    }

    fn all_files(&mut self) -> Result<&BTreeMap<String, Vec<Candidate>>> {
        if self.all_files.is_empty() {
            for path in self.binaries {
                let paths = if path.is_dir() { walk::below(path)? } else { vec![path.clone()] };
                for candidate in paths.iter().filter(|it| it.is_file()).map(|it| Candidate::at(it))
                {
                    self.all_files.entry(candidate.name.clone()).or_default().push(candidate);
                }
            }
        }
        Ok(&self.all_files)
    }

    fn find<'i>(
        &mut self,
        candidates: &'i [Candidate],
        record: &InputRecord,
        file: &InputFile,
    ) -> Result<Option<&'i Candidate>> {
        let mut wrong = None;
        for candidate in candidates {
            let found_sha256 = self.sha256_of(&candidate.path)?;
            if found_sha256 == file.sha256 {
                return Ok(Some(candidate));
            }
            if candidate.name != file.name {
                continue;
            }
            wrong = Some(WrongInput {
                package: record.package.clone(),
                arch: record.arch,
                name: file.name.clone(),
                path: candidate.label.clone(),
                expected_sha256: file.sha256.clone(),
                found_sha256,
            });
        }
        let wrong = wrong.ok_or_else(|| missing(record, file, self.passed_over.as_ref()))?;
        if !self.wrong.contains(&wrong) {
            self.wrong.push(wrong);
        }
        Ok(None)
    }

    fn sha256_of(&mut self, path: &Path) -> Result<String> {
        if let Some(known) = self.digests.get(path) {
            return Ok(known.clone());
        }
        let (sha256, _) = digest::sha256_of(text::open(path)?)?;
        self.digests.insert(path.to_owned(), sha256.clone());
        Ok(sha256)
    }

    /// From the cache if it is there, so that a second run needs no network.
    fn download(&self, settings: &Settings, record: &InputRecord) -> Result<Vec<Candidate>> {
        let product = settings.recipe(&record.package).and_then(|recipe| recipe.version_from);
        let gather = |offline| {
            let version = record.version.as_release().map(|it| VersionRequest::Exact(it.release()));
            let wanted = Wanted {
                binaries: Vec::new(),
                download: vec![record.package.clone().into()],
                packages: vec![record.package.clone().into()],
                optional: Vec::new(),
                arches: vec![record.arch.into()],
                versions: product.zip(version.map(Into::into)).into_iter().collect(),
                mirrors: self.mirrors.clone(),
                // The manifest is what pins these.
                lock_file: self.scratch.join("no lock file"),
                locked: false,
                offline,
            };
            Gathering::start(wanted, settings, self.scratch, self.ui)?.finish()
        };
        let sources = gather(true).or_else(|_| gather(false))?.sources;
        let binaries = sources.into_iter().flat_map(|source| source.binaries);
        Ok(binaries
            .map(|(name, blob)| Candidate {
                name,
                label: blob.label.clone(),
                ..Candidate::at(&blob.path)
            })
            .collect())
    }
}

/// One that is too damaged to tell its architecture could be anyone's.
fn could_be_in(candidate: &Candidate, record: &InputRecord) -> bool {
    let has_name = record.files.iter().any(|file| file.name == candidate.name);
    has_name && candidate.open().map_or(true, |(arch, _)| arch == record.arch)
}

fn missing(record: &InputRecord, file: &InputFile, passed_over: Option<&Error>) -> Error {
    let why = passed_over.map(|error| format!("; {}", error.message)).unwrap_or_default();
    let (InputRecord { version, arch, .. }, InputFile { name, sha256, .. }) = (record, file);
    Error::input(format!(
        "the build used {name} {version} for {arch}, with sha256 {sha256}, and it \
        is not among the inputs{why}"
    ))
    .help("give it with --binaries PATH")
}
