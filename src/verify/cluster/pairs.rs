//! Decides which hosts form a cluster together.

use std::collections::BTreeMap;

use super::edition::{Edition, can_upgrade};
use super::recruit::{Recruit, lacking};
use crate::base::error::{Error, Result};
use crate::model::{Format, Version};
use crate::verify::outcome::Verdict;
use crate::verify::report::Column;
use crate::verify::select::target::{Target, program_in};

pub struct Pair<'a> {
    pub control_plane: &'a Recruit,
    pub worker: &'a Recruit,
}

impl Pair<'_> {
    pub fn label(&self) -> String {
        format!("{}+{}", self.control_plane.target.label, self.worker.target.label)
    }

    pub fn column(&self, verdicts: Vec<Verdict>) -> Column {
        let hosts = vec![self.control_plane.image.clone(), self.worker.image.clone()];
        let mut column = Column::new(&self.control_plane.target, hosts, verdicts);
        column.label = self.label();
        column.targets.push(self.worker.target.clone());
        let paths = self.worker.target.packages.iter().map(|file| file.path.display().to_string());
        let more: Vec<_> = paths.filter(|path| !column.packages.contains(path)).collect();
        column.packages.extend(more);
        column
    }

    /// The previous packages where kubeadm can upgrade from them, else the ones under test.
    pub fn starting_editions(&self) -> Result<[Edition; 2]> {
        let targets = [&self.control_plane.target, &self.worker.target];
        let upgrades = upgrade_obstacle(targets).is_none();
        let [control_plane, worker] = targets.map(|target| {
            let packages = if upgrades { &target.previous } else { &target.packages };
            Edition::of(target, packages)?
                .ok_or_else(|| Error::input("--upgrade-from has no kubelet"))
        });
        Ok([control_plane?, worker?])
    }
}

/// Why a cluster of these cannot begin at their previous packages.
pub fn upgrade_obstacle(targets: [&Target; 2]) -> Option<String> {
    if targets.iter().all(|target| target.previous.is_empty()) {
        return Some("there is no --upgrade-from".to_owned());
    }
    let incomplete = |target: &&&Target| {
        previous_version(target).is_none() || lacking(target, &target.previous).is_some()
    };
    if let Some(target) = targets.iter().find(incomplete) {
        return Some(format!(
            "--upgrade-from lacks kubelet, kubeadm, kubectl or the CNI plugins for {}",
            target.label
        ));
    }
    let gains_runtime = |it: &&Target| {
        it.program("containerd").is_some() && program_in(&it.previous, "containerd").is_none()
    };
    if targets.iter().any(gains_runtime) {
        return Some("the packages bring containerd, and --upgrade-from has none".to_owned());
    }
    let [from, other] = targets.map(previous_version);
    let (from, to) = (from?, targets[0].kubernetes_version()?);
    if other.as_ref() != Some(&from) {
        return Some("--upgrade-from has a different version for each host".to_owned());
    }
    (!can_upgrade(&from, &to)).then(|| format!("kubeadm cannot upgrade {from} to {to}"))
}

pub fn previous_version(target: &Target) -> Option<Version> {
    target.previous.iter().find_map(|file| file.kubernetes_version())
}

/// Puts every recruit in a cluster of its own version, the newest first.
pub fn pair_up(recruits: &[Recruit]) -> Vec<Pair<'_>> {
    let mut by_version: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for recruit in recruits {
        by_version.entry(recruit.target.kubernetes_version()).or_default().push(recruit);
    }
    let pairs = by_version.into_values().rev().flat_map(|recruits| {
        let (debs, rpms): (Vec<_>, Vec<_>) =
            recruits.into_iter().partition(|it| match it.target.distro.format {
                Format::Deb => true,
                Format::Rpm => false,
            });
        mix(&debs, &rpms)
    });
    pairs.map(|(control_plane, worker)| Pair { control_plane, worker }).collect()
}

/// The fewest pairs that use everything, each with one of either kind where there are both.
fn mix<T: Copy>(debs: &[T], rpms: &[T]) -> Vec<(T, T)> {
    match (debs, rpms) {
        (all, []) | ([], all) => all.chunks(2).map(|two| (two[0], two[two.len() - 1])).collect(),
        _ => {
            let endless = debs.iter().copied().cycle().zip(rpms.iter().copied().cycle());
            endless.take(debs.len().max(rpms.len())).collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::mix;

    #[test]
    fn every_host_gets_a_partner_of_the_other_format_if_there_is_one() {
        assert_eq!(mix(&["a", "b", "c"], &["X", "Y"]), [("a", "X"), ("b", "Y"), ("c", "X")]);
        assert_eq!(mix(&["a"], &["X", "Y"]), [("a", "X"), ("a", "Y")]);
        assert_eq!(mix(&["a", "b", "c"], &[]), [("a", "b"), ("c", "c")]);
        assert_eq!(mix(&[], &["X"]), [("X", "X")]);
    }
}
