//! Static apt and yum repositories, in the flat shape that upstream's have.

mod change;
mod destination;
mod held;
mod import;
pub mod key_expiry;
mod offer;
mod publish;
mod repository;
mod restore;
mod selector;
mod shipping;
mod spare_snapshots;
mod summary;
mod trust;
mod withdrawals;
mod workplace;

pub use change::Verdict;
pub use destination::offers_by_minor;
pub use import::Import;
pub use offer::{Offer, Supplier};
pub use publish::{PublishRequest, publish};
pub use restore::find_in_store;
pub use selector::Selector;
pub use shipping::{Presence, presence, publish_files};
pub use summary::{Summary, Waiting};
pub use trust::{Resign, Sealed, Signing};
pub use withdrawals::is_sibling;
pub use workplace::{Workbench, Workplace};
