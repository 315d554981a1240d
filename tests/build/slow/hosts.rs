//! Our packages on booted hosts.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::common::host::Host;
use crate::common::{Sandbox, real_binaries, seeded};
use crate::configured;

/// The command line of kubelet, once systemd's own process has become it.
pub fn kubelet_command(host: &Host) -> Vec<String> {
    host.eventually(
        "readlink /proc/$(systemctl show -p MainPID --value kubelet)/exe | grep -q /kubelet$",
    );
    host.command_line("kubelet")
}

#[test]
fn real_kubelet_is_enabled_quiet_and_once_configured_survives_a_reboot() {
    let sandbox = Sandbox::new();
    let binaries = real_binaries("1.34.3");
    let flags = "--cni-version 1.3.0 --distro debian12,el9 --package kubelet,kubeadm,kubernetes-cni --compression zstd:1";
    sandbox.kubesmith(&format!("build --binaries {} {flags}", binaries.display())).ok();
    for (distro, image, env_file) in
        [("debian12", "debian12", "/etc/default/kubelet"), ("el9", "dnf", "/etc/sysconfig/kubelet")]
    {
        let host = Host::boot(image);
        host.install(sandbox.packages_for(distro));
        assert_eq!(
            host.run("kubelet --version; systemctl is-enabled kubelet"),
            "Kubernetes v1.34.3\nenabled\n"
        );
        host.reboot();
        assert_eq!(
            host.run("systemctl show -p ExecMainPID -p ConditionResult kubelet"),
            "ExecMainPID=0\nConditionResult=no\n"
        );

        // The real kubelet waits for ever to read a FIFO, so it needs no runtime and touches nothing.
        host.run(&format!("mkfifo /var/lib/kubelet/config.yaml; echo KUBELET_EXTRA_ARGS=--node-ip=192.0.2.7 >{env_file}"));
        host.run("systemctl start kubelet");
        assert_eq!(kubelet_command(&host).last().unwrap(), "--node-ip=192.0.2.7");
        host.reboot();
        assert_eq!(kubelet_command(&host).last().unwrap(), "--node-ip=192.0.2.7");
    }
}

pub fn arguments_arrive_unchanged_and_in_order(distro: &str, image: &str, env_file: &str) {
    let mut runner = TestRunner::new(seeded(1));
    let value =
        r#"([ "'\\$%;#{}=<,a-c]|é|日|🙂|\$\{HOME\}|\$PATH|%i|\\n|\\x41|\u{a0}|\u{2028}){0,12}"#;
    let mut values = prop::collection::vec(value, 300).new_tree(&mut runner).unwrap().current();
    values.push("memory.available<5%".into());
    let sandbox = configured(&format!(
        "lint.allow = ['unknown-flag']\n[kubelet]\nextra-args.flag = {}\nlabels = {{ 'example.org/pool' = 'edge', a = '' }}\ntaints = ['b=c:NoSchedule', 'd:NoExecute']",
        serde_json::json!(values)
    ));
    sandbox.use_waiting_kubelet();
    sandbox.add_plugins("bin/lib/cni", "amd64");
    sandbox.kubesmith(&format!("build --binaries bin --distro {distro}")).ok();

    let host = Host::boot(image);
    host.install(sandbox.packages_for(distro));
    host.write("/var/lib/kubelet/kubeadm-flags.env", "KUBELET_KUBEADM_ARGS=\"--from=kubeadm\"\n");
    host.write(env_file, "KUBELET_EXTRA_ARGS=--from=admin\n");
    host.run("touch /var/lib/kubelet/config.yaml; systemctl start kubelet");
    let before = [
        "/usr/bin/kubelet",
        "--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf",
        "--kubeconfig=/etc/kubernetes/kubelet.conf",
        "--config=/var/lib/kubelet/config.yaml",
    ];
    let after = [
        "--node-labels=a=,example.org/pool=edge",
        "--register-with-taints=b=c:NoSchedule,d:NoExecute",
        "--from=kubeadm",
        "--from=admin",
    ];
    let flags = values.iter().map(|value| format!("--flag={value}"));
    let expected: Vec<String> =
        before.map(Into::into).into_iter().chain(flags).chain(after.map(Into::into)).collect();
    assert_eq!(kubelet_command(&host), expected);
}

#[test]
fn arguments_arrive_unchanged_on_systemd_252() {
    arguments_arrive_unchanged_and_in_order("debian12", "debian12", "/etc/default/kubelet");
}

#[test]
fn awkward_paths_stay_paths_in_units_and_scripts() {
    let sandbox = configured(
        r#"
        bin-dir = "/opt/my bin 5%i"
        [package.kubelet]
        depends = []
        service = { env-file = "/etc/my env;%n/kubelet", pid-file = "/run/a b%n/pid", start-requires = ["{{ env_file }}"], restart-on-upgrade = true }
        files = [
          { source = "kubesmith.toml", path = "/etc/it's $(touch pwned) `touch pwned`", config = true },
          { directory = true, path = "/srv/$(touch pwned)'" },
        ]"#,
    );
    sandbox.use_waiting_kubelet();
    sandbox.kubesmith("build --binaries bin --distro debian12").ok();
    let host = Host::boot("debian12");
    host.write("/etc/my env;%n/kubelet", "KUBELET_EXTRA_ARGS=--v=3\n");
    host.install(sandbox.packages_for("debian12"));
    host.run("systemctl start kubelet");
    let command = kubelet_command(&host);
    assert_eq!(
        [command.first().unwrap(), command.last().unwrap()],
        ["/opt/my bin 5%i/kubelet", "--v=3"]
    );
    let pid = host.run("cat '/run/a b%n/pid'");
    assert_eq!(pid, host.run("systemctl show -p MainPID --value kubelet"));
    host.run("dpkg -i /packages/kubelet*");
    assert_ne!(pid, host.run("cat '/run/a b%n/pid'"), "restart-on-upgrade");
    assert_eq!(
        host.run(
            "dpkg --purge kubelet kubeadm >&2; find / -xdev -name pwned -o -name 'kubesmith*'"
        ),
        ""
    );
}
