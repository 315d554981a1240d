//! A diagnosis in Prometheus' text format, for the node exporter's textfile folder.

use std::collections::BTreeMap;

use super::{Diagnosis, Identity, Outlook};
use crate::base::escape::one_line;
use crate::check::lint::{self, Severity};
use crate::model::Version;

/// Every metric is a gauge.
#[derive(Default)]
struct Metrics {
    lines: Vec<String>,
    name: String,
}

impl Metrics {
    fn begin(&mut self, name: &str, help: &str) {
        self.name = format!("kubesmith_{name}");
        self.lines.push(format!("# HELP {} {help}", self.name));
        self.lines.push(format!("# TYPE {} gauge", self.name));
    }

    fn sample(&mut self, labels: &[(&str, &str)], value: impl std::fmt::Display) {
        let label = |(name, text): &(&str, &str)| {
            format!("{name}=\"{}\"", one_line(text).replace('\\', r"\\").replace('"', "\\\""))
        };
        let labels: Vec<String> = labels.iter().map(label).collect();
        let labels =
            if labels.is_empty() { String::new() } else { format!("{{{}}}", labels.join(",")) };
        self.lines.push(format!("{}{labels} {value}", self.name));
    }

    fn verdict(&mut self, identity: &Identity, verdict: Outlook, is_ok: bool) {
        self.begin("doctor_ok", "Whether doctor exited 0.");
        self.sample(&[], u8::from(is_ok));
        self.begin("doctor_verdict", "What kubelet will do at the next boot.");
        for outlook in Outlook::ALL {
            self.sample(&[("verdict", outlook.name())], u8::from(outlook == verdict));
        }
        let text = |version: &Option<Version>| {
            version.as_ref().map(Version::to_string).unwrap_or_default()
        };
        self.begin("doctor_info", "The versions on the node.");
        let labels = [
            ("kubelet_version", &*text(&identity.kubelet_version)),
            ("runtime", identity.runtime.unwrap_or_default()),
            ("runtime_version", &text(&identity.runtime_version)),
            ("kubesmith_version", identity.kubesmith_version),
        ];
        self.sample(&labels, 1);
    }
}

impl Diagnosis {
    pub fn metrics(&self) -> String {
        let mut metrics = Metrics::default();
        metrics.verdict(&self.identity, self.verdict, self.ok);
        // A rule with nothing to report has a sample too, so that its series never ends.
        let mut counts: BTreeMap<(&str, Severity), usize> =
            lint::node_rules().map(|it| (it, 0)).collect();
        counts.append(&mut self.report.counts());
        metrics.begin("doctor_findings", "How many findings each rule has.");
        for ((rule, severity), count) in counts {
            metrics.sample(&[("rule", rule), ("severity", severity.name())], count);
        }
        metrics.begin(
            "certificate_expiry_timestamp_seconds",
            "When a certificate of kubelet's expires.",
        );
        for certificate in &self.certificates {
            let labels = [("role", certificate.role), ("file", &certificate.file)];
            metrics.sample(&labels, certificate.expires.as_second());
        }
        metrics.lines.join("\n")
    }
}

impl Identity {
    /// For a node whose diagnosis has failed.
    pub fn metrics(&self) -> String {
        let mut metrics = Metrics::default();
        metrics.verdict(self, Outlook::Unknown, false);
        metrics.lines.join("\n")
    }
}
