//! What is done to a repository's channels after they are published.

mod check;
mod diff;
mod list;
mod log;
mod promote;
mod prune;
mod remove;
mod rollback;
mod snapshot;
mod soak;

pub use check::{Checkup, check};
pub use diff::diff;
pub use list::{Inventory, ListedPackage, list};
pub use log::{ChannelFile, Event, log, offered_at};
pub use promote::{Promotion, promote};
pub use prune::prune;
pub use remove::remove;
pub use rollback::rollback;
pub use snapshot::snapshot;
pub use soak::Soak;
