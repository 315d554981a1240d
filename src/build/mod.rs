//! From settings and binaries to packages: `input` finds, `render` and `plan` decide, `write` acts.

pub mod download;
pub mod input;
pub mod lock;
pub mod outline;
pub mod plan;
mod provenance;
pub mod record;
mod render;
mod report;
mod run;
pub mod sbom;
pub mod write;

pub use render::{TRIAL_ARGUMENT, serve_trials};
pub use run::{BuildRequest, Output, Release, build, source_date_epoch};
