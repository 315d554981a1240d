//! The cache, and `--offline`.

use std::process::{Child, Stdio};
use std::time::Duration;

use crate::common::{KUBESMITH, run};
use crate::mirror::*;
use crate::server::Reply;

fn build_kubelet(extra: &str) -> String {
    format!("build {JUST_KUBELET} {extra}")
}

fn kubelet_in_cache() -> String {
    format!("{CACHE}/sha256/{}", sha256(&kubelet()))
}

#[test]
fn a_file_is_cached_by_digest_and_fetched_again_only_when_its_checksum_changes() {
    let mirror = Mirror::new();
    mirror.kubesmith(&build_kubelet("")).ok();
    mirror.kubesmith(&build_kubelet("")).ok();
    assert_eq!(mirror.server.gets(KUBELET), 1);
    assert_eq!(std::fs::read(mirror.sandbox.path(&kubelet_in_cache())).unwrap(), kubelet());
    mirror.publish(KUBELET, &other_kubelet(), "");
    mirror.kubesmith(&build_kubelet("--out second")).ok();
    mirror.kubesmith(&build_kubelet("--out third --offline")).ok();
    assert!(mirror.sandbox.read("third/manifest.json").contains(&sha256(&other_kubelet())));
}

#[test]
fn a_file_damaged_in_the_cache_is_never_used() {
    let mirror = Mirror::new();
    mirror.kubesmith(&build_kubelet("--out first")).ok();
    mirror.sandbox.write(&kubelet_in_cache(), other_kubelet());
    mirror
        .kubesmith(&build_kubelet("--offline"))
        .says(2, &["does not have kubelet 1.34.3 for amd64"]);
    mirror.sandbox.write(&format!("{CACHE}/index.json"), "{");
    mirror.kubesmith(&build_kubelet("")).ok();
    assert_eq!(mirror.sandbox.files("dist"), mirror.sandbox.files("first"));
}

#[test]
fn offline_uses_earlier_downloads_with_or_without_a_lock() {
    let mirror = Mirror::new();
    let inputs = "--kubernetes-version 1.34 --arch amd64";
    mirror.kubesmith(&format!("build {inputs} --out first")).ok();
    let connections = mirror.server.connections();
    mirror.kubesmith(&format!("build {inputs} --offline --out second")).ok();
    mirror.kubesmith(&format!("lock {inputs} --offline")).ok();
    mirror.kubesmith(&format!("build {inputs} --offline --locked --out third")).ok();
    let other_arch = mirror.kubesmith("build --kubernetes-version 1.34.3 --arch arm64 --offline");
    other_arch.says(2, &["for arm64", "without --offline"]);
    mirror.kubesmith("build --kubernetes-version 1.33 --offline").says(2, &["Kubernetes 1.33"]);
    assert_eq!(mirror.server.connections(), connections);
    assert_eq!(mirror.sandbox.files("second"), mirror.sandbox.files("first"));
    assert_eq!(mirror.sandbox.files("third"), mirror.sandbox.files("first"));
}

#[test]
fn offline_a_minor_means_the_newest_release_that_is_all_there() {
    let mirror = Mirror::new();
    let both = "--package kubelet,kubeadm";
    for (version, packages) in [
        ("1.34.9", both),
        ("1.34.10", both),
        ("1.34.11", "--package kubelet"),
        ("1.34.12-rc.0", both),
    ] {
        mirror.publish_kubernetes(version);
        mirror
            .kubesmith(&format!("lock --kubernetes-version {version} --arch amd64 {packages}"))
            .ok();
    }
    let ran =
        mirror.kubesmith(&format!("lock --kubernetes-version 1.34 --arch amd64 {both} --offline"));
    ran.says(0, &["in the cache is 1.34.10"]);
}

#[test]
fn offline_prefers_the_same_mirror_and_names_any_other() {
    let (mirror, patched, unused) = (Mirror::new(), Mirror::new(), Mirror::new());
    patched.publish(KUBELET, &other_kubelet(), "");
    mirror.lock_kubelet().ok();
    mirror
        .kubesmith(&format!("lock {JUST_KUBELET} --repin --mirror {}", patched.server.url()))
        .ok();
    let offline = format!("lock {JUST_KUBELET} --repin --offline --json");
    mirror.kubesmith(&offline).ok();
    assert!(mirror.sandbox.read("kubesmith.lock").contains(&sha256(&kubelet())));
    let ran = mirror.kubesmith(&format!("{offline} --mirror {}", unused.server.url()));
    ran.says(0, &[&format!("as downloaded from {}", patched.server.url())]);
}

#[test]
fn runs_that_share_a_cache_download_each_file_once() {
    let mirror = Mirror::new();
    mirror.server.script(KUBELET_SUM, [Reply::Meet(3, Reply::ok(sha256(&kubelet())).into())]);
    std::thread::scope(|scope| {
        for out in ["--out a", "--out b", "--out c"] {
            scope.spawn(|| mirror.kubesmith(&build_kubelet(out)).ok());
        }
    });
    assert_eq!((mirror.server.gets(KUBELET), mirror.cached().len()), (1, 1));
    assert_eq!(mirror.sandbox.files("a"), mirror.sandbox.files("c"));
}

#[test]
fn a_kill_during_a_download_leaves_nothing_that_the_next_run_keeps() {
    let mirror = Mirror::new();
    mirror.server.script(KUBELET, [Reply::Stall(Reply::beginning(900)), Reply::ok(kubelet())]);
    let mut child: Child =
        mirror.command(&build_kubelet("")).stderr(Stdio::null()).spawn().unwrap();
    while !mirror.cached().values().any(|bytes| bytes == b"\x7fELF") {
        assert!(child.try_wait().unwrap().is_none(), "it ended before it could be killed");
        std::thread::sleep(Duration::from_millis(10));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(mirror.sandbox.files(&format!("{CACHE}/sha256")).len(), 0);
    mirror.kubesmith(&build_kubelet("")).ok();
    assert_eq!(mirror.cached().into_values().collect::<Vec<_>>(), [kubelet()]);
}

#[test]
fn the_cache_falls_back_to_home() {
    let mirror = Mirror::new();
    let mut command = mirror.command(&build_kubelet(""));
    run(command.env("XDG_CACHE_HOME", "relative").env("HOME", mirror.sandbox.path("home"))).ok();
    assert!(mirror.sandbox.path("home").join(kubelet_in_cache()).exists());
}

/// Needs root, or a kernel that gives user namespaces to every user.
mod slow {
    use super::*;

    #[test]
    fn a_full_or_read_only_cache_is_the_machines_fault_unless_it_has_everything() {
        let mirror = Mirror::new();
        let on = |mount: &str| {
            let script =
                format!("mkdir -p .cache; mount {mount} .cache; {KUBESMITH} lock {JUST_KUBELET}");
            run(mirror.isolated("unshare", "--map-root-user --mount sh -ec").arg(script))
        };
        mirror.publish(KUBELET, &other_kubelet(), "");
        on("-t tmpfs -o size=64k tmpfs").says(3, &["No space left"]);
        assert_eq!(mirror.server.gets(KUBELET), 1);
        on("--bind -o ro .cache").says(3, &["Read-only", "XDG_CACHE_HOME"]);
        mirror.lock_kubelet().ok();
        on("--bind -o ro .cache").ok();
    }

    /// As a user with no entry in /etc/passwd either, as containers often run.
    #[test]
    fn with_no_home_only_a_download_needs_a_cache() {
        let mirror = Mirror::new();
        let homeless = |args: &str| {
            let mut command = mirror.isolated("unshare", "--map-user=54321 --map-group=54321");
            run(command.arg(KUBESMITH).args(args.split_whitespace()).env_remove("XDG_CACHE_HOME"))
        };
        homeless(&build_kubelet("")).says(3, &["no HOME", "set XDG_CACHE_HOME"]);
        assert_eq!(mirror.server.connections(), 0);
        mirror.sandbox.write("bin/kubelet", kubelet());
        homeless("build --binaries bin").ok();
    }
}
