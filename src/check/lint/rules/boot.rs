//! Starting at boot.

use crate::check::lint::Severity;
use crate::check::lint::checks::{enabling, node, package, starting};
use crate::check::lint::rule::{Rule, Scope};

pub const RULES: &[Rule] = &[
    Rule {
        id: "no-unit",
        severity: Severity::Error,
        check: Scope::Kubelet(|case| Vec::from_iter(enabling::no_unit(case))),
        explanation: "There is no kubelet.service on systemd's search path. In a package this is a \
            warning, as another package may bring the unit.",
        remedy: "install the kubelet package, or ship the unit in it",
    },
    Rule {
        id: "no-preset",
        severity: Severity::Error,
        check: Scope::Shipped(|case| Vec::from_iter(enabling::no_preset(case))),
        explanation: "The presets of EL, Fedora, SUSE, Amazon Linux and Azure Linux end in `disable \
            *`, so a unit with no preset of its own stays disabled, and the node works \
            only until its first reboot. A warning when the package gets enabled anyway: \
            outright, or by Debian's default.",
        remedy: "ship a file such as 80-kubelet.preset that says `enable kubelet.service`",
    },
    Rule {
        id: "preset-not-applied",
        severity: Severity::Error,
        check: Scope::Shipped(|case| Vec::from_iter(enabling::preset_not_applied(case))),
        explanation: "A preset does nothing until a script applies it. A warning when the package \
            enables the unit outright, which overrules a site's own preset.",
        remedy: "run `systemctl preset kubelet.service` after a first installation",
    },
    Rule {
        id: "service-not-enabled",
        severity: Severity::Error,
        check: Scope::OtherShipped(|case| Vec::from_iter(enabling::service_not_enabled(case))),
        explanation: "A package ships a service other than kubelet, and a preset named after it that \
            enables it, but no script applies that preset.",
        remedy: "run `systemctl preset` on the unit after a first installation; a template that \
            replaces deb/postinst or rpm/post can include the built-in one by that name",
    },
    Rule {
        id: "no-install-section",
        severity: Severity::Error,
        check: Scope::Shipped(|case| Vec::from_iter(enabling::no_install_section(case))),
        explanation: "Enabling a unit makes the links that its `[Install]` section asks for. With \
            none, nothing starts it at boot.",
        remedy: "add `WantedBy=multi-user.target` under `[Install]`",
    },
    Rule {
        id: "disabled",
        severity: Severity::Error,
        check: Scope::Node(|case| Vec::from_iter(node::disabled(case))),
        explanation: "No unit of the boot wants, triggers or starts kubelet.service. `kubeadm init` and `kubeadm \
            join` start it without enabling it, so the fault shows only at the next \
            reboot.",
        remedy: "run `systemctl enable kubelet`, unless a script starts it at each boot",
    },
    Rule {
        id: "masked",
        severity: Severity::Error,
        check: Scope::Node(|case| Vec::from_iter(node::masked(case))),
        explanation: "The strongest file named kubelet.service is empty or a link to /dev/null, so \
            the service cannot be started at all.",
        remedy: "run `systemctl unmask kubelet`",
    },
    Rule {
        id: "unconditional-start",
        severity: Severity::Warning,
        check: Scope::Kubelet(|case| Vec::from_iter(starting::unconditional_start(case))),
        explanation: "An enabled kubelet with no configuration either fails every few seconds, \
            flooding the journal, or runs with defaults that serve an anonymous API. On a \
            node it is reported only while the file that `--config` names is missing.",
        remedy: "add `ConditionPathExists=/var/lib/kubelet/config.yaml` under `[Unit]`",
    },
    Rule {
        id: "condition-on-kubelet-conf",
        severity: Severity::Error,
        check: Scope::Kubelet(|case| Vec::from_iter(starting::condition_on_kubelet_conf(case))),
        explanation: "`kubeadm join` starts kubelet in order to obtain \
            /etc/kubernetes/kubelet.conf. A unit that waits for that file never joins.",
        remedy: "wait for /var/lib/kubelet/config.yaml instead",
    },
    Rule {
        id: "missing-config",
        severity: Severity::Error,
        check: Scope::Node(|case| Vec::from_iter(node::missing_config(case))),
        explanation: "The node has joined a cluster, but a start condition does not hold or the \
            file that `--config` names is gone. A warning when it has a config.yaml and \
            has not joined.",
        remedy: "restore the file, or mount the disk that holds it",
    },
    Rule {
        id: "not-joined",
        severity: Severity::Error,
        check: Scope::Node(|case| Vec::from_iter(node::not_joined(case))),
        explanation: "With `--expect joined`: the node has no config or no kubeconfig, so it has lost \
            them, or has never joined a cluster.",
        remedy: "restore the files, or join the node again",
    },
    Rule {
        id: "missing-program",
        severity: Severity::Error,
        check: Scope::Kubelet(starting::missing_program),
        explanation: "`ExecStart=`, or an `ExecStartPre=` with no `-` prefix, names a file that is \
            absent or not executable. Of a package, this is said only when it ships that \
            file without the permission, or ships kubelet in another folder.",
        remedy: "correct the path, or install the program with mode 0755",
    },
    Rule {
        id: "missing-dependency",
        severity: Severity::Error,
        check: Scope::Node(node::missing_dependency),
        explanation: "systemd does not start a unit when one that it requires is absent or masked, \
            as docker.service is after a move to containerd.",
        remedy: "remove the line, or use `Wants=` and `After=`",
    },
    Rule {
        id: "start-limit",
        severity: Severity::Error,
        check: Scope::Kubelet(|case| Vec::from_iter(starting::start_limit(case))),
        explanation: "kubelet exits at once while its runtime or its disk is not ready. If the \
            restarts come quickly enough to reach the start limit, by default 5 in 10 s, \
            systemd leaves it down for good.",
        remedy: "set `StartLimitInterval=0` and `RestartSec=10` under `[Service]`",
    },
    Rule {
        id: "no-restart",
        severity: Severity::Warning,
        check: Scope::Kubelet(|case| Vec::from_iter(starting::no_restart(case))),
        explanation: "Without `Restart=always` or `on-failure`, one lost race with the container \
            runtime leaves kubelet down.",
        remedy: "set `Restart=always` and `RestartSec=10` under `[Service]`",
    },
    Rule {
        id: "script-starts-kubelet",
        severity: Severity::Warning,
        check: Scope::Package(package::script_starts_kubelet),
        explanation: "A start on installation runs a kubelet that has no configuration. A restart \
            on upgrade takes the moment out of the hands of whoever drains the node.",
        remedy: "apply the preset, and leave starting to kubeadm or the admin",
    },
];
