//! How a node behaves: systemd, kubelet, its runtime and credentials, swap and the kernel.

pub mod boot_commands;
pub mod credentials;
mod finding;
#[cfg(any(test, feature = "fuzzing"))]
pub mod fuzzing;
pub mod kubelet;
pub mod modules;
pub mod runtime;
pub mod swap;
pub mod sysctl;
pub mod systemd;

pub use finding::{Finding, Ground};
