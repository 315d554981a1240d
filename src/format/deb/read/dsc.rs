//! Reads a Debian source package: a `.dsc`, and the tarballs beside it.

use std::io::{BufRead, BufReader, Seek};
use std::path::Path;

use super::{control, entries_of};
use crate::base::error::{Error, Result};
use crate::base::{digest, text};
use crate::format::bounded::Depth;
use crate::format::bounded::stream::{self, Frames};
use crate::format::bounded::unpacker::Unpacker;
use crate::format::deb::upload;
use crate::model::{EntryKind, ReadContent, ReadEntry, ReadPackage, Role, is_word};

const MOST_FILES: usize = 64;
/// They repeat what the entries say, and differ with the compression.
const LISTS: [&str; 3] = ["files", "checksums-sha1", "checksums-sha256"];

pub fn read_dsc(path: &Path, depth: Depth) -> Result<ReadPackage> {
    let bytes = text::read_bytes(path, upload::LIMIT)?;
    let mut package = control::from_dsc(upload::unsigned(&bytes)?.trim())?;
    package.extras.signed = bytes.starts_with(b"-----BEGIN PGP");
    if depth == Depth::Metadata {
        return Ok(package);
    }
    let [.., list] = LISTS.map(|it| package.extras.fields.remove(it));
    let list = list.ok_or_else(|| Error::input("it has no Checksums-Sha256"))?;
    if upload::listed(&list).count() > MOST_FILES {
        return Err(Error::input(format!("it lists more than the limit of {MOST_FILES} files")));
    }
    for (sha256, name) in upload::listed(&list) {
        if !is_word(name, "+-._~") {
            return Err(Error::input(format!(
                "it lists {name:?}, which is not a file in the same folder"
            )));
        }
        package.entries.extend(
            entries_in(&path.with_file_name(name), name, sha256)
                .map_err(|error| error.context(name))?,
        );
    }
    package.entries.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(package)
}

fn entries_in(path: &Path, name: &str, sha256: &str) -> Result<Vec<ReadEntry>> {
    let mut file = BufReader::new(text::open(path)?);
    let (found, size) = digest::sha256_of(&mut file)?;
    if found != sha256 {
        return Err(Error::input("it does not match its checksum"));
    }
    if !name.contains(".tar.") || name.ends_with(".asc") {
        let kind = EntryKind::File(ReadContent::Summary { size, sha256: Some(found), facts: None });
        return Ok(vec![ReadEntry {
            path: format!("/{name}").parse()?,
            kind,
            mode: 0o644,
            role: Role::Plain,
            owner: None,
        }]);
    }
    file.rewind()?;
    let compressor = stream::sniff(file.fill_buf()?);
    let compressor = compressor
        .ok_or_else(|| stream::unknown_compressor(name.rsplit('.').next().unwrap_or(name)))?;
    let unpacker = Unpacker::Whole(stream::decompress(file, Some(compressor), Frames::All)?.into());
    Ok(entries_of(&unpacker, size)?.into_sorted())
}
