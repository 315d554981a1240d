//! `kubesmith ship`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::changes::{GateArgs, refuse};
use super::inputs::InputArgs;
use super::sign::KeyArgs;
use super::verify::TrialArgs;
use super::{Outcome, SetArgs, terminal};
use crate::base::error::{Blame, Error, Result};
use crate::base::escape::printable;
use crate::base::ui::{self, Ui};
use crate::config::Config;
use crate::ship::{self, Cause, Move, ShipReport, ShipRequest, Step, Stop};
use crate::verify::Status;

/// Build, verify, sign and publish what is new, promote what has soaked, and prune
///
/// The [ship] table of kubesmith.toml names the repository and its channels. The command keeps no state
/// of its own, so run it as often as you like. A fault in one release stops that release alone.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  kubesmith ship --update --key key.asc")]
pub struct Args {
    /// Before building, update kubesmith.lock to the newest patch of each minor
    #[arg(long, conflicts_with = "locked")]
    update: bool,

    /// Print the plan and change nothing. This needs no key and no container engine
    #[arg(long)]
    dry_run: bool,

    /// Build and verify only for these distros. With any-deb or any-rpm, verify on these [default: the config's]
    #[arg(long, value_delimiter = ',')]
    distro: Vec<String>,

    /// The folder to build in
    #[arg(long, value_name = "DIR", default_value = "dist")]
    out: PathBuf,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    pub(super) set: SetArgs,

    #[command(flatten, next_help_heading = "Signing and the gate")]
    key: KeyArgs,

    #[command(flatten)]
    gate: GateArgs,

    #[command(flatten, next_help_heading = "Verifying")]
    trial: TrialArgs,

    #[command(flatten)]
    inputs: InputArgs,
}

pub(super) fn run(args: Args, config: &Config, ui: &Ui) -> Result<Outcome> {
    let inputs = args.inputs.choices();
    let mut verify = args.trial.request()?;
    verify.offline = inputs.offline;
    let named = Vec::from_iter(args.distro.into_iter().map(Into::into));
    let signer = args.key.signer(ui)?;
    let request = ShipRequest {
        config,
        releases: &args.inputs.release,
        inputs,
        distros: if named.is_empty() { Vec::new() } else { config.distros()?.select(&named)? },
        folder: &args.out,
        verify,
        strict: args.trial.strict,
        signer: signer.as_ref(),
        gate: &args.gate.gate(config)?,
        update: args.update,
        dry_run: args.dry_run,
    };
    let report = ship::ship(&request, ui)?;

    report.stopped.iter().for_each(|stop| explain(stop, config));
    if args.json {
        terminal::print_json(&report)?;
    } else {
        terminal::print(printable(&summary(&report)))?;
    }
    if let Some(verified) = &report.verify {
        args.trial.write_reports(verified)?;
    }
    outcome(&report.stopped)
}

/// A fault that a check found counts before bad input, and that before a failure of the machine.
fn outcome(stopped: &[Stop]) -> Result<Outcome> {
    let has = |blame| stopped.iter().any(|stop| stop.cause.blame() == blame);
    let message = "not everything was shipped";
    if has(None) {
        Ok(Outcome::Fault)
    } else if has(Some(Blame::Input)) {
        Err(Error::input(message))
    } else if has(Some(Blame::Machine)) {
        Err(Error::machine(message))
    } else {
        Ok(Outcome::Done)
    }
}

fn explain(stop: &Stop, config: &Config) {
    match &*stop.cause {
        Cause::Scenarios(report) => terminal::to_stderr(report),
        Cause::Refused(refusals) => drop(refuse(refusals, &[])),
        Cause::Finding(error) | Cause::Error(error) => {
            terminal::report(&config.locate(error.clone()))
        }
    }
}

fn summary(report: &ShipReport) -> String {
    let verb = |done: &str, planned: &str| if report.dry_run { planned } else { done }.to_owned();
    let mut rows = Vec::new();
    for change in &report.lock {
        rows.push(vec![verb("pinned", "would pin"), change.to_string()]);
    }
    if !report.built.is_empty() {
        rows.push(vec![verb("built", "would build"), ui::count(report.built.len(), "package")]);
    }
    if let Some(verified) = &report.verify {
        let passed = ui::count(verified.count(Status::Passed), "scenario");
        rows.push(vec![
            "verified".to_owned(),
            format!("{passed} passed, {} failed", verified.count(Status::Failed)),
        ]);
    }
    for path in &report.unverified {
        rows.push(vec!["not verified".to_owned(), path.to_string()]);
    }
    rows.extend(by_channel(&verb("published", "would publish"), "to", &report.published));
    rows.extend(by_channel(&verb("promoted", "would promote"), "to", &report.promoted));
    rows.extend(by_channel(&verb("pruned", "would prune"), "from", &report.pruned));
    let is_idle = rows.is_empty() && report.stopped.is_empty();

    rows.extend(by_channel("kept out", "of", &report.kept_out));
    for until in BTreeSet::from_iter(report.waiting.iter().map(|wait| wait.until)) {
        let files = report.waiting.iter().filter(|wait| wait.until == until).map(|wait| &wait.what);
        let end = until.map_or("it has passed verify".to_owned(), |time| time.to_string());
        rows.extend(by_channel("waits", &format!("until {end} for"), files));
    }
    for Stop { subject, step, .. } in &report.stopped {
        let subject = subject.as_deref().unwrap_or("the run");
        rows.push(vec!["stopped".to_owned(), format!("{subject}, {}", step_words(*step))]);
    }
    let mut lines = Vec::from_iter(ui::table(&rows).lines().map(str::to_owned));
    if is_idle {
        lines.push("Nothing to do.".to_owned());
    } else if report.dry_run {
        lines.push("This was a dry run, and nothing has changed.".to_owned());
    }
    lines.join("\n")
}

fn step_words(step: Step) -> &'static str {
    match step {
        Step::Update => "while updating the lock",
        Step::Build => "while building",
        Step::Verify => "while verifying",
        Step::Publish => "while publishing",
        Step::Promote => "while promoting",
        Step::Prune => "while pruning",
    }
}

/// One row a channel, with each package and version once for all its distros and architectures.
fn by_channel<'a>(
    verb: &str,
    link: &str,
    moves: impl IntoIterator<Item = &'a Move>,
) -> Vec<Vec<String>> {
    let mut channels = BTreeMap::<_, BTreeSet<String>>::new();
    for moved in moves {
        channels.entry(&moved.channel).or_default().insert(name_and_version(&moved.file));
    }
    let row = |(channel, packages): (_, BTreeSet<String>)| {
        vec![verb.to_owned(), format!("{link} {channel}: {}", Vec::from_iter(packages).join(", "))]
    };
    channels.into_iter().map(row).collect()
}

/// `kubelet 1.34.3` for kubelet_1.34.3-1.debian12_amd64.deb, and for kubelet-1.34.3-1.el9.x86_64.rpm.
fn name_and_version(file: &str) -> String {
    let without_revision = file.rsplit_once('-').map_or(file, |(start, _)| start);
    let separator = if file.ends_with(".deb") { '_' } else { '-' };
    match without_revision.rsplit_once(separator) {
        Some((name, version)) => format!("{name} {version}"),
        None => file.to_owned(),
    }
}
