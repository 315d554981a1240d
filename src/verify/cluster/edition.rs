//! One version of a node's packages, and what its settings promise.

use std::collections::BTreeSet;

use crate::base::error::Result;
use crate::model::{CONFIG_YAML, Version};
use crate::verify::select::expected::{Expected, Kubelet};
use crate::verify::select::packages::PackageFile;
use crate::verify::select::target::Target;

pub struct Edition {
    pub version: Version,
    pub packages: Vec<PackageFile>,
    pub kubelet: Kubelet,
}

impl Edition {
    /// `packages` are the target's own or its previous ones. `None` when they hold no kubelet.
    pub fn of(target: &Target, packages: &[PackageFile]) -> Result<Option<Self>> {
        let target = Target { packages: packages.to_vec(), ..target.clone() };
        let parts = target.kubernetes_version().zip(Expected::of(&target).kubelet);
        Ok(parts.map(|(version, kubelet)| Self { version, packages: target.packages, kubelet }))
    }

    /// As kubeadm and image tags spell the version.
    pub fn tag(&self) -> String {
        tag(&self.version)
    }

    /// Whether its settings keep kubelet from starting once `kubeadm reset` has deleted config.yaml.
    pub fn waits_for_config(&self) -> bool {
        let is_condition = |line: &str| line.starts_with("Condition") && line.contains(CONFIG_YAML);
        match (&self.kubelet.start_requires, &self.kubelet.custom_unit) {
            (_, Some(unit)) => unit.lines().any(is_condition),
            (Some(paths), None) => paths.iter().any(|path| path == CONFIG_YAML),
            (None, None) => true,
        }
    }

    /// The items of a list that the packages pass to kubelet under this flag.
    pub fn listed(&self, flag: &str) -> BTreeSet<&str> {
        let flags = self.kubelet.arguments.iter().filter_map(|it| it.split_once('='));
        // kubelet reads `_` in a flag's name as `-`.
        let lists = flags.filter(|(name, _)| name.replace('_', "-") == flag);
        lists.flat_map(|(_, list)| list.split(',')).filter(|item| !item.is_empty()).collect()
    }
}

pub fn tag(version: &Version) -> String {
    format!("v{}", version.release())
}

/// kubeadm moves forward only, by one minor at most.
pub fn can_upgrade(from: &Version, to: &Version) -> bool {
    from.release() <= to.release()
        && from.series.0 == to.series.0
        && to.series.1 - from.series.1 <= 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn upgrades_go_forward_by_one_minor_at_most() {
        let allows = |from: &str| can_upgrade(&from.parse().unwrap(), &"1.34.3".parse().unwrap());
        for from in ["1.33.0", "1.33.9", "1.34.0-rc.1", "1.34.3", "1.34.3-eks-1"] {
            assert!(allows(from), "{from}");
        }
        for from in ["0.34.0", "1.32.9", "1.34.4", "1.35.0", "2.0.0"] {
            assert!(!allows(from), "{from}");
        }
    }
}
