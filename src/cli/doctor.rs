use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::lint::Judging;
use super::{Outcome, terminal, with_config};
use crate::base::error::{Error, Result};
use crate::base::ui::Ui;
use crate::check::doctor::{self, Identity, Outlook, Question};
use crate::config::Config;
use crate::model::{Series, Version};

/// Say whether this node's kubelet will start, with which flags, and where each came from
///
/// It changes nothing. It exits 1 on an error, and when it cannot read a file that the verdict
/// rests on. A node that is not configured yet has no error, unless you give --expect joined.
/// With -q, it prints only the verdict and the errors.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubesmith doctor --root /mnt/image
  kubesmith doctor --expect joined --json
  kubesmith doctor --upgrade-to 1.35")]
pub struct Args {
    /// Read a mounted image instead of this machine
    #[arg(long, value_name = "DIR", default_value = "/", hide_default_value = true)]
    root: PathBuf,

    /// Check the node as if it had this version of kubelet, such as 1.34
    #[arg(long, value_name = "VERSION", value_parser = minor)]
    upgrade_to: Option<Series>,

    /// Report an error unless the node is in this state
    #[arg(long, value_name = "STATE")]
    expect: Option<Expectation>,

    #[command(flatten)]
    judging: Judging,

    /// Print metrics, for the node exporter's textfile folder
    #[arg(long, conflicts_with = "json")]
    prometheus: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Expectation {
    /// The node is a member of a cluster
    Joined,
}

/// What `--json` prints in place of a diagnosis.
#[derive(Serialize)]
struct Failure {
    #[serde(flatten)]
    identity: Identity,
    ok: bool,
    verdict: Outlook,
    reason: String,
}

pub(super) fn run(args: Args, config: Option<&Path>, is_quiet: bool, ui: &Ui) -> Result<Outcome> {
    let outcome = with_config(config, ui, |config| report(&args, config, is_quiet, ui));
    // A fleet's collector reads stdout, so it must get an answer from every node.
    match &outcome {
        Err(error) if args.judging.json => print_failure(&args.root, error)?,
        Err(_) if args.prometheus => terminal::print(Identity::guess(&args.root).metrics())?,
        _ => {}
    }
    outcome
}

fn report(args: &Args, config: &Config, is_quiet: bool, ui: &Ui) -> Result<Outcome> {
    let question = Question {
        root: &args.root,
        upgrade: args.upgrade_to,
        expects_joined: args.expect == Some(Expectation::Joined),
        is_strict: args.judging.strict,
        silence: args.judging.silence(config)?,
    };
    let diagnosis = doctor::diagnose(&question, ui)?;
    if args.judging.json {
        terminal::print_json(&diagnosis)?;
    } else if args.prometheus {
        terminal::print(diagnosis.metrics())?;
    } else if is_quiet {
        terminal::print(diagnosis.brief())?;
    } else {
        terminal::print(&diagnosis)?;
    }
    Ok(if diagnosis.ok { Outcome::Done } else { Outcome::Fault })
}

/// Answers `doctor --json` in JSON even where the rest of the command line is wrong, as when a
/// fleet's script gives a flag that this node's kubesmith does not have yet.
pub(super) fn answer_bad_usage(words: &[OsString], usage: &clap::Error) {
    let has = |wanted: &str| words.iter().any(|word| word == wanted);
    if usage.use_stderr() && has("doctor") && has("--json") {
        let root = words.iter().skip_while(|word| *word != "--root").nth(1);
        let reason = usage.to_string();
        let reason = reason.lines().next().unwrap_or_default().trim_start_matches("error: ");
        let _ = print_failure(root.map_or(Path::new("/"), Path::new), &Error::input(reason));
    }
}

fn print_failure(root: &Path, error: &Error) -> Result<()> {
    terminal::print_json(&Failure {
        identity: Identity::guess(root),
        ok: false,
        verdict: Outlook::Unknown,
        reason: error.to_string(),
    })
}

fn minor(given: &str) -> Result<Series> {
    given.parse::<Version>().map(|it| it.series).or_else(|_| given.parse())
}
