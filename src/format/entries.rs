//! Collects a payload's entries, keeping small files and summing up the rest.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};

use super::binary::elf;
use super::bounded::limits;
use super::bounded::stream::{damaged, read_vec, truncated, unreadable};
use super::bounded::unpacker::Unpacker;
use crate::base::digest::Sha256Writer;
use crate::base::error::{Blame, Error, Result};
use crate::base::escape::escaped;
use crate::model::{BinaryFacts, EntryKind, InstallPath, ReadContent, ReadEntry};

#[derive(Default)]
pub struct Entries {
    by_path: BTreeMap<InstallPath, ReadEntry>,
    kept: u64,
    listed: u64,
}

impl Entries {
    /// Reads one file of `size` bytes from `input`, which draws on `unpacker` with no buffer between.
    pub fn read_content(
        &mut self,
        input: impl Read,
        size: u64,
        unpacker: &Unpacker<'_>,
    ) -> Result<ReadContent> {
        let mut input = input.take(size);
        let content = match size > limits::KEPT_FILE {
            true => unpacker.once(size, || self.read_anew(&mut input, size))?,
            false => self.read_anew(&mut input, size)?,
        };
        io::copy(&mut input, &mut io::sink()).map_err(unreadable)?;
        if let ReadContent::Summary { facts: Some(facts), .. } = &content {
            self.charge(weight(facts))?;
        }
        Ok(content)
    }

    fn read_anew(&mut self, mut input: impl Read, size: u64) -> Result<ReadContent> {
        let start = read_vec(&mut input, size.min(elf::MAGIC.len() as u64))?;
        let whole = start.as_slice().chain(input).take(size);
        if start == elf::MAGIC {
            return Self::read_executable(whole, size);
        }
        if size <= limits::KEPT_FILE && self.kept + size <= limits::KEPT_IN_ALL {
            self.kept += size;
            return Ok(ReadContent::Bytes(read_vec(whole, size)?.into()));
        }
        let sha256 = copy(whole, io::sink(), size)?;
        Ok(ReadContent::Summary { size, sha256: Some(sha256), facts: None })
    }

    /// An ELF file's index is at its end, so a large one goes through a temporary file.
    fn read_executable(input: impl Read, size: u64) -> Result<ReadContent> {
        let mut file = tempfile::spooled_tempfile(limits::KEPT_FILE as usize);
        let sha256 = copy(input, &mut file, size)?;
        let facts = match elf::facts(file) {
            Err(error) if error.blame == Blame::Machine => return Err(error),
            // A package may hold an ELF file that we would not build one from.
            facts => facts.ok(),
        };
        Ok(ReadContent::Summary { size, sha256: Some(sha256), facts })
    }

    pub fn add(&mut self, entry: ReadEntry) -> Result<()> {
        let details = match &entry.kind {
            EntryKind::Symlink(target) => target.len(),
            // Charged again, since each hard link has a copy.
            EntryKind::File(ReadContent::Summary { facts: Some(facts), .. }) => weight(facts),
            _ => 0,
        };
        self.charge(entry.path.len() + entry.owner.as_ref().map_or(0, String::len) + details)?;
        let is_folder = |entry: &ReadEntry| matches!(entry.kind, EntryKind::Directory);
        let may_repeat = is_folder(&entry);
        match self.by_path.insert(entry.path.clone(), entry) {
            Some(earlier) if !(may_repeat && is_folder(&earlier)) => {
                Err(damaged(format_args!("it holds {} twice", earlier.path)))
            }
            _ => Ok(()),
        }
    }

    pub fn get_mut(&mut self, path: &InstallPath) -> Option<&mut ReadEntry> {
        self.by_path.get_mut(path)
    }

    pub fn into_sorted(self) -> Vec<ReadEntry> {
        self.by_path.into_values().collect()
    }

    fn charge(&mut self, bytes: usize) -> Result<()> {
        self.listed += bytes as u64;
        if self.listed > limits::LISTING {
            return Err(Error::too_large("its list of files", limits::LISTING));
        }
        Ok(())
    }
}

/// What a binary's facts count towards [`limits::LISTING`].
pub fn weight(facts: &BinaryFacts) -> usize {
    size_of_val(&*facts.stamps) + facts.go_build_info.as_ref().map_or(0, String::len)
}

/// Copies exactly `size` bytes, and returns their digest.
fn copy(mut input: impl Read, output: impl Write, size: u64) -> Result<String> {
    let mut output = Sha256Writer::new(output);
    let mut buffer = vec![0; size.clamp(1, 1 << 17) as usize];
    loop {
        match input.read(&mut buffer).map_err(unreadable)? {
            0 => break,
            count => output.write_all(&buffer[..count]).map_err(no_scratch_space)?,
        }
    }
    let (sha256, length) = output.finish();
    (length == size).then_some(sha256).ok_or_else(truncated)
}

fn no_scratch_space(error: io::Error) -> Error {
    Error::machine(format!("cannot unpack a binary to a temporary file: {error}"))
        .help("set TMPDIR to a folder with free space")
}

/// Whether a light copy of a package has a stub in this file's place.
pub fn is_large_program(mode: u32, size: u64) -> bool {
    mode & 0o111 != 0 && size >= 1 << 20
}

/// The path that an archive's name installs to; none for the root folder.
pub fn install_path(name: &[u8]) -> Result<Option<InstallPath>> {
    let steps = name.split(|&byte| byte == b'/');
    let steps = steps.filter(|step| !matches!(*step, b"" | b"."));
    let mut path: String = steps.map(|step| format!("/{}", escaped(step))).collect();
    // `InstallPath` trims, which would make two names one.
    if let Some(space) = path.chars().next_back().filter(|c| c.is_whitespace()) {
        path.pop();
        path.extend(space.escape_unicode());
    }
    (!path.is_empty()).then(|| path.parse()).transpose()
}

/// `user:group`, unless that is root's.
pub fn owner(user: &str, group: &str) -> Option<String> {
    Some(format!("{user}:{group}")).filter(|owner| owner != "root:root")
}
