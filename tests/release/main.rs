//! `sign`, `repo`, `reproduce` and the SBOM, judged by gpg, rpm, apt, dnf and zypper.
#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code)]
#[path = "../download/mirror.rs"]
mod mirror;
#[allow(dead_code)]
#[path = "../download/server.rs"]
mod server;

mod bundle;
mod channels;
mod damage;
mod drop_in;
mod gate;
mod imports;
mod keys;
mod provenance;
mod publisher;
mod records;
mod repo;
mod reproduce;
mod rotation;
mod sbom;
mod secrets;
mod served;
mod ship;
mod sign;
mod slow;
mod sources;
mod subscribing;
mod web;
