//! `lint`, `doctor`, and the model of systemd beneath them.
#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod built;
mod cases;
mod differential;
mod doctor;
mod env_forms;
mod fleet;
mod generate;
mod layouts;
mod packages;
mod rules;
mod runtime;
mod settings;
mod surroundings;
mod upgrade;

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

/// The rules that a `--json` run reported, in order, with a `?` after each that is only a warning,
/// and a `~` after each that could not tell. It also holds the exit code to that.
#[track_caller]
fn tripped(ran: Ran) -> String {
    let report = ran.json();
    let label = |finding: &serde_json::Value| {
        let mark = match finding["severity"].as_str() {
            Some("error") => "",
            Some(_) => "?",
            None => "~",
        };
        format!("{}{mark}", finding["rule"].as_str().unwrap())
    };
    let lists = ["findings", "unchecked"].map(|name| report[name].as_array().unwrap());
    let labels: BTreeSet<String> = lists.into_iter().flatten().map(label).collect();
    let is_unjudged = report["upgrade"]["judged"] == false || report["verdict"] == "unknown";
    let _ = ran.exits((is_unjudged || labels.iter().any(|it| !it.ends_with(['?', '~']))).into());
    Vec::from_iter(labels).join(" ")
}

fn argv(report: &serde_json::Value) -> Vec<String> {
    serde_json::from_value(report["argv"].clone()).unwrap()
}
