//! Changes many files of one folder in a single step.
//!
//! `repomd.xml` and its signature are two files, and `--resign` changes rpms under the index that
//! lists them, so no order of renames is safe at every point. The next state is therefore
//! assembled from hard links, and trades places with the folder.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags};
use walkdir::WalkDir;

use crate::base::error::Result;
use crate::base::output::{Change, OutputDir, check_writable};
use crate::base::path::RelativePath;

pub struct Swap {
    folder: PathBuf,
    /// None on a file system without hard links.
    next: Option<PathBuf>,
    changes: Vec<Change>,
}

impl Swap {
    /// Does all that needs space or permission. `changes` all lie in `folder`, in their safest order.
    pub fn prepare(out: &OutputDir, folder: &RelativePath, changes: Vec<Change>) -> Result<Self> {
        let next = out.scratch().join(folder);
        let folder = out.root().join(folder);
        fs_err::create_dir_all(&folder)?;
        // So that a link to the folder stays a link.
        let folder = fs_err::canonicalize(folder)?;
        folder.ancestors().take(2).try_for_each(check_writable)?;
        let next = match assemble(out, &folder, &next, &changes) {
            Ok(()) => Some(next),
            Err(error) if is_unsupported(&error) => None,
            Err(error) => return Err(error.into()),
        };
        Ok(Self { folder, next, changes })
    }

    /// Where the file system cannot exchange folders, as on NFS, this falls back on the journal.
    pub fn apply(self, out: &OutputDir) -> Result<()> {
        let exchange =
            |next| rustix::fs::renameat_with(CWD, next, CWD, &self.folder, RenameFlags::EXCHANGE);
        match self.next.as_ref().map(exchange) {
            Some(Ok(())) => Ok(()),
            _ => out.commit(self.changes),
        }
    }
}

fn assemble(out: &OutputDir, folder: &Path, next: &Path, changes: &[Change]) -> io::Result<()> {
    let mut replaced = BTreeSet::new();
    for change in changes {
        let (Change::Put(target, _) | Change::Remove(target)) = change;
        replaced.insert(out.scratch().join(target));
    }
    link_tree(folder, next, &replaced)?;
    for change in changes {
        if let Change::Put(target, staged) = change {
            let target = out.scratch().join(target);
            fs_err::create_dir_all(target.parent().unwrap_or(next))?;
            fs_err::hard_link(out.staged_path(staged), target)?;
        }
    }
    Ok(())
}

/// Carries over everything but `left_out`, files that we know nothing of included.
fn link_tree(from: &Path, to: &Path, left_out: &BTreeSet<PathBuf>) -> io::Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?);
        if entry.file_type().is_dir() {
            fs_err::create_dir_all(&target)?;
            fs_err::set_permissions(&target, entry.metadata()?.permissions())?;
        } else if !left_out.contains(&target) {
            fs_err::hard_link(entry.path(), target)?;
        }
    }
    Ok(())
}

/// Linux also denies a link to another user's file.
fn is_unsupported(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::PermissionDenied)
}
