//! Downloads, the cache and kubesmith.lock. Every test talks only to a loopback server of its own.
#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod cache;
mod faults;
mod fetch;
mod lock;
mod mirror;
mod network;
mod server;
