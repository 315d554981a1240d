//! The commands that we print for a node's admin, to hold Kubernetes' packages and to roll them back.
//!
//! Each is one line of sh for root. It finds out for itself which of the packages the node has.

use std::collections::BTreeMap;

use super::{PackageManager, is_word};
use crate::base::escape::shell_word;

/// The packages that a routine upgrade must leave alone.
#[derive(Clone)]
pub struct HeldPackages {
    /// Those that carry the Kubernetes version. They are held and rolled back together: kube-node needs
    /// the others at its own version or later.
    pub kubernetes: Vec<String>,
    /// Those with a version of their own, whose upgrade disturbs the node.
    pub others: Vec<String>,
}

impl Default for HeldPackages {
    fn default() -> Self {
        Self {
            kubernetes: ["kubelet", "kubeadm", "kubectl", "kube-node"].map(str::to_owned).into(),
            others: vec!["kube-containerd".to_owned()],
        }
    }
}

/// Spells commands for one package manager.
#[derive(Clone, Copy)]
pub struct Commands(PackageManager);

impl Commands {
    pub fn of(manager: PackageManager) -> Self {
        Self(manager)
    }

    /// Has the node see what the repository offers now.
    pub fn refresh(self) -> &'static str {
        match self.0 {
            PackageManager::Apt => "apt-get update",
            PackageManager::Dnf => "dnf clean expire-cache",
            PackageManager::Yum => "yum clean expire-cache",
            PackageManager::Tdnf => "tdnf makecache",
            PackageManager::Zypper => "zypper refresh",
        }
    }

    /// It keeps the node's other holds, and may be run again.
    pub fn hold(self, names: &[&str]) -> String {
        match self.0 {
            PackageManager::Apt => format!("apt-mark hold {}", installed_debs(names, None)),
            PackageManager::Zypper => format!("zypper addlock {}", installed_rpms(names, "")),
            PackageManager::Dnf | PackageManager::Yum => {
                add_to_list(self.0.subscription_file(), "kubernetes", "exclude", names)
            }
            // It has no such key for one repository.
            PackageManager::Tdnf => {
                add_to_list("/etc/tdnf/tdnf.conf", "main", "excludepkgs", names)
            }
        }
    }

    /// Takes each package that the node has to the whole version given for it, in one transaction and past
    /// any hold. apt and zypper must lift a hold for that, so they then hold what they rolled back.
    pub fn rollback_to(self, packages: &[(&str, &str)]) -> String {
        let names = Vec::from_iter(packages.iter().map(|(name, _)| *name));
        let operands = self.operands(packages);
        let hold = self.hold(&names);
        match self.0 {
            PackageManager::Apt => format!(
                "apt-get install --no-remove --allow-downgrades --allow-change-held-packages {operands} && {hold}"
            ),
            // `downgrade` would pass over a version that is not there, and roll back the rest.
            PackageManager::Dnf => {
                format!("dnf install --setopt=disable_excludes=main,kubernetes {operands}")
            }
            PackageManager::Yum => format!("yum downgrade --disableexcludes=all {operands}"),
            PackageManager::Tdnf => format!("tdnf downgrade --disableexcludes {operands}"),
            // The trap locks them again even if the install fails.
            PackageManager::Zypper => format!(
                "zypper removelock {} && (trap \"{hold}\" EXIT; zypper install --oldpackage {operands})",
                words(&names)
            ),
        }
    }

    fn operands(self, packages: &[(&str, &str)]) -> String {
        let mut by_version = BTreeMap::<&str, Vec<&str>>::new();
        for (name, version) in packages {
            by_version.entry(version).or_default().push(name);
        }
        let spell = |(version, names): (&str, Vec<&str>)| match self.0 {
            PackageManager::Apt => installed_debs(&names, Some(version)),
            PackageManager::Zypper => installed_rpms(&names, &format!("={version}")),
            PackageManager::Dnf | PackageManager::Yum | PackageManager::Tdnf => {
                installed_rpms(&names, &format!("-{version}"))
            }
        };
        Vec::from_iter(by_version.into_iter().map(spell)).join(" ")
    }
}

fn words(names: &[&str]) -> String {
    Vec::from_iter(names.iter().map(|name| shell_word(name))).join(" ")
}

/// A hold on a package that is not installed would keep it from being installed.
fn installed_debs(names: &[&str], version: Option<&str>) -> String {
    let suffix = version.map(|version| format!(" {:?}", format!("={version}"))).unwrap_or_default();
    let program = format!("/^[ih][^nc]/ {{print $2{suffix}}}");
    format!("$(dpkg -l {} 2>/dev/null | awk {})", words(names), shell_word(&program))
}

fn installed_rpms(names: &[&str], suffix: &str) -> String {
    let format = format!("%{{NAME}}{suffix} ");
    format!("$(rpm -qa --qf {} {})", shell_word(&format), words(names))
}

/// Of two lines with one key the last wins, so the names join the line that is there, if one is.
fn add_to_list(file: &str, section: &str, key: &str, names: &[&str]) -> String {
    // An import may have any name, and sed would read other marks as part of its script.
    let plain = Vec::from_iter(names.iter().copied().filter(|name| is_word(name, "+-._")));
    let names = shell_word(&plain.join(" ")).into_owned();
    let extend = format!(r"s/(\[{section}\][^[]*\n{key} *= *)($held ?)?/\1$held /");
    let add = format!(r"s/\[{section}\]/&\n{key}=$held /");
    format!("held={names}; sed -Ezi \"{extend}; t; {add}\" {file}")
}
