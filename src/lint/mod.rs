//! One table of rules, which `build`, `lint` and `doctor` all apply.

mod case;
mod checks;
#[cfg(test)]
mod docs;
mod finding;
mod installed;
mod report;
mod rules;
mod script;
mod silence;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

pub use case::Case;
pub use finding::{Finding, Severity};
pub use report::Report;
pub use silence::Silence;

use crate::config::Settings;
use crate::error::Result;
use crate::model::{Distro, DistroId, Package};
use crate::provenance::{Manifests, Provenance};
use crate::systemd::{Service, Tree};
use crate::{reader, ui};
use installed::Installed;
use rules::{Check, RULES};

/// A package to judge.
struct Subject<'a> {
    package: &'a Package,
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
    let subject = |package| Subject {
        package,
        path: Path::new(&*distro.id).join(package.file_name()),
        distro: Some(distro.id.clone()),
        silence: silence.clone(),
    };
    judge(&packages.iter().map(subject).collect::<Vec<_>>())
}

/// Judges package files. One that a manifest lists is also excused what its build was.
pub fn files(paths: &[PathBuf], silence: &Silence) -> Result<Vec<Finding>> {
    let packages: Vec<_> = paths.par_iter().map(|path| reader::open(path)).collect();
    let packages = packages.into_iter().collect::<Result<Vec<_>>>()?;
    let mut manifests = Manifests::default();
    let mut subjects = Vec::new();
    for (path, package) in paths.iter().zip(&packages) {
        let mut subject =
            Subject { package, path: path.clone(), distro: None, silence: silence.clone() };
        match manifests.describe(path) {
            Ok(Some(Provenance { distro, settings })) => {
                subject.silence.add(Silence::of_build(&settings, &distro));
                subject.distro = Some(distro.id);
            }
            Ok(None) => {}
            // The packages can be judged without it.
            Err(error) => ui::warn(format_args!("{error}; its settings silence no rule")),
        }
        subjects.push(subject);
    }
    judge(&subjects)
}

fn judge(subjects: &[Subject]) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for subject in subjects {
        for rule in RULES.iter().filter(|rule| !subject.silence.covers(rule.id)) {
            if let Check::Package(check) = rule.check {
                let hits = check(subject.package).into_iter();
                findings.extend(hits.map(|hit| Finding::new(rule, hit).in_package(&subject.path)));
            }
        }
    }
    for set in installed::sets(subjects) {
        findings
            .extend(judge_together(&set).map_err(|error| error.context(set[0].path.display()))?);
    }
    Ok(findings)
}

/// Judges each service of packages that would be installed side by side.
fn judge_together(set: &[&Subject]) -> Result<Vec<Finding>> {
    let packages: Vec<&Package> = set.iter().map(|subject| subject.package).collect();
    let installed = Installed::new(&packages);
    let tree = Tree::new(&installed);
    let mut findings = Vec::new();
    for (name, holder) in installed::services(&packages) {
        let service = Service::load(&tree, name);
        tree.finish()?;
        for finding in Case::of_packages(&tree, &service, &packages).findings() {
            let owner_of = |file: &str| installed.owner(file);
            let owner = finding.file.as_deref().and_then(owner_of).unwrap_or(holder);
            if !set.iter().any(|subject| subject.silence.covers(finding.rule)) {
                findings.push(finding.in_package(&set[owner].path));
            }
        }
    }
    tree.finish().map(|()| findings)
}

/// Judges a package with no settings behind it, for the fuzz targets.
#[cfg(feature = "fuzzing")]
pub fn package(package: &Package) -> Result<Report> {
    let subject = Subject {
        package,
        path: package.file_name().into(),
        distro: None,
        silence: Silence::default(),
    };
    judge(&[subject]).map(Report::new)
}
