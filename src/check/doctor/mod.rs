//! Says whether a node's kubelet will start at boot, and with which flags. It only ever reads.

mod disk;
mod identity;
mod metrics;
mod owner;
mod print;
mod programs;
mod secrets;
mod status;
mod verdict;

use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

pub use identity::Identity;
pub use verdict::Outlook;

use super::lint::{
    self, Case, Finding, Findings, NodeFacts, Severity, Silence, Surroundings, UnitStatus,
};
use crate::base::error::Result;
use crate::base::ui::Ui;
use crate::model::{KUBELET_UNIT, Origin, Series};
use crate::node::Ground;
use crate::node::kubelet::{Launch, Startup};
use crate::node::systemd::{Argument, Condition, Service, Tree};
use disk::Disk;
use programs::Programs;
use secrets::Secrets;

pub struct Question<'a> {
    pub root: &'a Path,
    /// Judge the node as if this minor's kubelet were installed.
    pub upgrade: Option<Series>,
    pub expects_joined: bool,
    /// Whether a warning, or a thing unchecked, fails the node too.
    pub is_strict: bool,
    pub silence: Silence,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Diagnosis {
    #[serde(flatten)]
    identity: Identity,
    /// Whether the node passes.
    pub ok: bool,
    verdict: Outlook,
    reason: String,
    upgrade: Option<PlannedUpgrade>,
    status: Option<UnitStatus>,
    unit: Option<String>,
    drop_ins: Vec<String>,
    environment_files: Vec<String>,
    conditions: Vec<TestedCondition>,
    argv: Vec<String>,
    /// `argv` again, with where each word came from.
    arguments: Vec<TracedArgument>,
    certificates: Vec<DatedCertificate>,
    /// How many findings the user has silenced.
    allowed: usize,
    #[serde(flatten)]
    report: Findings,
}

#[derive(Serialize)]
struct DatedCertificate {
    role: &'static str,
    file: String,
    #[serde(serialize_with = "as_text")]
    expires: Timestamp,
}

fn as_text<S: serde::Serializer>(time: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(time)
}

#[derive(Clone, Copy, Serialize)]
struct PlannedUpgrade {
    to: Series,
    /// Whether the node's flags and config files were all held against that minor's table.
    judged: bool,
}

#[derive(Serialize)]
struct TestedCondition {
    condition: String,
    holds: Option<bool>,
    #[serde(flatten)]
    origin: Origin,
}

#[derive(Serialize)]
struct TracedArgument {
    value: String,
    variable: Option<String>,
    #[serde(flatten)]
    origin: Origin,
}

pub fn diagnose(question: &Question, ui: &Ui) -> Result<Diagnosis> {
    let disk = Disk::open(question.root)?;
    ui.detail(format_args!("reading {KUBELET_UNIT} under {}", question.root.display()));
    let tree = Tree::new(&disk);
    let programs = Programs::new(&disk);
    let service = Service::load(&tree, KUBELET_UNIT);
    let version_of = |launch: &Launch| match &launch.program {
        Some(program) => programs.version(program),
        None => launch.image_version(),
    };
    let startup = Startup::of(&service, &tree, |launch| {
        question.upgrade.map_or_else(|| version_of(launch).map(|it| it.series), Ok)
    });
    tree.finish()?;
    let program = startup.launch.as_ref().and_then(|it| it.program.as_ref());
    let facts = NodeFacts {
        ownership: program.and_then(|program| owner::ownership(&disk, &tree, program, ui)),
        live: disk.is_live().then(|| status::ask(ui)),
        version: startup.launch.as_ref().and_then(|it| version_of(it).ok()),
        upgrade: question.upgrade,
        expects_joined: question.expects_joined,
        version_of: &|program| programs.version(program).ok(),
        holds_text: &|program, text| programs.holds(program, text),
    };
    let case = Case {
        tree: &tree,
        service: &service,
        startup: &startup,
        packages: &[],
        facts: Some(&facts),
    };
    let findings = lint::findings_in(&case);
    if let Some(failure) = programs.unread() {
        tree.note_unread(failure);
    }
    let identity =
        Identity { kubelet_version: facts.version.clone(), ..Identity::of(&disk, &programs) };
    let mut diagnosis = Diagnosis::new(question, &case, identity, findings);
    // What cannot be read here has been reported by the rules.
    let _ = tree.attempt(|tree| diagnosis.note_surroundings(&Case { tree, ..case }));
    tree.finish()?;

    let last_words = facts.status().and_then(|status| status.last_fatal_line.as_deref());
    let secrets = Secrets::of(&service, last_words.unwrap_or_default());
    diagnosis.texts().for_each(|text| secrets.hide(text));
    Ok(diagnosis)
}

impl Diagnosis {
    fn new(
        question: &Question,
        case: &Case,
        identity: Identity,
        mut findings: Vec<Finding>,
    ) -> Self {
        let Case { service, startup, .. } = case;
        // Silencing a rule does not make kubelet start.
        let (verdict, mut reason) = verdict::of(case, &findings);
        let allowed =
            findings.extract_if(.., |finding| question.silence.covers(finding.rule)).count();
        let report = Findings::new(findings);
        let first_error = report.findings.first().filter(|it| it.severity == Severity::Error);
        if let Some(error) = first_error.filter(|_| verdict == Outlook::Starts) {
            reason.clone_from(&error.message);
        }
        let judged = startup.configuration.is_some()
            && startup.findings.iter().all(|it| it.ground != Ground::Unchecked);
        let upgrade = question.upgrade.map(|to| PlannedUpgrade { to, judged });
        // A fleet's script reads exit 0 as leave to upgrade, or to reboot.
        let is_unjudged = case.tree.unread().is_some() || upgrade.is_some_and(|it| !it.judged);
        Self {
            identity,
            ok: !is_unjudged && !report.fails(question.is_strict),
            verdict,
            reason,
            upgrade,
            status: case.facts.and_then(NodeFacts::status).cloned(),
            unit: service.files.unit.clone(),
            drop_ins: service.files.drop_ins.clone(),
            environment_files: service.environment.files.clone(),
            conditions: service.conditions.iter().map(tested).collect(),
            argv: service.argv.iter().map(|it| it.text.clone()).collect(),
            arguments: service.argv.iter().cloned().map(traced).collect(),
            certificates: Vec::new(),
            allowed,
            report,
        }
    }

    /// The runtime that kubelet dials, and its certificates.
    fn note_surroundings(&mut self, case: &Case) {
        let Some(node) = Surroundings::of(case) else {
            return;
        };
        if let Some(installed) = node.runtime() {
            self.identity.runtime = Some(installed.runtime.name());
            self.identity.runtime_version = installed.version;
        }
        let client = node.client().unwrap_or_default();
        let serving = node.serving_certificate().ok().flatten();
        for (role, certificate) in
            [("client", client.certificate), ("serving", serving), ("authority", client.authority)]
        {
            self.certificates.extend(certificate.map(|certificate| DatedCertificate {
                role,
                file: certificate.origin.file.to_string(),
                expires: certificate.end,
            }));
        }
    }

    /// All that may quote the node.
    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let findings = self
            .report
            .findings
            .iter_mut()
            .flat_map(|Finding { message, remedy, .. }| [message, remedy]);
        findings
            .chain(self.report.unchecked.iter_mut().map(|it| &mut it.reason))
            .chain(self.arguments.iter_mut().map(|it| &mut it.value))
            .chain(&mut self.argv)
            .chain(self.status.iter_mut().flat_map(|it| &mut it.last_fatal_line))
            .chain([&mut self.reason])
    }
}

fn tested(condition: &Condition) -> TestedCondition {
    TestedCondition {
        condition: condition.to_string(),
        holds: condition.holds,
        origin: condition.origin.clone(),
    }
}

fn traced(argument: Argument) -> TracedArgument {
    TracedArgument { value: argument.text, variable: argument.variable, origin: argument.origin }
}
