//! Signs the output of `build`.

use std::cmp::Reverse;
use std::io;
use std::path::Path;

use serde::Serialize;

use super::attachments::sign_attachments;
use super::build_folder::manifest_in;
use super::{BuildFolder, Listed, Signer, for_each, signature_beside};
use crate::base::error::Result;
use crate::base::output::{Change, OutputDir};
use crate::base::path::RelativePath;
use crate::base::ui::Ui;
use crate::format::package_file;
use crate::manifest::{Artifact, SIGNATURE_SUFFIX};

#[derive(Serialize)]
pub struct SignReport {
    pub fingerprint: String,
    /// Each that has a signature in it or beside it.
    pub files: Vec<SignedFile>,
}

#[derive(Serialize)]
pub struct SignedFile {
    pub path: RelativePath,
    /// False where it had this key's signature already.
    pub changed: bool,
}

pub fn sign_folder(root: &Path, signer: &Signer, ui: &Ui) -> Result<SignReport> {
    // Before the lock, which would create a folder that is missing.
    manifest_in(root)?;
    let out = OutputDir::open(root, ui)?;
    let mut manifest = BuildFolder::read(root, Some(signer))?.manifest;
    manifest.check_owns_checksums(root)?;
    let (mut changes, mut files, mut newest) = (Vec::new(), Vec::new(), 0);
    for sbom in manifest.builds.iter().flat_map(|it| &it.sboms) {
        Listed::in_manifest(root.join(&sbom.path), &sbom.sha256).check(io::sink())?;
    }
    let artifacts = manifest.builds.iter_mut().flat_map(|it| &mut it.artifacts);
    let mut artifacts = Vec::from_iter(artifacts.enumerate());
    // The longest jobs first, so that no core is left to finish one alone.
    artifacts.sort_by_key(|(_, it)| Reverse((it.format.signs_packages(), it.size)));
    let mut signed = for_each(Some(signer), artifacts, |(place, artifact)| {
        ui.detail(format_args!("checking {}", artifact.path));
        Ok((place, sign_package(&out, artifact, signer)?, artifact))
    })?;
    signed.sort_by_key(|(place, ..)| *place);
    for (_, change, artifact) in signed {
        newest = newest.max(package_file::metadata(&root.join(&artifact.path))?.timestamp);
        if artifact.format.signs_packages() {
            files.push(SignedFile { path: artifact.path.clone(), changed: change.is_some() });
        }
        changes.extend(change);
    }
    for (path, change) in sign_attachments(&out, &mut manifest, signer, newest, ui)? {
        files.push(SignedFile { path, changed: !change.is_empty() });
        changes.extend(change);
    }
    changes.extend(manifest.stage_changed(&out)?);
    for (name, text) in manifest.indexes()? {
        let old = signature_beside(&root.join(name))?;
        let new = signer.renewed(old.as_deref(), text.as_bytes(), newest)?;
        files.push(SignedFile { path: name.parse()?, changed: old.as_ref() != Some(&new) });
        // Even an unchanged one, as it goes with an index that had to be restored.
        changes.push(Change::Put(
            format!("{name}{SIGNATURE_SUFFIX}").parse()?,
            out.stage_bytes(&new)?,
        ));
    }
    out.commit(changes)?;
    Ok(SignReport { fingerprint: signer.fingerprint(), files })
}

/// A package whose format has no signature is only checked.
fn sign_package(
    out: &OutputDir,
    artifact: &mut Artifact,
    signer: &Signer,
) -> Result<Option<Change>> {
    let listed = Listed::in_manifest(out.root().join(&artifact.path), &artifact.sha256);
    if !artifact.format.signs_packages() {
        return listed.check(io::sink()).map(|_| None);
    }
    let signed = listed.stage_signed(out, signer)?;
    if signed.sha256 == artifact.sha256 {
        return Ok(None);
    }
    artifact.unsigned_sha256 = Some(artifact.built_sha256().to_owned());
    (artifact.sha256, artifact.size) = (signed.sha256, signed.size);
    Ok(Some(Change::Put(artifact.path.clone(), signed.staged)))
}
