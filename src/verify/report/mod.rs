//! The results of a run, and their forms.

mod junit;
mod live;
mod markdown;
mod text;

pub use live::Live;
use serde::Serialize;

use super::host::image::HostImage;
use super::host::lab::Lab;
use super::outcome::{Fault, LeftOut, Status, Verdict};
use super::select::target::Target;
use crate::base::error::{Error, Result};
use crate::base::ui;
use crate::model::{Arch, Version};

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Report {
    pub engine: &'static str,
    #[serde(rename = "targets")]
    pub columns: Vec<Column>,
    pub left_out: Vec<LeftOut>,
    /// For each host that `--keep` left running.
    pub kept: Vec<Kept>,
}

/// One set of packages on one kind of host.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Column {
    pub label: String,
    /// For a cluster, that of its control plane.
    pub distro: String,
    pub arch: Arch,
    pub kubernetes_version: Option<Version>,
    pub packages: Vec<String>,
    /// Several only for a cluster.
    pub hosts: Vec<HostImage>,
    /// What each of the hosts was given.
    #[serde(skip)]
    pub targets: Vec<Target>,
    #[serde(rename = "scenarios")]
    pub verdicts: Vec<Verdict>,
}

impl Column {
    pub fn new(target: &Target, hosts: Vec<HostImage>, verdicts: Vec<Verdict>) -> Self {
        Self {
            label: target.label.clone(),
            distro: target.distro.id.to_string(),
            arch: target.arch,
            kubernetes_version: target.kubernetes_version(),
            packages: target.packages.iter().map(|file| file.path.display().to_string()).collect(),
            hosts,
            targets: vec![target.clone()],
            verdicts,
        }
    }

    fn is_stand_in(&self) -> bool {
        self.hosts.iter().any(|host| host.stand_in)
    }

    /// What it ran on, in words.
    fn describe_hosts(&self) -> String {
        let describe = |host: &HostImage| {
            let role = if host.stand_in { "a stand-in: " } else { "" };
            let kernel = host.kernel.as_ref().map(|it| format!(", {it}")).unwrap_or_default();
            format!("{role}{} ({}){kernel}", host.os, host.reference)
        };
        self.hosts.iter().map(describe).collect::<Vec<_>>().join(" and ")
    }

    fn verdict(&self, scenario: &str) -> Option<&Verdict> {
        self.verdicts.iter().find(|verdict| verdict.name == scenario)
    }

    fn remarks(&self, text_of: fn(&Verdict) -> Option<&str>) -> Vec<Remark<'_>> {
        let mut remarks: Vec<Remark> = Vec::new();
        for verdict in &self.verdicts {
            let Some(text) = text_of(verdict) else { continue };
            match remarks.iter_mut().find(|remark| remark.text == text) {
                Some(same) => same.scenarios.push(verdict.name),
                None => remarks.push(Remark {
                    scenarios: vec![verdict.name],
                    labels: vec![&self.label],
                    text,
                }),
            }
        }
        remarks
    }

    fn causes(&self) -> Vec<Cause<'_>> {
        let mut causes: Vec<Cause> = Vec::new();
        for verdict in &self.verdicts {
            let Some(fault) = &verdict.failure else { continue };
            match causes.iter_mut().find(|cause| cause.explains(fault)) {
                Some(same) => same.scenarios.push(verdict.name),
                None => causes.push(Cause { scenarios: vec![verdict.name], fault }),
            }
        }
        causes
    }
}

/// A note or a shortcut, and where it holds.
struct Remark<'a> {
    scenarios: Vec<&'a str>,
    labels: Vec<&'a str>,
    text: &'a str,
}

/// A fault, and the scenarios that met it.
struct Cause<'a> {
    scenarios: Vec<&'a str>,
    fault: &'a Fault,
}

impl Cause<'_> {
    /// Where a plain install fails, so does every later one, though each lists other packages.
    fn explains(&self, other: &Fault) -> bool {
        let is_plain_install = self.scenarios.contains(&"install");
        self.fault.expected == other.expected && (is_plain_install || self.fault.seen == other.seen)
    }
}

#[derive(Serialize)]
pub struct Kept {
    pub name: String,
    /// The command that opens a shell in it.
    pub enter: String,
}

impl Status {
    fn word(self) -> &'static str {
        match self {
            Self::Passed => "pass",
            Self::Failed => "FAIL",
            Self::NotApplicable => "n/a",
            Self::NotRun => "not run",
            Self::Error => "ERROR",
        }
    }
}

impl Fault {
    /// Its parts that are not empty, each with its name.
    fn parts(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let parts = [
            ("expected", &self.expected),
            ("seen", &self.seen),
            ("command", &self.command),
            ("journal", &self.journal),
            ("remedy", &self.remedy),
        ];
        parts
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(name, text)| (name, text.as_str()))
    }

    /// Plain text, with the names in a margin.
    fn details(&self) -> String {
        let part = |(name, text): (&str, &str)| {
            format!("  {name:<10}{}", text.replace('\n', &format!("\n{:12}", "")))
        };
        self.parts().map(part).collect::<Vec<_>>().join("\n")
    }
}

impl Report {
    pub(super) fn new(lab: &Lab, columns: Vec<Column>, left_out: Vec<LeftOut>) -> Self {
        let engine = lab.engine.name();
        let kept = lab
            .engine
            .take_kept()
            .into_iter()
            .map(|name| Kept { enter: format!("{engine} exec -it {name} sh"), name });
        Self { engine, columns, left_out, kept: kept.collect() }
    }

    fn cells(&self) -> impl Iterator<Item = (&Column, &Verdict)> {
        self.columns
            .iter()
            .flat_map(|column| column.verdicts.iter().map(move |verdict| (column, verdict)))
    }

    pub fn count(&self, status: Status) -> usize {
        self.cells().filter(|(_, verdict)| verdict.status == status).count()
    }

    /// An error when the run cannot count as a pass, though it found no fault.
    pub fn check_complete(&self, strict: bool) -> Result<()> {
        let errors = self.count(Status::Error);
        let gaps = self.left_out.len() + self.count(Status::NotRun);
        let unhosted = self.left_out.iter().filter(|gap| gap.is_whole_distro);
        let unhosted = Vec::from_iter(unhosted.map(|gap| gap.what.as_str()));
        if errors > 0 {
            Err(Error::machine(format!(
                "the machine failed in {}, which says nothing about the packages",
                ui::count(errors, "scenario")
            )))
        } else if self.count(Status::Passed) == 0 {
            Err(Error::machine("no scenario ran, so nothing was verified"))
        } else if !unhosted.is_empty() {
            Err(Error::machine(format!("there was no host for {}", unhosted.join(", ")))
                .help("give each an image with --image, or name the other distros with --distro"))
        } else if strict && gaps > 0 {
            Err(Error::machine(format!(
                "--strict allows nothing to be left out, and the report lists {gaps}"
            )))
        } else {
            Ok(())
        }
    }

    /// The rows of the grid.
    fn scenarios(&self) -> Vec<&'static str> {
        let mut names = Vec::new();
        for (_, verdict) in self.cells() {
            if !names.contains(&verdict.name) {
                names.push(verdict.name);
            }
        }
        names
    }

    fn notes(&self) -> impl Iterator<Item = String> {
        self.each_once(|verdict| verdict.note.as_deref())
    }

    fn shortcuts(&self) -> impl Iterator<Item = String> {
        self.each_once(|verdict| verdict.shortcut.as_deref())
    }

    /// Each text once, with the scenarios and the labels that it is true of.
    fn each_once(&self, text_of: fn(&Verdict) -> Option<&str>) -> impl Iterator<Item = String> {
        let mut remarks: Vec<Remark> = Vec::new();
        for column in &self.columns {
            for remark in column.remarks(text_of) {
                let is_same =
                    |it: &&mut Remark| it.text == remark.text && it.scenarios == remark.scenarios;
                match remarks.iter_mut().find(is_same) {
                    Some(same) => same.labels.push(&column.label),
                    None => remarks.push(remark),
                }
            }
        }
        remarks.into_iter().map(|Remark { scenarios, labels, text }| {
            format!("{} on {}: {text}", scenarios.join(", "), labels.join(", "))
        })
    }

    fn gaps(&self) -> impl Iterator<Item = String> {
        self.left_out.iter().map(|it| format!("{}: {}", it.what, it.reason))
    }

    /// Each cause once for a column, under a title that names the scenarios that met it.
    fn failures(&self) -> impl Iterator<Item = (String, &Fault)> {
        self.columns.iter().flat_map(|column| {
            column.causes().into_iter().map(|Cause { scenarios, fault }| {
                (format!("{} on {}", scenarios.join(", "), column.label), fault)
            })
        })
    }

    fn totals(&self) -> String {
        let counts = [
            (self.count(Status::Failed), "failed"),
            (self.count(Status::Error), "lost to the machine"),
            (self.count(Status::NotApplicable), "not applicable"),
            (self.count(Status::NotRun), "not run"),
            (self.left_out.len(), "left out"),
        ];
        let others: String = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!(", {count} {what}"))
            .collect();
        format!("{} passed{others}, under {}", self.count(Status::Passed), self.engine)
    }
}
