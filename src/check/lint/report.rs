//! Findings as people and programs read them.

use std::collections::BTreeMap;
use std::fmt;

use console::style;
use serde::Serialize;

use super::{Finding, Severity};
use crate::base::escape::one_line;
use crate::base::ui;

const MOST_PACKAGES_NAMED: usize = 3;
/// How many findings of one rule in one file are shown.
const MOST_ALIKE: usize = 10;

#[derive(Debug, Serialize)]
pub struct Findings {
    pub errors: usize,
    pub warnings: usize,
    pub findings: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
    pub omitted: Vec<Omitted>,
}

/// The findings of one rule in one file that come after the first few.
#[derive(Debug, Serialize)]
pub struct Omitted {
    #[serde(flatten)]
    kind: Kind,
    count: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Kind {
    severity: Severity,
    rule: &'static str,
    file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    package: Option<String>,
}

/// What a rule could not tell.
#[derive(Debug, Serialize)]
pub struct Unchecked {
    pub rule: &'static str,
    pub reason: String,
    file: Option<String>,
    line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    package: Option<String>,
}

impl From<Finding> for Unchecked {
    fn from(Finding { rule, message, file, line, package, .. }: Finding) -> Self {
        Self { rule, reason: message, file, line, package }
    }
}

impl Findings {
    pub fn new(mut findings: Vec<Finding>) -> Self {
        findings.sort();
        findings.dedup();
        let omitted = keep_first_few(&mut findings);
        let untold = findings.extract_if(.., |it| it.severity == Severity::Unchecked);
        let unchecked = untold.map(Unchecked::from).collect();
        Self { errors: 0, warnings: 0, findings, unchecked, omitted }.tidied()
    }

    /// Sorted and counted again, for a caller that has changed the findings.
    pub fn tidied(mut self) -> Self {
        self.findings.sort();
        self.findings.dedup();
        let counts = self.counts();
        let total = |wanted: Severity| {
            counts
                .iter()
                .filter(|((_, severity), _)| *severity == wanted)
                .map(|(_, count)| count)
                .sum()
        };
        Self { errors: total(Severity::Error), warnings: total(Severity::Warning), ..self }
    }

    /// How many each rule has of each severity, the omitted ones too.
    pub fn counts(&self) -> BTreeMap<(&'static str, Severity), usize> {
        let mut counts = BTreeMap::new();
        let shown = self.findings.iter().map(|it| (it.rule, it.severity, 1));
        let unchecked = self.unchecked.iter().map(|it| (it.rule, Severity::Unchecked, 1));
        let omitted = self.omitted.iter().map(|it| (it.kind.rule, it.kind.severity, it.count));
        for (rule, severity, count) in shown.chain(unchecked).chain(omitted) {
            *counts.entry((rule, severity)).or_default() += count;
        }
        counts
    }

    /// The paragraphs of the errors alone.
    pub fn errors_text(&self) -> String {
        fmt::from_fn(|f| self.write(f, Severity::Error)).to_string()
    }

    /// One paragraph for each finding, however many packages share it, and a blank line after each.
    fn write(&self, f: &mut fmt::Formatter<'_>, severity: Severity) -> fmt::Result {
        let is_same = |a: &Finding, b: &Finding| {
            (a.severity, a.rule, &a.message, &a.file, a.line)
                == (b.severity, b.rule, &b.message, &b.file, b.line)
        };
        for group in self.findings.chunk_by(is_same).filter(|group| group[0].severity == severity) {
            paragraph(f, group)?;
        }
        self.omissions(severity).iter().try_for_each(|line| writeln!(f, "{line}\n"))
    }

    fn omissions(&self, severity: Severity) -> Vec<String> {
        let line = |Omitted { kind, count }: &Omitted| {
            let place = kind.file.as_deref().map(|file| format!(" in {}", one_line(file)));
            format!("{} and {count} more{}", label(severity, kind.rule), place.unwrap_or_default())
        };
        let omitted = self.omitted.iter().filter(|it| it.kind.severity == severity);
        let mut lines: Vec<String> = omitted.map(line).collect();
        lines.dedup();
        lines
    }

    pub fn fails(&self, strict: bool) -> bool {
        self.errors > 0 || (strict && self.warnings + self.unchecked.len() > 0)
    }

    pub fn summary(&self) -> String {
        let (errors, warnings) =
            (ui::count(self.errors, "error"), ui::count(self.warnings, "warning"));
        let faults = if self.findings.is_empty() {
            "no faults found".into()
        } else {
            format!("{errors}, {warnings}")
        };
        match self.unchecked.len() {
            0 => faults,
            count => format!("{faults}; {count} unchecked"),
        }
    }

    /// A line for each thing left unchecked, however many packages share it, and a blank line after all.
    pub fn gaps(&self) -> String {
        let line = |group: &[Unchecked]| {
            format!("{} {}", label(Severity::Unchecked, group[0].rule), one_line(&group[0].reason))
        };
        let shown = self.unchecked.chunk_by(|a, b| a.reason == b.reason).map(line);
        let lines: String =
            shown.chain(self.omissions(Severity::Unchecked)).map(|it| it + "\n").collect();
        if lines.is_empty() { lines } else { lines + "\n" }
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, Severity::Error)?;
        self.write(f, Severity::Warning)
    }
}

/// Leaves the first few lines' findings of each kind, sorted, and counts the rest.
fn keep_first_few(findings: &mut Vec<Finding>) -> Vec<Omitted> {
    let mut counts = BTreeMap::<Kind, usize>::new();
    findings.sort_by_key(|finding| finding.line);
    findings.retain(|Finding { severity, rule, file, package, .. }| {
        let kind = Kind { severity: *severity, rule, file: file.clone(), package: package.clone() };
        let count = counts.entry(kind).or_default();
        *count += 1;
        *count <= MOST_ALIKE
    });
    findings.sort();
    let flooded = counts.into_iter().filter(|(_, count)| *count > MOST_ALIKE);
    flooded.map(|(kind, count)| Omitted { kind, count: count - MOST_ALIKE }).collect()
}

fn label(severity: Severity, rule: &str) -> impl fmt::Display + use<> {
    let label = style(format!("{}[{rule}]:", severity.name())).bold();
    match severity {
        Severity::Error => label.red(),
        Severity::Warning | Severity::Unchecked => label.yellow(),
    }
}

fn paragraph(f: &mut fmt::Formatter<'_>, group: &[Finding]) -> fmt::Result {
    let finding = &group[0];
    writeln!(f, "{} {}", label(finding.severity, finding.rule), one_line(&finding.message))?;
    if let Some(file) = &finding.file {
        let line = finding.line.map(|line| format!(":{line}"));
        writeln!(f, "    at {}{}", one_line(file), line.unwrap_or_default())?;
    }
    let packages: Vec<_> = group.iter().filter_map(|it| it.package.as_deref()).collect();
    for package in packages.iter().take(MOST_PACKAGES_NAMED) {
        writeln!(f, "    in {}", one_line(package))?;
    }
    if packages.len() > MOST_PACKAGES_NAMED {
        writeln!(f, "   and {} more", packages.len() - MOST_PACKAGES_NAMED)?;
    }
    writeln!(f, "  {} {}\n", style("help:").cyan(), one_line(&finding.remedy))
}
