//! One table of rules, which `build`, `lint` and `doctor` all apply.

mod case;
mod checks;
#[cfg(test)]
mod docs;
mod facts;
mod finding;
mod installed;
mod report;
mod rule;
mod rules;
mod script;
mod silence;
mod surroundings;

use std::path::{Path, PathBuf};

pub use case::Case;
pub use facts::{NodeFacts, Ownership, UnitStatus};
pub use finding::{Finding, Severity};
pub use report::Findings;
pub use silence::Silence;
pub use surroundings::Surroundings;

use crate::base::error::Result;
use crate::base::ui::Ui;
use crate::config::Settings;
use crate::format::package_file;
use crate::manifest::built_by::{BuiltBy, Manifests};
use crate::model::{Distro, DistroId, KUBELET_UNIT, Package, ReadPackage};
use crate::node::kubelet::Startup;
use crate::node::systemd::{Service, Tree};
use finding::Hit;
use installed::Installed;
use rule::Scope;

/// A package to judge.
struct Suspect<'a> {
    package: &'a ReadPackage,
    /// What findings call it.
    path: PathBuf,
    /// Known for our own packages.
    distro: Option<DistroId>,
    silence: Silence,
}

/// Judges what `build` rendered for one distro and architecture.
pub fn rendered(
    packages: &[Package],
    distro: &Distro,
    settings: &Settings,
) -> Result<Vec<Finding>> {
    silence::check_ids(&settings.allow)?;
    let silence = Silence::of_build(settings, distro);
    let packages: Vec<ReadPackage> = packages.iter().map(ReadPackage::from).collect();
    let suspect = |package| Suspect {
        package,
        path: Path::new(&*distro.id).join(package.file_name()),
        distro: Some(distro.id.clone()),
        silence: silence.clone(),
    };
    judge(&packages.iter().map(suspect).collect::<Vec<_>>())
}

/// Judges package files. One that a manifest lists is also excused what its build was.
pub fn files(
    paths: &[PathBuf],
    silence: &Silence,
    mut manifests: Manifests,
    ui: &Ui,
) -> Result<Vec<Finding>> {
    let packages = package_file::open_all(&Vec::from_iter(paths.iter().map(PathBuf::as_path)), ui)?;
    let mut suspects = Vec::new();
    for (path, package) in paths.iter().zip(&packages) {
        let mut suspect =
            Suspect { package, path: path.clone(), distro: None, silence: silence.clone() };
        match manifests.describe(path) {
            Ok(Some(BuiltBy { distro, record, .. })) => {
                suspect.silence.add(&record.excused);
                suspect.distro = Some(distro.id);
            }
            Ok(None) => {}
            // The packages can be judged without it.
            Err(error) => ui.warn(format_args!("{error}; its settings silence no rule")),
        }
        suspects.push(suspect);
    }
    judge(&suspects)
}

fn judge(suspects: &[Suspect]) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for suspect in suspects {
        for rule in rules::all().filter(|rule| !suspect.silence.covers(rule.id)) {
            if let Scope::Package(check) = rule.check {
                let hits = check(suspect.package).into_iter();
                findings.extend(hits.map(|hit| rule.finding(hit).in_package(&suspect.path)));
            }
        }
    }
    for set in installed::sets(suspects) {
        findings
            .extend(judge_together(&set).map_err(|error| error.context(set[0].path.display()))?);
    }
    Ok(findings)
}

/// Judges each service of packages that would be installed side by side.
fn judge_together(set: &[&Suspect]) -> Result<Vec<Finding>> {
    let packages: Vec<&ReadPackage> = set.iter().map(|suspect| suspect.package).collect();
    let installed = Installed::new(&packages);
    let tree = Tree::new(&installed);
    let mut findings = Vec::new();
    for (name, holder) in installed::services(&packages) {
        let service = Service::load(&tree, name);
        let startup = match name {
            KUBELET_UNIT => {
                Startup::of(&service, &tree, |launch| installed::kubelet_minor(&packages, launch))
            }
            _ => Startup::default(),
        };
        tree.finish()?;
        let case = Case {
            tree: &tree,
            service: &service,
            startup: &startup,
            packages: &packages,
            facts: None,
        };
        for finding in findings_in(&case) {
            let owner_of = |file: &str| installed.owner(file);
            let owner = finding.file.as_deref().and_then(owner_of).unwrap_or(holder);
            if !set.iter().any(|suspect| suspect.silence.covers(finding.rule)) {
                findings.push(finding.in_package(&set[owner].path));
            }
        }
    }
    tree.finish().map(|()| findings)
}

/// What every rule that applies has to say, silenced or not.
pub fn findings_in(case: &Case) -> Vec<Finding> {
    let is_kubelet = case.service.name == KUBELET_UNIT;
    let hits = |scope: &Scope| match *scope {
        Scope::Syntax(ground) => {
            let findings = case.service.findings.iter();
            findings.filter(|it| it.ground == ground).map(Hit::from).collect()
        }
        Scope::Setting(ground) => checks::arguments::of_settings(case, ground),
        Scope::Kubelet(check) if is_kubelet => check(case),
        Scope::Shipped(check) if is_kubelet && !case.is_node() => check(case),
        Scope::OtherShipped(check) if !is_kubelet && !case.is_node() => check(case),
        Scope::Node(check) if case.is_node() => case.attempt(check),
        Scope::Surroundings(check) if case.is_node() => {
            case.attempt(|case| Surroundings::of(case).map_or_else(Vec::new, |it| check(&it)))
        }
        _ => Vec::new(),
    };
    let findings =
        rules::all().flat_map(|rule| hits(&rule.check).into_iter().map(|hit| rule.finding(hit)));
    findings.collect()
}

/// The id of each rule that `doctor` applies, with its severity.
pub fn node_rules() -> impl Iterator<Item = (&'static str, Severity)> {
    rules::all().filter(|rule| rule.check.applies_to_nodes()).map(|rule| (rule.id, rule.severity))
}

/// Judges a package with no settings behind it, for the fuzz targets.
#[cfg(feature = "fuzzing")]
pub fn package(package: &ReadPackage) -> Result<Findings> {
    let suspect = Suspect {
        package,
        path: package.file_name().into(),
        distro: None,
        silence: Silence::default(),
    };
    judge(&[suspect]).map(Findings::new)
}
