//! Reads files that people write by hand, however their editor saved them.

use std::io::Read;
use std::path::Path;

use crate::error::{Error, Result};

/// Opens a regular file that the user named.
pub fn open(path: &Path) -> Result<fs_err::File> {
    // Checked before opening, since opening a FIFO blocks.
    if !fs_err::metadata(path).map_err(Error::reading)?.is_file() {
        return Err(Error::input(format!("{} is not a regular file", path.display())));
    }
    fs_err::File::open(path).map_err(Error::reading)
}

/// The whole of a regular file of at most `limit` bytes.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.take(limit + 1).read_to_end(&mut bytes).map_err(Error::reading)?;
    if bytes.len() as u64 > limit {
        return Err(Error::too_large(path.display(), limit));
    }
    Ok(bytes)
}

/// A text file of at most `limit` bytes, with no byte-order mark and Unix line ends.
pub fn read(path: &Path, limit: u64) -> Result<String> {
    decode(&read_bytes(path, limit)?).map_err(|error| error.context(path.display()))
}

/// Accepts UTF-8, and UTF-16 with a byte-order mark, as Windows tools write it.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        _ => utf8(bytes)?,
    };
    if text.contains('\0') {
        let message =
            "it holds NUL bytes, so it is UTF-16 with no byte-order mark, UTF-32, or not text";
        return Err(Error::input(message).help(SAVE_AS_UTF8));
    }
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

const SAVE_AS_UTF8: &str = "save it as UTF-8";

fn utf8(bytes: &[u8]) -> Result<String> {
    str::from_utf8(bytes).map(str::to_owned).map_err(|error| {
        let line = memchr::memchr_iter(b'\n', &bytes[..error.valid_up_to()]).count() + 1;
        Error::input(format!("line {line} is not UTF-8; it may be Windows-1252 or Latin-1"))
            .help(SAVE_AS_UTF8)
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
    let text = String::from_utf16(&units).ok().filter(|_| odd_byte.is_empty());
    text.ok_or_else(|| Error::input("it is damaged UTF-16").help(SAVE_AS_UTF8))
}
