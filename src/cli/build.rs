use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::inputs::InputArgs;
use super::{Outcome, terminal};
use crate::base::error::{Error, Result};
use crate::base::escape::{printable, shell_word};
use crate::base::ui::Ui;
use crate::build::{self, BuildRequest, Output};
use crate::config::{Config, Overrides};
use crate::model::{Compression, Revision};

/// Build deb and rpm packages, with a manifest and checksums
#[derive(clap::Args)]
#[command(after_help = "Example:\n  kubesmith build --binaries bin --distro debian12,el9")]
pub struct Args {
    /// The distros to build for, as `kubesmith distros` names them, or `all` [default: debian12, debian13,
    /// ubuntu24.04, el9]
    #[arg(long, value_delimiter = ',')]
    distro: Vec<String>,

    /// The package's revision, such as the 2 in 1.34.3-2 [default: 1]
    #[arg(long)]
    revision: Option<Revision>,

    /// The compressor, gzip, xz or zstd, with an optional level [default: xz:1]
    #[arg(long, value_name = "NAME[:LEVEL]")]
    compression: Option<Compression>,

    /// The folder to add the packages to
    #[arg(long, value_name = "DIR", default_value = "dist")]
    out: PathBuf,

    /// Build no packages, but write each one's files and scripts to this folder
    #[arg(long, value_name = "DIR", conflicts_with = "out")]
    stage: Option<PathBuf>,

    /// Also write source packages, with Debian's .buildinfo and .changes
    #[arg(long, conflicts_with = "stage")]
    source: bool,

    /// How many threads to use. The packages are the same for any number [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Check everything and list the packages, but write none
    #[arg(long)]
    dry_run: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    pub(super) set: super::SetArgs,

    #[command(flatten)]
    inputs: InputArgs,
}

pub(super) fn run(args: Args, config: &Config, ui: &Ui) -> Result<Outcome> {
    let releases = config.releases(&args.inputs.release)?;
    if args.stage.is_some() && releases.len() > 1 {
        return Err(Error::input("--stage holds one version of each package")
            .help("choose one with --release"));
    }
    let (folder, output) = match &args.stage {
        Some(folder) => (folder, Output::Trees),
        None => (&args.out, Output::Packages),
    };
    let request = BuildRequest {
        releases: &releases,
        overrides: Overrides {
            distros: args.distro.into_iter().map(Into::into).collect(),
            revision: args.revision,
            compression: args.compression,
            source_date_epoch: build::source_date_epoch(ui)?,
            source_packages: args.source,
            channel: None,
        },
        inputs: args.inputs.choices(),
        folder,
        output,
        jobs: args.jobs,
        dry_run: args.dry_run,
    };
    let report = build::build(&request, ui)?;
    let (done, next) = match output {
        _ if args.dry_run => ("Would write", "run it again without --dry-run".to_owned()),
        Output::Packages => {
            ("Built", format!("kubesmith verify {}", shell_word(&folder.to_string_lossy())))
        }
        Output::Trees => ("Staged", "package each root/ with the scripts/ beside it".to_owned()),
    };
    if args.json {
        terminal::print_json(&report)?;
    } else {
        terminal::print(printable(&format!("{}Next: {next}", report.summary(done, folder))))?;
    }
    Ok(Outcome::Done)
}
