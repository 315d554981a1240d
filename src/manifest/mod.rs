//! What we store, in types of its own. Their fields are the files' schemas, and must not change.

mod attachment;
mod build_folder;
pub mod built_by;
pub mod catalog;
mod extract;
pub mod lock;
pub mod log;
mod record;
mod schema;
mod stored;
pub mod test_record;
mod uses;

pub use attachment::*;
pub use build_folder::*;
pub use extract::*;
pub use record::*;
pub use stored::settings::{StoredSettings, sha256 as settings_sha256};
pub use stored::{StoredDefinition, StoredDistro};
pub use uses::*;

/// Added to the name of a file to give its detached signature's.
pub const SIGNATURE_SUFFIX: &str = ".asc";
