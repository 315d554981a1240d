//! Judges one rebuilt file against its manifest, and against any published copies.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::error::Result;
use crate::model::RelativePath;
use crate::sign::Rpm;
use crate::{diff, digest, text, ui};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Identical,
    InputDiffers,
    Differs,
    PublishedDiffers,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Verdict {
    pub path: RelativePath,
    pub status: Status,
    pub expected_sha256: String,
    pub rebuilt_sha256: Option<String>,
    pub published: Vec<Copy>,
    /// From the original, where that is at hand, to the rebuild.
    pub diff: Option<diff::Report>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Copy {
    pub path: String,
    pub unsigned_sha256: String,
}

/// Where one build's files are, each under the path that the manifest gives it.
pub struct Comparison<'a> {
    pub rebuilt: &'a Path,
    pub beside_manifest: &'a Path,
    /// The files under `--against`, whatever their folders.
    pub published: &'a [PathBuf],
}

impl Comparison<'_> {
    pub fn judge(&self, path: &RelativePath, expected: &str, has_inputs: bool) -> Result<Verdict> {
        let rebuilt = self.rebuilt.join(path);
        let rebuilt_sha256 = rebuilt.exists().then(|| sha256(&rebuilt)).transpose()?;
        let copies = self.published.iter().filter(|copy| copy.file_name() == rebuilt.file_name());
        let copies =
            copies.map(|copy| Ok((copy, unsigned_sha256(copy)?))).collect::<Result<Vec<_>>>()?;
        let odd_copy = copies.iter().find(|(_, sha256)| Some(sha256) != rebuilt_sha256.as_ref());
        let status = match odd_copy {
            _ if !has_inputs => Status::InputDiffers,
            _ if rebuilt_sha256.as_deref() != Some(expected) => Status::Differs,
            Some(_) => Status::PublishedDiffers,
            None => Status::Identical,
        };
        let original = odd_copy
            .map_or_else(|| self.beside_manifest.join(path), |(copy, _)| copy.to_path_buf());
        let wants_diff = status != Status::Identical && rebuilt_sha256.is_some();
        let copies = copies.into_iter().map(|(copy, unsigned_sha256)| Copy {
            path: copy.display().to_string(),
            unsigned_sha256,
        });
        Ok(Verdict {
            path: path.clone(),
            status,
            expected_sha256: expected.to_owned(),
            rebuilt_sha256,
            published: copies.collect(),
            diff: wants_diff.then(|| explain(&original, &rebuilt)).flatten(),
        })
    }
}

fn explain(original: &Path, rebuilt: &Path) -> Option<diff::Report> {
    let is_package = original.extension().is_some_and(|it| it == "deb" || it == "rpm");
    if !is_package || !original.exists() {
        return None;
    }
    // A damaged original is one more difference, and no reason to stop.
    diff::files(original, rebuilt).inspect_err(|error| ui::warn(error)).ok()
}

fn sha256(path: &Path) -> Result<String> {
    Ok(digest::sha256_of(text::open(path)?)?.0)
}

/// Anything but a readable rpm has no signature to take out.
fn unsigned_sha256(path: &Path) -> Result<String> {
    let rpm = path.extension().filter(|it| *it == "rpm").and_then(|_| Rpm::open(path).ok());
    match rpm {
        Some(rpm) => Ok(rpm.write_unsigned(io::sink())?.0),
        None => sha256(path),
    }
}
