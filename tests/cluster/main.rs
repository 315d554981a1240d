//! `verify --scenario cluster`.

#[path = "../common/mod.rs"]
mod common;

mod archives;
mod slow;
