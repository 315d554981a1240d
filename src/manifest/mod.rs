//! What we store, in types of its own. Their fields are the files' schemas, and must not change.

mod attachment;
mod build_folder;
pub mod built_by;
pub mod catalog;
pub mod lock;
mod schema;
mod stored;
#[allow(dead_code)]
pub mod test_record;

pub use attachment::*;
pub use build_folder::*;
pub use stored::StoredDistro;
pub use stored::settings::sha256 as settings_sha256;
