//! Engines, their images, and the containers that stand for nodes.

mod admin;
mod commands;
pub mod container;
mod control;
mod dialect;
pub mod engine;
pub mod image;
pub mod installer;
pub mod interrupt;
pub mod lab;
mod manager;
pub mod process;
mod proxy;
mod shell;

pub use commands::{Host, STEP_LIMIT};

/// The text of a script in templates/verify/.
macro_rules! script {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/templates/verify/", $name, ".sh"))
    };
}
pub(super) use script;
