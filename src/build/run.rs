//! The whole of a build, as one call.

use std::iter::zip;
use std::num::NonZeroUsize;
use std::path::Path;

use super::input::{self, Choices, Gathered, Gathering, Wanted};
use super::plan::{Plan, check_twins};
use super::record::manifest_in_folder;
use super::report::{BuildReport, Gaps};
use super::write;
use crate::base::error::{Error, Result};
use crate::base::output::OutputDir;
use crate::base::ui::Ui;
use crate::check::lint::Findings;
use crate::config::{Config, Overrides, Settings};
use crate::model::EARLIEST_TIMESTAMP;

pub struct BuildRequest<'a> {
    /// The config, as each release sees it.
    pub releases: &'a [&'a Config],
    pub overrides: Overrides,
    pub inputs: Choices,
    pub folder: &'a Path,
    pub output: Output,
    /// With none, it uses every core.
    pub jobs: Option<NonZeroUsize>,
    pub dry_run: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    Packages,
    /// Each package's files and scripts.
    Trees,
}

pub fn build(request: &BuildRequest<'_>, ui: &Ui) -> Result<BuildReport> {
    let resolve = |config| Release::new(config, &request.overrides, &request.inputs);
    let releases = request.releases.iter().copied().map(resolve).collect::<Result<Vec<_>>>()?;

    let out = if request.dry_run { None } else { Some(OutputDir::open(request.folder, ui)?) };
    let scratch = match &out {
        Some(out) => tempfile::tempdir_in(out.scratch())?,
        None => tempfile::tempdir()?,
    };
    // Every release is planned before any is written.
    let plans = releases.into_iter().map(|release| release.plan(scratch.path(), ui));
    let plans = plans.collect::<Result<Vec<_>>>()?;
    check_twins(&Vec::from_iter(plans.iter().map(|(plan, _)| plan)))?;

    let mut report = BuildReport { dry_run: request.dry_run, ..BuildReport::default() };
    for (plan, left_out) in plans {
        report.add(carry_out(request, &plan, out.as_ref(), ui)?, left_out);
    }
    Ok(report)
}

/// One release of the config, with the flags laid over it.
pub struct Release<'a> {
    config: &'a Config,
    settings: Settings,
    wanted: Wanted,
}

impl<'a> Release<'a> {
    pub fn new(config: &'a Config, overrides: &Overrides, inputs: &Choices) -> Result<Self> {
        let mut settings = Settings::resolve(config, overrides.clone())?;
        let wanted = inputs.clone().resolve(config, &mut settings)?;
        Ok(Self { config, settings, wanted })
    }

    /// Finds its binaries, renders its packages and lints them. Tarballs are unpacked in `scratch`.
    pub fn plan(self, scratch: &Path, ui: &Ui) -> Result<(Plan, Gaps)> {
        let Self { config, settings, wanted } = self;
        let plan = || {
            let Gathered { mut sources, left_out, kubernetes_minor } =
                Gathering::start(wanted, &settings, scratch, ui)?.finish()?;
            input::introduce(&mut sources, kubernetes_minor, &settings)?;
            let plan = Plan::new(settings, sources)?;
            judge(&in_config(plan.lint()?, config), ui)?;
            Ok((plan, left_out))
        };
        plan().map_err(|error: Error| match &config.release {
            Some(name) => error.context(format_args!("release {name}")),
            None => error,
        })
    }
}

/// With no `out`, it only lists.
fn carry_out(
    request: &BuildRequest<'_>,
    plan: &Plan,
    out: Option<&OutputDir>,
    ui: &Ui,
) -> Result<BuildReport> {
    let mut report = BuildReport::of(plan)?;
    let earlier = match request.output {
        Output::Packages => manifest_in_folder(request.folder)?,
        Output::Trees => None,
    };
    report.warnings.extend(write::advice::misorders(plan, earlier.as_ref()));
    report.warnings.iter().for_each(|warning| ui.warn(warning));
    match (out, request.output) {
        (None, _) => {}
        (Some(out), Output::Packages) => {
            let written = write::packages(plan, out, earlier.clone(), request.jobs, ui)?;
            let replaced = write::advice::replaced(&written, earlier.as_ref());
            report.warnings.extend(replaced.inspect(|warning| ui.warn(warning)));
            for (listed, written) in zip(&mut report.artifacts, written) {
                listed.size = Some(written.size);
                listed.sha256 = Some(written.sha256);
            }
        }
        (Some(out), Output::Trees) => {
            for (listed, staged) in zip(&mut report.artifacts, write::stage(plan, out, ui)?) {
                listed.path = staged;
            }
        }
    }
    Ok(report)
}

/// Points a finding about one of `[kubelet] extra-args` at the line that the user wrote.
fn in_config(mut report: Findings, config: &Config) -> Findings {
    for finding in &mut report.findings {
        let place = finding.flag.as_deref().and_then(|flag| config.place_of_flag(flag));
        if let Some(place) = place {
            finding.file = Some(place.file);
            finding.line = place.line.try_into().ok();
            finding.package = None;
        }
    }
    report.tidied()
}

/// Shows the findings, and stops the build if one is an error.
fn judge(findings: &Findings, ui: &Ui) -> Result<()> {
    let text = format!("{findings}{}", findings.gaps());
    let text = console::strip_ansi_codes(text.trim_end());
    if findings.fails(false) {
        let message = format!("the packages break lint rules: {}\n{text}", findings.summary());
        return Err(Error::input(message).help("fix them, or list the rule under [lint] allow"));
    }
    if !text.is_empty() {
        ui.note(text);
    }
    Ok(())
}

pub fn source_date_epoch(ui: &Ui) -> Result<Option<u32>> {
    let value = std::env::var_os("SOURCE_DATE_EPOCH").unwrap_or_default();
    let value = value.to_string_lossy();
    if value.trim().is_empty() {
        return Ok(None);
    }
    let Ok(seconds) = value.trim().parse::<u32>() else {
        return Err(Error::input(format!("SOURCE_DATE_EPOCH is {value:?}"))
            .help("it must be a whole number of seconds since 1970, below 2^32"));
    };
    if seconds < EARLIEST_TIMESTAMP {
        ui.warn("SOURCE_DATE_EPOCH is before 1980; Debian's archive tools refuse files from before 1976");
    }
    Ok(Some(seconds))
}
