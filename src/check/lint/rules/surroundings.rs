//! What kubelet needs of its node.

use crate::check::lint::Severity;
use crate::check::lint::checks::{
    credentials, host, kernel, live, network, runtime, shipped_runtime, upgrade,
};
use crate::check::lint::rule::{Rule, Scope};

pub const RULES: &[Rule] = &[
    Rule {
        id: "missing-path",
        severity: Severity::Error,
        check: Scope::Surroundings(host::missing_path),
        explanation: "A setting names a certificate, a key or a credential provider that is not \
            there. A warning for resolv.conf and the cloud's config.",
        remedy: "restore the file, or correct the path",
    },
    Rule {
        id: "missing-config-dir",
        severity: Severity::Error,
        check: Scope::Node(|case| Vec::from_iter(host::missing_drop_in_folder(case))),
        explanation: "kubelet exits when the folder that `--config-dir` names does not exist.",
        remedy: "create the folder; it may be empty",
    },
    Rule {
        id: "swap-on",
        severity: Severity::Error,
        check: Scope::Surroundings(host::swap_on),
        explanation: "Unless `failSwapOn` is false, kubelet exits while any swap is on. `swapoff` \
            lasts only until the next boot, when fstab, a swap unit or zram turns swap on \
            again. A command that turns it off counts only if every boot runs it, and does \
            not wait for kubelet. A warning when rc.local or cron's `@reboot` does, as \
            kubelet exits until then.",
        remedy: "turn swap off for good, or set `failSwapOn: false`",
    },
    Rule {
        id: "stale-state",
        severity: Severity::Error,
        check: Scope::Surroundings(host::stale_state),
        explanation: "kubelet exits when a state file in its root folder is damaged, or was written \
            under another CPU or memory policy, or for other CPUs.",
        remedy: "drain the node, delete the file, and restart kubelet",
    },
    Rule {
        id: "kernel-defaults",
        severity: Severity::Error,
        check: Scope::Kubelet(kernel::kernel_defaults),
        explanation: "With `protectKernelDefaults`, kubelet exits unless six kernel settings already \
            have the values that it wants. A warning on a running node where a value is \
            right but no file sets it, as a reboot may then lose it.",
        remedy: "set them in /etc/sysctl.d, or set `protectKernelDefaults: false`",
    },
    Rule {
        id: "missing-module",
        severity: Severity::Warning,
        check: Scope::Surroundings(kernel::missing_module),
        explanation: "The node's files ask for br_netfilter or overlay, but the running or the newest \
            kernel lacks it, or modprobe.d forbids it. systemd reports no failure for that. \
            Without br_netfilter, pods on a bridge may not reach Services.",
        remedy: "install the kernel's package of extra modules",
    },
    Rule {
        id: "cgroup-v1",
        severity: Severity::Error,
        check: Scope::Surroundings(|node| Vec::from_iter(host::cgroup_v1(node))),
        explanation: "From 1.35, kubelet exits on cgroup v1 unless `failCgroupV1` is false.",
        remedy: "boot with cgroup v2",
    },
    Rule {
        id: "no-runtime",
        severity: Severity::Error,
        check: Scope::Surroundings(runtime::no_runtime),
        explanation: "kubelet exits when nothing answers on its runtime's socket: none is installed, \
            or it is disabled, masked, stopped or too old, or it refuses its config. \
            containerd keeps running when its CRI plugin refuses a setting, so its unit \
            looks sound.",
        remedy: "install containerd or CRI-O, and enable it",
    },
    Rule {
        id: "unread-runtime-config",
        severity: Severity::Warning,
        check: Scope::Surroundings(runtime::unread_runtime_config),
        explanation: "containerd reads a file in conf.d only if `imports` names it, and passes over \
            tables that belong to another version of its config. Those settings do nothing.",
        remedy: "import the file, or move the settings to the table of the config's version",
    },
    Rule {
        id: "cri-disabled",
        severity: Severity::Error,
        check: Scope::Surroundings(|node| Vec::from_iter(runtime::cri_disabled(node))),
        explanation: "containerd answers kubelet only through its CRI plugin, which the config in \
            Docker's package of it turns off.",
        remedy: "take it out of `disabled_plugins`, and run `systemctl restart containerd`",
    },
    Rule {
        id: "cgroup-driver",
        severity: Severity::Error,
        check: Scope::Surroundings(|node| Vec::from_iter(runtime::cgroup_driver(node))),
        explanation: "Pods never start, or restart over and over, when kubelet and its runtime manage \
            cgroups differently. From 1.31, kubelet takes the driver of containerd 2 and of \
            CRI-O by itself. A warning on a node that has not joined, and where only kubelet \
            uses systemd and the node is not known to have cgroup v2.",
        remedy: "use the systemd driver in both",
    },
    Rule {
        id: "no-runc",
        severity: Severity::Error,
        check: Scope::Surroundings(runtime::no_runc),
        explanation: "kubelet runs, but no pod starts, when containerd's default runtime lacks its \
            runc, its shim or its `runtime_type`, or has an option of the wrong type. A \
            warning on a node that has not joined.",
        remedy: "install kube-runc, or correct the path and run `systemctl restart containerd`",
    },
    Rule {
        id: "shipped-runtime",
        severity: Severity::Error,
        check: Scope::OtherShipped(shipped_runtime::shipped_runtime),
        explanation: "Packages bring a config or a drop-in that containerd refuses. Beside kubelet, it \
            is also an error if the config turns the CRI plugin off or can start no pod. A \
            warning for the wrong cgroup driver, for settings that are never read, and for a \
            file that the config names and the packages lack.",
        remedy: "correct the config, or build kube-containerd with its own",
    },
    Rule {
        id: "no-credentials",
        severity: Severity::Error,
        check: Scope::Kubelet(credentials::no_credentials),
        explanation: "kubelet exits when client-go refuses its kubeconfig, or a key or certificate in \
            it is missing or damaged, and there is no bootstrap kubeconfig to get another \
            with. Of a package's kubeconfig, only the syntax and the types are judged.",
        remedy: "restore the file, or join the node again: `kubeadm reset`, then `kubeadm join`, \
            but on a control plane `kubeadm init phase kubeconfig kubelet`",
    },
    Rule {
        id: "serving-certificate",
        severity: Severity::Error,
        check: Scope::Surroundings(|node| Vec::from_iter(credentials::serving_certificate(node))),
        explanation: "kubelet exits when the certificate or the key that it serves with is there but \
            does not load, as when a power cut has left it empty. A warning if \
            `enableServer` is false.",
        remedy: "restore the certificate and its key, and restart kubelet",
    },
    Rule {
        id: "expired-certificate",
        severity: Severity::Error,
        check: Scope::Surroundings(credentials::expired_certificate),
        explanation: "A node that was down while its client certificate ran out cannot renew it. \
            kubelet then exits for want of a bootstrap kubeconfig, or runs and is turned \
            away. The cluster's certificate authority can expire too.",
        remedy: "on a control plane, run `kubeadm kubeconfig user --org system:nodes \
            --client-name system:node:NAME`; save its output as this node's kubeconfig with \
            the old `server:`, delete /var/lib/kubelet/pki/kubelet-client*, and restart \
            kubelet",
    },
    Rule {
        id: "expiring-certificate",
        severity: Severity::Warning,
        check: Scope::Surroundings(credentials::expiring_certificate),
        explanation: "A certificate ends within 30 days, and kubelet does not renew it: the client's \
            where rotation is off or the kubeconfig does not follow it, the cluster's \
            authority, or the one that `tlsCertFile` names.",
        remedy: "replace it before that date, and restart kubelet",
    },
    Rule {
        id: "pod-network",
        severity: Severity::Error,
        check: Scope::Surroundings(|node| Vec::from_iter(network::pod_network(node))),
        explanation: "A node stays NotReady until its runtime finds a pod network, and starts no pod \
            without that network's plugins. Debian's containerd looks for them in \
            /usr/lib/cni, and add-ons put them in /opt/cni/bin. A warning on a node that has \
            not joined.",
        remedy: "install a pod network add-on in the cluster",
    },
    Rule {
        id: "no-forwarding",
        severity: Severity::Warning,
        check: Scope::Surroundings(|node| Vec::from_iter(network::no_forwarding(node))),
        explanation: "Pods reach nothing beyond their node unless it forwards packets. A file in \
            sysctl.d whose name sorts after kube-node's overrides it.",
        remedy: "install kube-node, or set it to 1 in /etc/sysctl.d; then run `sysctl --system`",
    },
    Rule {
        id: "not-running",
        severity: Severity::Error,
        check: Scope::Node(|case| Vec::from_iter(live::not_running(case))),
        explanation: "The node is configured, and systemd says that kubelet exits each time or is \
            stopped. A warning when it is stopped on a node that has not joined.",
        remedy: "mend any other error, or else what kubelet said, and run `systemctl restart \
            kubelet`",
    },
    Rule {
        id: "stale-binary",
        severity: Severity::Warning,
        check: Scope::Node(|case| Vec::from_iter(live::stale_binary(case))),
        explanation: "An upgrade replaces the file and leaves the process alone, so the old kubelet \
            runs until the next restart or reboot.",
        remedy: "drain the node, then run `systemctl daemon-reload` and `systemctl restart \
            kubelet`",
    },
    Rule {
        id: "version-skew",
        severity: Severity::Error,
        check: Scope::Node(upgrade::version_skew),
        explanation: "kubelet may be up to three minors older than the API server, and never newer. \
            The server's version is known only on a control plane. A warning without \
            `--upgrade-to`, and for a downgrade.",
        remedy: "choose a kubelet of the minor that the control plane has",
    },
    Rule {
        id: "old-runtime",
        severity: Severity::Warning,
        check: Scope::Surroundings(|node| Vec::from_iter(upgrade::old_runtime(node))),
        explanation: "With `--upgrade-to`: the runtime is older than its authors name for that \
            minor. Such a pair often works, but nobody tests it.",
        remedy: "upgrade the runtime too",
    },
];
