//! A root filesystem on disk. It follows no link itself: `Tree` does that, and stays inside.

use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};
use crate::base::text;
use crate::node::systemd::{Inode, Storage};

pub struct Disk {
    root: PathBuf,
}

impl Disk {
    pub fn open(root: &Path) -> Result<Self> {
        if !fs_err::metadata(root).map_err(Error::reading)?.is_dir() {
            let error = Error::input(format!("{} is not a folder", root.display()));
            return Err(error.help("mount or unpack the image, and name its top folder"));
        }
        Ok(Self { root: root.canonicalize()? })
    }

    pub fn is_this_machine(&self) -> bool {
        self.root == Path::new("/")
    }

    /// Whether it is this machine's own, with systemd running.
    pub fn is_live(&self) -> bool {
        self.is_this_machine() && self.locate("/run/systemd/system").is_dir()
    }

    /// Where a path that `Tree` has resolved is on this machine.
    pub fn locate(&self, path: &str) -> PathBuf {
        self.root.join(path.trim_start_matches('/'))
    }
}

fn unreadable(error: io::Error) -> Error {
    match error.kind() {
        ErrorKind::PermissionDenied => Error::reading(error).help("run doctor as root"),
        _ => Error::reading(error),
    }
}

impl Storage for Disk {
    fn node(&self, path: &str) -> Result<Option<Inode>> {
        use ErrorKind::{InvalidFilename, InvalidInput, NotADirectory, NotFound};
        let path = self.locate(path);
        let about = match fs_err::symlink_metadata(&path) {
            Err(error)
                if matches!(
                    error.kind(),
                    NotFound | NotADirectory | InvalidFilename | InvalidInput
                ) =>
            {
                return Ok(None);
            }
            other => other.map_err(unreadable)?,
        };
        Ok(Some(if about.is_symlink() {
            let target = fs_err::read_link(&path).map_err(unreadable)?;
            Inode::Link(target.to_string_lossy().into_owned())
        } else if about.is_file() {
            Inode::File {
                size: about.len(),
                is_executable: about.permissions().mode() & 0o111 != 0,
            }
        } else if about.is_dir() {
            Inode::Folder
        } else {
            Inode::Special
        }))
    }

    fn names(&self, folder: &str) -> Result<Vec<String>> {
        let entries = fs_err::read_dir(self.locate(folder)).map_err(unreadable)?;
        let name = |entry: fs_err::DirEntry| entry.file_name().to_string_lossy().into_owned();
        entries.map(|entry| entry.map(name).map_err(unreadable)).collect()
    }

    fn read(&self, path: &str, limit: u64) -> Result<Vec<u8>> {
        let path = self.locate(path);
        fs_err::File::open(&path).map_err(unreadable)?;
        text::read_bytes(&path, limit)
    }
}
