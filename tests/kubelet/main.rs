//! What we say of a node's files, held against real kubelets and containerds in a test host.
#![allow(clippy::unwrap_used, clippy::print_stderr)]

#[path = "../common/mod.rs"]
mod common;

mod slow;
