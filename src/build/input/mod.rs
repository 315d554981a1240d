//! Finds the binaries, reads what they say about themselves, and assigns them to packages.

mod candidate;
mod choices;
mod companions;
mod find;
mod gather;
mod names;
mod select;
mod tarball;
mod version;

pub use candidate::{Candidate, check_unchanged};
pub use choices::Choices;
pub use companions::introduce;
pub use find::Inputs;
pub use gather::{Gathered, Gathering, Wanted};
