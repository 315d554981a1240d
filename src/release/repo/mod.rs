//! Static apt and yum repositories, in the flat shape that upstream's have.

mod change;
mod import;
pub mod key_expiry;
mod offer;
mod publish;
mod repository;
mod restore;
mod same_request;
mod selector;
mod summary;
mod trust;
mod withdrawals;
mod workplace;

pub use change::Verdict;
pub use import::Import;
pub use offer::{Offer, Supplier, offers_by_minor};
pub use publish::{PublishRequest, publish};
pub use selector::Selector;
pub use summary::Summary;
pub use trust::{Resign, Sealed, Signing};
pub use workplace::{Workbench, Workplace};
