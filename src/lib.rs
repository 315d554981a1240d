//! Builds deb and rpm packages of kubelet and its companions, and proves that they work.
//!
//! The command line and the files that it writes are the only interface, so this
//! library exports nothing but [`run`]. `docs/architecture.md` explains the layers.

// Each layer may use only those before it. The blank lines keep rustfmt from sorting them.
mod base;

mod model;

mod format;

mod node;

mod config;

mod manifest;

mod check;

mod build;

mod release;

mod verify;

mod ship;

mod cli;

#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub use cli::fuzzing;
pub use cli::run;
