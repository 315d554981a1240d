//! kubelet's flags and config files, in `build`, `lint` and `doctor`.

use serde_json::json;

use crate::cases::{Cases, assert_all};
use crate::common::Sandbox;
use crate::common::elf::Elf;
use crate::{diagnosed, prepared, tripped};

pub const CASES: Cases = &[
    ("unknown-flag", "flags --network-plugin=cni"),
    ("deprecated-flag?", "flags --max-pods 200"),
    ("", "flags --register-with-taints=a:NoSchedule"),
    ("unknown-gate", "field 'featureGates: {CSIMigration: true}'"),
    ("locked-gate", "field 'featureGates: {NodeSwap: false}'"),
    ("deprecated-gate?", "field 'featureGates: {NodeSwap: true}'"),
    ("bad-value", "flags --node-ip=10.0.0.1,10.0.0.2"),
    ("ignored-setting?", "flags --node-ip=eth0"),
    ("ignored-setting?", "field 'cgroupDriver: Systemd'"),
    ("bad-value", "field 'evictionHard: {memory.availble: 5%}'"),
    ("bad-value", "field 'imageGCLowThresholdPercent: 90'"),
    ("forbidden-label", "flags --node-labels=node-role.kubernetes.io/worker="),
    ("bad-config", "field 'maxPods: many'"),
    ("bad-config", "put $CONFIG_YAML"),
    ("bad-config", r"field $'\t'"),
    ("bad-config", "put etc/k.d/a.conf 'maxPods: 5'; flags --config-dir=/etc/k.d"),
    ("ignored-setting?", "field 'maxpods: 200'"),
    ("ignored-setting?", "field 'maxPods: 200' 'maxPods: 250'"),
    ("ignored-setting?", "put etc/k.d/a.yaml \"$HEADER\"; flags --config-dir=/etc/k.d"),
    ("unknown-settings~", "mkdir -p etc/k.d/$(seq -s / 20); flags --config-dir=/etc/k.d"),
    ("missing-config-dir", "flags --config-dir=/etc/k.d"),
    (
        "",
        "field 'maxPods: -1'; put etc/k.d/a.conf \"$HEADER\" 'maxPods: 5'; flags --config-dir /etc/k.d",
    ),
    ("", r"sed -i '1s/^/\xef\xbb\xbf/; s/$/ \r/' $CONFIG_YAML"),
    ("", "iconv -t utf16 $CONFIG_YAML -o a; mv a $CONFIG_YAML"),
    ("unknown-settings~", "echo >usr/bin/kubelet; flags --network-plugin=cni"),
    ("unknown-settings~", "sed -i s/v1.34.3/v1.99.0/g usr/bin/kubelet; flags --network-plugin=cni"),
];

#[test]
fn on_nodes() {
    assert_all(CASES, diagnosed);
}

#[test]
fn a_finding_names_the_file_the_line_and_the_remedy() {
    for (change, phrases) in [
        (
            "flags --network-plugin=cni",
            ["removed in 1.24", "/etc/default/kubelet:1", "now sets up the pod network"],
        ),
        (
            "flags --cloud-config=/a",
            ["removed in 1.34", "will not start", "cloud controller manager"],
        ),
        (
            "flags --node-lables=a=b",
            ["has no flag --node-lables", "kubelet:1", "did you mean `--node-labels`?"],
        ),
        (
            "field featureGates: '  MemoryQos: true'",
            ["config.yaml:6", "unknown-gate", "did you mean `MemoryQoS`?"],
        ),
        (
            "field 'clusterDomain: 1.5'",
            ["config.yaml:5", "not the number 1.5", "put the value in quotes"],
        ),
        (
            "field 'cpuManagerPolicy: Static'",
            ["config.yaml:5", "cannot be \"Static\"", "did you mean `static`?"],
        ),
    ] {
        prepared(&format!("node root; {change}")).kubesmith("doctor --root root").says(1, &phrases);
    }
}

#[test]
fn build_refuses_a_removed_flag_unless_the_rule_is_allowed() {
    let sandbox = Sandbox::with_binaries();
    let config = "[kubelet]\nextra-args = { network-plugin = 'cni' }\n";
    sandbox.write("kubesmith.toml", config);
    for flag in ["", "--dry-run"] {
        let phrases = ["error[unknown-flag]", "at kubesmith.toml:2", "removed in 1.24"];
        sandbox.kubesmith(&format!("build --binaries bin {flag}")).says(2, &phrases);
    }
    assert!(sandbox.files("dist").is_empty());

    sandbox.write("kubesmith.toml", format!("{config}[lint]\nallow = ['unknown-flag']"));
    sandbox.kubesmith("build --binaries bin").ok();
    sandbox.kubesmith("lint dist --strict").ok();
    sandbox.sh("rm kubesmith.toml dist/manifest.json").ok();
    assert_eq!(tripped(sandbox.kubesmith("lint dist --json")), "unknown-flag");
}

#[test]
fn lint_reads_a_config_file_that_a_package_ships() {
    let sandbox = prepared("stage files; put $CONFIG_YAML \"$HEADER\" 'maxPods: []'; deb kubelet");
    assert_eq!(tripped(sandbox.kubesmith("lint kubelet.deb --json")), "bad-config");
}

#[test]
fn an_unknown_minor_never_stops_build_and_never_passes_strict() {
    let sandbox = Sandbox::new();
    sandbox.write("bin/kubelet", Elf::kubernetes("kubelet", "v1.99.0").bytes());
    sandbox.write("kubesmith.toml", "kubelet.extra-args.from-the-future = true");
    sandbox.kubesmith("build --binaries bin").says(0, &["unchecked[unknown-settings]", "not 1.99"]);
    sandbox.kubesmith("lint dist").says(0, &["unchecked", "not 1.99"]);
    sandbox.kubesmith("lint dist --strict").says(1, &["not 1.99"]);
}

#[test]
fn a_file_that_cannot_be_read_never_gives_exit_0() {
    for file in [
        "$CONFIG_YAML",
        "$KUBECONFIG",
        "$CLIENT_PEM",
        "$RUNTIME_CONFIG",
        "etc/fstab",
        "usr/bin/kubelet",
    ] {
        let sandbox = prepared(&format!(
            "node root; joined; put $RUNTIME_CONFIG; put etc/fstab; chmod -R a+r .; chmod a-r {file}
             cd ..; chmod 755 .; cp $(command -v kubesmith) ."
        ));
        let doctor = |flags: &str| {
            sandbox.sh(&format!("[ $UID != 0 ] || as='runuser -u nobody --'; ${{as-}} ./kubesmith doctor --root root {flags}"))
        };
        let report = doctor("--json --allow unknown-settings").exits(1).json();
        assert_eq!(
            [&report["verdict"], &report["errors"]],
            [&json!("unknown"), &json!(0)],
            "{file}"
        );
        doctor("").says(1, &["kubelet could not be judged", "Permission denied"]);
    }
}

#[test]
fn refuses_a_config_that_is_past_its_limits() {
    for (change, limit) in [
        ("truncate -s 1G $CONFIG_YAML", "1.00 MiB"),
        ("field \"a: $(printf '[%.0s' $(seq 90000))\"", "32 levels"),
        ("field \"a: $(printf '{a: %.0s' $(seq 40))$(printf '}%.0s' $(seq 40))\"", "32 levels"),
        (
            "field 'a0: &a0 [a]'; for i in $(seq 25); do field \"a$i: &a$i [*a$((i-1)), *a$((i-1)), *a$((i-1))]\"; done",
            "100000 values",
        ),
    ] {
        diagnosed(change).says(2, &["limit", limit]);
    }
}

#[test]
fn doctor_prints_no_key_and_no_token() {
    for change in [
        "flags --manifest-url-header=Authorization:s3cr3t --token abcdef.s3cr3t0123456789",
        "flags --manifest-url=https://me:s3cr3t@example.org/pods --storage-driver-password s3cr3t",
        "put $ENV 'export AWS_SECRET_ACCESS_KEY=s3cr3t'",
        "put $ENV 'STORAGE_KEY: s3cr3t' s3cr3t s3cr3t/== 'export KUBELET_EXTRA_ARGS=--a=s3cr3t'",
        "drop_in 'STORAGE_KEY: s3cr3t' 'KEY: s3cr3t==' 'Environment=A=b s3cr3t' '[s3cr3t'",
        "flags '--manifest-url=https://example.org/pods?a=b&sig=s3cr3t' --manifest-url=https://example.org?s3cr3t",
        "flags --node-ip=https://example.org/$(seq -s / 300)?s3cr3t",
        "field 'containerRuntimeEndpoint: https://example.org/?sig=s3cr3t'",
        "field 'staticPodURLHeader: {Authorization: s3cr3t}'",
        "joined; kubeconfig $KUBECONFIG 'token: s3cr3t, client-certificate-data: s3cr3t'",
        "joined; echo 'token: [s3cr3t' >>$KUBECONFIG",
    ] {
        let sandbox = prepared(&format!("node root; {change}"));
        for flags in ["-v", "--json"] {
            let ran = sandbox.kubesmith(&format!("doctor --root root --strict {flags}")).exits(1);
            assert!(!format!("{ran:?}").contains("s3cr3t"), "{}", ran.stdout);
        }
    }
}
