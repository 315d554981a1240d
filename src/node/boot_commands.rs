//! What a boot runs besides kubelet: other units, rc.local and cron's `@reboot`.

use crate::model::Origin;
use crate::node::systemd::{self, Inode, Service, Timing, Tree};

const RC_LOCAL: [&str; 2] = ["/etc/rc.local", "/etc/rc.d/rc.local"];
const CRONTABS: [&str; 4] =
    ["/etc/crontab", "/etc/cron.d/*", "/var/spool/cron/root", "/var/spool/cron/crontabs/root"];
/// The distro's own programs lie here. They are many, and are not read.
const SYSTEM_FOLDERS: [&str; 6] =
    ["/bin/", "/sbin/", "/lib", "/usr/bin/", "/usr/sbin/", "/usr/lib"];
const LARGEST_SCRIPT: u64 = 64 << 10;

pub struct BootScript {
    pub origin: Origin,
    pub timing: Timing,
    /// Its simple commands in order, each as its words. Those of a script that it runs are among them.
    pub commands: Vec<Vec<String>>,
}

/// Each thing that every boot runs and that mentions `word`, and when it runs, as seen from `kubelet`.
pub fn mentioning(tree: &Tree, kubelet: &Service, word: &str) -> Vec<BootScript> {
    let has_word = |commands: &[Vec<String>]| commands.iter().flatten().any(|it| it.contains(word));
    let script = |origin: &Origin, timing, text: &str| BootScript {
        origin: origin.clone(),
        timing,
        commands: followed(tree, text),
    };
    let mut scripts = Vec::new();
    let own = kubelet.commands("ExecStartPre");
    if let Some(first) = own.first() {
        let words = own.iter().map(|command| {
            let words = command.words.iter().map(ToString::to_string);
            words.collect::<Vec<_>>().join(" ")
        });
        scripts.push(script(
            &first.origin,
            Timing::EachStart,
            &words.collect::<Vec<_>>().join("\n"),
        ));
    }
    for unit in systemd::boot_units(tree, kubelet, |text| has_word(&followed(tree, text))) {
        scripts.push(script(&unit.origin, unit.timing, &unit.commands));
    }
    for path in RC_LOCAL.into_iter().filter(|path| tree.is_executable(path)) {
        let text = tree.text(path).unwrap_or_default();
        scripts.push(script(&Origin::whole(path), Timing::Late, &text));
    }
    for path in CRONTABS.into_iter().flat_map(|pattern| tree.glob(pattern)) {
        for (line, text) in (1..).zip(tree.text(&path).unwrap_or_default().lines()) {
            let origin = Origin { line: Some(line), ..Origin::whole(&path) };
            let job = text.trim_start().strip_prefix("@reboot");
            scripts.extend(job.map(|job| script(&origin, Timing::Late, job)));
        }
    }
    scripts.retain(|script| has_word(&script.commands));
    scripts
}

fn followed(tree: &Tree, text: &str) -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    for words in simple_commands(text) {
        let scripts: Vec<String> = words.iter().filter_map(|word| own_script(tree, word)).collect();
        commands.push(words);
        commands.extend(scripts.iter().flat_map(|script| simple_commands(script)));
    }
    commands
}

fn own_script(tree: &Tree, word: &str) -> Option<String> {
    let path = word.trim_start_matches(['-', '+', '!']);
    let is_own = path.starts_with('/') && !SYSTEM_FOLDERS.iter().any(|it| path.starts_with(it));
    if !is_own || path.starts_with("/proc/") || path.starts_with("/sys/") {
        return None;
    }
    let Some(Inode::File { size: ..=LARGEST_SCRIPT, is_executable }) = tree.node(path) else {
        return None;
    };
    if is_executable || path.ends_with(".sh") { tree.text(path) } else { None }
}

fn simple_commands(text: &str) -> Vec<Vec<String>> {
    let lines = text.lines().map(|line| line.split('#').next().unwrap_or_default());
    let commands = lines.flat_map(|line| line.split([';', '&', '|']));
    let words = |command: &str| {
        let words = command.split([' ', '\t', '"', '\'']).filter(|word| !word.is_empty());
        words.map(String::from).collect()
    };
    commands.map(words).collect()
}
