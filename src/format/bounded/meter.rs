//! Counts what comes out of a decompressor, and stops it at a limit.

use std::cell::Cell;
use std::io::{self, Read};

use super::limits;
use super::stream::unreadable;
use crate::base::error::{Error, Result};

/// Bounds an unpacked archive as a whole, and the headers between two of its files.
/// The second matters because `tar` buffers a long name of any size.
pub struct Meter {
    what: &'static str,
    limit: u64,
    position: Cell<u64>,
    /// Where the file that is being read ends.
    file_end: Cell<u64>,
}

impl Meter {
    pub fn new(what: &'static str, limit: u64) -> Self {
        Self { what, limit, position: Cell::new(0), file_end: Cell::new(0) }
    }

    pub fn watch<R: Read>(&self, inner: R) -> Metered<'_, R> {
        Metered { inner, meter: self }
    }

    /// Announces the next file, so that one past the limit is refused before it is unpacked.
    pub fn expect(&self, size: u64) -> Result<()> {
        self.file_end.set(self.position.get().saturating_add(size));
        if self.file_end.get() > self.limit {
            return Err(Error::too_large(self.what, self.limit));
        }
        Ok(())
    }

    fn advance(&self, count: usize) -> Result<()> {
        self.position.update(|position| position + count as u64);
        if self.position.get() > self.limit {
            return Err(Error::too_large(self.what, self.limit));
        }
        if self.position.get().saturating_sub(self.file_end.get()) > limits::ENTRY_HEADER {
            let what = "the header of one of its entries";
            return Err(Error::too_large(what, limits::ENTRY_HEADER));
        }
        Ok(())
    }
}

pub struct Metered<'a, R> {
    inner: R,
    meter: &'a Meter,
}

impl<R: Read> Metered<'_, R> {
    /// Reads the padding after the last entry, since a decompressor checks its sum only at the end.
    pub fn finish(mut self) -> Result<()> {
        self.meter.file_end.set(self.meter.limit);
        let mut padding = self.by_ref().take(limits::PADDING + 1);
        if io::copy(&mut padding, &mut io::sink()).map_err(unreadable)? > limits::PADDING {
            return Err(Error::too_large("what follows its last entry", limits::PADDING));
        }
        Ok(())
    }
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.meter.advance(count).map_err(io::Error::other)?;
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_archive_may_reach_its_limit_whether_or_not_it_announces_its_size() {
        for (size, is_allowed) in [(100, true), (101, false)] {
            assert_eq!(Meter::new("it", 100).expect(size).is_ok(), is_allowed);
            let meter = Meter::new("it", 100);
            assert_eq!(meter.watch(io::repeat(0).take(size)).finish().is_ok(), is_allowed);
        }
    }
}
