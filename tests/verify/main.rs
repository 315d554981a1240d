//! `kubesmith verify`, on real engines and booted hosts.

#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod selection;
mod slow;
mod support;
