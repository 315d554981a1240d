//! Builds, verifies and publishes what the first channel lacks of one release.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Cause, Run, Step, Stop};
use crate::base::error::Result;
use crate::base::output::OutputDir;
use crate::base::path::RelativePath;
use crate::base::ui;
use crate::build::outline::{Outline, PlannedFile};
use crate::build::plan::Plan;
use crate::build::record::manifest_in_folder;
use crate::build::write;
use crate::config::{RepositorySpec, Route};
use crate::manifest::Artifact;
use crate::manifest::test_record::Standing;
use crate::model::Channel;
use crate::release::records;
use crate::release::repo::{Presence, presence, publish_files};
use crate::release::sign::BuildFolder;
use crate::release::store::Access;
use crate::verify::{self, Status};

/// A folder in the build folder, whose lock makes two runs take turns.
const TURN: &str = ".kubesmith-ship";

/// Packages that are verified together, and enter one channel together.
struct Shipment<'a> {
    plan: &'a Plan,
    outline: &'a Outline<'a>,
    route: &'a Route,
    spec: &'a RepositorySpec,
    channel: Channel,
    /// Whether it is of the packages such as kube-repo, or of all the others.
    is_of_subscribers: bool,
}

/// A package that its channel lacks, or has with no proof.
struct Due<'a> {
    file: &'a PlannedFile<'a>,
    presence: Presence,
}

impl Run<'_> {
    /// Each channel gets a kube-repo of its own, apart from the rest: a new key must not wait
    /// for a soak, nor for a kubelet that fails.
    pub(super) fn deliver(
        &mut self,
        plan: &Plan,
        route: &Route,
        spec: &RepositorySpec,
    ) -> Result<(), Stop> {
        let outline = &Outline::of(plan).map_err(Step::Build.failed())?;
        let channel = route.channels[0].of(outline.minor);
        let main = Shipment { plan, outline, route, spec, channel, is_of_subscribers: false };
        let mut outcome = self.send(&main);
        for pattern in &route.channels {
            let channel = pattern.of(outline.minor);
            let Some(plan) = &plan.subscribers_for(pattern).map_err(Step::Build.failed())? else {
                break;
            };
            // A minor that has never worked gets no channel to subscribe to.
            if outcome.is_err() && !self.channels_in(route).is_ok_and(|all| all.contains(&channel))
            {
                continue;
            }
            let outline = &Outline::of(plan).map_err(Step::Build.failed())?;
            let sent =
                self.send(&Shipment { plan, outline, channel, is_of_subscribers: true, ..main });
            outcome = outcome.and(sent);
        }
        outcome
    }

    fn send(&mut self, shipment: &Shipment<'_>) -> Result<(), Stop> {
        let mut due = self.due(shipment).map_err(Step::Publish.failed())?;
        if due.is_empty() {
            return Ok(());
        }
        let part = part_for(shipment, &due).map_err(Step::Build.failed())?;
        if self.request.dry_run {
            return self.foresee(shipment, &part, &due).map_err(Step::Build.failed());
        }
        let _turn = OutputDir::open(&self.request.folder.join(TURN), self.ui)
            .map_err(Step::Build.failed())?;
        let built = self.build(shipment, &part).map_err(Step::Build.failed())?;
        // Another version of kubesmith may have published other bytes, and a record of ours would say nothing of those.
        due.retain(|due| match &due.presence {
            Presence::Unverified { built_sha256 } => {
                built.iter().any(|it| it.built_sha256() == built_sha256)
            }
            _ => true,
        });
        let paths: Vec<RelativePath> = due.iter().map(|due| due.file.path.clone()).collect();
        let unproven = self.unproven(&built, &paths).map_err(Step::Verify.failed())?;
        if !unproven.is_empty() {
            self.verify(&unproven)?;
        }
        self.publish(shipment, &paths)
    }

    fn due<'s>(&mut self, shipment: &Shipment<'s>) -> Result<Vec<Due<'s>>> {
        let Shipment { outline, route, channel, .. } = shipment;
        let found =
            self.in_store(route, Access::Read, |it| presence(&outline.files, channel, it))?;
        let requires_proof = |pattern| self.request.gate.requires_verified(pattern);
        let channels: Vec<Channel> = route.channels.iter().map(|it| it.of(outline.minor)).collect();
        let needs_proof = channels.iter().any(requires_proof);
        let mut due = Vec::new();
        for (file, presence) in outline.files.iter().zip(found) {
            match presence {
                _ if file.record.subscribes.is_some() != shipment.is_of_subscribers => {}
                Presence::Absent => due.push(Due { file, presence }),
                Presence::Unverified { .. } if needs_proof => due.push(Due { file, presence }),
                Presence::KeptOut => self.report.add_kept_out(channel, file),
                Presence::Unverified { .. } | Presence::Published => {}
            }
        }
        Ok(due)
    }

    fn foresee(&mut self, shipment: &Shipment<'_>, part: &Plan, due: &[Due<'_>]) -> Result<()> {
        for (set, package) in part.packages() {
            self.report.built.push(set.path_of(package)?);
        }
        for Due { file, .. } in due.iter().filter(|due| due.presence == Presence::Absent) {
            self.report.add_planned(&shipment.channel, file);
        }
        Ok(())
    }

    fn build(&mut self, shipment: &Shipment<'_>, part: &Plan) -> Result<Vec<Artifact>> {
        let count = ui::count(part.packages().count(), "package");
        self.ui.note(format_args!("building {count} for {}", shipment.channel));
        if !shipment.is_of_subscribers {
            shipment.plan.warnings().iter().for_each(|warning| self.ui.warn(warning));
        }
        let out = OutputDir::open(self.request.folder, self.ui)?;
        let built = write::packages(part, &out, manifest_in_folder(out.root())?, None, self.ui)?;
        self.report.built.extend(built.iter().map(|artifact| artifact.path.clone()));
        Ok(built)
    }

    /// All that was built for the distros where a package that is due has not passed yet. A record
    /// in the build folder counts, be it from a run that was killed or from another CI job.
    fn unproven<'b>(
        &self,
        built: &'b [Artifact],
        due: &[RelativePath],
    ) -> Result<Vec<&'b Artifact>> {
        let mut distros = BTreeSet::new();
        for artifact in built.iter().filter(|artifact| due.contains(&artifact.path)) {
            if self.standing(artifact)? != Standing::Passed {
                distros.insert(&artifact.distro);
            }
        }
        Ok(built.iter().filter(|artifact| distros.contains(&artifact.distro)).collect())
    }

    fn standing(&self, artifact: &Artifact) -> Result<Standing> {
        let record = records::read(&self.path_of(artifact), artifact.built_sha256(), self.ui)?;
        Ok(record.standing(&artifact.distro))
    }

    fn path_of(&self, artifact: &Artifact) -> PathBuf {
        self.request.folder.join(&artifact.path)
    }

    fn verify(&mut self, packages: &[&Artifact]) -> Result<(), Stop> {
        self.ui.note(format_args!("verifying {}", ui::count(packages.len(), "package")));
        let mut request = self.request.verify.clone();
        request.choice.paths = packages.iter().map(|artifact| self.path_of(artifact)).collect();
        for host in &self.request.distros {
            let suits = |it: &&Artifact| {
                it.distro == host.id || (it.distro.is_any() && it.format == host.format)
            };
            if packages.iter().any(suits) {
                request.choice.distros.push(host.id.to_string());
            }
        }
        let distros = self.request.config.distros().map_err(Step::Verify.failed())?;
        let report = verify::run(&request, &distros, self.ui).map_err(Step::Verify.failed())?;
        let outcome = if report.count(Status::Failed) > 0 {
            Err(Step::Verify.found(Cause::Scenarios(report.to_string())))
        } else {
            report.check_complete(self.request.strict).map_err(Step::Verify.failed())
        };
        self.report.add_verification(report);
        for artifact in packages.iter().filter(|_| outcome.is_ok()) {
            if self.standing(artifact).map_err(Step::Verify.failed())? == Standing::Unverified {
                self.report.unverified.push(artifact.path.clone());
            }
        }
        outcome
    }

    fn publish(&mut self, shipment: &Shipment<'_>, paths: &[RelativePath]) -> Result<(), Stop> {
        let Shipment { route, spec, channel, .. } = shipment;
        self.ui.note(format_args!("signing and publishing to {channel}"));
        let folder = BuildFolder::open(self.request.folder, self.request.signer, self.ui);
        let verdict = folder.and_then(|folder| {
            self.in_store(route, Access::Write, |it| {
                publish_files(&folder, paths, channel, spec, it)
            })
        });
        self.report.add_verdict(Step::Publish, verdict.map_err(Step::Publish.failed())?, self.ui)
    }
}

/// What is due, with what a node must install beside it.
fn part_for(shipment: &Shipment<'_>, due: &[Due<'_>]) -> Result<Plan> {
    let files: Vec<&PlannedFile> = due.iter().map(|due| due.file).collect();
    let distros = files.iter().map(|file| &file.distro.id).collect();
    shipment.plan.part(&shipment.outline.recipes_beside(&files), &distros)
}
