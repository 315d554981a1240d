//! kubelet's flags and config files.

use crate::check::lint::Severity;
use crate::check::lint::rule::{Rule, Scope};
use crate::node::Ground;

pub const RULES: &[Rule] = &[
    Rule {
        id: "unknown-flag",
        severity: Severity::Error,
        check: Scope::Setting(Ground::UnknownFlag),
        explanation: "kubelet exits on a flag that it does not have: a misspelt one, or one that an \
            upgrade removed.",
        remedy: "delete it; if your kubelet is patched to have it, allow this rule",
    },
    Rule {
        id: "deprecated-flag",
        severity: Severity::Warning,
        check: Scope::Setting(Ground::DeprecatedFlag),
        explanation: "kubelet takes the flag, and warns that it will go. Most such flags have a \
            field in config.yaml. Those that kubeadm writes are not reported, nor is \
            `--register-with-taints`, for which a shared config.yaml is no substitute.",
        remedy: "plan to do without it",
    },
    Rule {
        id: "unknown-gate",
        severity: Severity::Error,
        check: Scope::Setting(Ground::UnknownGate),
        explanation: "kubelet exits on a feature gate that it does not have. A gate is removed a few \
            minors after its feature became standard.",
        remedy: "delete it; if your kubelet is patched to have it, allow this rule",
    },
    Rule {
        id: "locked-gate",
        severity: Severity::Error,
        check: Scope::Setting(Ground::LockedGate),
        explanation: "kubelet exits when a gate that is locked is given the other value.",
        remedy: "delete the gate",
    },
    Rule {
        id: "deprecated-gate",
        severity: Severity::Warning,
        check: Scope::Setting(Ground::DeprecatedGate),
        explanation: "The gate is standard or deprecated, so a later minor will refuse it.",
        remedy: "plan to do without it",
    },
    Rule {
        id: "bad-value",
        severity: Severity::Error,
        check: Scope::Setting(Ground::BadValue),
        explanation: "kubelet exits on a value that it cannot parse, that is out of range, that \
            contradicts another, or that needs a gate which is off.",
        remedy: "correct the value, or delete the setting",
    },
    Rule {
        id: "forbidden-label",
        severity: Severity::Error,
        check: Scope::Setting(Ground::ForbiddenLabel),
        explanation: "kubelet exits when `--node-labels` has a label under kubernetes.io or k8s.io, \
            such as node-role.kubernetes.io/worker, but for a few of its own.",
        remedy: "delete it from the flag, and set it with `kubectl label node`",
    },
    Rule {
        id: "bad-config",
        severity: Severity::Error,
        check: Scope::Setting(Ground::BadConfig),
        explanation: "kubelet exits on a config file or drop-in that is not YAML, has the wrong \
            `apiVersion` or `kind`, or gives a field a value of the wrong type.",
        remedy: "correct the line",
    },
    Rule {
        id: "ignored-setting",
        severity: Severity::Warning,
        check: Scope::Setting(Ground::Ignored),
        explanation: "kubelet passes over a field that it does not have, the first of two values for \
            one key, and a drop-in whose name does not end in `.conf`. The setting does \
            nothing.",
        remedy: "correct its name and its indentation, or delete it",
    },
    Rule {
        id: "unknown-settings",
        severity: Severity::Unchecked,
        check: Scope::Setting(Ground::Unchecked),
        explanation: "There is no table for this kubelet's minor, a script stands between systemd \
            and kubelet, or a config file cannot be read. On a node, the rules that depend \
            on kubelet's settings are then not applied either. A file that cannot be read also \
            makes `doctor` exit 1.",
        remedy: "use a later kubesmith, or run `doctor` as root; `verify` asks the real kubelet",
    },
];
