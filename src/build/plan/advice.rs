//! Warnings about a plan that is sound, but may not do what its author hopes.

use std::collections::BTreeSet;

use super::Plan;
use crate::model::{Distro, RelationKind, Series, Source};
use crate::node::kubelet::table::{NEWEST, OLDEST, Table};

/// Where the SELinux policy gives kubelet its label.
const LABELLED_FOLDERS: [&str; 4] = ["/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin"];

/// From this minor, kubelet by default refuses to run on cgroup v1.
const CGROUP_V2_ONLY: Series = Series(1, 35);

impl Plan {
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::from_iter(self.missing_dependencies());
        if let Some(kubelet) = self.source("kubelet") {
            warnings.extend(self.discarded_settings());
            warnings.extend(self.unlabelled_folder());
            warnings.extend(self.refused_cgroups(kubelet.version.series()));
        }
        warnings.extend(self.sources.iter().filter_map(unsuited_runtime).take(1));
        warnings
    }

    /// Dependencies that we have a recipe for, but are not building.
    fn missing_dependencies(&self) -> BTreeSet<String> {
        let mut warnings = BTreeSet::new();
        for (set, package) in self.packages() {
            for need in package.relations(RelationKind::Depends).map(|it| it.name.as_str()) {
                let is_built =
                    |source: &Source| source.arch == set.arch && &*source.package == need;
                if self.settings.has_recipe(need) && !self.sources.iter().any(is_built) {
                    let name = &package.name;
                    warnings.insert(format!(
                        "{name} depends on {need}, which is not built; nodes must get it elsewhere"
                    ));
                }
            }
        }
        warnings
    }

    fn discarded_settings(&self) -> Option<String> {
        let has_arguments = !self.settings.kubelet.words().is_empty();
        let lost = match (has_arguments, *self.settings.bin_dir != "/usr/bin") {
            (true, true) => "the [kubelet] arguments and bin-dir",
            (true, false) => "the [kubelet] arguments",
            (false, true) => "bin-dir",
            (false, false) => return None,
        };
        let warning = format!(
            "kubeadm is not built, and the drop-in of upstream's kubeadm would discard {lost}"
        );
        self.source("kubeadm").is_none().then_some(warning)
    }

    fn unlabelled_folder(&self) -> Option<String> {
        let (folder, distros) = (self.settings.bin_dir.as_str(), self.distros(|it| it.selinux)?);
        let warning =
            format!("SELinux does not label kubelet in {folder}, so it may be denied on {distros}");
        (!LABELLED_FOLDERS.contains(&folder)).then_some(warning)
    }

    fn refused_cgroups(&self, minor: Series) -> Option<String> {
        let distros = self.distros(|it| it.cgroup_v1)?;
        let warning =
            format!("kubelet {minor} by default refuses cgroup v1, the default on {distros}");
        (minor >= CGROUP_V2_ONLY).then_some(warning)
    }

    fn source(&self, package: &str) -> Option<&Source> {
        self.sources.iter().find(|source| &*source.package == package)
    }

    /// The ids of those in the build that `matches`, if any.
    fn distros(&self, matches: fn(&Distro) -> bool) -> Option<String> {
        let matching = self.settings.distros.iter().filter(|it| matches(it));
        let ids: Vec<&str> = matching.map(|it| &*it.id).collect();
        (!ids.is_empty()).then(|| ids.join(", "))
    }
}

fn unsuited_runtime(source: &Source) -> Option<String> {
    let minor = source.kubernetes_minor.filter(|_| source.binaries.contains_key("containerd"))?;
    let version = source.version.as_release()?;
    if !(OLDEST..=NEWEST).contains(&minor) {
        return Some(format!(
            "this kubesmith knows Kubernetes from {OLDEST} up to {NEWEST}, so it cannot tell whether containerd {version} and \
             its pause image suit {minor}"
        ));
    }
    let wanted = Table::of(minor)?.containerd_in_place_of(version)?;
    Some(format!(
        "containerd {version} is too old for Kubernetes {minor}: its authors name {wanted} or later"
    ))
}
