//! The command line. Each command has one file, which parses, calls and prints.

mod build;
mod completions;
mod diff;
mod distros;
mod doctor;
mod init;
mod inputs;
mod inspect;
mod lint;
mod lock;
mod man;
mod repo;
mod reproduce;
mod sign;
mod verify;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clap::{Parser, Subcommand};

use crate::config::Config;
use crate::error::{Blame, Result};
use crate::ui;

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

    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Build(build::Args),
    Verify(verify::Args),
    Lint(lint::Args),
    Doctor(doctor::Args),
    Inspect(inspect::Args),
    Diff(diff::Args),
    Sign(sign::Args),
    Repo(repo::Args),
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
    let cli = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            return ExitCode::from(if usage.use_stderr() { 2 } else { 0 });
        }
    };
    ExitCode::from(match dispatch(cli) {
        Ok(Outcome::Done) => 0,
        Ok(Outcome::Fault) => 1,
        Err(error) => {
            ui::report(&error);
            match error.blame {
                Blame::Input => 2,
                Blame::Machine => 3,
            }
        }
    })
}

fn dispatch(Cli { config, command }: Cli) -> Result<Outcome> {
    let path = config.as_deref();
    match command {
        Command::Build(args) => with_config(path, |config| build::run(args, config)),
        Command::Verify(args) => with_config(path, |config| verify::run(args, config)),
        Command::Lint(args) => with_config(path, |config| lint::run(args, config)),
        Command::Doctor(args) => with_config(path, |config| doctor::run(args, config)),
        Command::Inspect(args) => inspect::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Sign(args) => sign::run(args),
        Command::Repo(args) => repo::run(args),
        Command::Reproduce(args) => with_config(path, |config| reproduce::run(args, config)),
        Command::Lock(args) => with_config(path, |config| lock::run(args, config)),
        Command::Init(args) => init::run(args, path),
        Command::Distros(args) => with_config(path, |config| distros::run(args, config)),
        Command::Completions(args) => completions::run(args),
        Command::Man(args) => man::run(args),
    }
}

fn with_config(
    path: Option<&Path>,
    run: impl FnOnce(&Config) -> Result<Outcome>,
) -> Result<Outcome> {
    let config = Config::load(path)?;
    run(&config).map_err(|error| config.locate(error))
}
