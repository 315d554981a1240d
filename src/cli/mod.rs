//! The command line. Each command has one file, which parses, calls and prints.

mod build;
mod bundle;
mod changes;
mod channel;
mod completions;
mod diff;
mod distros;
mod doctor;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod init;
mod inputs;
mod inspect;
mod instructions;
mod lint;
mod lock;
mod man;
mod past;
mod repo;
mod reproduce;
mod set;
mod ship;
mod sign;
mod terminal;
mod verify;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clap::{Parser, Subcommand};

use crate::base::error::{Blame, Error, Result};
use crate::base::ui::{Level, Ui};
use crate::build::{TRIAL_ARGUMENT, serve_trials};
use crate::config::Config;
use set::SetArgs;

/// Build deb and rpm packages of kubelet and its companions, and prove that they work
#[derive(Parser)]
#[command(
    name = "kubesmith",
    version,
    max_term_width = 100,
    after_help = "\
Example:
  kubesmith build --binaries _output/bin && kubesmith verify

Exit codes: 0 done; 1 a check found a fault; 2 bad usage or input; 3 the machine failed."
)]
struct Cli {
    /// Read this file instead of ./kubesmith.toml
    #[arg(long, global = true, value_name = "FILE", display_order = 100)]
    config: Option<PathBuf>,

    /// Show each outside command, request and step
    #[arg(long, short, global = true, display_order = 101)]
    verbose: bool,

    /// Show only results and errors
    #[arg(long, short, global = true, display_order = 102)]
    quiet: bool,

    #[command(subcommand)]
    command: Verb,
}

#[derive(Subcommand)]
enum Verb {
    Ship(Box<ship::Args>),
    Build(build::Args),
    Verify(verify::Args),
    Lint(lint::Args),
    Doctor(doctor::Args),
    Inspect(inspect::Args),
    Diff(diff::Args),
    Sign(sign::Args),
    Repo(repo::Args),
    Channel(channel::Args),
    Bundle(bundle::Args),
    Reproduce(reproduce::Args),
    Lock(lock::Args),
    Init(init::Args),
    Distros(distros::Args),
    Completions(completions::Args),
    Man(man::Args),
}

/// How a command that ran to its end came out.
enum Outcome {
    Done,
    /// A check found a fault: exit 1.
    Fault,
}

/// Runs one command line, the program's name first, and returns its exit code.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> ExitCode {
    // Past `ulimit -f`, a write then fails as on a full disk, instead of killing us without a word.
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::<AtomicBool>::default());
    let args: Vec<OsString> = args.into_iter().map(Into::into).collect();
    if args.get(1).is_some_and(|first| first == TRIAL_ARGUMENT) {
        return exit_code(serve_trials(|| terminal::print("")).map(|()| Outcome::Done));
    }
    let cli = match Cli::try_parse_from(&args) {
        Ok(cli) => cli,
        Err(usage) => {
            doctor::answer_bad_usage(&args, &usage);
            let _ = usage.print();
            return ExitCode::from(if usage.use_stderr() { 2 } else { 0 });
        }
    };
    exit_code(dispatch(cli))
}

fn exit_code(outcome: Result<Outcome>) -> ExitCode {
    ExitCode::from(match outcome {
        Ok(Outcome::Done) => 0,
        Ok(Outcome::Fault) => 1,
        Err(error) => {
            terminal::report(&error);
            match error.blame {
                Blame::Input => 2,
                Blame::Machine => 3,
            }
        }
    })
}

fn dispatch(Cli { config, verbose, quiet, command }: Cli) -> Result<Outcome> {
    // Not left to clap, which misses a conflict between flags on either side of the command's name.
    let least = match (verbose, quiet) {
        (true, true) => return Err(Error::input("--verbose and --quiet contradict each other")),
        (true, false) => Some(Level::Detail),
        (false, false) => Some(Level::Note),
        (false, true) => None,
    };
    let ui = &Ui::new(terminal::Stderr::new(least));
    let path = config.as_deref();
    match command {
        Verb::Ship(args) => {
            with_changed_config(path, args.set.clone(), ui, |config| ship::run(*args, config, ui))
        }
        Verb::Build(args) => {
            with_changed_config(path, args.set.clone(), ui, |config| build::run(args, config, ui))
        }
        Verb::Verify(args) => with_config(path, ui, |config| verify::run(args, config, ui)),
        Verb::Lint(args) => with_config(path, ui, |config| lint::run(args, config, ui)),
        Verb::Doctor(args) => doctor::run(args, path, quiet, ui),
        Verb::Inspect(args) => inspect::run(args, ui),
        Verb::Diff(args) => diff::run(args, ui),
        Verb::Sign(args) => sign::run(args, ui),
        Verb::Repo(args) => with_config(path, ui, |config| repo::run(args, config, ui)),
        Verb::Channel(args) => with_config(path, ui, |config| channel::run(args, config, ui)),
        Verb::Bundle(args) => with_config(path, ui, |config| bundle::run(args, config, ui)),
        Verb::Reproduce(args) => with_config(path, ui, |config| reproduce::run(args, config, ui)),
        Verb::Lock(args) => {
            with_changed_config(path, args.set.clone(), ui, |config| lock::run(args, config, ui))
        }
        Verb::Init(args) => init::run(args, path),
        Verb::Distros(args) => with_config(path, ui, |config| distros::run(args, config)),
        Verb::Completions(args) => completions::run(args),
        Verb::Man(args) => man::run(args, ui),
    }
}

fn with_config(
    path: Option<&Path>,
    ui: &Ui,
    run: impl FnOnce(&Config) -> Result<Outcome>,
) -> Result<Outcome> {
    with_changed_config(path, SetArgs::default(), ui, run)
}

/// For a command that takes `--set`.
fn with_changed_config(
    path: Option<&Path>,
    set: SetArgs,
    ui: &Ui,
    run: impl FnOnce(&Config) -> Result<Outcome>,
) -> Result<Outcome> {
    let config = Config::load(path, set.assignments, ui)?;
    run(&config).map_err(|error| config.locate(error))
}
