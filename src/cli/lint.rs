use std::path::PathBuf;

use serde::Serialize;

use super::{Outcome, terminal};
use crate::base::error::Result;
use crate::base::ui::{self, Ui};
use crate::build::record::manifest_in_folder;
use crate::check::lint::{self, Findings, Silence};
use crate::config::Config;
use crate::format::find;
use crate::manifest::built_by::Manifests;

/// Find known faults in any deb or rpm, without installing it
///
/// If you give both kubelet and kubeadm, they are checked together. The command exits 1 if it finds an error.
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
    /// Fail on warnings too, and on what could not be checked
    #[arg(long)]
    pub strict: bool,

    /// Leave out this rule's findings. Repeat the flag, or use commas
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<String>,

    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Judging {
    pub fn silence(&self, config: &Config) -> Result<Silence> {
        Silence::of_user(config, &Vec::from_iter(self.allow.iter().cloned().map(Into::into)))
    }

    pub fn outcome(&self, report: &Findings) -> Outcome {
        if report.fails(self.strict) { Outcome::Fault } else { Outcome::Done }
    }
}

#[derive(Serialize)]
struct Json<'a> {
    packages: Vec<String>,
    #[serde(flatten)]
    report: &'a Findings,
}

pub(super) fn run(Args { paths, judging }: Args, config: &Config, ui: &Ui) -> Result<Outcome> {
    let silence = judging.silence(config)?;
    let paths = find::packages(&paths)?;
    let manifests = Manifests::new(manifest_in_folder);
    let report = Findings::new(lint::files(&paths, &silence, manifests, ui)?);
    if judging.json {
        let packages = paths.iter().map(|path| path.display().to_string()).collect();
        terminal::print_json(&Json { packages, report: &report })?;
    } else {
        let packages = ui::count(paths.len(), "package");
        terminal::print(format_args!("{report}{}{packages}: {}", report.gaps(), report.summary()))?;
    }
    Ok(judging.outcome(&report))
}
