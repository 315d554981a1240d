//! Signs the output of `build`.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Listed, Signer, parse_signature, signature_beside, signature_path};
use crate::error::{Error, Result};
use crate::manifest::{Artifact, MANIFEST, Manifest, SIGNATURE_SUFFIX};
use crate::model::{Format, RelativePath};
use crate::output::{Change, OutputDir};
use crate::{digest, reader};

/// A folder that `build` wrote, with a manifest that `signer` can vouch for.
pub struct BuildFolder {
    pub root: PathBuf,
    pub manifest: Manifest,
    pub manifest_bytes: Vec<u8>,
    pub manifest_sha256: String,
    pub manifest_signature: Option<Vec<u8>>,
}

impl BuildFolder {
    /// Waits for any run that is changing the folder, and finishes what a killed one began.
    pub fn open(root: &Path, signer: Option<&Signer>) -> Result<Self> {
        OutputDir::settle(root)?;
        Self::read(root, signer)
    }

    fn read(root: &Path, signer: Option<&Signer>) -> Result<Self> {
        let path = manifest_in(root)?;
        let (manifest, manifest_bytes) = Manifest::read_with_bytes(&path)?;
        let folder = Self {
            root: root.to_owned(),
            manifest,
            manifest_sha256: digest::sha256(&manifest_bytes),
            manifest_bytes,
            manifest_signature: signature_beside(&path)?,
        };
        if let Some(signer) = signer {
            folder.check_unedited(signer)?;
            for (build, artifact) in folder.manifest.artifacts() {
                signer.check_target(build.distro_of(artifact)?)?;
            }
        }
        Ok(folder)
    }

    /// `build` drops the signature of a manifest that it changes, so one of ours that fails means an edit.
    fn check_unedited(&self, signer: &Signer) -> Result<()> {
        let certificate = signer.certificate();
        let signature = self.manifest_signature.as_deref().and_then(parse_signature);
        let ours = signature.filter(|signature| certificate.issuer(signature).is_some());
        if ours.is_none_or(|it| certificate.verify(&it, &self.manifest_bytes[..]).is_some()) {
            return Ok(());
        }
        let path = self.root.join(MANIFEST);
        let help = format!("if you meant that, delete {}", signature_path(&path).display());
        Err(Error::input(format!("{} has changed since it was signed", path.display())).help(help))
    }
}

fn manifest_in(root: &Path) -> Result<PathBuf> {
    let path = root.join(MANIFEST);
    if path.exists() {
        return Ok(path);
    }
    let message = format!("{} is not a folder with a {MANIFEST}", root.display());
    Err(Error::input(message).help("name the folder that `kubesmith build` wrote"))
}

#[derive(Serialize)]
pub struct Report {
    pub fingerprint: String,
    /// The rpms, and the two indexes that have a signature beside them.
    pub files: Vec<SignedFile>,
}

#[derive(Serialize)]
pub struct SignedFile {
    pub path: RelativePath,
    /// False where it had this key's signature already.
    pub changed: bool,
}

pub fn sign_folder(root: &Path, signer: &Signer) -> Result<Report> {
    // Before the lock, which would create a folder that is missing.
    manifest_in(root)?;
    let out = OutputDir::open(root)?;
    let mut manifest = BuildFolder::read(root, Some(signer))?.manifest;
    let (mut changes, mut files, mut newest) = (Vec::new(), Vec::new(), 0);
    for build in &mut manifest.builds {
        for sbom in &build.sboms {
            Listed::in_manifest(root.join(&sbom.path), &sbom.sha256).check(io::sink())?;
        }
        for artifact in &mut build.artifacts {
            let change = sign_package(&out, artifact, signer)?;
            newest = newest.max(reader::metadata(&root.join(&artifact.path))?.package.timestamp);
            if artifact.format == Format::Rpm {
                files.push(SignedFile { path: artifact.path.clone(), changed: change.is_some() });
            }
            changes.extend(change);
        }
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
    Ok(Report { fingerprint: signer.fingerprint(), files })
}

/// A deb is only checked: apt trusts one through its repository's signature, and dpkg reads none.
fn sign_package(
    out: &OutputDir,
    artifact: &mut Artifact,
    signer: &Signer,
) -> Result<Option<Change>> {
    let listed = Listed::in_manifest(out.root().join(&artifact.path), &artifact.sha256);
    if artifact.format == Format::Deb {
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
