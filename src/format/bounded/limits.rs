//! How much a package may ask of us. docs/inspect.md states each figure.

use crate::base::error::{Error, Result};
use crate::model::PAYLOAD_LIMIT;

const MIB: u64 = 1 << 20;

/// One rpm header, or the unpacked control archive of a deb.
pub const HEADER: u64 = 16 * MIB;
/// The headers in front of one file in the payload, its name among them.
pub const ENTRY_HEADER: u64 = 64 << 10;
/// What may follow an archive's last entry. tar pads to 10 KiB.
pub const PADDING: u64 = 256 * MIB;
/// Files in a package, and items in any list of its header. It leaves room for the largest
/// `source` folder, with the folders above it and the package's other files.
pub const ENTRIES: usize = 110_000;
/// The names, owners, link targets and binary facts of all entries together.
pub const LISTING: u64 = 32 * MIB;
/// A decompressor's window, as a power of two: 128 MiB. `xz -9` needs half of it.
pub const WINDOW_LOG: u32 = 27;

/// Past either of these, a file is hashed and not kept.
pub const KEPT_FILE: u64 = MIB;
pub const KEPT_IN_ALL: u64 = 32 * MIB;

/// What a package of `length` bytes may unpack to. Real ones grow by a factor of three to ten, but
/// one of ours may hold its whole limit in zeros, and an archive's headers beside them.
pub fn unpacked(length: u64) -> u64 {
    length.saturating_mul(200).saturating_add(PAYLOAD_LIMIT + 256 * MIB)
}

pub fn check_count(count: usize, things: &str) -> Result<()> {
    if count > ENTRIES {
        let message = format!("it has more {things} than the limit of {ENTRIES}");
        return Err(Error::input(message));
    }
    Ok(())
}
