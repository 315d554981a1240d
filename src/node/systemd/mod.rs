//! What systemd makes of a service's files, worked out without running it.
//!
//! The behaviour is that of systemd 257, and `tests/lint/differential.rs` holds it to that.
//! The parsers work on bytes and mend nothing: a byte-order mark that systemd trips over
//! must trip them too. They are our own because they must also trace each word to its line.

mod boot;
mod callers;
mod command;
mod condition;
mod directive;
mod env_file;
mod environment;
mod preset;
mod restart;
mod search;
mod service;
mod span;
mod specifier;
mod traced;
mod tree;
mod unit_file;
mod variable;
mod words;

pub use boot::{Enablement, enablement};
pub use callers::{Timing, boot_caller, boot_units};
pub use command::{Argument, Command};
pub use condition::Condition;
pub use env_file::EnvFile;
pub use preset::preset_for;
pub use restart::RestartPolicy;
pub use search::{UnitFiles, drop_in_files, is_runtime, is_vendor, service_of};
pub use service::Service;
pub use span::seconds;
pub use traced::is_noncharacter;
pub use tree::{Inode, PROGRAM_FOLDERS, Storage, Tree, file_name};
pub use variable::Variable;
