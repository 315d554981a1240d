//! Builds deb and rpm packages of kubelet and its companions, and proves that they work.
//!
//! The command line and the files that it writes are the only interface, so this
//! library exports nothing but [`run`]. `docs/architecture.md` maps the modules.

mod build;
mod cli;
mod compress;
mod config;
mod deb;
mod diff;
mod digest;
mod doctor;
mod download;
mod error;
mod escape;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod input;
mod lint;
mod manifest;
mod model;
mod output;
mod plan;
mod provenance;
mod reader;
mod render;
mod repo;
mod reproduce;
mod rpm;
mod sbom;
mod sign;
mod systemd;
mod text;
mod ui;
mod varint;
mod verify;

pub use cli::run;
