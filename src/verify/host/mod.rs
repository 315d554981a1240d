//! Engines, their images, and the hosts that stand for nodes.

mod admin;
mod commands;
mod containers;
mod control;
mod dialect;
pub mod engine;
pub mod image;
pub mod installer;
pub mod interrupt;
pub mod lab;
mod manager;
pub mod process;
mod qemu;
mod selinux;
mod shell;

pub use commands::Host;
pub use engine::STEP_LIMIT;

/// The text of a script in templates/verify/.
macro_rules! script {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/templates/verify/", $name, ".sh"))
    };
}
pub(super) use script;
