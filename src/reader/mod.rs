//! Reads anyone's deb or rpm into the model, as a stream and within the bounds of [`limits`].

pub mod entries;
mod find;
pub mod limits;
pub mod listing;
pub mod meter;
pub mod stream;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Seek};
use std::path::Path;

pub use find::find;

use crate::error::{Error, Result};
use crate::model::{Compressor, Package};
use crate::{deb, rpm};

/// A package file: the package, and what the model has no place for.
#[derive(Debug)]
pub struct Archive {
    pub package: Package,
    /// A deb's control file, as written. Empty for an rpm.
    pub control: String,
    /// The remaining header fields, by lower-case name.
    pub other_fields: BTreeMap<String, String>,
    /// Triggers and the like, by the format's name for them.
    pub other_scripts: BTreeMap<String, String>,
    pub compressor: Option<Compressor>,
    /// Whether it carries a signature, good or bad.
    pub signed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Stop before the payload, and leave the entries empty.
    Metadata,
    Files,
}

/// The whole package. Executables and large files come as `Content::Summary`, the rest as bytes.
pub fn open(path: &Path) -> Result<Package> {
    Ok(archive(path)?.package)
}

pub fn archive(path: &Path) -> Result<Archive> {
    read_file(path, Depth::Files)
}

/// All but the entries, without unpacking anything. It still notices a file that was cut short.
pub fn metadata(path: &Path) -> Result<Archive> {
    read_file(path, Depth::Metadata)
}

fn read_file(path: &Path, depth: Depth) -> Result<Archive> {
    // Checked before opening, since opening a FIFO blocks.
    let about = fs_err::metadata(path).map_err(Error::reading)?;
    if !about.is_file() {
        let message = format!("{} is not a regular file", path.display());
        return Err(Error::input(message).help("name one .deb or .rpm file"));
    }
    let file = fs_err::File::open(path).map_err(Error::reading)?;
    let input = BufReader::with_capacity(1 << 16, file.into_file());
    read(input, about.len(), depth).map_err(|error| error.context(path.display()))
}

/// Tells the format from the first bytes, whatever the file is called.
pub fn read(mut input: impl BufRead + Seek, length: u64, depth: Depth) -> Result<Archive> {
    match input.fill_buf()? {
        start if start.starts_with(deb::read::MAGIC) => deb::read::read(input, length, depth),
        start if start.starts_with(rpm::read::MAGIC) => rpm::read::read(input, length, depth),
        [] => Err(Error::input("it is empty, not a deb or an rpm")),
        [b'<', ..] => Err(Error::input("it is a web page, not a deb or an rpm")
            .help("the download probably failed; fetch it again")),
        _ => Err(Error::input("it is not a deb or an rpm")),
    }
}
