//! What will happen to kubelet at the next boot, and the first reason for it.

use serde::Serialize;

use crate::check::lint::{Case, Finding, Severity};
use crate::model::KUBELET_UNIT;
use crate::node::systemd::{self, Enablement};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outlook {
    Starts,
    NotConfigured,
    Fails,
    Disabled,
    Masked,
    NotInstalled,
}

/// The errors that keep kubelet down, in the order in which a boot would meet them.
const OBSTACLES: [(&str, Outlook); 3] = [
    ("no-unit", Outlook::NotInstalled),
    ("masked", Outlook::Masked),
    ("disabled", Outlook::Disabled),
];
const FAILURES: [&str; 21] = [
    "unit-refused",
    "missing-dependency",
    "missing-config",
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
    "no-credentials",
    "expired-certificate",
    "no-runtime",
    "cri-disabled",
    "swap-on",
    "not-running",
];

pub fn of(case: &Case, findings: &[Finding]) -> (Outlook, String) {
    for (rule, verdict) in OBSTACLES.into_iter().chain(FAILURES.map(|rule| (rule, Outlook::Fails)))
    {
        if let Some(finding) =
            findings.iter().find(|it| it.rule == rule && it.severity == Severity::Error)
        {
            return (verdict, finding.message.clone());
        }
    }
    if let Some(unmet) = case.service.unmet_conditions().first() {
        return (Outlook::NotConfigured, format!("it is enabled, but waits for {unmet} to hold"));
    }
    if let Some(config) = case.missing_config() {
        return (
            Outlook::NotConfigured,
            format!("systemd will run it, and it will exit until {config} exists"),
        );
    }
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
    (Outlook::Starts, format!("{cause}, and {conditions}"))
}
