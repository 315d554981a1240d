//! Turns a report into a record for each package.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::outcome::Status;
use super::report::{Column, Report};
use super::scenarios::trial::Subject;
use crate::base::digest;
use crate::base::error::{Error, Result};
use crate::base::ui::Ui;
use crate::manifest::test_record::TestRun;
use crate::model::{Format, Time};
use crate::release::{records, sign};

/// The packages under test, as they were before the first scenario.
pub struct Recorder(BTreeMap<PathBuf, Tested>);

struct Tested {
    format: Format,
    built_sha256: String,
}

impl Recorder {
    pub fn new(subjects: &[Subject]) -> Result<Self> {
        let files = subjects.iter().flat_map(|subject| &subject.target.packages);
        let formats = BTreeMap::from_iter(files.map(|file| (&file.path, file.package.format)));
        let tested = formats.into_par_iter().map(|(path, format)| {
            let built_sha256 = records::built_sha256(path, format)?;
            Ok((path.clone(), Tested { format, built_sha256 }))
        });
        tested.collect::<Result<_>>().map(Self)
    }

    /// The report is true even where no record can be kept, as in a read-only folder, so that only warns.
    pub fn write(&self, report: &Report, ui: &Ui) {
        let time = Time(sign::now());
        let mut by_package = BTreeMap::<PathBuf, Vec<TestRun>>::new();
        for column in &report.columns {
            self.sort_out(column, report.engine, time, &mut by_package);
        }
        let published = by_package.extract_if(.., |path, _| records::is_published(path)).count();
        if published > 0 {
            ui.note("a package inside a repository gets no record; to get one, verify a copy of it, and give that to `repo --import`");
        }
        for (path, runs) in by_package {
            if let Err(error) = self.write_one(&path, runs, ui) {
                ui.warn(format_args!("{} has no record of this run: {error}", path.display()));
            }
        }
    }

    fn write_one(&self, path: &Path, runs: Vec<TestRun>, ui: &Ui) -> Result<()> {
        let Tested { format, built_sha256 } = &self.0[path];
        if records::built_sha256(path, *format)? != *built_sha256 {
            return Err(Error::input("it changed while the scenarios ran"));
        }
        records::add(path, built_sha256, runs, ui)
    }

    fn sort_out(
        &self,
        column: &Column,
        engine: &str,
        time: Time,
        by_package: &mut BTreeMap<PathBuf, Vec<TestRun>>,
    ) {
        let with_status = |status| {
            let verdicts = column.verdicts.iter().filter(|verdict| verdict.status == status);
            BTreeSet::from_iter(verdicts.map(|verdict| verdict.name.to_owned()))
        };
        let failed = with_status(Status::Failed);
        // What the machine cut short is no proof, however well the rest of it went.
        let is_whole = with_status(Status::Error).is_empty();
        let passed = if is_whole { with_status(Status::Passed) } else { BTreeSet::new() };
        if passed.is_empty() && failed.is_empty() {
            return;
        }
        let files = column.targets.iter().flat_map(|target| &target.packages);
        let set = BTreeSet::from_iter(files.map(|file| self.0[&file.path].built_sha256.as_str()));
        let set_sha256 = digest::sha256(String::from_iter(set).as_bytes());
        for (target, host) in column.targets.iter().zip(&column.hosts) {
            for (index, file) in target.packages.iter().enumerate() {
                by_package.entry(file.path.clone()).or_default().push(TestRun {
                    time,
                    distro: target.distro.id.clone(),
                    arch: target.arch,
                    os: host.os.clone(),
                    image: host.reference.clone(),
                    stand_in: host.stand_in,
                    engine: engine.to_owned(),
                    kubesmith: env!("CARGO_PKG_VERSION").to_owned(),
                    set_sha256: set_sha256.clone(),
                    leads: index == 0,
                    passed: passed.clone(),
                    failed: failed.clone(),
                });
            }
        }
    }
}
