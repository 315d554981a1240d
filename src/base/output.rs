//! Changes a folder so that a kill or a full disk loses nothing.
//!
//! New files are written whole in a work folder. A journal then lists the renames and
//! removals in order, and only once it is on disk does anything visible change. The next
//! run finishes a journal that it finds, and throws away a work folder that has none.

use std::fs::TryLockError;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use fs_err::File;
use serde::{Deserialize, Serialize};

use super::error::{Error, Result};
use super::path::RelativePath;
use super::ui::Ui;

const WORK: &str = ".kubesmith-work";
const JOURNAL: &str = "journal.json";

/// A folder that this process alone may change, until it is dropped.
pub struct OutputDir {
    root: PathBuf,
    work: PathBuf,
    staged: AtomicUsize,
    is_new: bool,
    _lock: File,
}

/// A whole file in the work folder, waiting for its final name.
pub struct Staged(usize);

pub struct Draft(File, Staged);

impl Draft {
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn keep(self) -> Result<Staged> {
        self.0.sync_data()?;
        Ok(self.1)
    }
}

pub enum Change {
    Put(RelativePath, Staged),
    /// Does nothing where there is no such file.
    Remove(RelativePath),
}

/// A step is pending for as long as its file is in the work folder, so none is ever done twice.
#[derive(Serialize, Deserialize)]
struct JournalStep {
    file: usize,
    target: RelativePath,
    remove: bool,
}

impl OutputDir {
    /// Creates the folder, waits for any other run to leave it, and finishes what a killed one began.
    pub fn open(root: &Path, ui: &Ui) -> Result<Self> {
        if root.is_file() {
            return Err(Error::input(format!("{} is a file, not a folder", root.display())));
        }
        let folder = Self {
            is_new: !root.exists(),
            root: root.to_owned(),
            work: root.join(WORK),
            staged: AtomicUsize::new(0),
            _lock: lock(root, ui)?,
        };
        folder.finish_journal()?;
        ignore_missing(fs_err::remove_dir_all(&folder.work))?;
        fs_err::create_dir(&folder.work)?;
        Ok(folder)
    }

    /// For a folder that is only read: waits for a run that is changing it, and finishes what a killed one began.
    pub fn settle(root: &Path, ui: &Ui) -> Result<()> {
        if root.join(WORK).exists() {
            Self::open(root, ui)?;
        }
        Ok(())
    }

    /// The same, and it keeps writers out for as long as the returned lock lives.
    pub fn share(root: &Path, ui: &Ui) -> Result<File> {
        Self::settle(root, ui)?;
        let folder = File::open(root)?;
        folder.lock_shared()?;
        Ok(folder)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// For temporary files, which go when this run ends or the next one starts.
    pub fn scratch(&self) -> &Path {
        &self.work
    }

    /// Writes a file that nobody sees until it is committed.
    pub fn stage<T>(&self, write: impl FnOnce(&mut File) -> Result<T>) -> Result<(Staged, T)> {
        let (draft, result) = self.draft(write)?;
        Ok((draft.keep()?, result))
    }

    /// The same for one that may not be wanted, and so is not yet worth waiting for the disk.
    pub fn draft<T>(&self, write: impl FnOnce(&mut File) -> Result<T>) -> Result<(Draft, T)> {
        let staged = self.next_file();
        let mut file = File::create(self.path_of(staged.0))?;
        let result = write(&mut file)?;
        Ok((Draft(file, staged), result))
    }

    /// Where a staged file is until it is committed.
    pub fn staged_path(&self, staged: &Staged) -> PathBuf {
        self.path_of(staged.0)
    }

    pub fn stage_bytes(&self, bytes: &[u8]) -> Result<Staged> {
        Ok(self.stage(|file| Ok(file.write_all(bytes)?))?.0)
    }

    /// Another name for `original`, or a copy where the file system allows no such link.
    pub fn stage_link(&self, original: &Path) -> Result<Staged> {
        let staged = self.next_file();
        if fs_err::hard_link(fs_err::canonicalize(original)?, self.path_of(staged.0)).is_ok() {
            return Ok(staged);
        }
        Ok(self.stage(|file| Ok(io::copy(&mut File::open(original)?, file)?))?.0)
    }

    /// Applies `changes` in order. Order them so that the folder is valid between any two.
    pub fn commit(&self, changes: Vec<Change>) -> Result<()> {
        let steps = changes.into_iter().map(|change| self.prepare(change));
        let steps = steps.collect::<Result<Vec<JournalStep>>>()?;
        let journal = self.stage_bytes(&serde_json::to_vec(&steps).map_err(Error::machine)?)?;
        fs_err::rename(self.path_of(journal.0), self.work.join(JOURNAL))?;
        self.finish_journal()
    }

    /// Does all that could fail for want of space or permission, while nothing has changed yet.
    fn prepare(&self, change: Change) -> Result<JournalStep> {
        let (target, Staged(file), remove) = match change {
            Change::Put(target, staged) => (target, staged, false),
            Change::Remove(target) => {
                let marker = self.next_file();
                File::create(self.path_of(marker.0))?;
                (target, marker, true)
            }
        };
        let path = self.root.join(&target);
        if path.is_dir() {
            return Err(Error::machine(format!(
                "cannot write {}: a folder has that name",
                path.display()
            )));
        }
        if let Some(parent) = path.parent().filter(|_| !remove) {
            fs_err::create_dir_all(parent)?;
            check_writable(parent)?;
        }
        Ok(JournalStep { file, target, remove })
    }

    fn finish_journal(&self) -> Result<()> {
        let journal = self.work.join(JOURNAL);
        if !journal.exists() {
            return Ok(());
        }
        let steps: Vec<JournalStep> =
            serde_json::from_slice(&fs_err::read(&journal)?).map_err(|error| {
                Error::machine(error)
                    .context(journal.display())
                    .help("delete that file and run the command again")
            })?;
        for step in steps {
            let (file, target) = (self.path_of(step.file), self.root.join(&step.target));
            match (file.exists(), step.remove) {
                (false, _) => {}
                (true, false) => fs_err::rename(file, target)?,
                (true, true) => {
                    ignore_missing(fs_err::remove_file(target))?;
                    fs_err::remove_file(file)?;
                }
            }
        }
        Ok(fs_err::remove_file(journal)?)
    }

    fn next_file(&self) -> Staged {
        Staged(self.staged.fetch_add(1, Ordering::Relaxed))
    }

    fn path_of(&self, file: usize) -> PathBuf {
        self.work.join(file.to_string())
    }
}

impl Drop for OutputDir {
    fn drop(&mut self) {
        // An unfinished journal is the next run's to finish.
        if !self.work.join(JOURNAL).exists() {
            let _ = fs_err::remove_dir_all(&self.work);
        }
        // It fails unless the folder is empty, as after bad input.
        if self.is_new {
            let _ = fs_err::remove_dir(&self.root);
        }
    }
}

pub fn check_writable(folder: &Path) -> Result<()> {
    rustix::fs::access(folder, rustix::fs::Access::WRITE_OK)
        .map_err(|error| Error::machine(format!("cannot write in {}: {error}", folder.display())))
}

fn lock(root: &Path, ui: &Ui) -> Result<File> {
    loop {
        fs_err::create_dir_all(root)?;
        let folder = File::open(root)?;
        match folder.file().try_lock() {
            Err(TryLockError::WouldBlock) => {
                ui.note(format_args!(
                    "waiting for another kubesmith to finish with {}",
                    root.display()
                ));
                folder.lock()?;
            }
            other => other.map_err(|error| Error::machine(error).context(root.display()))?,
        }
        // The run that we waited for may have removed the folder that it made.
        let locked = folder.metadata()?.ino();
        if fs_err::metadata(root).is_ok_and(|now| now.ino() == locked) {
            return Ok(folder);
        }
    }
}

fn ignore_missing(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    }
}
