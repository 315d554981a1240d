//! Opens the output of `build`, for `sign` and `repo`.

use std::path::{Path, PathBuf};

use super::{Signer, parse_signature, signature_beside, signature_path};
use crate::base::error::{Error, Result};
use crate::base::output::OutputDir;
use crate::base::ui::Ui;
use crate::build::record::read_manifest;
use crate::manifest::{Attachment, Build, MANIFEST, Manifest};

/// A folder that `build` wrote, with a manifest that `signer` can vouch for.
pub struct BuildFolder {
    pub root: PathBuf,
    pub manifest: Manifest,
}

impl BuildFolder {
    /// Waits for any run that is changing the folder, and finishes what a killed one began.
    pub fn open(root: &Path, signer: Option<&Signer>, ui: &Ui) -> Result<Self> {
        ui.detail(format_args!("reading the manifest in {}", root.display()));
        OutputDir::settle(root, ui)?;
        Self::read(root, signer)
    }

    /// For a caller that holds the folder's lock.
    pub(super) fn read(root: &Path, signer: Option<&Signer>) -> Result<Self> {
        let path = manifest_in(root)?;
        let (manifest, bytes) = read_manifest(&path)?;
        let folder = Self { root: root.to_owned(), manifest };
        if let Some(signer) = signer {
            check_unedited(&path, &bytes, signer)?;
            for (build, artifact) in folder.manifest.artifacts() {
                signer.check_target(build.distro_of(artifact)?)?;
            }
        }
        Ok(folder)
    }

    pub fn attachment(&self, path: &str) -> Option<(&Build, &Attachment)> {
        self.manifest.attachments().find(|(_, it)| *it.path == *path)
    }
}

/// `build` drops the signature of a manifest that it changes, so one of ours that fails means an edit.
fn check_unedited(path: &Path, manifest: &[u8], signer: &Signer) -> Result<()> {
    let certificate = signer.certificate();
    let signature = signature_beside(path)?.as_deref().and_then(parse_signature);
    let ours = signature.filter(|signature| certificate.issuer(signature).is_some());
    if ours.is_none_or(|it| certificate.verify(&it, manifest).is_some()) {
        return Ok(());
    }
    let help = format!("if you meant that, delete {}", signature_path(path).display());
    Err(Error::input(format!("{} has changed since it was signed", path.display())).help(help))
}

pub fn manifest_in(root: &Path) -> Result<PathBuf> {
    let path = root.join(MANIFEST);
    if path.exists() {
        return Ok(path);
    }
    let message = format!("{} is not a folder with a {MANIFEST}", root.display());
    Err(Error::input(message).help("name the folder that `kubesmith build` wrote"))
}
