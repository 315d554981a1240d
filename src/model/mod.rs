//! The types that every stage shares. Each is checked when it is parsed, so inner code never checks again.

mod arch;
mod blob;
mod bytes;
mod compression;
mod distro;
mod kubelet;
mod names;
mod package;
mod spelling;
mod version;

pub use arch::Arch;
pub use blob::*;
pub use bytes::Bytes;
pub use compression::{Compression, Compressor};
pub use distro::*;
pub use kubelet::*;
pub use names::*;
pub use package::*;
pub(crate) use spelling::{Parser, checked_string, require, spelled_as_string};
pub use version::*;
