//! `verify --scenario cluster`.
#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod archives;
mod slow;
