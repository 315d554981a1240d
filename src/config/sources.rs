//! Reads the files that `source` names. The manifest gets a copy of each, or else its digest.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use super::large_file::LARGEST_COPY;
use super::{FileSpec, LargeFile, Settings};
use crate::base::error::{Error, Result};
use crate::base::path::RelativePath;
use crate::base::{digest, text};
use crate::format::private_key;
use crate::model::Bytes;

/// All the copies together.
const ROOM_FOR_COPIES: u64 = 64 << 20;

/// Reads each `source`, which is a path from `folder`, and puts a key into the settings in its place.
pub fn read_all(folder: &Path, settings: &mut Settings) -> Result<()> {
    let Settings { packages, files, large_files, .. } = settings;
    let path_of = |written: &str| folder.join(written.trim());
    let mut specs: Vec<&mut FileSpec> = Vec::new();
    for definition in packages.values_mut() {
        specs.extend(&mut definition.recipe.files);
    }
    // The smallest go first, so that units and settings, which `build` must look into, find room.
    specs.sort_by_cached_key(|spec| {
        let written = spec.source.as_ref()?;
        path_of(written).metadata().map(|about| about.len()).ok()
    });

    let mut shelf = Shelf { files, large_files, room: ROOM_FOR_COPIES };
    for spec in specs {
        if let Some(written) = spec.source.clone() {
            let key = shelf.add(&path_of(&written), spec, &written);
            spec.source =
                Some(written.span.around(key.map_err(|error| error.about(written.span))?));
        }
    }
    Ok(())
}

struct Shelf<'a> {
    files: &'a mut BTreeMap<String, Bytes>,
    large_files: &'a mut BTreeMap<String, LargeFile>,
    /// How many more bytes may be copied.
    room: u64,
}

impl Shelf<'_> {
    /// Returns the file's key. It sets the mode of a private key that has none.
    fn add(&mut self, path: &Path, spec: &mut FileSpec, written: &str) -> Result<String> {
        let mut bytes = Vec::new();
        text::open(path)?.take(LARGEST_COPY + 1).read_to_end(&mut bytes).map_err(Error::reading)?;
        let is_whole = bytes.len() as u64 <= LARGEST_COPY;
        let converted = if is_whole && !spec.verbatim { text::as_unix_text(&bytes) } else { None };
        let is_converted = converted.is_some();
        let bytes = converted.map_or(bytes, String::into_bytes);
        if spec.mode.is_none() && private_key::is_in(&bytes) {
            spec.mode = Some(spec.mode_for_private_key());
        }

        // One name must not stand for both the converted and the verbatim bytes.
        let name = if spec.below.is_none() && !spec.verbatim { written } else { "" };
        let key = key_for(name, &bytes);
        if is_whole && self.files.contains_key(&key) {
            return Ok(key);
        }
        if is_whole && bytes.len() as u64 <= self.room {
            self.room -= bytes.len() as u64;
            self.files.insert(key.clone(), Bytes(bytes.into()));
            return Ok(key);
        }
        let file =
            if is_converted { LargeFile::converted(path, &bytes)? } else { LargeFile::open(path)? };
        let key = format!("./{}", file.sha256);
        self.large_files.insert(key.clone(), file);
        Ok(key)
    }
}

/// A file outside the config's folder is named by its digest, to keep this machine's paths out of the manifest.
pub fn key_for(written: &str, content: &[u8]) -> String {
    match written.trim().trim_start_matches("./").parse::<RelativePath>() {
        Ok(path) => format!("./{path}"),
        Err(_) => format!("./{}", digest::sha256(content)),
    }
}
