//! Units and drop-ins.

use crate::check::lint::Severity;
use crate::check::lint::checks::{node, variables};
use crate::check::lint::rule::{Rule, Scope};
use crate::node::Ground;

pub const RULES: &[Rule] = &[
    Rule {
        id: "unit-refused",
        severity: Severity::Error,
        check: Scope::Syntax(Ground::Refused),
        explanation: "systemd will not load the service: a line is not UTF-8, a section header or a \
            command cannot be parsed, or there is not exactly one `ExecStart=`.",
        remedy: "correct the line; `systemd-analyze verify` gives systemd's own words",
    },
    Rule {
        id: "unknown-directive",
        severity: Severity::Error,
        check: Scope::Syntax(Ground::UnknownDirective),
        explanation: "systemd ignores a directive that is misspelt or in the wrong section, such as \
            `OnBootSec=` under `[Service]`. A warning when the name resembles no known \
            one, as a later systemd may know it.",
        remedy: "correct or move it; to delay a start, use `ExecStartPre=/bin/sleep`, or \
            `start-delay` in kubesmith.toml",
    },
    Rule {
        id: "ignored-line",
        severity: Severity::Error,
        check: Scope::Syntax(Ground::IgnoredLine),
        explanation: "systemd skips a line, or part of one, that it cannot use. The usual causes \
            are a drop-in with no section header, a missing backslash, and an \
            `Environment=` with spaces and no quotes.",
        remedy: "correct the line; a variable with several flags is written `Environment=\"NAME=--a \
            --b\"`",
    },
    Rule {
        id: "ignored-drop-in",
        severity: Severity::Error,
        check: Scope::Node(node::ignored_drop_in),
        explanation: "systemd reads only the drop-ins whose names end in `.conf`. Backups are not \
            reported. A warning when the file holds no flag.",
        remedy: "rename it to end in .conf, then run `systemctl daemon-reload`",
    },
    Rule {
        id: "hidden-file",
        severity: Severity::Warning,
        check: Scope::Node(node::hidden_file),
        explanation: "A unit or drop-in under /etc replaces the packaged one of the same name, so \
            upgrades no longer change it. Debs from before August 2023 left their \
            10-kubeadm.conf there.",
        remedy: "remove it, and keep your own changes in a drop-in with another name",
    },
    Rule {
        id: "runtime-file",
        severity: Severity::Warning,
        check: Scope::Node(node::runtime_file),
        explanation: "/run is emptied at boot, so kubelet will then start without this unit or \
            drop-in.",
        remedy: "move it to /etc/systemd/system",
    },
    Rule {
        id: "exec-start-discarded",
        severity: Severity::Error,
        check: Scope::Shipped(|case| Vec::from_iter(variables::exec_start_discarded(case))),
        explanation: "kubeadm's drop-in empties `ExecStart=` and writes its own, so whatever else \
            the unit's command line had is lost wherever kubeadm is installed.",
        remedy: "move the flags to `[kubelet] extra-args`, or replace \"10-kubeadm.conf\" under \
            `[package.kubeadm.templates]` too",
    },
    Rule {
        id: "unowned-program",
        severity: Severity::Warning,
        check: Scope::Node(|case| Vec::from_iter(node::unowned_program(case))),
        explanation: "A package holds kubelet, but the service runs another, often a copy in \
            /usr/local/bin. Upgrading the package then leaves the old kubelet running.",
        remedy: "point `ExecStart=` at the packaged kubelet",
    },
];
