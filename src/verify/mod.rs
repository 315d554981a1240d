//! Installs packages in booted containers, and holds the node to its contract.
//!
//! [`select`] sorts the files into targets, [`image`] finds each a host, and every scenario then
//! runs as a [`trial`] on hosts of its own. The verdicts make up the [`report`].

mod cluster;
mod container;
mod engine;
mod expected;
mod host;
mod image;
mod interrupt;
mod lab;
mod manager;
mod matching;
mod node;
mod outcome;
mod packages;
mod process;
mod report;
mod scenarios;
mod select;
mod shell;
mod target;
mod trial;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

pub use engine::EngineKind;
pub use outcome::Status;
use rayon::prelude::*;
pub use report::Report;

use self::lab::Lab;
use self::outcome::{Remedy, Verdict};
use self::report::{Column, LeftOut, Live};
use self::scenarios::{SCENARIOS, Scenario};
use self::select::Selection;
use self::target::Target;
use self::trial::{Subject, Trial};
use crate::config::Distros;
use crate::error::{Error, Result};
use crate::model::{Arch, VersionRequest};

/// The text of a script in templates/verify/.
macro_rules! script {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/templates/verify/", $name, ".sh"))
    };
}
use script;

const CLUSTER: &str = "cluster";

/// An empty list leaves that choice open.
pub struct Request {
    pub paths: Vec<PathBuf>,
    pub distros: Vec<String>,
    pub arches: Vec<Arch>,
    pub kubernetes_version: Option<VersionRequest>,
    pub scenarios: Vec<String>,
    /// Each distro as the user wrote it, and its image.
    pub images: Vec<(String, String)>,
    pub engine: Option<EngineKind>,
    pub upgrade_from: Option<PathBuf>,
    pub with: Vec<PathBuf>,
    pub cluster_images: Option<PathBuf>,
    pub offline: bool,
    pub keep: bool,
    pub jobs: usize,
}

impl Request {
    /// `all` names none.
    fn names_distros(&self) -> bool {
        !self.distros.is_empty()
            && !self.distros.iter().any(|name| name.trim().eq_ignore_ascii_case("all"))
    }

    /// The scenarios of the contract that are wanted, and whether the cluster is.
    fn chosen_scenarios(&self) -> Result<(Vec<&'static Scenario>, bool)> {
        let names: Vec<String> =
            self.scenarios.iter().map(|name| name.trim().to_lowercase()).collect();
        let known = || SCENARIOS.iter().map(|scenario| scenario.name).chain([CLUSTER]);
        if let Some(unknown) = names.iter().find(|name| !known().any(|known| known == *name)) {
            return Err(
                Error::input(format!("unknown scenario {unknown:?}")).suggest(unknown, known())
            );
        }
        let is_named = |name: &str| names.iter().any(|it| it == name);
        if self.cluster_images.is_some() && !is_named(CLUSTER) {
            return Err(Error::input("--cluster-images is for the cluster scenario alone")
                .help("add --scenario cluster"));
        }
        let chosen = SCENARIOS.iter().filter(|it| names.is_empty() || is_named(it.name));
        Ok((chosen.collect(), is_named(CLUSTER)))
    }
}

/// After Ctrl-C it removes its containers and ends the process.
pub fn run(request: &Request, distros: &Distros) -> Result<Report> {
    let (scenarios, cluster) = request.chosen_scenarios()?;
    let Selection { targets, images, mut left_out } = select::select(request, distros)?;
    cluster::Images::new(request.cluster_images.as_deref(), &targets)?;
    let engine = engine::find(request.engine)?;
    interrupt::watch()?;
    let lab = Lab::new(engine, images, request.offline, request.keep);
    let report = find_hosts(&lab, request, targets, &mut left_out).and_then(|subjects| {
        let mut columns = run_scenarios(&lab, &subjects, &scenarios, request.jobs)?;
        if cluster && !subjects.is_empty() {
            columns.extend(cluster::run(&lab, &subjects, request.cluster_images.as_deref())?);
        }
        interrupt::check()?;
        Ok(Report::new(&lab, columns, left_out))
    });
    drop(lab);
    interrupt::resume()?;
    report
}

/// A target with no host is left out, unless a flag asked for it.
fn find_hosts(
    lab: &Lab,
    request: &Request,
    targets: Vec<Target>,
    left_out: &mut Vec<LeftOut>,
) -> Result<Vec<Subject>> {
    let is_native = |target: &Target| target.arch == lab.engine.machine().arch;
    let has_native: Vec<_> =
        targets.iter().filter(|it| is_native(it)).map(|it| it.distro.id.clone()).collect();
    let mut hosted = Vec::new();
    for target in targets {
        let id = &target.distro.id;
        let is_named = request.names_distros() || lab.images.contains_key(id);
        // To name a distro asks for one host of it, not for every architecture.
        let is_required = match is_native(&target) {
            true => is_named,
            false => {
                request.arches.contains(&target.arch) || (is_named && !has_native.contains(id))
            }
        };
        match lab.host_image(&target.host_spec()) {
            Ok(image) => hosted.push((target, image)),
            Err(error) if is_required => {
                return Err(error.context(format!("no host for {}", target.label)));
            }
            Err(error) => left_out.push(LeftOut::new(&target.label, format!("no host: {error}"))),
        }
        interrupt::check()?;
    }
    let subject = |(target, image)| interrupt::check().and_then(|()| Subject::new(target, image));
    hosted.into_par_iter().map(subject).collect()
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
    let live = Live::new(scenarios.iter().map(|it| it.name).collect(), subjects);
    let run_cell = |(column, row): (usize, usize)| {
        live.started(column, row);
        let verdict = try_scenario(lab, &subjects[column], scenarios[row]);
        interrupt::check()?;
        live.finished(column, row, &verdict);
        Ok(((column, row), verdict))
    };
    let cells =
        (0..subjects.len()).flat_map(|column| (0..scenarios.len()).map(move |row| (column, row)));
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(jobs.min(subjects.len() * scenarios.len()).max(1))
        .build()
        .map_err(Error::machine)?;
    // Bridged, so that the grid fills in from the top left.
    let verdicts: BTreeMap<_, _> =
        pool.install(|| cells.par_bridge().map(run_cell).collect::<Result<_>>())?;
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

fn try_scenario(lab: &Lab, subject: &Subject, scenario: &Scenario) -> Verdict {
    let start = Instant::now();
    let trial = Trial::new(lab, subject, scenario.name);
    let check = (scenario.run)(&trial).remedy(scenario.remedy);
    Verdict::new(scenario.name, check.map(|()| trial.into_note()), start.elapsed())
}
