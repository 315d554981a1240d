mod report;

use std::iter::zip;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::inputs::InputArgs;
use super::{Outcome, terminal};
use crate::base::error::{Error, Result};
use crate::base::escape::{printable, shell_word};
use crate::base::output::OutputDir;
use crate::base::ui::Ui;
use crate::build::input::{self, Gathered, Gathering, Wanted};
use crate::build::plan::{Plan, check_twins};
use crate::build::write;
use crate::check::lint::Findings;
use crate::config::{Config, Overrides, Settings};
use crate::manifest::Manifest;
use crate::model::{Compression, EARLIEST_TIMESTAMP, Revision};
use report::{BuildReport, Gaps};

/// Write the packages, manifest.json and SHA256SUMS
#[derive(clap::Args)]
#[command(after_help = "Example:\n  kubesmith build --binaries bin --distro debian12,el9")]
pub struct Args {
    /// An id or alias from `kubesmith distros`, or all [default: debian12, debian13, ubuntu24.04, el9]
    #[arg(long, value_delimiter = ',')]
    distro: Vec<String>,

    /// The start of the release field [default: 1]
    #[arg(long)]
    revision: Option<Revision>,

    /// gzip, xz or zstd, and perhaps a level [default: xz:1]
    #[arg(long, value_name = "NAME[:LEVEL]")]
    compression: Option<Compression>,

    /// The folder to add the packages to
    #[arg(long, value_name = "DIR", default_value = "dist")]
    out: PathBuf,

    /// Write each package's files and scripts here instead
    #[arg(long, value_name = "DIR", conflicts_with = "out")]
    stage: Option<PathBuf>,

    /// Also write source packages, with Debian's .buildinfo and .changes
    #[arg(long, conflicts_with = "stage")]
    source: bool,

    /// Threads, which never change the bytes [default: one a core]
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
    let source_date_epoch = source_date_epoch(ui)?;
    let requests = releases.iter().map(|release| args.resolve(release, source_date_epoch));
    let requests = requests.collect::<Result<Vec<_>>>()?;

    let folder = args.stage.as_deref().unwrap_or(&args.out);
    let out = (!args.dry_run).then(|| OutputDir::open(folder, ui)).transpose()?;
    let scratch = match &out {
        Some(out) => tempfile::tempdir_in(out.scratch())?,
        None => tempfile::tempdir()?,
    };
    // Every release is planned before any is written.
    let plans = zip(releases, requests).map(|(release, request)| {
        plan(release, request, scratch.path(), ui).map_err(|error| match &release.release {
            Some(name) => error.context(format_args!("release {name}")),
            None => error,
        })
    });
    let plans = plans.collect::<Result<Vec<_>>>()?;
    check_twins(&Vec::from_iter(plans.iter().map(|(plan, _)| plan)))?;

    let mut report = BuildReport { dry_run: args.dry_run, ..BuildReport::default() };
    for (plan, left_out) in plans {
        report.add(args.carry_out(&plan, out.as_ref(), ui)?, left_out);
    }
    let (done, next) = match (&out, &args.stage) {
        (None, _) => ("Would write", "run it again without --dry-run".to_owned()),
        (_, None) => {
            ("Built", format!("kubesmith verify {}", shell_word(&folder.to_string_lossy())))
        }
        (_, Some(_)) => ("Staged", "package each root/ with the scripts/ beside it".to_owned()),
    };
    if args.json {
        terminal::print_json(&report)?;
    } else {
        terminal::print(printable(&format!("{}Next: {next}", report.summary(done, folder))))?;
    }
    Ok(Outcome::Done)
}

impl Args {
    fn resolve(
        &self,
        config: &Config,
        source_date_epoch: Option<u32>,
    ) -> Result<(Settings, Wanted)> {
        let overrides = Overrides {
            distros: self.distro.iter().cloned().map(Into::into).collect(),
            revision: self.revision.clone(),
            compression: self.compression,
            source_date_epoch,
            source_packages: self.source,
        };
        let mut settings = Settings::resolve(config, overrides)?;
        let wanted = self.inputs.clone().resolve(config, &mut settings)?;
        Ok((settings, wanted))
    }

    /// With no `out`, it only lists.
    fn carry_out(&self, plan: &Plan, out: Option<&OutputDir>, ui: &Ui) -> Result<BuildReport> {
        let mut report = BuildReport::of(plan)?;
        let earlier = if self.stage.is_some() { None } else { Manifest::in_folder(&self.out)? };
        report.warnings.extend(write::advice::misorders(plan, earlier.as_ref()));
        report.warnings.iter().for_each(|warning| ui.warn(warning));
        match (out, &self.stage) {
            (None, _) => {}
            (Some(out), None) => {
                let written = write::packages(plan, out, earlier.clone(), self.jobs, ui)?;
                let replaced = write::advice::replaced(&written, earlier.as_ref());
                report.warnings.extend(replaced.inspect(|warning| ui.warn(warning)));
                for (listed, written) in zip(&mut report.artifacts, written) {
                    (listed.size, listed.sha256) = (Some(written.size), Some(written.sha256));
                }
            }
            (Some(out), Some(_)) => {
                for (listed, staged) in zip(&mut report.artifacts, write::stage(plan, out)?) {
                    listed.path = staged;
                }
            }
        }
        Ok(report)
    }
}

fn plan(
    config: &Config,
    (settings, wanted): (Settings, Wanted),
    scratch: &Path,
    ui: &Ui,
) -> Result<(Plan, Gaps)> {
    let Gathered { mut sources, left_out, kubernetes_minor } =
        Gathering::start(wanted, &settings, scratch, ui)?.finish()?;
    input::introduce(&mut sources, kubernetes_minor, &settings)?;
    let plan = Plan::new(settings, sources)?;
    judge(&in_config(plan.lint()?, config), ui)?;
    Ok((plan, left_out))
}

/// Points a finding about one of `[kubelet] extra-args` at the line that the user wrote.
fn in_config(mut report: Findings, config: &Config) -> Findings {
    for finding in &mut report.findings {
        let place = finding.flag.as_deref().and_then(|flag| config.place_of_flag(flag));
        if let Some(place) = place {
            (finding.file, finding.line) = (Some(place.file), place.line.try_into().ok());
            finding.package = None;
        }
    }
    Findings { unchecked: report.unchecked, ..Findings::new(report.findings) }
}

/// Shows the findings, and stops the build if one is an error.
fn judge(findings: &Findings, ui: &Ui) -> Result<()> {
    let text = format!("{findings}{}", findings.gaps());
    let text = console::strip_ansi_codes(text.trim_end());
    if findings.fails(false) {
        terminal::to_stderr(text);
        let error = Error::input(format!("the packages break lint rules: {}", findings.summary()));
        return Err(error.help("fix them, or list the rule under [lint] allow"));
    }
    if !text.is_empty() {
        ui.note(text);
    }
    Ok(())
}

fn source_date_epoch(ui: &Ui) -> Result<Option<u32>> {
    let value = std::env::var_os("SOURCE_DATE_EPOCH").unwrap_or_default();
    let value = value.to_string_lossy();
    match (value.trim(), value.trim().parse::<u32>()) {
        ("", _) => Ok(None),
        (_, Ok(seconds)) => {
            if seconds < EARLIEST_TIMESTAMP {
                ui.warn(
                    "SOURCE_DATE_EPOCH is before 1980; Debian's archive tools refuse files from before 1976",
                );
            }
            Ok(Some(seconds))
        }
        _ => Err(Error::input(format!("SOURCE_DATE_EPOCH is {value:?}"))
            .help("it must be whole seconds since 1970, below 2^32")),
    }
}
