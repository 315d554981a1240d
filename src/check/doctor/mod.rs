//! Says whether a node's kubelet will start at boot, and with which flags. It only ever reads.

mod disk;
mod owner;
mod print;
mod secrets;
mod status;
mod verdict;
mod versions;

use std::path::Path;

use serde::Serialize;

use super::lint::{self, Case, Finding, Findings, NodeFacts, Silence, UnitStatus};
use crate::base::error::Result;
use crate::base::ui::Ui;
use crate::model::{KUBELET_UNIT, Origin, Series, Version};
use crate::node::Ground;
use crate::node::kubelet::{Launch, Startup};
use crate::node::systemd::{Argument, Condition, Service, Tree};
use disk::Disk;
use secrets::Secrets;
use verdict::Outlook;
use versions::ProgramVersions;

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Diagnosis {
    verdict: Outlook,
    reason: String,
    kubelet_version: Option<Version>,
    pub upgrade: Option<PlannedUpgrade>,
    status: Option<UnitStatus>,
    unit: Option<String>,
    drop_ins: Vec<String>,
    environment_files: Vec<String>,
    conditions: Vec<TestedCondition>,
    argv: Vec<String>,
    /// `argv` again, with where each word came from.
    arguments: Vec<TracedArgument>,
    #[serde(flatten)]
    pub report: Findings,
}

#[derive(Clone, Copy, Serialize)]
pub struct PlannedUpgrade {
    to: Series,
    /// Whether the node's flags and config files were all held against that minor's table.
    pub judged: bool,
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

/// With `upgrade`, it judges the node as if that minor's kubelet were installed.
pub fn diagnose(
    root: &Path,
    upgrade: Option<Series>,
    silence: &Silence,
    ui: &Ui,
) -> Result<Diagnosis> {
    let disk = Disk::open(root)?;
    ui.detail(format_args!("reading {KUBELET_UNIT} under {}", root.display()));
    let (tree, versions) = (Tree::new(&disk), ProgramVersions::new(&disk));
    let service = Service::load(&tree, KUBELET_UNIT);
    let version_of = |launch: &Launch| match &launch.program {
        Some(program) => versions.of(program),
        None => launch.image_version(),
    };
    let startup = Startup::of(&service, &tree, |launch| {
        upgrade.map_or_else(|| version_of(launch).map(|it| it.series), Ok)
    });
    tree.finish()?;
    let program = startup.launch.as_ref().and_then(|it| it.program.as_ref());
    let facts = NodeFacts {
        ownership: program.and_then(|program| owner::ownership(&disk, &tree, program, ui)),
        live: disk.is_live().then(|| status::ask(ui)),
        version: startup.launch.as_ref().and_then(|it| version_of(it).ok()),
        upgrade,
        version_of: &|program| versions.of(program).ok(),
    };
    let case = Case {
        tree: &tree,
        service: &service,
        startup: &startup,
        packages: &[],
        facts: Some(&facts),
    };
    let mut findings = lint::findings_in(&case);
    // Silencing a rule does not make kubelet start.
    let (verdict, reason) = verdict::of(&case, &findings);
    findings.retain(|finding| !silence.covers(finding.rule));
    tree.finish()?;
    let judged = startup.configuration.is_some()
        && startup.findings.iter().all(|it| it.ground != Ground::Unchecked);
    let status = facts.status().cloned();
    let secrets = Secrets::of(
        &service,
        status.as_ref().and_then(|it| it.last_fatal_line.as_deref()).unwrap_or_default(),
    );
    let mut diagnosis = Diagnosis {
        verdict,
        reason,
        kubelet_version: facts.version,
        upgrade: upgrade.map(|to| PlannedUpgrade { to, judged }),
        status,
        conditions: service.conditions.iter().map(tested).collect(),
        argv: service.argv.iter().map(|it| it.text.clone()).collect(),
        arguments: service.argv.into_iter().map(traced).collect(),
        unit: service.files.unit,
        drop_ins: service.files.drop_ins,
        environment_files: service.environment.files,
        report: Findings::new(findings),
    };
    diagnosis.texts().for_each(|text| secrets.hide(text));
    Ok(diagnosis)
}

impl Diagnosis {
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
