//! Where `verify`'s records wait until their packages are published: in `verified/`, named by digest.

use std::io;
use std::path::{Path, PathBuf};

use super::sign::Rpm;
use crate::base::error::Result;
use crate::base::output::{Change, OutputDir};
use crate::base::ui::Ui;
use crate::base::{digest, text};
use crate::format::in_toto;
use crate::manifest::test_record::{TestRecord, TestRun};
use crate::manifest::{MANIFEST, STATEMENT_SUFFIX, catalog};
use crate::model::{Format, Time};

const FOLDER: &str = "verified";

/// The digest that a record is about. An rpm's is taken without its signatures, so that signing keeps it.
pub fn built_sha256(package: &Path, format: Format) -> Result<String> {
    let (sha256, _) = match format {
        Format::Deb => digest::sha256_of(text::open(package)?)?,
        Format::Rpm => Rpm::open(package)?.write_unsigned(io::sink())?,
    };
    Ok(sha256)
}

/// The record of a package file. It is empty if there is none, or none that counts.
pub fn read(package: &Path, built_sha256: &str, ui: &Ui) -> Result<TestRecord> {
    let path = folder_for(package)?.join(file_name(built_sha256));
    if !path.try_exists()? {
        return Ok(TestRecord::default());
    }
    let bytes = text::read_bytes(&path, in_toto::LIMIT)?;
    let record = TestRecord::from_statement(&text::decode_lossy(&bytes), built_sha256);
    Ok(record.unwrap_or_else(|error| {
        ui.warn(format_args!("{} counts for nothing, as {error}", path.display()));
        TestRecord::default()
    }))
}

/// Adds the results of one run of `verify` to a package's record.
pub fn add(package: &Path, built_sha256: &str, mut runs: Vec<TestRun>, ui: &Ui) -> Result<()> {
    // Its own lock, as the caller may hold that of the build folder.
    let out = OutputDir::open(&folder_for(package)?, ui)?;
    let mut record = read(package, built_sha256, ui)?;
    // These are the latest results, even if another machine's clock said otherwise.
    let earliest = record.runs().last().map(|run| Time(run.time.0.saturating_add(1)));
    for run in &mut runs {
        run.time = run.time.max(earliest.unwrap_or_default());
    }
    record.add(runs);
    let name = package.file_name().unwrap_or_default().to_string_lossy();
    let staged = out.stage_bytes(&record.statement(&name, built_sha256))?;
    out.commit(vec![Change::Put(file_name(built_sha256).parse()?, staged)])
}

/// Only a signed write may change a repository, so `verify` leaves nothing in one.
pub fn is_published(package: &Path) -> bool {
    let real = package.canonicalize().unwrap_or_default();
    // As deep as pool/DIGEST/FILE.
    real.ancestors().skip(1).take(3).any(|folder| folder.join(catalog::FILE).exists())
}

fn file_name(built_sha256: &str) -> String {
    format!("{built_sha256}{STATEMENT_SUFFIX}")
}

/// At the top of the package's build folder, or else beside it.
fn folder_for(package: &Path) -> Result<PathBuf> {
    // A folder need not have the files that are published already.
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let package = std::path::absolute(package)?;
    let beside = real(package.parent().unwrap_or(&package));
    // A link may lead out of a build folder, or into one.
    let target = real(&package);
    let mut roots = [beside.parent(), target.ancestors().nth(2)].into_iter().flatten();
    let build_folder = roots.find(|root| root.join(MANIFEST).exists());
    Ok(build_folder.unwrap_or(&beside).join(FOLDER))
}
