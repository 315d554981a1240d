//! `lint`, `doctor`, and the model of systemd beneath them.
#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod built;
mod differential;
mod doctor;
mod env_forms;
mod generate;
mod packages;
mod rules;

use std::collections::BTreeSet;

use common::{Ran, Sandbox};

/// A sandbox in which `script` has run, with the functions of fixture.sh.
#[track_caller]
fn prepared(script: &str) -> Sandbox {
    let sandbox = Sandbox::with_binaries();
    prepare(&sandbox, script);
    sandbox
}

#[track_caller]
fn prepare(sandbox: &Sandbox, script: &str) {
    let fixture = common::project("tests/lint/fixture.sh");
    sandbox.sh(&format!(". '{}'\n{script}", fixture.display())).ok();
}

/// What `doctor --json` says of a sound node once `change` has run in it.
#[track_caller]
fn diagnosed(change: &str) -> Ran {
    prepared(&format!("node root\n{change}")).kubesmith("doctor --root root --json")
}

/// The rules that a `--json` run reported, in order, with a `?` after each that is only a warning.
/// It also holds the exit code to that.
#[track_caller]
fn tripped(ran: Ran) -> String {
    let report = ran.json();
    let label = |finding: &serde_json::Value| {
        let mark = if finding["severity"] == "error" { "" } else { "?" };
        format!("{}{mark}", finding["rule"].as_str().unwrap())
    };
    let labels: BTreeSet<String> =
        report["findings"].as_array().unwrap().iter().map(label).collect();
    let _ = ran.exits(labels.iter().any(|label| !label.ends_with('?')).into());
    Vec::from_iter(labels).join(" ")
}

fn argv(report: &serde_json::Value) -> Vec<String> {
    serde_json::from_value(report["argv"].clone()).unwrap()
}
