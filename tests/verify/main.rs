//! `kubesmith verify`, on real engines and booted hosts.

#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod contract;
mod machine;
mod reports;
mod selection;
mod slow;
mod support;
