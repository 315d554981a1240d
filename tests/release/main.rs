//! `sign`, `repo`, `reproduce` and the SBOM, judged by gpg, rpm, apt, dnf and zypper.
#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod abuse;
mod keys;
mod publisher;
mod repo;
mod reproduce;
mod rotation;
mod sbom;
mod sign;
mod slow;
mod workflow;
