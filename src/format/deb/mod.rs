//! The deb format. It sees only the model: never the clock, the environment or file metadata.

mod control;
mod light;
pub mod read;
mod tar;
pub mod upload;
mod write;

pub use self::tar::Tar;
pub use control::{conffiles, continuation_lines};
pub use light::write_light;
pub use write::write;

pub const MAGIC: &[u8] = b"!<arch>\n";
