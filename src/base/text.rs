//! Reads files that people write by hand, however their editor saved them.

use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use super::error::{Error, Result};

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
    let bytes = read_bytes(path, limit)?;
    Ok(with_unix_line_ends(&decode(&bytes).map_err(|error| error.context(path.display()))?))
}

/// Whichever line ends it had: Unix's, Windows' or the old Mac's.
pub fn with_unix_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// UTF-8, or what a byte-order mark says. Bytes that are neither become U+FFFD.
pub fn decode_lossy(bytes: &[u8]) -> String {
    with_unix_line_ends(&UTF_8.decode(bytes).0)
}

/// The same, but it refuses such bytes, and leaves the line ends alone.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let (text, encoding, is_damaged) = UTF_8.decode(bytes);
    let problem = if is_damaged {
        let line =
            text.lines().take_while(|it| !it.contains(char::REPLACEMENT_CHARACTER)).count() + 1;
        format!("line {line} is not {}; it may be Windows-1252 or Latin-1", encoding.name())
    } else if text.contains('\0') {
        "it holds NUL bytes, so it is UTF-16 with no byte-order mark, UTF-32, or not text"
            .to_owned()
    } else {
        // A tool that adds a mark may not look for one first.
        return Ok(text.trim_start_matches('\u{feff}').to_owned());
    };
    Err(Error::input(problem).help("save it as UTF-8"))
}

/// A text as UTF-8 with Unix line ends: a script with CRLF does not run, and systemd takes a
/// byte-order mark for part of a name. `None` if it is that already, or is no text.
pub fn as_unix_text(bytes: &[u8]) -> Option<String> {
    let has_mark = Encoding::for_bom(bytes).is_some();
    if !has_mark && memchr::memchr(b'\r', bytes).is_none() {
        return None;
    }
    let is_binary = |c: char| c.is_control() && !"\n\r\t\x0c\x1b".contains(c);
    let text = decode(bytes).ok().filter(|text| !text.contains(is_binary))?;
    // Where lines end in LF, a lone CR is data, as in a script's progress meter.
    let line_end = if text.contains('\n') { "\r\n" } else { "\r" };
    let text = text.replace(line_end, "\n");
    (text.as_bytes() != bytes).then_some(text)
}
