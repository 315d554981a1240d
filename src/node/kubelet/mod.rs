//! kubelet's command line and config files, read as kubelet reads them, without running it.
//!
//! `tests/kubelet/` holds all of it against real kubelets.

pub mod arguments;
mod config_file;
mod fields;
mod flag_value;
mod flags;
mod gates;
pub mod labels;
mod launch;
pub mod log;
mod relations;
mod settings;
mod startup;
pub mod state;
mod stranger;
pub mod table;
mod values;

pub use launch::Launch;
pub use settings::Configuration;
pub use startup::Startup;
pub use values::socket_path;
