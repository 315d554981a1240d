//! What a repository's indexes come to, in either format.

use std::io::{BufRead, BufReader, Read, Seek};

use tempfile::NamedTempFile;

use super::limits;
use super::listed::Listed;
use crate::base::error::{Error, Result};
use crate::format::bounded::stream::{self, Frames};
use crate::release::solve::Installable;

#[derive(Default)]
pub struct Contents {
    /// The two go in step.
    pub packages: Vec<Listed>,
    pub listings: Vec<Installable>,
    /// Those of source packages, which install nothing.
    pub other_files: Vec<Listed>,
    relations: usize,
}

impl Contents {
    pub fn add_package(&mut self, file: Listed, listing: Installable) -> Result<()> {
        self.relations += listing.relations.len();
        self.packages.push(file);
        self.listings.push(listing);
        limits::check_count(self.relations, limits::RELATIONS, "dependencies")?;
        limits::check_count(self.packages.len(), limits::FILES, "packages")
    }

    pub fn add_other_file(&mut self, file: Listed) -> Result<()> {
        self.other_files.push(file);
        limits::check_count(self.other_files.len(), limits::FILES, "source files")
    }
}

/// Whether its name says that it is packed in a way that we can read, or not at all.
pub fn is_readable(path: &str) -> bool {
    ![".bz2", ".lz4", ".lzma", ".zck"].iter().any(|suffix| path.ends_with(suffix))
}

/// The text of an index, whichever of gzip, xz and zstd has packed it.
pub fn unpack(path: &str, mut file: NamedTempFile) -> Result<String> {
    if !is_readable(path) {
        return Err(Error::input(format!("kubesmith cannot unpack {path}"))
            .help("it reads an index that is plain, or packed with gzip, xz or zstd"));
    }
    file.rewind()?;
    let mut packed = BufReader::new(file);
    let compressor = stream::sniff(packed.fill_buf()?);
    let mut bytes = Vec::new();
    let mut plain = stream::decompress(packed, compressor, Frames::All)?.take(limits::INDEX + 1);
    plain.read_to_end(&mut bytes).map_err(|error| stream::unreadable(error).context(path))?;
    limits::check_size(&format!("{path}, unpacked,"), bytes.len() as u64, limits::INDEX)?;
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}
