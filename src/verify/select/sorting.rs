//! Sorts a heap of package files into targets: by distro, architecture and version.

use std::collections::BTreeMap;

use super::Choice;
use super::distros::{self, none_for};
use super::matching::{Predecessors, newest_of_each, sets};
use super::packages::{PackageFile, read_all};
use super::target::Target;
use crate::base::error::{Error, Result};
use crate::base::ui::Ui;
use crate::config::Distros;
use crate::model::{Arch, Distro, DistroId};
use crate::verify::outcome::LeftOut;

pub struct Selection {
    pub targets: Vec<Target>,
    /// From `--image`.
    pub images: BTreeMap<DistroId, String>,
    pub left_out: Vec<LeftOut>,
}

pub fn select(choice: &Choice, table: &Distros, ui: &Ui) -> Result<Selection> {
    let files = read_all(&choice.paths, table)?;
    let previous = read_all(choice.upgrade_from.as_slice(), table)?;
    let offered = read_all(&choice.with, table)?;
    let mut targets = Vec::new();
    for hosted in distros::covered(choice, table, &files)? {
        let own = hosted.its_own(&files);
        // A site may be moving between `any-deb` and a distro's own packages.
        let mut earlier = hosted.its_own(&previous);
        if earlier.is_empty() {
            earlier.clone_from(&previous);
        }
        let distro = hosted.distro;
        for arch in arches(&own, &distro, choice) {
            let predecessors = Predecessors::new(sets(&earlier, &distro, arch)?);
            for packages in sets(&own, &distro, arch)? {
                targets.push(Target {
                    label: String::new(),
                    previous: predecessors.of(&packages),
                    offered: newest_of_each(&offered, &packages, &distro, arch),
                    distro: distro.clone(),
                    arch,
                    packages,
                });
            }
        }
    }
    narrow(&mut targets, choice)?;
    label(&mut targets);
    let mut left_out = strays(&files);
    left_out.extend(missing_predecessors(&targets, choice)?);
    Ok(Selection { targets, images: distros::images(choice, table, &files, ui)?, left_out })
}

fn arches(files: &[PackageFile], distro: &Distro, choice: &Choice) -> Vec<Arch> {
    let is_built = |arch: &Arch| {
        files.iter().any(|file| !file.package.is_for_any_arch() && file.suits(distro, *arch))
    };
    let built: Vec<Arch> = Arch::ALL.into_iter().filter(is_built).collect();
    match (built.is_empty(), choice.arches.is_empty()) {
        (false, _) => built,
        (true, false) => {
            Arch::ALL.into_iter().filter(|arch| choice.arches.contains(arch)).collect()
        }
        (true, true) => vec![Arch::of_this_machine()],
    }
}

fn narrow(targets: &mut Vec<Target>, choice: &Choice) -> Result<()> {
    if let Some(arch) =
        choice.arches.iter().find(|&&arch| !targets.iter().any(|it| it.arch == arch))
    {
        return Err(none_for(arch, targets.iter().map(|it| it.arch.to_string())));
    }
    targets.retain(|target| choice.arches.is_empty() || choice.arches.contains(&target.arch));
    if let Some(wanted) = &choice.kubernetes_version {
        let versions: Vec<_> = targets.iter().filter_map(Target::kubernetes_version).collect();
        targets.retain(|target| target.kubernetes_version().is_some_and(|it| wanted.accepts(&it)));
        if targets.is_empty() {
            return Err(none_for(
                format!("Kubernetes {wanted}"),
                versions.iter().map(ToString::to_string),
            ));
        }
    }
    Ok(())
}

fn label(targets: &mut [Target]) {
    let several_arches = targets.iter().any(|target| target.arch != targets[0].arch);
    let mut crowds = BTreeMap::new();
    for target in &*targets {
        *crowds.entry((target.distro.id.clone(), target.arch)).or_insert(0) += 1;
    }
    for target in targets {
        let lead = &target.packages[0];
        let mut words = vec![target.distro.id.to_string()];
        words.extend(several_arches.then(|| target.arch.to_string()));
        if crowds[&(target.distro.id.clone(), target.arch)] > 1 {
            words.extend((lead.name() != "kubelet").then(|| lead.name().to_owned()));
            words.push(
                lead.version().trim_end_matches(&format!(".{}", target.distro.dist_tag)).to_owned(),
            );
        }
        target.label = words.join("/");
    }
}

fn strays(files: &[PackageFile]) -> Vec<LeftOut> {
    let is_known = |file: &PackageFile| {
        Arch::ALL.iter().any(|arch| arch.name_in(file.package.format) == file.package.arch)
    };
    let strays = files.iter().filter(|file| !file.package.is_for_any_arch() && !is_known(file));
    strays
        .map(|file| {
            LeftOut::new(
                file.path.display(),
                format!("there is no host for the architecture {}", file.package.arch),
            )
        })
        .collect()
}

fn missing_predecessors(targets: &[Target], choice: &Choice) -> Result<Vec<LeftOut>> {
    let Some(folder) = &choice.upgrade_from else {
        return Ok(Vec::new());
    };
    let missing: Vec<&Target> =
        targets.iter().filter(|target| target.previous.is_empty()).collect();
    if !missing.is_empty() && missing.len() == targets.len() {
        let message = format!(
            "{} has no packages for {} on {}",
            folder.display(),
            missing[0].distro.id,
            missing[0].arch
        );
        return Err(Error::input(message)
            .help("--upgrade-from takes earlier packages for the same distro and architecture"));
    }
    let reason = format!("{} has no packages for it", folder.display());
    Ok(missing
        .iter()
        .map(|it| LeftOut::new(format!("a real upgrade on {}", it.label), &reason))
        .collect())
}
