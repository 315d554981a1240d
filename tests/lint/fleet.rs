//! What a script that runs `doctor` on many nodes relies on.

use serde_json::json;

use crate::cases::{Cases, assert_all};
use crate::common::Sandbox;
use crate::prepared;

pub const EXPECTING_JOINED: Cases = &[
    ("", "joined"),
    ("not-joined", ":"),
    ("not-joined", "joined; rm -r etc/kubernetes var/lib/kubelet"),
    ("missing-config", "joined; rm $CONFIG_YAML"),
    (
        "not-joined",
        "joined; rm $KUBECONFIG; kubeconfig etc/kubernetes/bootstrap-kubelet.conf 'token: a'",
    ),
];

fn joined_node(change: &str) -> Sandbox {
    prepared(&format!("node root; joined; put etc/hostname '# A note' edge-7; {change}"))
}

#[test]
fn a_node_that_should_have_joined_fails_if_it_has_not() {
    let doctor = "doctor --root root --expect joined --json";
    assert_all(EXPECTING_JOINED, |change| {
        prepared(&format!("node root; {change}")).kubesmith(doctor)
    });
    let report = joined_node("rm -r etc/kubernetes var/lib/kubelet").kubesmith(doctor).json();
    assert_eq!(report["verdict"], "fails");
}

#[test]
fn json_names_the_node_whatever_the_exit_code() {
    for (change, flags, code, verdict) in [
        (":", "", 0, "starts"),
        ("rm $LINK", "", 1, "disabled"),
        ("truncate -s 1M $ENV", "", 2, "unknown"),
        (":", "--allow no-such-rule", 2, "unknown"),
        (":", "--no-such-flag", 2, "unknown"),
        ("echo [ >../kubesmith.toml", "", 2, "unknown"),
    ] {
        let ran = joined_node(change).kubesmith(&format!("doctor --root root --json {flags}"));
        let report = ran.exits(code).json();
        let expected = json!({
            "schema": 1,
            "host": "edge-7",
            "kubelet-version": "1.34.3",
            "runtime": "containerd",
            "runtime-version": "1.7.28",
            "kubesmith-version": env!("CARGO_PKG_VERSION"),
            "ok": code == 0,
            "verdict": verdict,
        });
        for (field, value) in expected.as_object().unwrap() {
            assert_eq!(&report[field], value, "{field} after {change} {flags}");
        }
    }
    assert_eq!(
        Sandbox::new().kubesmith("doctor --root absent --json").exits(2).json()["ok"],
        false
    );
}

#[test]
fn quiet_prints_the_verdict_and_the_errors_alone() {
    let warned = "cp $UNIT $ADMIN; field 'failCgroupV1: true'";
    assert_eq!(joined_node(warned).kubesmith("doctor --root root -q").ok().lines().count(), 1);
    let said = joined_node(&format!("{warned}; flags --a"))
        .kubesmith("-q doctor --root root")
        .exits(1)
        .stdout;
    let starts: Vec<&str> =
        said.lines().filter_map(|line| line.split_whitespace().next()).collect();
    assert_eq!(starts, ["kubelet", "error[unknown-flag]:", "at", "help:"], "{said}");
}

#[test]
fn metrics_hold_the_verdict_each_rules_count_and_each_certificates_end() {
    let sandbox = joined_node("flags --a --b");
    let end = "date +%s -d \"$(openssl x509 -noout -enddate -in root/var/lib/kubelet/pki/*.pem | cut -d= -f2)\"";
    let expiry = format!("kubelet-client-current.pem\"}} {}", sandbox.sh(end).ok());
    let samples = [
        "\nkubesmith_doctor_ok 0\n",
        "kubesmith_doctor_verdict{verdict=\"fails\"} 1\n",
        "kubesmith_doctor_verdict{verdict=\"starts\"} 0\n",
        "kubesmith_doctor_findings{rule=\"unknown-flag\",severity=\"error\"} 2\n",
        "kubesmith_doctor_findings{rule=\"swap-on\",severity=\"error\"} 0\n",
        &expiry,
    ];
    sandbox.kubesmith("doctor --root root --prometheus").says(1, &samples);
    sandbox.kubesmith("doctor --root absent --prometheus").says(2, &["{verdict=\"unknown\"} 1\n"]);
}

#[test]
fn a_file_with_thousands_of_faults_gives_the_first_few_and_a_count() {
    for (change, rule, file) in [
        ("seq 5000 >$ENV", "warning[env-syntax]", "/etc/default/kubelet"),
        ("drop_in $(seq -f 'Wrong%g=a' 5000)", "warning[unknown-directive]", "20-local.conf"),
        ("seq -f 'wrong%g: a' 5000 >>$CONFIG_YAML", "warning[ignored-setting]", "config.yaml"),
    ] {
        let sandbox = joined_node(change);
        let said = sandbox.kubesmith("doctor --root root").ok();
        assert!(said.contains(&format!("{rule}: and 4990 more in /")), "{said}");
        assert!(said.contains(&format!("{file}:9\n")) && said.lines().count() < 100, "{said}");
        let report = sandbox.kubesmith("doctor --root root --json").json();
        assert_eq!([&report["warnings"], &report["omitted"][0]["count"]], [5000, 4990]);
    }
}

mod slow {
    use crate::common::KUBESMITH;
    use crate::common::host::Host;
    use crate::common::manual::{blocks, commands, page};

    /// A host with no kubelet, so `doctor` has an error to report.
    fn host_with_doctor(name: &str) -> Host {
        let host = Host::boot(name);
        host.copy_in(KUBESMITH, "/usr/bin/");
        host
    }

    #[test]
    fn the_guides_timer_writes_the_metrics() {
        let host = host_with_doctor("debian12");
        let [json, _ansible, enable, start, show] = commands("docs/monitoring.md");
        let report = host.try_run(&json).exits(1).json();
        assert_eq!(report["host"], host.run("uname -n").trim());
        for unit in blocks(&page("docs/monitoring.md"), "ini") {
            host.write(unit.lines().next().unwrap().trim_start_matches("# "), unit);
        }
        host.run("mkdir -p /var/lib/prometheus/node-exporter");
        let shown = host.run(&format!("{enable}; {start}; {show}"));
        assert_eq!(shown, "kubesmith_doctor_ok 0\n");
        host.run("systemctl is-active kubesmith-doctor.timer");
    }

    mod sweep {
        use super::{commands, host_with_doctor};
        use crate::fleet::joined_node;

        #[test]
        fn ansible_shows_the_errors_and_promtool_accepts_the_metrics() {
            let host = host_with_doctor("debian13+ansible-core+promtool");
            let [_, ansible, ..]: [String; 5] = commands("docs/monitoring.md");
            host.write("/etc/ansible/hosts", "[nodes]\nedge-7 ansible_connection=local\n");
            host.try_run(&format!("LC_ALL=C.UTF-8 {ansible}"))
                .says(2, &["edge-7 | FAILED", "error[no-unit]"]);

            let odd_name =
                r#"cp $CLIENT_PEM 'a"\b'; field 'tlsCertFile: /a"\b' 'tlsPrivateKeyFile: /a"\b'"#;
            let sandbox = joined_node(odd_name);
            for root in ["absent", "root"] {
                let metrics =
                    sandbox.kubesmith(&format!("doctor --root {root} --prometheus")).stdout;
                assert_eq!(metrics.contains("role=\"serving\""), root == "root");
                host.write("/metrics", &metrics);
                host.run("promtool check metrics </metrics");
            }
            assert_ne!(
                host.try_run(r"tr -d '\\' </metrics | promtool check metrics").code,
                Some(0)
            );
        }
    }
}
