//! Writes a light copy of a deb.

use std::io::{self, BufRead, Read, Seek, SeekFrom, Write};

use super::read::members::{ArMembers, HEADER_LENGTH};
use crate::base::error::Result;
use crate::format::bounded::stream::{Frames, decompress};
use crate::format::entries::is_large_program;

/// All that comes before the data is copied as it is, and so are the scripts.
pub fn write_light(
    mut input: impl BufRead + Seek,
    length: u64,
    stub: &[u8],
    out: &mut dyn Write,
) -> Result<()> {
    let data = ArMembers::list(&mut input, length)?.data;
    let range = data.range();
    input.rewind()?;
    io::copy(&mut input.by_ref().take(range.start - HEADER_LENGTH as u64), out)?;

    input.seek(SeekFrom::Start(range.start))?;
    let stored = input.take(range.end - range.start);
    let tarball = with_stubs(decompress(stored, data.compressor()?, Frames::First)?, stub)?;
    writeln!(out, "{:16}{:<12}0     0     100644  {:<10}`", "data.tar", data.time, tarball.len())?;
    Ok(out.write_all(&tarball)?)
}

fn with_stubs(tarball: impl Read, stub: &[u8]) -> io::Result<Vec<u8>> {
    let mut copy = tar::Builder::new(Vec::new());
    // Raw, so that a long name passes through as the entry that it is.
    for entry in tar::Archive::new(tarball).entries()?.raw(true) {
        let entry = entry?;
        let mut header = entry.header().clone();
        if header.entry_type().is_file() && is_large_program(header.mode()?, entry.size()) {
            header.set_size(stub.len() as u64);
            header.set_cksum();
            copy.append(&header, stub)?;
        } else {
            copy.append(&header, entry)?;
        }
    }
    copy.into_inner()
}
