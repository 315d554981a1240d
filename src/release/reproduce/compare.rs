//! Judges one rebuilt file against its manifest, and against any published copies.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::statements::OtherManifests;
use crate::base::error::Result;
use crate::base::path::RelativePath;
use crate::base::ui::Ui;
use crate::base::{digest, text};
use crate::check::diff;
use crate::format::deb::upload;
use crate::format::in_toto;
use crate::manifest::{ENVELOPE_SUFFIX, STATEMENT_SUFFIX, envelope_of};
use crate::release::sign::Rpm;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Likeness {
    Identical,
    InputDiffers,
    Differs,
    PublishedDiffers,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct RebuiltFile {
    pub path: RelativePath,
    pub status: Likeness,
    pub expected_sha256: String,
    pub rebuilt_sha256: Option<String>,
    pub published: Vec<PublishedCopy>,
    /// From the original, where that is at hand, to the rebuild.
    pub diff: Option<diff::Difference>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct PublishedCopy {
    pub path: String,
    pub unsigned_sha256: String,
}

/// Where one build's files are, each under the path that the manifest gives it.
pub struct Copies<'a> {
    pub rebuilt: &'a Path,
    pub beside_manifest: &'a Path,
    /// The files under `--against`, whatever their folders.
    pub published: &'a [PathBuf],
    pub other_manifests: &'a OtherManifests<'a>,
    pub ui: &'a Ui,
}

impl Copies<'_> {
    pub fn judge(
        &self,
        path: &RelativePath,
        expected: &str,
        has_inputs: bool,
    ) -> Result<RebuiltFile> {
        let rebuilt = self.rebuilt.join(path);
        let rebuilt_sha256 = rebuilt.exists().then(|| sha256(&rebuilt)).transpose()?;
        let mut copies = Vec::from_iter(
            self.published.iter().filter(|copy| copy.file_name() == rebuilt.file_name()).cloned(),
        );
        // An orig tarball has the same name on every distro.
        let distro = path.split('/').next().filter(|_| path.file_name().contains(".orig"));
        let is_distros =
            |copy: &PathBuf| distro.is_some_and(|it| copy.iter().any(|part| part == it));
        if copies.iter().any(is_distros) {
            copies.retain(is_distros);
        }
        if path.ends_with(STATEMENT_SUFFIX) {
            // It is what an auditor reads, so the one beside the manifest counts too, and each one's envelope.
            let own = self.beside_manifest.join(path);
            copies.extend((own.exists() && !copies.contains(&own)).then_some(own));
            let envelopes =
                copies.iter().map(|it| PathBuf::from(envelope_of(&it.to_string_lossy())));
            copies.extend(Vec::from_iter(envelopes.filter(|it| it.exists())));
        }
        let copies = copies
            .iter()
            .map(|copy| Ok((copy, self.unsigned_sha256(copy, &rebuilt)?)))
            .collect::<Result<Vec<_>>>()?;
        let odd_copy = copies.iter().find(|(_, sha256)| Some(sha256) != rebuilt_sha256.as_ref());
        let status = match odd_copy {
            _ if !has_inputs => Likeness::InputDiffers,
            _ if rebuilt_sha256.as_deref() != Some(expected) => Likeness::Differs,
            Some(_) => Likeness::PublishedDiffers,
            None => Likeness::Identical,
        };
        let original = odd_copy
            .map_or_else(|| self.beside_manifest.join(path), |(copy, _)| copy.to_path_buf());
        let wants_diff = status != Likeness::Identical && rebuilt_sha256.is_some();
        let copies = copies.into_iter().map(|(copy, unsigned_sha256)| PublishedCopy {
            path: copy.display().to_string(),
            unsigned_sha256,
        });
        Ok(RebuiltFile {
            path: path.clone(),
            status,
            expected_sha256: expected.to_owned(),
            rebuilt_sha256,
            published: copies.collect(),
            diff: wants_diff.then(|| explain(&original, &rebuilt, self.ui)).flatten(),
        })
    }

    /// A file that cannot be read as its kind has no signature to take out.
    fn unsigned_sha256(&self, path: &Path, rebuilt: &Path) -> Result<String> {
        let read = |path| text::read_bytes(path, in_toto::LIMIT).ok();
        let as_built =
            |statement: Vec<u8>| self.other_manifests.as_built(&statement, &read(rebuilt)?);
        let unsigned = match &*path.to_string_lossy() {
            name if name.ends_with(".rpm") => match Rpm::open(path) {
                Ok(rpm) => return Ok(rpm.write_unsigned(io::sink())?.0),
                Err(_) => None,
            },
            name if name.ends_with(".dsc") => {
                read(path).and_then(|it| upload::unsigned(&it).ok()).map(String::into_bytes)
            }
            name if name.ends_with(STATEMENT_SUFFIX) => read(path).and_then(as_built),
            name if name.ends_with(ENVELOPE_SUFFIX) => read(path)
                .and_then(|it| in_toto::open_envelope(&it))
                .and_then(|[it, _]| as_built(it)),
            _ => None,
        };
        unsigned.map_or_else(|| sha256(path), |it| Ok(digest::sha256(&it)))
    }
}

fn explain(original: &Path, rebuilt: &Path, ui: &Ui) -> Option<diff::Difference> {
    let is_package = original.extension().is_some_and(|it| it == "deb" || it == "rpm");
    if !is_package || !original.exists() {
        return None;
    }
    // A damaged original is one more difference, and no reason to stop.
    diff::files(original, rebuilt).inspect_err(|error| ui.warn(error)).ok()
}

fn sha256(path: &Path) -> Result<String> {
    Ok(digest::sha256_of(text::open(path)?)?.0)
}
