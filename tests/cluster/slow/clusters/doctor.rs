//! `doctor` on the live nodes of a cluster: it names each fault, and its advice cures it.

use serde_json::Value;

use crate::common::host::{Host, podman};
use crate::common::{KUBESMITH, Ran, Sandbox, run};

/// What the scripts below may use. The worker's environment file already has `--node-ip`.
const PRELUDE: &str = r#"
    ENV=/etc/sysconfig/kubelet CONFIG=/var/lib/kubelet/config.yaml RUNTIME=/etc/containerd/config.toml
    PKI=/var/lib/kubelet/pki SYSCTL=/etc/sysctl.d/kubelet.conf
    flag() { echo "KUBELET_EXTRA_ARGS=$*" >$ENV; }
    restart() { systemctl reset-failed; systemctl restart "$@"; }
"#;

/// The rule, how to break the worker, what kubelet says, part of the advice, and the advice followed.
const FATAL: [[&str; 5]; 19] = [
    ["unknown-flag", "flag --network-plugin=cni", "unknown flag", "delete it", "flag"],
    ["unknown-gate", "flag --feature-gates=CSIMigration=true", "CSIMigration", "delete it", "flag"],
    [
        "forbidden-label",
        "flag --node-labels=node-role.kubernetes.io/worker=",
        "--node-labels",
        "delete it",
        "flag",
    ],
    [
        "bad-config",
        "echo 'podCIDR: 10' >>$CONFIG",
        "podCIDR",
        "in quotes",
        "sed -i '$s/10/\"\"/' $CONFIG",
    ],
    [
        "missing-config-dir",
        "flag --config-dir=/etc/k.d",
        "/etc/k.d",
        "create the folder",
        "mkdir /etc/k.d",
    ],
    [
        "missing-path",
        "mv /etc/kubernetes/pki/ca.crt /",
        "ca.crt",
        "restore the file",
        "mv /ca.crt /etc/kubernetes/pki",
    ],
    // Real swap would be the whole machine's.
    [
        "swap-on",
        r"printf 'Filename Type Size Used Priority\n/swap file 1 0 -2\n' >/run/swaps; mount --bind /run/swaps /proc/swaps
          sed -i /failSwapOn/d $CONFIG",
        "swap",
        "`failSwapOn: false`",
        "echo 'failSwapOn: false' >>$CONFIG",
    ],
    [
        "no-runtime",
        "systemctl disable --now containerd",
        "containerd.sock",
        "systemctl enable --now containerd",
        "systemctl enable --now containerd",
    ],
    [
        "cri-disabled",
        "sed -i '1i disabled_plugins = [\"io.containerd.grpc.v1.cri\"]' $RUNTIME; restart containerd",
        "RuntimeService",
        "out of `disabled_plugins`",
        "sed -i 1d $RUNTIME; restart containerd",
    ],
    [
        "no-runtime",
        "sed -i '1i [a' $RUNTIME; restart containerd || true",
        "containerd.sock",
        "correct it",
        "sed -i 1d $RUNTIME; restart containerd",
    ],
    [
        "no-credentials",
        "mv /etc/kubernetes/kubelet.conf /",
        "bootstrap-kubelet.conf",
        "restore the file",
        "mv /kubelet.conf /etc/kubernetes",
    ],
    [
        "no-credentials",
        "cp $PKI/kubelet-client-current.pem /whole.pem; truncate -s -60 $PKI/kubelet-client-current.pem",
        "cert/key pair",
        "restore the file",
        "cat /whole.pem >$PKI/kubelet-client-current.pem",
    ],
    [
        "serving-certificate",
        "truncate -s 0 $PKI/kubelet.crt $PKI/kubelet.key",
        "serving cert",
        "rm -f /var/lib/kubelet/pki/kubelet.crt /var/lib/kubelet/pki/kubelet.key",
        "rm -f $PKI/kubelet.crt $PKI/kubelet.key",
    ],
    [
        "bad-config",
        r"printf '\t\n' >>$CONFIG",
        "yaml: line",
        "correct the line",
        "sed -i '$d' $CONFIG",
    ],
    [
        "no-runtime",
        r#"sed -i '/^sandbox_image/a registry = { config_path = "/a", mirrors.a.endpoint = [] }' $RUNTIME
           restart containerd"#,
        "RuntimeService",
        "delete `config_path`",
        r#"sed -i 's,config_path = "/a".,,' $RUNTIME; restart containerd"#,
    ],
    [
        "no-runtime",
        r#"sed -i '/^sandbox_image/a max_concurrent_downloads = "5"' $RUNTIME; restart containerd || true"#,
        "containerd.sock",
        "correct it",
        r#"sed -i 's/"5"/5/' $RUNTIME; restart containerd"#,
    ],
    [
        "stale-state",
        r#"printf 'cpuManagerPolicy: static\nreservedSystemCPUs: "0"\n' >>$CONFIG"#,
        "checkpoint",
        "rm /var/lib/kubelet/cpu_manager_state",
        "rm /var/lib/kubelet/cpu_manager_state",
    ],
    [
        "stale-state",
        "until grep -qs static /var/lib/kubelet/cpu_manager_state; do sleep 0.1; done
         sed -i '/cpuManagerPolicy/d; /reservedSystemCPUs/d' $CONFIG",
        "checkpoint",
        "rm /var/lib/kubelet/cpu_manager_state",
        "rm /var/lib/kubelet/cpu_manager_state",
    ],
    // In a cluster's host, these settings are plain files.
    [
        "kernel-defaults",
        r"echo 'protectKernelDefaults: true' >>$CONFIG; echo 0 >/run/kubesmith/overcommit_memory
          printf '%s\n' kernel.panic=10 kernel.panic_on_oops=1 vm.overcommit_memory=0 >$SYSCTL",
        "invalid kernel flag",
        "change it to 1",
        "sed -i s/=0/=1/ $SYSCTL; sysctl --load $SYSCTL",
    ],
];

/// Values that kubelet judges only once it has a runtime, and what it says of each.
const JUDGED_LATE: [(&str, &str); 13] = [
    ("--eviction-hard=memory.availble<5%", "eviction signal"),
    ("--eviction-hard=memory.available<105%", "100%"),
    ("--eviction-soft=memory.available<5%", "grace period"),
    ("--kube-reserved=cpus=1", "cannot reserve"),
    ("--system-reserved=memory=1GB", "quantit"),
    ("--tls-cert-file=/var/lib/kubelet/pki/kubelet.crt", "no such file"),
    ("--cloud-provider=gce", "gce"),
    ("--runtime-request-timeout=0s", "deadline exceeded"),
    ("--node-ip=10.0.0.1,10.0.0.2", "node-ip"),
    ("--container-log-max-size=10MB", "log max size"),
    ("--cpu-manager-policy=Static", "policy"),
    ("--memory-manager-policy=none", "policy"),
    ("--image-service-endpoint=tcp://a:1", "unix"),
];

/// The hosts that `--keep` left, and their network. All are removed on drop.
pub struct Kept {
    hosts: Vec<Host>,
    network: String,
}

impl Drop for Kept {
    fn drop(&mut self) {
        self.hosts.clear();
        let _ = podman().args(["network", "rm", &self.network]).output();
    }
}

impl Kept {
    pub fn by(ran: &Ran) -> Self {
        let report = ran.json();
        let mut names = Vec::from_iter(
            report["kept"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()),
        );
        names.sort_by_key(|it| it.ends_with("worker"));
        let hosts = names.into_iter().map(Host::adopt).collect();
        let network = ran.stderr.lines().find_map(|it| it.split_once(" network rm ")).unwrap().1;
        Self { hosts, network: network.into() }
    }

    pub fn is_clean_and_cured_of_each_fault(&self) {
        let [control_plane, worker] = &self.hosts[..] else { panic!("a cluster has two hosts") };
        for host in &self.hosts {
            host.copy_in(KUBESMITH, "/usr/bin/");
            host.eventually("kubesmith doctor --strict");
        }
        control_plane
            .try_run("kubesmith doctor --upgrade-to 1.35")
            .says(1, &["upgrade the control plane to 1.35 first"]);

        for [rule, damage, words, advice, cure] in FATAL {
            let report = stopped_by(worker, damage, words);
            assert!(remedy(&report, rule, "error").contains(advice), "{report:#}");
            cured_by(worker, cure);
        }
        for (flag, words) in JUDGED_LATE {
            remedy(&stopped_by(worker, &format!("flag '{flag}'"), words), "bad-value", "error");
        }
        cured_by(worker, "flag");
        an_expiring_certificate(control_plane, worker);
        an_expired_certificate(control_plane, worker);
        what_kubelet_survives(worker);
    }
}

fn admin(host: &Host, script: &str) -> String {
    host.run(&format!("{PRELUDE}{script}"))
}

fn diagnosis(host: &Host) -> Value {
    host.try_run("kubesmith doctor --json").json()
}

#[track_caller]
fn remedy(report: &Value, rule: &str, severity: &str) -> String {
    let mut findings = report["findings"].as_array().unwrap().iter();
    let found = findings.find(|it| it["rule"] == rule && it["severity"] == severity);
    found.unwrap_or_else(|| panic!("no {rule} in {report:#}"))["remedy"].as_str().unwrap().into()
}

#[track_caller]
fn stopped_by(worker: &Host, damage: &str, words: &str) -> Value {
    admin(worker, &format!("{damage}\nrestart kubelet"));
    worker.eventually("systemctl show -p SubState kubelet | grep auto-restart; journalctl --sync");
    let report = diagnosis(worker);
    let said = report["status"]["last-fatal-line"].as_str().unwrap_or_default();
    assert!(said.contains(words) && report["verdict"] == "fails", "{damage}: {report:#}");
    remedy(&report, "not-running", "error");
    report
}

/// kubelet serves its health check only once it has started in full.
#[track_caller]
fn cured_by(worker: &Host, cure: &str) {
    admin(worker, &format!("{cure}\nrestart kubelet"));
    worker.eventually("ss -Hltn sport = 10248 | grep .");
    worker.run("kubesmith doctor --strict --expect joined");
}

/// Each way to have rotation off, part of the advice, and the advice followed.
const NOT_RENEWED: [[&str; 3]; 2] = [
    [
        "sed -i '/^rotateCertificates/s/true/false/' $CONFIG",
        "`rotateCertificates: true`",
        "sed -i '/^rotateCertificates/s/false/true/' $CONFIG",
    ],
    [
        "cp /ending.pem $PKI/mine.pem; sed -i s/kubelet-client-current.pem/mine.pem/ /etc/kubernetes/kubelet.conf",
        "name /var/lib/kubelet/pki/kubelet-client-current.pem as",
        "sed -i s/mine.pem/kubelet-client-current.pem/ /etc/kubernetes/kubelet.conf",
    ],
];

/// Once the advice is followed, kubelet gets a new certificate from the cluster.
fn an_expiring_certificate(control_plane: &Host, worker: &Host) {
    let authority = Sandbox::new();
    control_plane.copy_out("/etc/kubernetes/pki/.", authority.root());
    let sign = "faketime '355 days ago' openssl req -x509 -CA ca.crt -CAkey ca.key -days 365 -newkey rsa:2048 \
        -nodes -subj /O=system:nodes/CN=system:node:worker -keyout - -out -";
    worker.write("/ending.pem", &authority.sh(sign).ok());
    let current = "$PKI/kubelet-client-current.pem";
    for [damage, advice, cure] in NOT_RENEWED {
        admin(worker, &format!("systemctl stop kubelet; ln -sf /ending.pem {current}; {damage}"));
        let report = diagnosis(worker);
        assert!(remedy(&report, "expiring-certificate", "warning").contains(advice), "{report:#}");
        cured_by(worker, cure);
        worker.eventually(&format!("{PRELUDE} test $(readlink {current}) != /ending.pem"));
    }
}

fn an_expired_certificate(control_plane: &Host, worker: &Host) {
    let expire = "faketime 2020-01-01 openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=worker -keyout - -out -";
    worker.write(
        "/var/lib/kubelet/pki/kubelet-client-current.pem",
        &run(std::process::Command::new("sh").args(["-c", expire])).ok(),
    );
    let advice = remedy(&stopped_by(worker, "", "bootstrap"), "expired-certificate", "error");
    let command = advice.split('`').nth(1).unwrap().replace("NAME", "worker");
    worker.write("/new.conf", &control_plane.run(&command));
    cured_by(
        worker,
        r#"old=/etc/kubernetes/kubelet.conf; sed "s,.*server:.*,$(grep server: $old)," /new.conf >/next.conf
           mv /next.conf $old; rm /var/lib/kubelet/pki/kubelet-client*"#,
    );
    worker.run("kubectl --kubeconfig /etc/kubernetes/kubelet.conf get node worker");
}

/// The rule, its severity, how to break the worker, part of the advice, and the advice followed.
const SURVIVED: [[&str; 5]; 6] = [
    [
        "stale-binary",
        "warning",
        "cp /usr/bin/kubelet /usr/bin/new; mv /usr/bin/new /usr/bin/kubelet",
        "systemctl restart kubelet",
        "",
    ],
    ["not-running", "error", "systemctl stop kubelet", "systemctl start kubelet", ""],
    [
        "cgroup-driver",
        "error",
        "sed -i '/^cgroupDriver/s/systemd/cgroupfs/' $CONFIG",
        "`cgroupDriver: systemd`",
        "sed -i '/^cgroupDriver/s/cgroupfs/systemd/' $CONFIG",
    ],
    [
        "pod-network",
        "error",
        "sed -i s,/opt/cni/bin,/usr/libexec/cni, $RUNTIME",
        "at \"/opt/cni/bin\"",
        "sed -i s,/usr/libexec/cni,/opt/cni/bin, $RUNTIME",
    ],
    [
        "no-runc",
        "error",
        r#"sed -i 's,SystemdCgroup,BinaryName = "/absent/runc"\, &,' $RUNTIME"#,
        "correct the path",
        "sed -i s,/absent/,, $RUNTIME; restart containerd",
    ],
    [
        "unread-runtime-config",
        "warning",
        "mkdir /etc/containerd/conf.d; echo 'version = 2' >/etc/containerd/conf.d/a.toml",
        "add `imports = [\"/etc/containerd/conf.d/*.toml\"]`",
        r#"sed -i '1i imports = ["/etc/containerd/conf.d/*.toml"]' $RUNTIME; restart containerd"#,
    ],
];

fn what_kubelet_survives(worker: &Host) {
    for [rule, severity, damage, advice, cure] in SURVIVED {
        admin(worker, damage);
        let report = diagnosis(worker);
        assert!(remedy(&report, rule, severity).contains(advice), "{report:#}");
        assert_eq!(report["verdict"], "starts", "{report:#}");
        cured_by(worker, cure);
    }
}
