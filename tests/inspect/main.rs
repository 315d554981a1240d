//! `inspect` and `diff`, on packages that dpkg-deb and rpmbuild made and on damaged ones.
#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod crafted;
mod diff;
mod edges;
mod hostile;
mod inspect;
mod samples;
