//! Installs packages in booted containers or virtual machines, and holds the node to its contract.
//!
//! [`select`] sorts the files into targets, [`hosting`] finds each an engine and an image, and each of the
//! [`scenarios`] then runs on hosts of its own. The verdicts make up the [`report`].

mod cluster;
mod host;
mod hosting;
mod outcome;
mod recorder;
mod report;
mod request;
mod scenarios;
mod select;

use std::collections::BTreeMap;
use std::time::Instant;

use rayon::prelude::*;

pub use host::engine::EngineKind;
pub use host::image::is_disk_file;
pub use outcome::Status;
pub use report::Report;
pub use request::Request;
pub use scenarios::SCENARIOS;
pub use select::Choice;

use crate::base::error::Result;
use crate::base::sync::on_threads;
use crate::base::ui::Ui;
use crate::config::Distros;
use host::interrupt;
use host::lab::{Lab, Options};
use hosting::Hosting;
use outcome::{Remedy, Verdict};
use recorder::Recorder;
use report::{Column, Live};
use request::{CLUSTER, NODE_READY};
use scenarios::light::LightCopies;
use scenarios::trial::{Subject, Trial};
use scenarios::{Bytes, Scenario};
use select::Selection;

/// After Ctrl-C it removes its hosts and ends the process.
pub fn run(request: &Request, distros: &Distros, ui: &Ui) -> Result<Report> {
    let scenarios = request.chosen_scenarios()?;
    let Selection { targets, images, mut left_out } = select::select(&request.choice, distros, ui)?;
    let cluster_images =
        cluster::Images::new(request.cluster_images.as_deref(), &targets, request.names(CLUSTER))?;
    let options = Options { images, offline: request.offline, keep: request.keep };
    let lab = Lab::open(request.engine, options, ui)?;
    interrupt::watch()?;
    let report = Hosting::arrange(lab, request, &targets).and_then(|hosting| {
        let (lab, subjects) = hosting.into_subjects(&mut left_out)?;
        let recorder = Recorder::new(&subjects)?;
        let mut columns = run_scenarios(&lab, &subjects, &scenarios, request.jobs)?;
        for (index, subject) in subjects.iter().enumerate().filter(|_| request.names(NODE_READY)) {
            let verdict = cluster::node_ready(&lab, &subject.target, &cluster_images);
            interrupt::check()?;
            match columns.get_mut(index) {
                Some(column) => column.verdicts.push(verdict),
                None => columns.push(Column::new(
                    &subject.target,
                    vec![subject.image.clone()],
                    vec![verdict],
                )),
            }
        }
        if request.names(CLUSTER) && !subjects.is_empty() {
            columns.extend(cluster::run(&lab, &subjects, &cluster_images, &mut left_out)?);
        }
        interrupt::check()?;
        let report = Report::new(&lab, columns, left_out);
        recorder.write(&report, ui);
        Ok(report)
    });
    interrupt::resume()?;
    report
}

fn run_scenarios(
    lab: &Lab,
    subjects: &[Subject],
    scenarios: &[&Scenario],
    jobs: usize,
) -> Result<Vec<Column>> {
    if scenarios.is_empty() {
        return Ok(Vec::new());
    }
    // A kept host is for looking into, so it gets the real packages.
    let wants_light = !lab.options.keep && scenarios.iter().any(|it| it.bytes == Bytes::Light);
    let light_copies = |subject| {
        interrupt::check()?;
        if wants_light { LightCopies::of(subject, &lab.ui) } else { Ok(None) }
    };
    let light = subjects.iter().map(light_copies).collect::<Result<Vec<_>>>()?;
    let live = Live::new(scenarios.iter().map(|it| it.name).collect(), subjects, &lab.ui);
    let run_cell = |(column, row): (usize, usize)| {
        live.started(column, row);
        let verdict = try_scenario(lab, &subjects[column], light[column].as_ref(), scenarios[row]);
        interrupt::check()?;
        live.finished(column, row, &verdict);
        Ok(((column, row), verdict))
    };
    // The long ones first, so that the run does not end with one of them alone.
    let mut rows = Vec::from_iter(0..scenarios.len());
    rows.sort_by_key(|&row| scenarios[row].bytes == Bytes::Light);
    let cells = (0..subjects.len()).flat_map(|column| rows.iter().map(move |&row| (column, row)));
    let threads = jobs.min(subjects.len() * scenarios.len()).max(1);
    // Bridged, so that they start in that order.
    let verdicts: BTreeMap<_, _> =
        on_threads(threads, || cells.par_bridge().map(run_cell).collect())?;
    let mut verdicts = verdicts.into_values();
    let column = |it: &Subject| {
        Column::new(
            &it.target,
            vec![it.image.clone()],
            verdicts.by_ref().take(scenarios.len()).collect(),
        )
    };
    Ok(subjects.iter().map(column).collect())
}

/// Light copies can only pass. Any other verdict comes from the real packages.
fn try_scenario(
    lab: &Lab,
    subject: &Subject,
    light: Option<&LightCopies>,
    scenario: &Scenario,
) -> Verdict {
    let start = Instant::now();
    if let Some(light) = light.filter(|_| scenario.bytes == Bytes::Light) {
        let trial = Trial::new(lab, &light.subject, scenario.name);
        if trial.run(scenario.run).is_ok() && !trial.aftermath.may_have_run_a_stub() {
            let verdict = Verdict::new(scenario.name, Ok(trial.into_note()), start.elapsed());
            return Verdict { shortcut: Some(light.describe()), ..verdict };
        }
        lab.ui.detail(format_args!("{} runs again, with the real packages", scenario.name));
    }
    let trial = Trial::new(lab, subject, scenario.name);
    let check = trial.run(scenario.run).remedy(scenario.remedy);
    Verdict::new(scenario.name, check.map(|()| trial.into_note()), start.elapsed())
}
