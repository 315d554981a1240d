//! Real clusters, from real binaries.

mod cgroup_v2;
mod doctor;
mod faults;
mod machine;
mod node_ready;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::common::{self, KUBESMITH, Sandbox, host, project, run};

const VERSION: &str = "1.34.3";
const STEPS: [&str; 7] = ["init", "join", "node-ip", "labels", "reboot", "upgrade", "reset"];
const KERNEL_SETTINGS: [&str; 8] = [
    "vm/overcommit_memory",
    "vm/panic_on_oom",
    "kernel/panic",
    "kernel/panic_on_oops",
    "kernel/keys/root_maxkeys",
    "kernel/keys/root_maxbytes",
    "net/ipv4/ip_forward",
    "fs/file-max",
];

/// No step may be skipped: `--strict` would make that exit 3.
#[test]
fn a_deb_and_an_rpm_host_form_a_cluster_and_upgrade_it() {
    let before = kernel_settings();
    let (sandbox, [.., make]) = (Sandbox::new(), shown());
    let ran = run(sandbox.shell_in_checkout(&make).env("VERIFY_FLAGS", "--strict --json"));
    assert_eq!(kernel_settings(), before);

    let report = ran.exits(0).json();
    assert_eq!(report["targets"][0]["label"], "debian13+el9");
    assert_eq!(statuses(&report), ["passed"; 7]);
    assert_eq!(step(&report, "upgrade")["note"], "from 1.33.4 to 1.34.3");
}

/// To run the scenario, to look inside a kept host, and to do it all from a clone.
fn shown() -> [String; 3] {
    common::manual::commands("docs/cluster.md")
}

fn kernel_settings() -> [String; 8] {
    KERNEL_SETTINGS.map(|name| {
        format!("{name} = {}", std::fs::read_to_string(format!("/proc/sys/{name}")).unwrap())
    })
}

fn step<'a>(report: &'a Value, name: &str) -> &'a Value {
    let steps = report["targets"][0]["scenarios"].as_array().unwrap();
    steps.iter().find(|it| it["name"] == format!("cluster-{name}")).unwrap()
}

fn statuses(report: &Value) -> [&str; 7] {
    STEPS.map(|name| step(report, name)["status"].as_str().unwrap())
}

/// Builds real packages for Debian 13 and EL9 into `out`, with these settings.
fn build(sandbox: &Sandbox, out: &str, settings: &str) {
    build_version(sandbox, out, settings, VERSION);
}

fn build_version(sandbox: &Sandbox, out: &str, settings: &str, version: &str) {
    sandbox.write("build.toml", settings);
    let flags = format!(
        "build --config build.toml --out {out} --distro debian13,el9 --cni-version 1.3.0 --compression zstd:1"
    );
    run(sandbox
        .command(KUBESMITH)
        .args(flags.split(' '))
        .arg("--binaries")
        .arg(common::real_binaries(version)))
    .ok();
}

fn images() -> PathBuf {
    images_of(VERSION)
}

/// Assembled once for each version of the script.
fn images_of(version: &str) -> PathBuf {
    let script = project("scripts/cluster-images");
    let mut hasher = DefaultHasher::new();
    std::fs::read(&script).unwrap().hash(&mut hasher);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join(format!("cluster-images-{version}-{:x}", hasher.finish()));
    let binaries = common::conda_env(&[&format!("kubernetes-server={version}")]).join("bin");
    run(Command::new(script).arg(&folder).arg(binaries)).ok();
    folder
}

/// The scenario on dist/, with this image for Debian 13 and no word yet on where container images come from.
fn verify_on(sandbox: &Sandbox, debian: &str) -> Command {
    let mut command = sandbox.command(KUBESMITH);
    command.args(["verify", "--scenario=cluster", "--engine=podman", "--offline", "--json"]);
    command.arg(format!("--image=debian13={debian}"));
    command.arg(format!("--image=el9={}", host::image("dnf+containerd")));
    // Saved journals go with the sandbox.
    command.env("TMPDIR", sandbox.root());
    command
}

fn verify(sandbox: &Sandbox) -> Command {
    let mut command = verify_on(sandbox, &host::image("debian13+containerd"));
    command.arg("--cluster-images").arg(images());
    command
}
