//! kubesmith.lock and `--locked`.

use serde_json::json;

use crate::mirror::*;

/// Every later release must read this file. Never change it.
const SCHEMA_1: &str = include_str!("schema-1.lock");
const PINNED_BY_SCHEMA_1: &[u8] = b"pinned by schema 1";

#[test]
fn the_format_is_stable() {
    let mirror = Mirror::new();
    mirror.publish(KUBELET, PINNED_BY_SCHEMA_1, "");
    let report = mirror.kubesmith(&format!("lock {JUST_KUBELET} --json")).exits(0).json();
    assert_eq!(mirror.sandbox.read("kubesmith.lock"), SCHEMA_1);
    let pin = json!({
        "package": "kubelet", "version": "1.34.3", "arch": "amd64", "file": "kubelet",
        "sha256": sha256(PINNED_BY_SCHEMA_1),
    });
    let change = json!({
        "package": "kubelet", "arch": "amd64", "kind": "added", "from": null,
        "to": { "version": "1.34.3", "sha256": sha256(PINNED_BY_SCHEMA_1) },
    });
    assert_eq!(
        report,
        json!({"schema": 1, "downloads": [pin], "changes": [change], "refused": false})
    );
}

#[test]
fn a_lock_of_schema_1_is_read_however_git_checked_it_out() {
    let mirror = Mirror::new();
    mirror.publish(KUBELET, PINNED_BY_SCHEMA_1, "");
    for text in [SCHEMA_1.to_owned(), format!("\u{feff}{}", SCHEMA_1.replace('\n', "\r\n"))] {
        mirror.sandbox.write("kubesmith.lock", &text);
        mirror.kubesmith(&format!("lock {JUST_KUBELET} --locked")).ok();
        assert_eq!(mirror.sandbox.read("kubesmith.lock"), text);
    }
    assert_eq!(mirror.server.gets(KUBELET_SUM), 0);
}

#[test]
fn the_order_of_the_flags_does_not_change_the_lock() {
    let mirror = Mirror::new();
    mirror
        .kubesmith("lock --kubernetes-version 1.34 --arch arm64,amd64 --package kubelet,cri-tools")
        .ok();
    let first = mirror.sandbox.read("kubesmith.lock");
    mirror.kubesmith("lock --kubernetes-version 1.34.3 --arch amd64,arm64,x86_64 --package cri-tools,kubelet").ok();
    assert_eq!(mirror.sandbox.read("kubesmith.lock"), first);
    assert_eq!(first.matches("[[download]]").count(), 4);
}

#[test]
fn a_lock_holds_every_version_until_it_is_renewed() {
    let mirror = Mirror::new();
    mirror.publish_cni("1.5.1");
    mirror.publish_crictl("1.34.1");
    let inputs = "--kubernetes-version 1.34 --arch amd64";
    mirror.kubesmith(&format!("lock {inputs} --cni-version 1.5.1 --crictl-version 1.34.1")).ok();
    mirror.publish_kubernetes("1.34.4");
    let pinned = [
        "cri-tools_1.34.1",
        "kubeadm_1.34.3",
        "kubectl_1.34.3",
        "kubelet_1.34.3",
        "kubernetes-cni_1.5.1",
    ];
    let connections = mirror.server.connections();
    for flags in [&format!("{inputs} --locked"), inputs, "--arch amd64 --locked"] {
        mirror.kubesmith(&format!("build {flags}")).ok();
        assert_eq!(mirror.built(), pinned.map(|it| format!("{it}-1.debian12_amd64.deb")));
        mirror.remove("dist");
    }
    assert_eq!(mirror.server.connections(), connections);
    mirror.kubesmith(&format!("lock {inputs}")).says(0, &["1.34.4"]);
}

#[test]
fn a_file_that_was_replaced_along_with_its_checksum_is_refused() {
    let mirror = Mirror::new();
    mirror.lock_kubelet().ok();
    mirror.remove(".cache");
    mirror.publish(KUBELET, &other_kubelet(), "");
    for flag in ["--locked", ""] {
        let ran = mirror.kubesmith(&format!("build {JUST_KUBELET} {flag}"));
        ran.says(2, &[&format!("kubesmith.lock pins {}", sha256(&kubelet()))]);
    }
    assert_eq!((mirror.cached().len(), mirror.built().len()), (0, 0));
}

#[test]
fn other_bytes_for_a_pinned_version_are_pinned_only_with_repin() {
    let mirror = Mirror::new();
    mirror.lock_kubelet().ok();
    let before = mirror.sandbox.files("");
    mirror.publish(KUBELET, &other_kubelet(), "");
    let both_digests = format!(
        "1.34.3 was pinned as {}, and is now {}",
        sha256(&kubelet()),
        sha256(&other_kubelet())
    );
    for flag in ["", "--dry-run", "--package kubectl"] {
        mirror
            .kubesmith(&format!("lock {JUST_KUBELET} {flag}"))
            .says(1, &[&both_digests, "--repin"]);
    }
    let report = mirror.kubesmith(&format!("lock {JUST_KUBELET} --json")).exits(1).json();
    assert_eq!(report["refused"], true);
    assert_eq!(report["changes"][0]["kind"], "replaced");
    assert!(mirror.sandbox.files("") == before);

    mirror.kubesmith(&format!("lock {JUST_KUBELET} --repin")).says(0, &[&both_digests]);
    assert!(mirror.sandbox.read("kubesmith.lock").contains(&sha256(&other_kubelet())));
    mirror.kubesmith(&format!("build {JUST_KUBELET} --locked --offline")).ok();
}

#[test]
fn moving_a_version_into_a_release_does_not_excuse_other_bytes() {
    let mirror = Mirror::new();
    mirror.lock_kubelet().ok();
    mirror.publish(KUBELET, &other_kubelet(), "");
    mirror.sandbox.sh("echo '[release.new]' >>kubesmith.toml").ok();
    mirror.lock_kubelet().says(1, &["release new: kubelet for amd64: 1.34.3 was pinned as"]);
}

#[test]
fn it_says_what_changed_and_a_dry_run_writes_nothing() {
    let mirror = Mirror::new();
    let first = "lock --arch amd64 --set kubernetes-version=1.34 --set packages=kubelet,kubeadm";
    mirror.kubesmith(first).says(0, &["kubeadm for amd64: added 1.34.3"]);
    mirror.kubesmith(first).says(0, &["pins 2 downloads, as before."]);

    mirror.publish_kubernetes("1.34.4");
    let before = mirror.sandbox.files("");
    // The minor is the lock's.
    let second = "lock --arch amd64 --package kubelet,kubectl";
    let changes = "with 3 changes:
  kubectl for amd64: added 1.34.4
  kubelet for amd64: 1.34.3 -> 1.34.4
  kubeadm for amd64: removed 1.34.3\n";
    mirror.kubesmith(&format!("{second} --dry-run")).says(0, &["would pin", changes]);
    assert!(mirror.sandbox.files("") == before);
    mirror.kubesmith(second).says(0, &[changes]);
    assert!(!mirror.sandbox.read("kubesmith.lock").contains("1.34.3"));
}

#[test]
fn locked_refuses_whatever_is_not_pinned_and_a_plain_build_warns() {
    let mirror = Mirror::new();
    mirror
        .kubesmith(&format!("build {JUST_KUBELET} --locked"))
        .says(2, &["kubesmith.lock", "does not exist"]);
    mirror.lock_kubelet().ok();
    let connections = mirror.server.connections();
    for (from, to, unpinned) in [
        ("1.34.3", "1.34.2", "kubelet 1.34.2 for amd64"),
        ("1.34.3", "1.33", "Kubernetes 1.33"),
        ("amd64", "arm64", "kubelet 1.34.3 for arm64"),
        ("kubelet", "kubectl", "kubectl 1.34.3 for amd64"),
    ] {
        let ran = mirror.kubesmith(&format!("build --locked {}", JUST_KUBELET.replace(from, to)));
        ran.says(2, &[&format!("kubesmith.lock does not pin {unpinned}")]);
    }
    assert_eq!(mirror.server.connections(), connections);
    let ran = mirror.kubesmith(&format!("build {}", JUST_KUBELET.replace("amd64", "arm64")));
    ran.says(0, &["warning: kubesmith.lock does not pin kubelet 1.34.3 for arm64"]);
}

#[test]
fn a_failed_renewal_keeps_the_old_lock() {
    let mirror = Mirror::new();
    mirror.sandbox.write("kubesmith.lock", SCHEMA_1);
    mirror.kubesmith("lock --kubernetes-version 1.99.0 --package kubelet").says(2, &["404"]);
    assert_eq!(mirror.sandbox.read("kubesmith.lock"), SCHEMA_1);
}

#[test]
fn a_bad_lock_says_what_is_wrong() {
    let mirror = Mirror::new();
    let pin = &SCHEMA_1[SCHEMA_1.find("[[").unwrap()..];
    for (text, phrase) in [
        ("schema = 2\nother = true\n".to_owned(), "use a newer kubesmith"),
        (SCHEMA_1.replace("sha256 = \"", "sha256 = \"../"), "kubesmith.lock:9"),
        (SCHEMA_1.replace("arch", "<<<<<<< HEAD\narch"), "kubesmith.lock:7"),
        (format!("{SCHEMA_1}{pin}"), "pins kubelet for amd64 twice"),
        (String::new(), "kubesmith.lock"),
    ] {
        mirror.sandbox.write("kubesmith.lock", text);
        mirror.kubesmith(&format!("build {JUST_KUBELET} --locked")).says(2, &[phrase]);
    }
    assert_eq!(mirror.server.connections(), 0);
}

#[test]
fn the_lock_lives_beside_the_config_file() {
    let mirror = Mirror::new();
    mirror.sandbox.write("site/other.toml", mirror.sandbox.read("kubesmith.toml"));
    mirror.kubesmith(&format!("lock {JUST_KUBELET} --config site/other.toml")).ok();
    let files: Vec<String> = mirror.sandbox.files("site").into_keys().collect();
    assert_eq!(files, ["kubesmith.lock", "other.toml"]);
}

#[test]
fn with_only_local_binaries_there_is_nothing_to_lock() {
    let mirror = Mirror::new();
    mirror.sandbox.write("bin/kubelet", kubelet());
    mirror.kubesmith("lock --binaries bin").says(2, &["nothing to lock", "--download"]);
}

#[test]
fn kube_node_brings_a_runtime_that_is_checked_and_locked() {
    const INPUTS: &str = "--kubernetes-version 1.34 --arch amd64 --package kube-node";
    let mirror = Mirror::new();
    let runc = mirror.publish_runtime();
    mirror.kubesmith(&format!("lock {INPUTS}")).says(0, &["pins 7 downloads"]);
    mirror.kubesmith(&format!("build {INPUTS} --locked --offline")).ok();
    let built = mirror.built().join(" ");
    for name in [
        "cri-tools_1.34.0",
        "kube-containerd_2.3.4-1.kube1.34.",
        "kube-node_1.34.3",
        "kube-runc_1.4.3",
    ] {
        assert!(built.contains(name), "{built}");
    }
    mirror.remove(CACHE);
    mirror.kubesmith("reproduce dist").ok();

    mirror.remove(CACHE);
    mirror.server.script(runc, [crate::server::Reply::ok(other_kubelet())]);
    mirror.kubesmith(&format!("build {INPUTS} --locked")).says(2, &["runc"]);
}

#[test]
fn each_release_has_pins_of_its_own() {
    let mirror = Mirror::new();
    mirror.publish_kubernetes("1.33.4");
    mirror.publish_kubernetes("1.34.3");
    let base = mirror.sandbox.read("kubesmith.toml");
    let configure = |releases: &str| {
        mirror
            .sandbox
            .write("kubesmith.toml", format!("{base}\npackages = ['kubelet']\n{releases}"))
    };
    let new = "release.new.kubernetes-version = '1.34'\n";
    configure(&format!("{new}release.old.kubernetes-version = '1.33.4'"));
    mirror.kubesmith("lock").says(0, &["new  kubelet  1.34.3", "old  kubelet  1.33.4"]);
    mirror.publish_kubernetes("1.34.4");
    mirror.kubesmith("lock --release new").ok();
    mirror.kubesmith("build --locked --dry-run").says(0, &["kubelet_1.33.4", "kubelet_1.34.4"]);

    configure(&format!("{new}release.newer.kubernetes-version = '1.34'"));
    mirror.kubesmith("lock --locked").says(2, &["does not pin"]);
    mirror.kubesmith("lock").ok();
    assert!(!mirror.sandbox.read("kubesmith.lock").contains("1.33"));
}
