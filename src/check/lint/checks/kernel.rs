//! What kubelet and its pods ask of the kernel.

use crate::check::lint::Case;
use crate::check::lint::finding::Hit;
use crate::check::lint::surroundings::Surroundings;
use crate::node::kubelet::Configuration;
use crate::node::{boot_commands, modules, sysctl};

const PROTECT: &str = "protectKernelDefaults";

/// A kernel setting that kubelet would otherwise change by itself.
struct Tunable {
    key: &'static str,
    wanted: &'static str,
    /// `None` where it depends on how the kernel was built.
    default: Option<&'static str>,
}

const TUNABLES: [Tunable; 6] = [
    Tunable { key: "vm.overcommit_memory", wanted: "1", default: Some("0") },
    Tunable { key: "vm.panic_on_oom", wanted: "0", default: Some("0") },
    Tunable { key: "kernel.panic", wanted: "10", default: None },
    Tunable { key: "kernel.panic_on_oops", wanted: "1", default: None },
    Tunable { key: "kernel.keys.root_maxkeys", wanted: "1000000", default: Some("1000000") },
    Tunable { key: "kernel.keys.root_maxbytes", wanted: "25000000", default: Some("25000000") },
];

pub fn kernel_defaults(case: &Case) -> Vec<Hit> {
    let Some(settings) = &case.startup.configuration else {
        return Vec::new();
    };
    if settings.is_on(PROTECT) != Some(true) {
        return Vec::new();
    }
    case.attempt(|case| TUNABLES.iter().filter_map(|it| it.check(case, settings)).collect())
}

impl Tunable {
    fn check(&self, case: &Case, settings: &Configuration) -> Option<Hit> {
        let Self { key, wanted, default } = *self;
        let needs =
            format!("and with {} kubelet exits unless it is {wanted}", settings.name(PROTECT));
        let otherwise = format!("or {}", settings.advice(PROTECT, "false"));
        let written = sysctl::assignments(case.tree, key).pop();
        let live = if case.is_live() { sysctl::live_value(case.tree, key) } else { None };
        let is_wrong_now = live.as_ref().is_some_and(|value| value != wanted);
        let untold =
            || Hit::unchecked(format!("whether {key} is {wanted} by the time kubelet starts"));

        if let Some((origin, value)) = written.as_ref().filter(|(_, value)| value != wanted) {
            if !is_wrong_now && self.is_scripted(case) {
                return Some(untold());
            }
            let remedy = format!("change it to {wanted} and run `sysctl --system`; {otherwise}");
            return Some(
                Hit::at(origin, format!("each boot sets {key} to {value}, {needs}")).remedy(remedy),
            );
        }
        let remedy = format!(
            "put `{key} = {wanted}` in a file in /etc/sysctl.d, and run `sysctl --system`; {otherwise}"
        );
        let hit = |message: String| {
            Hit { origin: settings.origin(PROTECT).cloned(), ..Hit::new(message) }.remedy(&remedy)
        };
        if let Some(value) = live.as_ref().filter(|_| is_wrong_now) {
            return Some(hit(format!("{key} is {value}, {needs}")));
        }
        // A package cannot know what else its node has.
        if written.is_some() || default == Some(wanted) || !case.is_node() {
            return None;
        }
        let unset = hit(format!("no file in sysctl.d sets {key}, {needs}"));
        match (self.is_scripted(case), case.is_live(), default) {
            (true, true, _) => None,
            // It may be right only because an earlier kubelet set it.
            (false, true, _) => Some(unset.grave_if(false)),
            (false, false, Some(_)) => Some(unset),
            (_, false, _) => Some(untold()),
        }
    }

    /// Whether something other than sysctl.d may set it at boot.
    fn is_scripted(&self, case: &Case) -> bool {
        let name = self.key.rsplit('.').next().unwrap_or_default();
        let names_it = |word: &str| word.split(['.', '/', '=']).any(|part| part == name);
        let scripts = boot_commands::mentioning(case.tree, case.service, name);
        let mut words = scripts.iter().flat_map(|script| script.commands.iter().flatten());
        let command_line = case.tree.text("/proc/cmdline").unwrap_or_default();
        words.any(|word| names_it(word)) || command_line.split_whitespace().any(names_it)
    }
}

pub fn missing_module(node: &Surroundings) -> Vec<Hit> {
    modules::check(node.case.tree, node.case.is_live()).iter().map(Hit::from).collect()
}
