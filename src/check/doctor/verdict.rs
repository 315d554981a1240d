//! What will happen to kubelet at the next boot, and the first reason for it.

use serde::Serialize;

use crate::check::lint::{Case, Finding, Severity};
use crate::model::KUBELET_UNIT;
use crate::node::systemd::{self, Enablement};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outlook {
    Starts,
    NotConfigured,
    Fails,
    Disabled,
    Masked,
    NotInstalled,
    /// It rests on a file that could not be read.
    Unknown,
}

impl Outlook {
    pub const ALL: [Self; 7] = [
        Self::Starts,
        Self::NotConfigured,
        Self::Fails,
        Self::Disabled,
        Self::Masked,
        Self::NotInstalled,
        Self::Unknown,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Starts => "starts",
            Self::NotConfigured => "not-configured",
            Self::Fails => "fails",
            Self::Disabled => "disabled",
            Self::Masked => "masked",
            Self::NotInstalled => "not-installed",
            Self::Unknown => "unknown",
        }
    }
}

impl Serialize for Outlook {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// The errors that keep kubelet down, in the order in which a boot would meet them.
const OBSTACLES: [(&str, Outlook); 3] = [
    ("no-unit", Outlook::NotInstalled),
    ("masked", Outlook::Masked),
    ("disabled", Outlook::Disabled),
];
const FAILURES: [&str; 25] = [
    "unit-refused",
    "missing-dependency",
    "missing-config",
    "not-joined",
    "env-file-missing",
    "missing-program",
    "bad-argument",
    "unknown-flag",
    "forbidden-label",
    "bad-config",
    "missing-config-dir",
    "unknown-gate",
    "locked-gate",
    "bad-value",
    "cgroup-v1",
    "missing-path",
    "serving-certificate",
    "no-credentials",
    "expired-certificate",
    "no-runtime",
    "cri-disabled",
    "swap-on",
    "stale-state",
    "kernel-defaults",
    "not-running",
];

pub fn of(case: &Case, findings: &[Finding]) -> (Outlook, String) {
    let failures = FAILURES.map(|rule| (rule, Outlook::Fails));
    for (rule, verdict) in OBSTACLES.into_iter().chain(failures) {
        let is_fatal = |finding: &&Finding| {
            finding.rule == rule && finding.severity == Severity::Error && finding.stops_kubelet
        };
        if let Some(finding) = findings.iter().find(is_fatal) {
            return (verdict, finding.message.clone());
        }
    }
    if let Some(failure) = case.tree.unread() {
        return (Outlook::Unknown, failure.to_string());
    }
    if let Some(unmet) = case.service.unmet_conditions().first() {
        return (Outlook::NotConfigured, format!("it is enabled, but waits for {unmet} to hold"));
    }
    if let Some(config) = case.missing_config() {
        let reason = format!("systemd will run it, and it will exit until {config} exists");
        return (Outlook::NotConfigured, reason);
    }
    (Outlook::Starts, why_it_starts(case))
}

fn why_it_starts(case: &Case) -> String {
    let cause = match systemd::enablement(case.tree, KUBELET_UNIT) {
        Enablement::Enabled(link) => format!("it is enabled by {link}"),
        _ => match case.tree.attempt(|tree| systemd::boot_caller(tree, KUBELET_UNIT)) {
            Ok(Some(caller)) => format!("{caller} starts it"),
            _ => "something other than its link must start it".into(),
        },
    };
    let conditions = &case.service.conditions;
    let is_untested = conditions.iter().any(|it| it.holds.is_none())
        || !case.service.commands("ExecCondition").is_empty();
    let conditions = match conditions.is_empty() {
        _ if is_untested => "some of its start conditions can be tested only at boot",
        true => "it has no start conditions",
        false => "its start conditions are met",
    };
    format!("{cause}, and {conditions}")
}
