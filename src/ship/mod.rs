//! From the config to the last channel. This folder holds the order of the steps, and nothing else.
//!
//! It keeps no state: each run asks the repository what is there, and does what is left. So a run
//! that was killed is finished by the next, and a fault in one minor leaves the others to go on.

mod advance;
mod deliver;
mod report;

use std::path::{Path, PathBuf};

pub use report::{Cause, Move, ShipReport, Step, Stop};

use crate::base::error::Result;
use crate::base::ui::Ui;
use crate::build::input::Choices;
use crate::build::lock::{LockRequest, lock};
use crate::build::plan::{Plan, check_twins};
use crate::build::{Release, source_date_epoch};
use crate::config::{Config, Overrides, Route};
use crate::manifest::lock::LOCK_FILE;
use crate::model::{Distro, ReleaseName};
use crate::release::gate::Gate;
use crate::release::repo::{Resign, Signing, Workplace};
use crate::release::sign::Signer;
use crate::release::store::{Access, RepoStore};
use crate::verify;

pub struct ShipRequest<'a> {
    pub config: &'a Config,
    /// Empty for all.
    pub releases: &'a [ReleaseName],
    pub inputs: Choices,
    /// Those that `--distro` names. Empty for the config's.
    pub distros: Vec<Distro>,
    /// The build folder.
    pub folder: &'a Path,
    /// With no packages yet.
    pub verify: verify::Request,
    pub strict: bool,
    pub signer: Option<&'a Signer>,
    pub gate: &'a Gate,
    pub update: bool,
    pub dry_run: bool,
}

/// One run, and what has come of it so far.
struct Run<'a> {
    request: &'a ShipRequest<'a>,
    inputs: Choices,
    /// Where tarballs are unpacked.
    scratch: &'a Path,
    ui: &'a Ui,
    report: ShipReport,
}

/// An error means that nothing was done. What stopped only a part is in the report.
pub fn ship(request: &ShipRequest<'_>, ui: &Ui) -> Result<ShipReport> {
    let releases = request.config.releases(request.releases)?;
    let mut routes: Vec<Route> = Vec::new();
    for release in &releases {
        let route = release.route()?;
        if !routes.contains(&route) {
            routes.push(route);
        }
    }
    let scratch = tempfile::Builder::new().prefix("kubesmith-").tempdir()?;
    let report = ShipReport { dry_run: request.dry_run, ..ShipReport::default() };
    let mut run =
        Run { request, inputs: request.inputs.clone(), scratch: scratch.path(), ui, report };
    for route in &routes {
        // A missing or wrong key must not come to light only after minutes of verifying.
        if !run.is_admitted(route)? {
            return Ok(run.report);
        }
    }
    if request.update && request.dry_run {
        run.inputs.lock_file = Some(run.copy_of_lock()?);
    }

    let mut plans = Vec::new();
    for release in releases {
        let subject = release.release.as_ref().map(|name| format!("release {name}"));
        if let Err(stop) = run.ship_release(release, &mut plans) {
            run.report.stop(subject, stop);
        }
    }
    for route in &routes {
        run.advance(route)?;
    }
    Ok(run.report)
}

impl Run<'_> {
    /// Its plan joins `earlier`, which the later releases must not contradict.
    fn ship_release(&mut self, release: &Config, earlier: &mut Vec<Plan>) -> Result<(), Stop> {
        let route = release.route().map_err(Step::Build.failed())?;
        if self.request.update {
            self.update_lock(release)?;
        }
        let plan = self.plan(release, &route, earlier).map_err(Step::Build.failed())?;
        let outcome = self.deliver(&plan, &route, &release.file.repository);
        earlier.push(plan);
        outcome
    }

    fn update_lock(&mut self, release: &Config) -> Result<(), Stop> {
        let request = LockRequest {
            choices: self.inputs.clone(),
            releases: Vec::from_iter(release.release.clone()),
            ..LockRequest::default()
        };
        let report = lock(self.request.config, &request, self.ui).map_err(Step::Update.failed())?;
        if report.refused {
            return Err(Step::Update.found(Cause::Finding(report.refusal())));
        }
        self.report.lock.extend(report.changes);
        Ok(())
    }

    /// A dry run moves a copy of the lock, so that it can plan with the new versions.
    fn copy_of_lock(&self) -> Result<PathBuf> {
        let original = self.request.config.resolve(LOCK_FILE);
        let copy = self.scratch.join(LOCK_FILE);
        if original.exists() {
            fs_err::copy(original, &copy)?;
        }
        Ok(copy)
    }

    /// Finds the binaries, and renders and lints the packages.
    fn plan(&self, release: &Config, route: &Route, earlier: &[Plan]) -> Result<Plan> {
        let overrides = Overrides {
            distros: release.distros_for_hosts(&self.request.distros)?,
            source_date_epoch: source_date_epoch(self.ui)?,
            channel: route.channels.first().cloned(),
            ..Overrides::default()
        };
        let (plan, _) =
            Release::new(release, &overrides, &self.inputs)?.plan(self.scratch, self.ui)?;
        check_twins(&Vec::from_iter(earlier.iter().chain([&plan])))?;
        Ok(plan)
    }

    fn is_admitted(&mut self, route: &Route) -> Result<bool> {
        let verdict =
            self.in_store(route, self.access(), |workplace| workplace.change(&|_| Ok(())))?;
        let Err(stop) = self.report.add_verdict(Step::Publish, verdict, self.ui) else {
            return Ok(true);
        };
        self.report.stop(None, stop);
        Ok(false)
    }

    fn access(&self) -> Access {
        if self.request.dry_run { Access::Read } else { Access::Write }
    }

    /// Holds the store for one step only, so that no other run waits while this one verifies.
    fn in_store<T>(
        &self,
        route: &Route,
        access: Access,
        work: impl FnOnce(Workplace<'_>) -> Result<T>,
    ) -> Result<T> {
        let ShipRequest { config, gate, signer, .. } = *self.request;
        let store = &RepoStore::open(&route.store, access, self.ui)?;
        let signing = Signing { signer, resign: Resign::Nothing };
        work(Workplace {
            store,
            signing,
            gate,
            config,
            base_url: None,
            fixed_date: None,
            ui: self.ui,
        })
    }
}
