//! What `repo` and the `channel` verbs that write have in common.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::instructions::instructions;
use super::{Outcome, past, terminal};
use crate::base::error::{Error, Result};
use crate::base::escape::{one_line, printable};
use crate::base::ui::{self, Ui};
use crate::config::Config;
use crate::format::openpgp::{Certificate, key_file};
use crate::model::BaseUrl;
use crate::release::gate::{Gate, Refusal, Rule};
use crate::release::repo::{Signing, Summary, Verdict, Workplace};
use crate::release::sign::Signer;
use crate::release::store::{Access, RepoStore};

const UNCHANGED: &str = "already there";

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct AllowArgs {
    /// Go on even though this rule of the gate is broken. Repeat the flag, or use commas
    #[arg(long = "allow", value_name = "RULE", value_delimiter = ',', ignore_case = true)]
    pub rules: Vec<Rule>,
}

/// What a verb that writes tells the gate.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct GateArgs {
    #[command(flatten)]
    allow: AllowArgs,

    /// The public key that the repository is signed with now, if you are replacing it. May be repeated
    #[arg(long, value_name = "FILE", allow_hyphen_values = true)]
    old_key: Vec<PathBuf>,
}

impl GateArgs {
    pub fn gate(&self, config: &Config) -> Result<Gate> {
        Gate::new(config, &self.allow.rules, read_keys("--old-key", &self.old_key)?)
    }
}

pub fn read_keys(flag: &str, paths: &[PathBuf]) -> Result<Vec<Certificate>> {
    let read = |path: &PathBuf| {
        let key = key_file::read_key(flag, path)?;
        Certificate::new(&key).map_err(|error| error.context(path.display()))
    };
    paths.iter().map(read).collect()
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct ChangeArgs {
    #[command(flatten)]
    gate: GateArgs,

    /// Say what would change or be refused, and change nothing. This needs no key
    #[arg(long)]
    pub dry_run: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub struct Publishing<'a> {
    pub root: &'a Path,
    pub signing: Signing<'a>,
    pub base_url: Option<&'a BaseUrl>,
    pub config: &'a Config,
}

pub type Work<'a> = &'a dyn Fn(Workplace<'_>) -> Result<Verdict>;

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct RepoReport {
    dry_run: bool,
    fingerprint: Option<String>,
    repositories: Vec<Summary>,
    refusals: Vec<Refusal>,
}

impl ChangeArgs {
    pub fn run(&self, publishing: Publishing<'_>, ui: &Ui, work: Work<'_>) -> Result<Outcome> {
        let Publishing { root, signing, base_url, config } = publishing;
        let gate = &self.gate.gate(config)?;
        let access = if self.dry_run { Access::Read } else { Access::Write };
        let store = &RepoStore::open(root, access, ui)?;
        let Verdict { repositories, refusals } =
            work(Workplace { store, signing, gate, config, base_url, fixed_date: None, ui })?;
        for summary in &repositories {
            summary.warnings.iter().for_each(|it| ui.warn(format_args!("{}: {it}", summary.path)));
        }
        let report = RepoReport {
            dry_run: self.dry_run,
            fingerprint: signing.signer.map(Signer::fingerprint),
            repositories,
            refusals,
        };
        if self.json {
            terminal::print_json(&report)?;
        }
        if !report.refusals.is_empty() {
            return Ok(refuse(&report.refusals, &report.repositories));
        }
        if !self.json {
            terminal::print(printable(&describe(&report, store, base_url.is_some())))?;
        }
        Ok(Outcome::Done)
    }
}

/// Tells on stderr why the gate refused. `landed` is what was written before another run got in the way.
pub fn refuse(refusals: &[Refusal], landed: &[Summary]) -> Outcome {
    for Refusal { path, finding } in refusals {
        let path = path.as_ref().map(|path| format!("{path}: ")).unwrap_or_default();
        let error = Error::input(one_line(&format!("{path}{}", finding.headline())));
        terminal::report(&Error { help: finding.remedy.clone(), ..error });
    }
    let written = match landed {
        [] => "nothing was written".to_owned(),
        _ => format!(
            "only {} had been written",
            Vec::from_iter(landed.iter().map(|it| &*it.path)).join(", ")
        ),
    };
    let rules = BTreeSet::from_iter(refusals.iter().filter_map(|it| it.finding.rule));
    let rules = Vec::from_iter(rules.iter().map(Rule::to_string)).join(",");
    terminal::to_stderr(format_args!(
        "The change is refused, and {written}. To make it all the same, add --allow {rules}."
    ));
    Outcome::Fault
}

fn describe(report: &RepoReport, store: &RepoStore, asks_to_subscribe: bool) -> String {
    let row = |it: &Summary| {
        let counts = lists(it).map(|(files, verb)| format!("{} {verb}", files.len()));
        vec![
            store.label(&it.path),
            if it.is_removed { "retired".to_owned() } else { ui::count(it.packages, "package") },
            Vec::from_iter(counts).join(", "),
        ]
    };
    let mut text = ui::table(&Vec::from_iter(report.repositories.iter().map(row)));
    if text.is_empty() {
        text += "nothing to change";
    }
    text += &past::waiting(&report.repositories);
    if report.dry_run {
        for summary in &report.repositories {
            for (files, verb) in lists(summary).filter(|(_, verb)| *verb != UNCHANGED) {
                text.extend(
                    files.iter().map(|file| format!("\nwould be {verb}: {}/{file}", summary.path)),
                );
            }
        }
        text += &past::downgrades(&report.repositories);
        return text + "\nThis was a dry run, and nothing has changed.";
    }
    text.extend(report.fingerprint.iter().map(|it| format!("\nsigned with key {it}")));
    if report.repositories.iter().any(|it| !it.files.kept_out.is_empty()) {
        text += "\nA version that was withdrawn, pruned or rolled back stays out until `repo --restore PACKAGE=VERSION`.";
    }
    for summary in report.repositories.iter().filter(|it| asks_to_subscribe || it.is_new) {
        text.extend(summary.subscription.as_ref().map(|it| instructions(&summary.distro, it)));
    }
    text + &past::downgrades(&report.repositories)
}

fn lists(Summary { files, .. }: &Summary) -> impl Iterator<Item = (Vec<&str>, &'static str)> {
    let packages = [
        (&files.added, "added"),
        (&files.removed, "removed"),
        (&files.pruned, "pruned"),
        (&files.rolled_back, "rolled back"),
        (&files.left_out, "left out"),
        (&files.newly_recorded, "newly recorded"),
        (&files.deleted, "deleted"),
        (&files.restored, "restored"),
        (&files.resigned, "re-signed"),
        (&files.skipped, "skipped"),
        (&files.kept_out, "kept out"),
        (&files.unchanged, UNCHANGED),
    ];
    let packages =
        packages.map(|(files, verb)| (Vec::from_iter(files.iter().map(|it| &**it)), verb));
    let repaired = (files.repaired.iter().map(|it| &**it).collect(), "repaired");
    packages.into_iter().chain([repaired]).filter(|(files, _)| !files.is_empty())
}
