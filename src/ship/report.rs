//! What a run moved, what waits, and what stopped.

use std::collections::BTreeSet;

use serde::Serialize;
use serde::ser::SerializeStruct;

use crate::base::error::{Blame, Error};
use crate::base::path::RelativePath;
use crate::base::ui::Ui;
use crate::build::lock::PinChange;
use crate::build::outline::PlannedFile;
use crate::model::{Channel, DistroId, Time};
use crate::release::gate::Refusal;
use crate::release::repo::Verdict;
use crate::verify;

#[derive(Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct ShipReport {
    pub dry_run: bool,
    pub lock: Vec<PinChange>,
    /// Paths in the build folder.
    pub built: Vec<RelativePath>,
    /// Of all the packages that this run verified.
    pub verify: Option<verify::Report>,
    /// Those that `verify` could not run, such as another architecture's.
    pub unverified: Vec<RelativePath>,
    pub published: Vec<Move>,
    pub promoted: Vec<Move>,
    pub pruned: Vec<Move>,
    /// Each with the channel that it waits to enter.
    pub waiting: Vec<Wait>,
    /// What the config asks for, but someone took out.
    pub kept_out: Vec<Move>,
    pub stopped: Vec<Stop>,
}

/// One package file in one repository.
#[derive(Serialize)]
pub struct Move {
    pub channel: Channel,
    pub distro: DistroId,
    pub file: String,
}

#[derive(Serialize)]
pub struct Wait {
    #[serde(flatten)]
    pub what: Move,
    /// `None` until it has passed `verify`.
    pub until: Option<Time>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Step {
    Update,
    Build,
    Verify,
    Publish,
    Promote,
    Prune,
}

pub struct Stop {
    /// The release or the channel that went no further. `None` for the whole run, or the only release.
    pub subject: Option<String>,
    pub step: Step,
    pub cause: Box<Cause>,
}

pub enum Cause {
    /// The text of `verify`'s report.
    Scenarios(String),
    Refused(Vec<Refusal>),
    /// What another check found.
    Finding(Error),
    Error(Error),
}

impl Step {
    pub fn found(self, cause: Cause) -> Stop {
        Stop { subject: None, step: self, cause: Box::new(cause) }
    }

    pub fn failed(self) -> impl Fn(Error) -> Stop {
        move |error| self.found(Cause::Error(error))
    }
}

impl Cause {
    /// `None` where a check found a fault.
    pub fn blame(&self) -> Option<Blame> {
        match self {
            Self::Error(error) => Some(error.blame),
            _ => None,
        }
    }

    pub fn message(&self) -> String {
        match self {
            Self::Scenarios(_) => "the packages failed a scenario".to_owned(),
            Self::Refused(refusals) => {
                let headlines: Vec<String> =
                    refusals.iter().map(|it| it.finding.headline()).collect();
                headlines.join("; ")
            }
            Self::Finding(error) | Self::Error(error) => error.to_string(),
        }
    }
}

impl Serialize for Stop {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let refusals = match &*self.cause {
            Cause::Refused(refusals) => refusals.as_slice(),
            _ => &[],
        };
        let mut fields = serializer.serialize_struct("Stop", 4)?;
        fields.serialize_field("subject", &self.subject)?;
        fields.serialize_field("step", &self.step)?;
        fields.serialize_field("message", &self.cause.message())?;
        fields.serialize_field("refusals", refusals)?;
        fields.end()
    }
}

impl Move {
    fn of(channel: &Channel, file: &PlannedFile<'_>) -> Self {
        Self {
            channel: channel.clone(),
            distro: file.distro.id.clone(),
            file: file.path.file_name().to_owned(),
        }
    }
}

impl ShipReport {
    pub(super) fn stop(&mut self, subject: Option<String>, stop: Stop) {
        self.stopped.push(Stop { subject, ..stop });
    }

    pub(super) fn add_planned(&mut self, channel: &Channel, file: &PlannedFile<'_>) {
        self.published.push(Move::of(channel, file));
    }

    pub(super) fn add_kept_out(&mut self, channel: &Channel, file: &PlannedFile<'_>) {
        self.kept_out.push(Move::of(channel, file));
    }

    pub(super) fn add_verification(&mut self, report: verify::Report) {
        match &mut self.verify {
            Some(earlier) => {
                earlier.columns.extend(report.columns);
                earlier.left_out.extend(report.left_out);
                earlier.kept.extend(report.kept);
            }
            None => self.verify = Some(report),
        }
    }

    /// Notes what a change did. It is a stop if the gate refused.
    pub(super) fn add_verdict(
        &mut self,
        step: Step,
        verdict: Verdict,
        ui: &Ui,
    ) -> Result<(), Stop> {
        for summary in verdict.repositories {
            for warning in &summary.warnings {
                ui.warn(format_args!("{}: {warning}", summary.path));
            }
            let in_place = |file: &RelativePath| Move {
                channel: summary.channel.clone(),
                distro: summary.distro.clone(),
                file: file.to_string(),
            };
            let added = match step {
                Step::Promote => &mut self.promoted,
                _ => &mut self.published,
            };
            added.extend(summary.files.added.iter().map(in_place));
            self.pruned.extend(summary.files.pruned.iter().map(in_place));
            let waiting = summary.waiting.iter();
            self.waiting
                .extend(waiting.map(|it| Wait { what: in_place(&it.file), until: it.until }));
        }
        if verdict.refusals.is_empty() {
            Ok(())
        } else {
            Err(step.found(Cause::Refused(verdict.refusals)))
        }
    }

    /// The names of the files that only wait for their time.
    pub(super) fn soaking(&self) -> BTreeSet<String> {
        let soaking = self.waiting.iter().filter(|wait| wait.until.is_some());
        soaking.map(|wait| wait.what.file.clone()).collect()
    }
}
