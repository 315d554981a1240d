//! The rpm format. It sees only the model: never the clock, the environment or file metadata.

mod dependencies;
mod header;
mod light;
pub mod read;
mod tags;
mod write;

pub use light::write_light;
pub use write::{write, write_source};

/// The byte of the lead that is 1 in a source rpm.
pub const LEAD_TYPE: usize = 7;
