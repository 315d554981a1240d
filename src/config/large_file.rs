//! A `source` file that is streamed from disk, and that a manifest knows by its digest.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use tempfile::{NamedTempFile, TempPath};

use crate::base::error::{Error, Result};
use crate::base::{digest, text};
use crate::format::binary::elf;
use crate::model::{Blob, PAYLOAD_LIMIT, over_payload_limit};

/// A larger file is never copied into a manifest, and never converted.
pub const LARGEST_COPY: u64 = 8 << 20;

#[derive(Clone, Debug)]
pub struct LargeFile {
    /// Without its folder, which would be this machine's.
    pub name: String,
    pub sha256: String,
    /// From a manifest, a placeholder.
    pub blob: Arc<Blob>,
    /// Keeps the file of a converted text on disk.
    _converted: Option<Arc<TempPath>>,
}

impl LargeFile {
    pub fn open(path: &Path) -> Result<Self> {
        Self::read(path, path)
    }

    /// As a manifest knows it.
    pub fn placeholder(name: String, sha256: String, size: u64) -> Self {
        Self { name, blob: Blob::placeholder(&sha256, size).into(), sha256, _converted: None }
    }

    /// `text` is that of the file `original`, as UTF-8 with Unix line ends.
    pub(super) fn converted(original: &Path, text: &[u8]) -> Result<Self> {
        let mut file = NamedTempFile::new()?;
        file.write_all(text)?;
        let path = file.into_temp_path();
        let file = Self::read(&path, original)?;
        Ok(Self { _converted: Some(Arc::new(path)), ..file })
    }

    /// The file as `build` converts it. `None` if `build` leaves it as it is.
    pub fn open_converted(path: &Path) -> Result<Option<Self>> {
        if text::open(path)?.metadata()?.len() > LARGEST_COPY {
            return Ok(None);
        }
        let text = text::as_unix_text(&text::read_bytes(path, LARGEST_COPY)?);
        text.map(|text| Self::converted(path, text.as_bytes())).transpose()
    }

    /// Reads `path`, under the name of `original`.
    fn read(path: &Path, original: &Path) -> Result<Self> {
        let file = text::open(path)?;
        let label = original.display().to_string();
        let about = file.metadata()?;
        if about.len() > PAYLOAD_LIMIT {
            return Err(Error::input(format!("{label} {}", over_payload_limit(about.len()))));
        }
        let blob = Blob {
            path: path.to_owned(),
            label,
            size: about.len(),
            modified: about.modified()?,
            facts: elf::facts(text::open(path)?).ok(),
        };
        Ok(Self {
            name: original.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            sha256: digest::sha256_of(file)?.0,
            blob: Arc::new(blob),
            _converted: None,
        })
    }
}
