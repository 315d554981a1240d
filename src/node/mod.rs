//! How a node behaves: systemd, kubelet, its runtime and credentials, swap and the kernel's settings.

mod finding;
pub mod kubeconfig;
pub mod kubelet;
pub mod runtime;
mod runtime_config;
pub mod swap;
pub mod sysctl;
pub mod systemd;

pub use finding::{Finding, Ground};
