use std::path::PathBuf;

use serde::Serialize;

use super::Outcome;
use crate::config::Config;
use crate::error::Result;
use crate::lint::{self, Report, Silence};
use crate::{reader, ui};

/// Find known faults in packages, ours or anyone's, without installing them
///
/// kubelet is judged together with kubeadm when both are given. Exits 1 on an error.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  kubesmith lint dist --strict")]
pub struct Args {
    /// Packages, or folders of them
    #[arg(required = true, value_name = "DIR | PACKAGE")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    judging: Judging,
}

/// The flags that `doctor` shares.
#[derive(clap::Args)]
pub(super) struct Judging {
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,

    /// Silence a rule; repeat it, or use commas
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<String>,

    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Judging {
    pub fn silence(&self, config: &Config) -> Result<Silence> {
        Silence::of_user(config, &self.allow)
    }

    pub fn outcome(&self, report: &Report) -> Outcome {
        if report.fails(self.strict) { Outcome::Fault } else { Outcome::Done }
    }
}

#[derive(Serialize)]
struct Json<'a> {
    packages: Vec<String>,
    #[serde(flatten)]
    report: &'a Report,
}

pub(super) fn run(Args { paths, judging }: Args, config: &Config) -> Result<Outcome> {
    let silence = judging.silence(config)?;
    let paths = reader::find(&paths)?;
    let report = Report::new(lint::files(&paths, &silence)?);
    if judging.json {
        let packages = paths.iter().map(|path| path.display().to_string()).collect();
        ui::print_json(&Json { packages, report: &report })?;
    } else {
        let packages = ui::count(paths.len(), "package");
        ui::print(format_args!("{report}{packages}: {}", report.summary()))?;
    }
    Ok(judging.outcome(&report))
}
