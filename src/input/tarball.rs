//! Takes the binaries out of an upstream tarball.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Component, Path, PathBuf};

use indicatif::HumanBytes;

use super::Candidate;
use super::find::Names;
use crate::error::{Error, Result};
use crate::model::{Arch, Version};

const MEMBER_LIMIT: u64 = 2 << 30;
const TOTAL_LIMIT: u64 = 8 << 30;
const MEMBERS_LIMIT: usize = 100_000;
/// For the headers and long names between two members, which the tar crate holds in memory.
const HEADERS_LIMIT: u64 = 1 << 20;

const ENDINGS: [&str; 5] = [".tar.gz", ".tgz", ".tar.xz", ".tar.zst", ".tar"];

pub fn is_tarball(name: &str, start: &[u8]) -> bool {
    let is_archive = start.starts_with(b"\x1f\x8b") || start.get(257..262) == Some(b"ustar");
    ENDINGS
        .iter()
        .any(|ending| name.to_lowercase().ends_with(ending))
        || is_archive
}

/// Writes the members that may matter under `scratch`, with names of our own, and lists them by folder.
pub fn unpack(tarball: &Candidate, names: &Names, scratch: &Path) -> Result<Vec<Vec<Candidate>>> {
    let damaged = |error: io::Error| {
        // The tar crate quotes a bad header's bytes after these words.
        let cause = error.to_string();
        let cause = cause.split([':', '\n']).next().unwrap_or_default();
        tarball
            .error(format_args!("is damaged or is not a tarball: {cause}"))
            .help("download it again")
    };
    let allowance = Cell::new(HEADERS_LIMIT);
    let file = BufReader::new(fs_err::File::open(&tarball.path).map_err(Error::reading)?);
    let mut archive = tar::Archive::new(Rationed {
        inner: decompress(file).map_err(damaged)?,
        allowance: &allowance,
    });
    let (arch_hint, version_hint) = hints(&tarball.name);
    let (mut folders, mut total) = (BTreeMap::<PathBuf, Vec<Candidate>>::new(), 0);

    for (index, member) in archive.entries().map_err(damaged)?.enumerate() {
        let mut member = member.map_err(damaged)?;
        let (path, size) = (member.path().map_err(damaged)?.into_owned(), member.size());
        total += size.min(TOTAL_LIMIT);
        check_member(&path, size, total, index).map_err(|problem| tarball.error(problem))?;
        allowance.set(size + HEADERS_LIMIT);

        let path: PathBuf = path
            .components()
            .filter(|part| *part != Component::CurDir)
            .collect();
        let folder = path.parent().unwrap_or(&path);
        let label = format!("{} in {}", path.display(), tarball.label);
        let mut candidate = Candidate {
            label,
            arch_hint,
            version_hint: version_hint.clone(),
            ..Candidate::at(&path)
        };
        let (kind, is_wanted) = (
            member.header().entry_type(),
            names.contains(&candidate.name),
        );
        let may_be_plugin =
            folder == Path::new("") || folder.components().any(|part| part.as_os_str() == "cni");
        if kind.is_file() && (is_wanted || may_be_plugin) {
            let (mut copy, copy_path) = tempfile::NamedTempFile::new_in(scratch)?
                .keep()
                .map_err(Error::machine)?;
            candidate.path = copy_path;
            copy_member(&mut member, &mut copy, size, damaged).map_err(|error| {
                match error.blame {
                    crate::error::Blame::Machine => {
                        error.context(format_args!("cannot unpack into {}", scratch.display()))
                    }
                    crate::error::Blame::Input => error,
                }
            })?;
            folders
                .entry(folder.to_owned())
                .or_default()
                .push(candidate);
        } else if is_wanted && !kind.is_dir() {
            return Err(candidate.error("is a link or a special file, not a binary"));
        } else {
            copy_member(&mut member, &mut io::sink(), size, damaged)?;
        }
        allowance.set(HEADERS_LIMIT);
    }
    // The compressor's checksum comes after tar's own end.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(damaged)?;
    Ok(folders.into_values().collect())
}

fn check_member(path: &Path, size: u64, total: u64, index: usize) -> Result<(), String> {
    let name = path.display();
    if path
        .components()
        .any(|part| matches!(part, Component::ParentDir | Component::RootDir))
    {
        Err(format!("holds the path {name}, which leads outside it"))
    } else if size > MEMBER_LIMIT {
        Err(format!(
            "holds {name}, which is larger than the limit of {}",
            HumanBytes(MEMBER_LIMIT)
        ))
    } else if total > TOTAL_LIMIT {
        Err(format!(
            "unpacks to more than the limit of {}",
            HumanBytes(TOTAL_LIMIT)
        ))
    } else if index >= MEMBERS_LIMIT {
        Err(format!(
            "has more than the limit of {MEMBERS_LIMIT} members"
        ))
    } else {
        Ok(())
    }
}

/// Not `io::copy`, which cannot tell a damaged tarball from a full disk.
fn copy_member(
    from: &mut impl Read,
    to: &mut impl Write,
    size: u64,
    damaged: impl Fn(io::Error) -> Error,
) -> Result<()> {
    let mut buffer = vec![0; size.min(1 << 17) as usize];
    let mut left = size as usize;
    while left > 0 {
        let chunk = &mut buffer[..left.min(1 << 17)];
        from.read_exact(chunk).map_err(&damaged)?;
        to.write_all(chunk)?;
        left -= chunk.len();
    }
    Ok(())
}

fn decompress(mut file: impl BufRead + 'static) -> io::Result<Box<dyn Read>> {
    Ok(match file.fill_buf()? {
        [] => return Err(io::Error::other("it is empty")),
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(file))
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Box::new(zstd::Decoder::with_buffer(file)?),
        [b'<', ..] => return Err(io::Error::other("it is an HTML or XML page")),
        start if start.starts_with(b"version https://git-lfs") => {
            return Err(io::Error::other("it is a Git LFS pointer"));
        }
        _ => Box::new(file),
    })
}

/// From names such as crictl-v1.34.0-linux-amd64.tar.gz and cni-plugins-linux-amd64-v1.8.0.tgz.
fn hints(name: &str) -> (Option<Arch>, Option<Version>) {
    let name = name.to_lowercase();
    let stem = ENDINGS
        .iter()
        .find_map(|ending| name.strip_suffix(ending))
        .unwrap_or(&name);
    let words: Vec<&str> = stem.split(['-', ' ']).collect();
    let version = words.iter().enumerate().find_map(|(index, word)| {
        let with_stage = words
            .get(index + 1)
            .and_then(|next| format!("{word}-{next}").parse().ok());
        with_stage
            .or_else(|| word.parse().ok())
            .as_ref()
            .map(Version::release)
    });
    (words.iter().find_map(|word| word.parse().ok()), version)
}

/// Fails once more has been read than the allowance.
struct Rationed<'a, R> {
    inner: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        let left = self.allowance.get().checked_sub(count as u64);
        self.allowance.set(left.ok_or_else(|| {
            io::Error::other("a header or its padding is over the limit of 1 MiB")
        })?);
        Ok(count)
    }
}
