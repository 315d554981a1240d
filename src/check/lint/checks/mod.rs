//! The function behind each rule, named after it.

pub mod arguments;
pub mod credentials;
pub mod enabling;
pub mod env_files;
pub mod host;
pub mod kernel;
pub mod live;
pub mod network;
pub mod node;
pub mod package;
pub mod runtime;
pub mod shipped_runtime;
pub mod starting;
pub mod upgrade;
pub mod variables;
