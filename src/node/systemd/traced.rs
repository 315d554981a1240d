//! Text that remembers which line each of its bytes was written on.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::model::Origin;

#[derive(Clone, Debug)]
pub struct Traced {
    file: Arc<str>,
    first_line: u32,
    bytes: Vec<u8>,
    lines: Vec<u32>,
}

impl Traced {
    pub fn of_file(file: &str, bytes: &[u8]) -> Self {
        let mut line = 1;
        let line_of = |(at, &byte): (usize, &u8)| {
            let this = line;
            if byte == b'\n' || (byte == b'\r' && bytes.get(at + 1) != Some(&b'\n')) {
                line += 1;
            }
            this
        };
        Self {
            file: file.into(),
            first_line: 1,
            lines: bytes.iter().enumerate().map(line_of).collect(),
            bytes: bytes.to_vec(),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Where it begins.
    pub fn origin(&self) -> Origin {
        Origin { file: self.file.clone(), line: Some(self.first_line) }
    }

    fn line_at(&self, at: usize) -> u32 {
        let line = self.lines.get(at).or(self.lines.last());
        line.copied().unwrap_or(self.first_line)
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        Self {
            file: self.file.clone(),
            first_line: self.line_at(range.start),
            bytes: self.bytes[range.clone()].to_vec(),
            lines: self.lines[range].to_vec(),
        }
    }

    pub fn after(&self, start: usize) -> Self {
        self.slice(start..self.len())
    }

    pub fn trimmed(&self) -> Self {
        let start = self.skip(0, is_space);
        let end = self.bytes.iter().rposition(|&byte| !is_space(byte));
        self.slice(start..end.map_or(start, |last| last + 1))
    }

    pub fn split_once(&self, separator: u8) -> Option<(Self, Self)> {
        let at = memchr::memchr(separator, &self.bytes)?;
        Some((self.slice(0..at), self.after(at + 1)))
    }

    /// The first position from `start` on whose byte is not `skipped`, or the end.
    pub fn skip(&self, start: usize, skipped: impl Fn(u8) -> bool) -> usize {
        let rest = self.bytes[start..].iter();
        start + rest.take_while(|&&byte| skipped(byte)).count()
    }

    /// Appends `bytes`, which stand for what `source` has at `at`.
    pub fn push(&mut self, bytes: &[u8], source: &Self, at: usize) {
        self.bytes.extend_from_slice(bytes);
        self.lines.resize(self.bytes.len(), source.line_at(at));
    }

    pub fn append(&mut self, other: &Self) {
        self.bytes.extend_from_slice(&other.bytes);
        self.lines.extend_from_slice(&other.lines);
    }

    pub fn truncate(&mut self, length: usize) {
        self.bytes.truncate(length);
        self.lines.truncate(length);
    }

    /// Whether systemd takes it for UTF-8, which to it excludes Unicode's noncharacters.
    pub fn is_utf8(&self) -> bool {
        str::from_utf8(&self.bytes).is_ok_and(|text| !text.contains(is_noncharacter))
    }
}

impl fmt::Display for Traced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.bytes))
    }
}

pub fn is_noncharacter(c: char) -> bool {
    matches!(c, '\u{fdd0}'..='\u{fdef}') || u32::from(c) & 0xfffe == 0xfffe
}

pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t') || is_newline(byte)
}

pub fn is_newline(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

pub fn starts_comment(byte: u8) -> bool {
    matches!(byte, b'#' | b';')
}
