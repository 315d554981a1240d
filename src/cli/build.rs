use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use indicatif::DecimalBytes;
use serde_json::{Value, json};

use super::Outcome;
use super::inputs::InputArgs;
use crate::config::{Config, Overrides, Settings};
use crate::error::{Error, Result};
use crate::input::{Gathered, Gathering};
use crate::model::{Compression, EARLIEST_TIMESTAMP, Revision};
use crate::output::OutputDir;
use crate::plan::Plan;
use crate::{build, ui};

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

    /// Threads, which never change the bytes [default: one a core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Check everything and list the packages, but write none
    #[arg(long)]
    dry_run: bool,

    /// Report as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    inputs: InputArgs,
}

pub(super) fn run(args: Args, config: &Config) -> Result<Outcome> {
    let overrides = Overrides {
        distros: args.distro,
        revision: args.revision,
        compression: args.compression,
        source_date_epoch: source_date_epoch()?,
    };
    let settings = Settings::resolve(config, overrides)?;
    let wanted = args.inputs.resolve(config, &settings)?;

    let folder = args.stage.as_deref().unwrap_or(&args.out);
    let out = (!args.dry_run)
        .then(|| OutputDir::open(folder))
        .transpose()?;
    let scratch = tempfile::tempdir_in(
        out.as_ref()
            .map_or(std::env::temp_dir(), |out| out.scratch().to_owned()),
    )?;
    let Gathered { sources, left_out } =
        Gathering::start(wanted, &settings, scratch.path())?.finish()?;
    let plan = Plan::new(settings, sources)?;
    plan.lint()?;
    let warnings = plan.warnings();
    warnings.iter().for_each(ui::warn);

    let artifacts: Vec<Value> = match (&out, &args.stage) {
        (None, _) => listing(&plan)?,
        (Some(out), None) => build::write(&plan, out, args.jobs)?
            .iter()
            .map(|it| json!(it))
            .collect(),
        (Some(out), Some(_)) => {
            let mut listing = listing(&plan)?;
            for (artifact, folder) in listing.iter_mut().zip(build::stage(&plan, out)?) {
                artifact["path"] = json!(folder);
            }
            listing
        }
    };
    if args.json {
        let report = json!({ "dry-run": args.dry_run, "artifacts": artifacts, "left-out": left_out, "warnings": warnings });
        return ui::print_json(&report).map(|()| Outcome::Done);
    }

    ui::print(ui::printable(&table(&artifacts, folder)))?;
    let arch_count = plan.targets.len() / plan.settings.distros.len().max(1);
    let left_out = left_out
        .iter()
        .map(|(package, arches)| match arches.len() == arch_count {
            true => package.to_string(),
            false => format!(
                "{package} for {}",
                arches
                    .iter()
                    .map(|it| it.name())
                    .collect::<Vec<_>>()
                    .join(" and ")
            ),
        });
    let left_out = left_out.collect::<Vec<_>>().join(", ");
    let (count, shown) = (
        ui::count(artifacts.len(), "package"),
        folder.display().to_string(),
    );
    let (done, next) = match (args.dry_run, args.stage.is_some()) {
        (true, _) => ("Would write", "run it again without --dry-run".to_owned()),
        (_, true) => (
            "Staged",
            "package each root/ with the scripts/ beside it".to_owned(),
        ),
        _ => (
            "Built",
            format!("kubesmith verify {}", ui::shell_word(&shown)),
        ),
    };
    let left_out = if left_out.is_empty() {
        left_out
    } else {
        format!("Left out, for want of binaries: {left_out}.\n")
    };
    ui::print(ui::printable(&format!(
        "\n{done} {count} in {shown}.\n{left_out}Next: {next}"
    )))?;
    Ok(Outcome::Done)
}

/// What is known of each artifact before it is written.
fn listing(plan: &Plan) -> Result<Vec<Value>> {
    let artifacts = plan.packages().map(|(target, package)| {
        Ok(json!({
            "path": target.path_of(package)?,
            "package": package.name,
            "distro": target.distro.id,
            "format": package.format,
            "arch": target.arch,
            "version": package.version.to_string(),
        }))
    });
    artifacts.collect()
}

fn table(artifacts: &[Value], folder: &Path) -> String {
    let row = |artifact: &Value| {
        let path = folder.join(artifact["path"].as_str().unwrap_or_default());
        let size = artifact["size"]
            .as_u64()
            .map(|size| DecimalBytes(size).to_string());
        vec![path.display().to_string(), size.unwrap_or_default()]
    };
    ui::table(&artifacts.iter().map(row).collect::<Vec<_>>())
}

fn source_date_epoch() -> Result<Option<u32>> {
    let value = std::env::var_os("SOURCE_DATE_EPOCH").unwrap_or_default();
    let value = value.to_string_lossy();
    match (value.trim(), value.trim().parse::<u32>()) {
        ("", _) => Ok(None),
        (_, Ok(seconds)) => {
            if seconds < EARLIEST_TIMESTAMP {
                ui::warn(
                    "SOURCE_DATE_EPOCH is before 1980; Debian's archive tools refuse files from before 1976",
                );
            }
            Ok(Some(seconds))
        }
        _ => Err(Error::input(format!("SOURCE_DATE_EPOCH is {value:?}"))
            .help("it must be whole seconds since 1970, below 2^32")),
    }
}
