//! Warnings about a plan that is sound, but may not do what its author hopes.

use std::collections::BTreeSet;

use super::Plan;
use crate::model::{RelationKind, Series};

/// Where the SELinux policy gives kubelet its label.
const LABELLED_FOLDERS: [&str; 4] = ["/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin"];

/// From this minor, kubelet by default refuses to run on cgroup v1.
const CGROUP_V2_ONLY: Series = Series(1, 35);

impl Plan {
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::from_iter(self.missing_dependencies());
        let settings = &self.settings;
        let source = |name: &str| self.sources.iter().find(|source| &*source.package == name);
        let distros = |keep: fn(&crate::model::Distro) -> bool| {
            let ids: Vec<&str> = settings
                .distros
                .iter()
                .filter(|it| keep(it))
                .map(|it| &*it.id)
                .collect();
            (!ids.is_empty()).then(|| ids.join(", "))
        };
        let Some(kubelet) = source("kubelet") else {
            return warnings;
        };
        let changed = [
            (
                !settings.kubelet.words().is_empty(),
                "the [kubelet] arguments",
            ),
            (settings.bin_dir != "/usr/bin", "bin-dir"),
        ];
        let changed: Vec<&str> = changed
            .into_iter()
            .filter_map(|(is_set, name)| is_set.then_some(name))
            .collect();
        if source("kubeadm").is_none() && !changed.is_empty() {
            let changed = changed.join(" and ");
            warnings.push(format!("kubeadm is not built, and the drop-in of upstream's kubeadm package would discard {changed}"));
        }
        if let Some(distros) = distros(|it| it.selinux)
            .filter(|_| !LABELLED_FOLDERS.contains(&settings.bin_dir.as_str()))
        {
            warnings.push(format!(
                "SELinux does not label kubelet in {}, so it may be denied on {distros}",
                settings.bin_dir
            ));
        }
        if let Some(distros) =
            distros(|it| it.cgroup_v1).filter(|_| kubelet.version.series >= CGROUP_V2_ONLY)
        {
            warnings.push(format!(
                "kubelet {} by default refuses cgroup v1, the default on {distros}",
                kubelet.version.series
            ));
        }
        warnings
    }

    /// Dependencies that we have a recipe for, but are not building.
    fn missing_dependencies(&self) -> BTreeSet<String> {
        let mut warnings = BTreeSet::new();
        for (target, package) in self.packages() {
            let is_built = |name: &str| {
                self.sources
                    .iter()
                    .any(|it| it.arch == target.arch && &*it.package == name)
            };
            let needs = package.relations(RelationKind::Depends);
            for need in needs.filter(|it| {
                self.settings.packages.contains_key(it.name.as_str()) && !is_built(&it.name)
            }) {
                warnings.insert(format!(
                    "{} depends on {}, which is not built; nodes must get it elsewhere",
                    package.name, need.name
                ));
            }
        }
        warnings
    }
}
