//! Finds the members of a deb. The `ar` crate trusts the lengths and offsets of name tables,
//! which a deb never has, so a damaged file could make it panic.

use std::io::{BufRead, Read, Seek, SeekFrom};
use std::ops::Range;

use crate::base::error::{Error, Result};
use crate::format::bounded::stream::{damaged, read_array, truncated, unknown_compressor};
use crate::format::deb::MAGIC;
use crate::model::Compressor;

const DATA: &str = "data.tar";
pub const HEADER_LENGTH: usize = 60;
/// A deb has three, and one more for each signature.
const MOST_MEMBERS: usize = 32;

pub struct ArMembers {
    pub control: ArMember,
    pub data: ArMember,
    pub signed: bool,
}

#[derive(Clone)]
pub struct ArMember {
    name: String,
    pub time: u32,
    start: u64,
    size: u64,
}

impl ArMembers {
    pub fn list(input: &mut (impl BufRead + Seek), length: u64) -> Result<Self> {
        let first = ArMember::at(input, MAGIC.len() as u64, length)?;
        if first.name != "debian-binary" {
            return Err(Error::input("it is an ar archive, but not a deb"));
        }
        if read_array(&mut input.by_ref().take(first.size))? != *b"2." {
            return Err(Error::input("it is not a deb of format 2"));
        }
        let mut next = first.end();
        let mut members = Vec::<ArMember>::new();
        while next < length && members.len() < MOST_MEMBERS {
            let member = match ArMember::at(input, next, length) {
                // dpkg never looks at what follows the data.
                Err(_) if members.iter().any(|it| it.name.starts_with(DATA)) => break,
                other => other?,
            };
            next = member.end();
            members.push(member);
        }
        let named = |prefix: &str| members.iter().find(|it| it.name.starts_with(prefix));
        let required = |prefix: &str| {
            let missing = || Error::input(format!("it has no {prefix}, so it may be truncated"));
            named(prefix).cloned().ok_or_else(missing)
        };
        Ok(Self {
            control: required("control.tar")?,
            data: required(DATA)?,
            signed: named("_gpg").is_some(),
        })
    }
}

impl ArMember {
    /// Leaves `input` at its content.
    fn at(input: &mut (impl Read + Seek), offset: u64, length: u64) -> Result<Self> {
        input.seek(SeekFrom::Start(offset))?;
        let header: [u8; HEADER_LENGTH] = read_array(input)?;
        let text = |field: &[u8]| String::from_utf8_lossy(field.trim_ascii()).into_owned();
        let size = text(&header[48..58]).parse().ok();
        let size = size.filter(|_| header.ends_with(b"`\n"));
        let member = Self {
            name: text(&header[..16]).trim_end_matches('/').to_owned(),
            time: text(&header[16..28]).parse().unwrap_or(0),
            start: offset + HEADER_LENGTH as u64,
            size: size.ok_or_else(|| damaged("an ar header is malformed"))?,
        };
        if member.start + member.size > length {
            return Err(truncated());
        }
        Ok(member)
    }

    /// Members are padded to an even length.
    fn end(&self) -> u64 {
        self.start + self.size.next_multiple_of(2)
    }

    pub fn range(&self) -> Range<u64> {
        self.start..self.start + self.size
    }

    pub fn compressor(&self) -> Result<Option<Compressor>> {
        let parse = |(_, ending): (&str, &str)| {
            let known = Compressor::ALL.into_iter().find(|it| it.extension() == ending);
            known.ok_or_else(|| unknown_compressor(ending))
        };
        self.name.split_once(".tar.").map(parse).transpose()
    }
}
