//! What a joined node needs around kubelet: a runtime, credentials, no swap and a pod network.

use crate::cases::{Cases, assert_all};
use crate::{diagnosed, prepared};

pub const CASES: Cases = &[
    ("", ":"),
    ("missing-path", "field 'tlsCertFile: /a.crt' 'tlsPrivateKeyFile: /a.key'"),
    ("missing-path?", "field 'resolvConf: /etc/absent'"),
    ("", "field 'resolvConf: /run/systemd/resolve/resolv.conf'"),
    ("swap-on", "put etc/fstab '/swap.img none swap sw 0 0'"),
    ("swap-on", "enabled swapfile.swap [Swap] What=/swapfile"),
    ("swap-on", "program usr/lib/systemd/system-generators/zram-generator; put usr/lib/systemd/zram-generator.conf [zram0]"),
    ("", "put etc/fstab '#/swap.img none swap sw 0 0' '/b none swap noauto'"),
    ("", "put etc/fstab '/swap.img none swap sw 0 0'; field 'failSwapOn: false'"),
    ("", "put etc/fstab '/swap.img none swap sw 0 0'; ln -s /dev/null $ADMIN/swap.target"),
    ("", "put etc/fstab '/swap.img none swap sw 0 0'; enabled off.service [Service] 'ExecStart=/sbin/swapoff -a'"),
    ("cgroup-v1~", "field 'failCgroupV1: true'"),
    ("no-runtime", "rm $ADMIN/containerd.service"),
    ("no-runtime", "rm $(dirname $LINK)/containerd.service"),
    ("no-runtime", "ln -sf /dev/null $ADMIN/containerd.service"),
    ("no-runtime", "rm usr/bin/containerd"),
    ("no-runtime", "put $RUNTIME_CONFIG 'version = two'"),
    ("no-runtime", "put $RUNTIME_CONFIG 'version = 3'"),
    ("no-runtime", "sed -i s/1.7.28/1.4.13/ var/lib/dpkg/status"),
    ("no-runtime", "field 'containerRuntimeEndpoint: unix:///var/run/crio/crio.sock'"),
    ("no-runtime~", "field 'containerRuntimeEndpoint: unix:///run/k3s/containerd.sock'"),
    ("", "rm $(dirname $LINK)/containerd.service; drop_in [Unit] Wants=containerd.service"),
    ("", "runtime crio 1.34.0; field 'containerRuntimeEndpoint: unix:///var/run/crio/crio.sock'"),
    ("cri-disabled", "put $RUNTIME_CONFIG 'disabled_plugins = [\"cri\"]'"),
    ("cgroup-driver?", "field 'cgroupDriver: systemd'"),
    ("cgroup-driver", "put $RUNTIME_CONFIG version=2 \"$(runc_options SystemdCgroup=true)\""),
    ("", "field 'cgroupDriver: systemd'; sed -i s/1.7.28/2.1.3/ var/lib/dpkg/status"),
    (
        "",
        "field 'cgroupDriver: systemd'; put $RUNTIME_CONFIG version=2 'imports=[\"d/*.toml\"]'
         put etc/containerd/d/a.toml version=2 \"$(runc_options SystemdCgroup=true)\"",
    ),
    (
        "cgroup-driver?",
        "field 'cgroupDriver: systemd'
         put $RUNTIME_CONFIG version=2 'imports=[\"a.toml\"]' \"$(runc_options SystemdCgroup=true)\"
         put etc/containerd/a.toml version=2 \"[$CRI.registry]\" 'config_path=\"/etc/a\"'",
    ),
    (
        "cri-disabled",
        "put $RUNTIME_CONFIG 'disabled_plugins=[\"cri\"]' 'imports=[\"a.toml\"]'; put etc/containerd/a.toml 'disabled_plugins=[]'",
    ),
    ("", "rm $KUBECONFIG; kubeconfig etc/kubernetes/bootstrap-kubelet.conf 'token: a, client-certificate-data: null'"),
    ("no-runc", "put $RUNTIME_CONFIG version=2 \"$(runc_options 'BinaryName=\"/a\"')\""),
    ("no-forwarding?", "put usr/lib/sysctl.d/90-a.conf net.ipv4.ip_forward=1; put etc/sysctl.d/99-b.conf 'net/ipv4/ip_forward = 0'"),
    ("", "put usr/lib/sysctl.d/90-a.conf net.ipv4.ip_forward=1; put etc/sysctl.d/10-b.conf net.ipv4.ip_forward=0"),
    ("no-credentials", "rm $KUBECONFIG"),
    ("no-credentials", "rm -r var/lib/kubelet/pki"),
    ("no-credentials", ": >var/lib/kubelet/pki/kubelet-client-current.pem"),
    ("", "rm $KUBECONFIG; kubeconfig etc/kubernetes/bootstrap-kubelet.conf 'token: a'"),
    ("expired-certificate", "certificate var/lib/kubelet/pki/kubelet-client-current.pem 2020-01-01"),
    ("pod-network", "rm -r etc/cni"),
    ("pod-network", "rm opt/cni/bin/host-local"),
    ("pod-network", "put $RUNTIME_CONFIG version=2 \"[$CRI.cni]\" 'bin_dir=\"/usr/lib/cni\"'"),
    ("pod-network", "put $RUNTIME_CONFIG version=2 \"[$CRI.cni]\" 'conf_dir=\"/etc/other\"'"),
    ("pod-network?", "rm -r etc/cni $KUBECONFIG; kubeconfig etc/kubernetes/bootstrap-kubelet.conf 'token: a'"),
    ("pod-network", "echo /usr/lib/cni >usr/bin/containerd"),
    ("", "echo /usr/lib/cni >usr/bin/containerd; mv opt/cni/bin usr/lib/cni"),
    ("version-skew?", "api_server 1.33.4"),
    // Only what turns that swap off at each boot counts.
    ("swap-on", "put etc/fstab \"$SWAP\"; put etc/crontab '0 3 * * 0 root swapoff -a && swapon -a'"),
    ("swap-on", "put etc/fstab \"$SWAP\"; enabled a.timer; put $ADMIN/a.service [Service] 'ExecStart=/sbin/swapoff -a'"),
    ("swap-on", "put etc/fstab \"$SWAP\"; enabled a.service [Unit] After=kubelet.service [Service] 'ExecStart=swapoff -a'"),
    ("swap-on", "put etc/fstab \"$SWAP\"; drop_in 'ExecStartPre=-/sbin/swapoff /other.img'"),
    ("swap-on", "put etc/fstab \"$SWAP\"; drop_in 'ExecStartPre=-/bin/sh -c \"swapoff -a; swapon -a\"'"),
    ("swap-on", "put etc/fstab \"$SWAP\"; put etc/rc.local 'swapoff -a'"),
    ("swap-on?", "put etc/fstab \"$SWAP\"; put etc/cron.d/a '@reboot root /sbin/swapoff -a'"),
    ("swap-on~", "put etc/fstab 'UUID=1 none swap sw'; drop_in 'ExecStartPre=-/sbin/swapoff /dev/sda2'"),
    ("", "put etc/fstab \"$SWAP\"; drop_in 'ExecStartPre=-/sbin/swapoff /swap.img'"),
    ("", "put etc/fstab \"$SWAP\"; put opt/a.sh 'swapoff --all'; enabled a.service [Service] 'ExecStart=/bin/sh /opt/a.sh'"),
    // State files.
    ("", r#"put var/lib/kubelet/cpu_manager_state '{"policyName":"none","defaultCpuSet":"","checksum":1353318690}'"#),
    (
        "stale-state",
        r#"put var/lib/kubelet/cpu_manager_state '{"policyName":"none","defaultCpuSet":"","checksum":1353318690}'
           field 'cpuManagerPolicy: static' 'kubeReserved: {cpu: 500m}'"#,
    ),
    ("stale-state", "touch var/lib/kubelet/memory_manager_state"),
    ("bad-value", "field 'cpuManagerPolicy: static'"),
    // The kernel.
    ("", "field 'protectKernelDefaults: true'; put etc/sysctl.d/a.conf vm.overcommit_memory=1 kernel.panic=10 kernel.panic_on_oops=1"),
    (
        "kernel-defaults",
        "field 'protectKernelDefaults: true'; put etc/sysctl.d/a.conf vm.overcommit_memory=1 kernel.panic=10 kernel.panic_on_oops=1
         put etc/sysctl.d/b.conf 'vm.overcommit_memory = 0'",
    ),
    ("kernel-defaults kernel-defaults~", "field 'protectKernelDefaults: true'"),
    ("kernel-defaults~", "field 'protectKernelDefaults: true'; drop_in 'ExecStartPre=-/sbin/sysctl -w vm.overcommit_memory=1'"),
    ("", "put etc/sysctl.d/b.conf 'vm.overcommit_memory = 0'"),
    ("", "put etc/modules-load.d/a.conf br_netfilter; kernel 6.9.0 overlay; kernel 6.12.0 br_netfilter"),
    ("missing-module?", "put etc/modules-load.d/a.conf br_netfilter; kernel 6.9.0 br_netfilter; kernel 6.12.0 overlay"),
    ("missing-module?", "put etc/sysctl.d/a.conf net.bridge.bridge-nf-call-iptables=1; kernel 6.12.0"),
    ("missing-module?", "put etc/modules overlay; kernel 6.12.0 overlay; put etc/modprobe.d/a.conf 'install overlay /bin/false'"),
    ("missing-module~", "put etc/modules-load.d/a.conf br_netfilter"),
    // Keys and certificates.
    ("serving-certificate", "touch var/lib/kubelet/pki/kubelet.{crt,key}"),
    ("serving-certificate", "cp $CLIENT_PEM var/lib/kubelet/pki/kubelet.crt; certificate var/lib/kubelet/pki/kubelet.key now"),
    ("", "certificate var/lib/kubelet/pki/kubelet.crt 2020-01-01; cp var/lib/kubelet/pki/kubelet.{crt,key}"),
    ("", "kubeconfig $KUBECONFIG \"client-certificate: /$CLIENT_PEM, client-key-data: $(base64 -w0 $CLIENT_PEM)\""),
    ("no-credentials", "kubeconfig $KUBECONFIG \"client-certificate: /$CLIENT_PEM, client-key-data: $(head -c 99 $CLIENT_PEM | base64 -w0)\""),
    ("no-credentials", "kubeconfig $KUBECONFIG \"client-certificate: /$CLIENT_PEM\""),
    ("expiring-certificate?", "certificate $CLIENT_PEM '355 days ago'"),
    ("", "certificate $CLIENT_PEM '355 days ago'; field 'rotateCertificates: true'"),
    (
        "expiring-certificate?",
        "certificate a.pem '355 days ago'; field 'rotateCertificates: true'
         kubeconfig $KUBECONFIG 'client-certificate: /a.pem, client-key: /a.pem'",
    ),
];

#[test]
fn on_nodes() {
    assert_all(CASES, |change| diagnosed(&format!("joined; {change}")));
}

#[test]
fn the_headline_agrees_with_the_findings() {
    for (change, flags, code, phrase) in [
        ("rm $KUBECONFIG", "", 1, "kubelet will not start at boot: "),
        (
            "rm -r etc/cni",
            "",
            1,
            "will start at boot, but the node has an error: /etc/cni/net.d holds no",
        ),
        (
            "put $ENV 'export KUBELET_EXTRA_ARGS=--v=2'",
            "",
            1,
            "but the node has an error: a line is",
        ),
        (
            "rm $KUBECONFIG",
            "--allow no-credentials",
            0,
            "1 finding allowed; apart from that, no faults",
        ),
    ] {
        let sandbox = prepared(&format!("node root; joined; {change}"));
        sandbox.kubesmith(&format!("doctor --root root {flags}")).says(code, &[phrase]);
    }
    assert_eq!(diagnosed("joined; rm -r etc/cni").json()["verdict"], "starts");
}

#[test]
fn a_certificate_that_nothing_renews_is_named_with_its_date() {
    let sandbox = prepared("node root; joined; certificate $CLIENT_PEM '355 days ago'");
    let end = "date -u +%FT%TZ -d \"$(openssl x509 -noout -enddate -in root/var/lib/kubelet/pki/*.pem | cut -d= -f2)\"";
    let end = sandbox.sh(end).ok();
    sandbox.kubesmith("doctor --root root").says(0, &[end.trim(), "`rotateCertificates: true`"]);
}

#[test]
fn a_node_that_is_not_configured_yet_needs_none_of_it() {
    prepared("node root; rm -r var $ADMIN/containerd.service; put etc/fstab '/a none swap sw'")
        .kubesmith("doctor --root root --strict")
        .says(0, &["not configured yet"]);
}
