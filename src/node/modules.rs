//! The kernel modules that a node's files ask for, and whether its kernels have them.

use crate::model::Origin;
use crate::node::systemd::{self, Tree, file_name};
use crate::node::{Finding, Ground, sysctl};

/// A module that Kubernetes relies on.
struct Module {
    name: &'static str,
    /// A setting that exists only while it is loaded.
    setting: Option<&'static str>,
}

const MODULES: [Module; 2] = [
    Module { name: "br_netfilter", setting: Some("net.bridge.bridge-nf-call-iptables") },
    Module { name: "overlay", setting: None },
];
const INSTALL: &str = "install the package that has it for this kernel, which on EL10 is \
    kernel-modules-extra; if that brings a newer kernel, reboot";

pub fn check(tree: &Tree, is_live: bool) -> Vec<Finding> {
    let findings = MODULES.iter().filter_map(|module| {
        let origin = module.request(tree)?;
        module.forbidden(tree).or_else(|| module.lacking(tree, &origin, is_live))
    });
    findings.collect()
}

impl Module {
    /// The line that asks for it, or for its setting.
    fn request(&self, tree: &Tree) -> Option<Origin> {
        let mut lists = systemd::drop_in_files(tree, "modules-load.d");
        lists.push("/etc/modules".into());
        let listed =
            lines(tree, &lists).into_iter().find(|(_, words)| self.is_named(words.first()));
        let set =
            || sysctl::assignments(tree, self.setting?).pop().filter(|(_, value)| value == "1");
        listed.map(|(origin, _)| origin).or_else(|| Some(set()?.0))
    }

    fn is_named(&self, word: Option<&String>) -> bool {
        word.is_some_and(|word| word.replace('-', "_") == self.name)
    }

    /// Hardening guides forbid modules so.
    fn forbidden(&self, tree: &Tree) -> Option<Finding> {
        let forbids = |words: &[String]| match words {
            [verb, name, program, ..] if verb == "install" && self.is_named(Some(name)) => {
                matches!(file_name(program), "true" | "false")
            }
            [verb, name] => verb == "blacklist" && self.is_named(Some(name)),
            _ => false,
        };
        let rules = lines(tree, &systemd::drop_in_files(tree, "modprobe.d"));
        let (origin, _) = rules.into_iter().find(|(_, words)| forbids(words))?;
        let message = format!("the node's files ask for the module {}, and forbid it", self.name);
        let remedy = format!("delete that line, and run `modprobe {}`", self.name);
        Some(Ground::Ignored.at(&origin, message).remedy(remedy))
    }

    fn lacking(&self, tree: &Tree, origin: &Origin, is_live: bool) -> Option<Finding> {
        let name = self.name;
        let lacks = |kernel: &str| {
            let message =
                format!("the node's files ask for the module {name}, which kernel {kernel} lacks");
            Ground::Ignored.at(origin, message).remedy(INSTALL)
        };
        let kernels = kernels(tree);
        if is_live && !self.is_loaded(tree) {
            let running = tree.text("/proc/sys/kernel/osrelease").unwrap_or_default();
            let folder = kernels.iter().find(|folder| file_name(folder) == running.trim());
            if !folder.is_some_and(|folder| self.is_in(tree, folder)) {
                return Some(lacks(running.trim()));
            }
            let message =
                format!("the node's files ask for the module {name}, which is not loaded");
            let remedy = format!(
                "name it in /etc/modules-load.d, and run `modprobe {name}` and `sysctl --system`"
            );
            return Some(Ground::Ignored.at(origin, message).remedy(remedy));
        }
        // The newest is the one that the next boot takes.
        match kernels.last() {
            Some(folder) => (!self.is_in(tree, folder)).then(|| lacks(file_name(folder))),
            None if is_live => None,
            None => {
                let what = format!("whether the kernel has {name}, as this root holds none");
                Some(Ground::Unchecked.at(origin, what))
            }
        }
    }

    fn is_loaded(&self, tree: &Tree) -> bool {
        let has_setting = self.setting.is_some_and(|key| sysctl::live_value(tree, key).is_some());
        let file_systems = tree.text("/proc/filesystems").unwrap_or_default();
        has_setting
            || file_systems.split_whitespace().any(|name| name == self.name)
            || tree.exists(&format!("/sys/module/{}", self.name))
    }

    fn is_in(&self, tree: &Tree, kernel: &str) -> bool {
        let file = format!("/{}.ko", self.name);
        let built_in = tree.text(&format!("{kernel}/modules.builtin")).unwrap_or_default();
        let loadable = tree.text(&format!("{kernel}/modules.dep")).unwrap_or_default();
        let mut paths = loadable.lines().filter_map(|line| line.split(':').next());
        built_in.contains(&file)
            || paths.any(|path| path.contains(&file) && tree.exists(&format!("{kernel}/{path}")))
    }
}

/// The folder of each installed kernel's modules, the newest last.
fn kernels(tree: &Tree) -> Vec<String> {
    let patterns = ["/usr/lib/modules/*/modules.dep", "/lib/modules/*/modules.dep"];
    let indexes = patterns.into_iter().flat_map(|pattern| tree.glob(pattern));
    let mut folders: Vec<String> = indexes.map(|path| path.replace("/modules.dep", "")).collect();
    folders.sort_by_cached_key(|folder| {
        let numbers = file_name(folder).split(|c: char| !c.is_ascii_digit());
        numbers.filter_map(|number| number.parse().ok()).collect::<Vec<u64>>()
    });
    folders
}

/// The words of each line of some files.
fn lines(tree: &Tree, paths: &[String]) -> Vec<(Origin, Vec<String>)> {
    let mut lines = Vec::new();
    for path in paths {
        for (line, text) in (1..).zip(tree.text(path).unwrap_or_default().lines()) {
            let origin = Origin { line: Some(line), ..Origin::whole(path) };
            lines.push((origin, text.split_whitespace().map(String::from).collect()));
        }
    }
    lines
}
