//! Swap that is on, and what turns it on at boot.

use crate::base::escape::shell_word;
use crate::model::Origin;
use crate::node::boot_commands::BootScript;
use crate::node::systemd::{self, Enablement, Tree, UnitFiles, file_name};

const ZRAM_GENERATOR: &str = "/usr/lib/systemd/system-generators/zram-generator";
const ZRAM_CONFIGS: [&str; 2] =
    ["/etc/systemd/zram-generator.conf", "/usr/lib/systemd/zram-generator.conf"];
const SERVICES: [&str; 3] = ["dphys-swapfile.service", "zram-config.service", "zramswap.service"];

pub struct SwapSource {
    pub origin: Origin,
    /// As fstab or a unit names it.
    pub device: Option<String>,
    /// What stops it, as a command to the admin.
    pub cure: String,
}

/// The devices and files in use, on a running system.
pub fn active(tree: &Tree) -> Vec<String> {
    let table = tree.text("/proc/swaps").unwrap_or_default();
    table
        .lines()
        .skip(1)
        .filter_map(|line| line.split_whitespace().next().map(str::to_owned))
        .collect()
}

pub fn at_boot(tree: &Tree) -> Vec<SwapSource> {
    let mut sources = Vec::new();
    if !UnitFiles::find(tree, "swap.target").is_masked {
        sources.extend(in_fstab(tree));
        sources.extend(zram(tree));
    }
    let swap_units =
        tree.names("/etc/systemd/system").into_iter().filter(|it| it.ends_with(".swap"));
    for unit in swap_units.chain(SERVICES.map(String::from)) {
        let files = UnitFiles::find(tree, &unit);
        if let Some(file) = files.unit.filter(|_| !files.is_masked)
            && matches!(systemd::enablement(tree, &unit), Enablement::Enabled(_))
        {
            let cure = format!("run `systemctl disable {}`", shell_word(&unit));
            let text = tree.text(&file).unwrap_or_default();
            let device = text.lines().find_map(|line| line.strip_prefix("What=")).map(String::from);
            sources.push(SwapSource { origin: Origin::whole(&file), device, cure });
        }
    }
    sources
}

fn in_fstab(tree: &Tree) -> Vec<SwapSource> {
    let text = tree.text("/etc/fstab").unwrap_or_default();
    let source = |(line, text): (u32, &str)| {
        let [device, _, "swap", ref rest @ ..] = Vec::from_iter(text.split_whitespace())[..] else {
            return None;
        };
        let is_manual = rest.first().is_some_and(|it| it.split(',').any(|it| it == "noauto"));
        let origin = Origin { line: Some(line), ..Origin::whole("/etc/fstab") };
        (!device.starts_with('#')
            && !is_manual
            && !tree.is_mask(&format!("/etc/systemd/system/{}", unit_of(device))))
        .then(|| SwapSource {
            origin,
            device: Some(device.into()),
            cure: "put a `#` before that line".into(),
        })
    };
    (1..).zip(text.lines()).filter_map(source).collect()
}

/// The name of the unit that systemd makes for a line of fstab.
fn unit_of(device: &str) -> String {
    path_of(device).trim_start_matches('/').replace('-', r"\x2d").replace('/', "-") + ".swap"
}

/// fstab may name a device by a tag, such as `UUID=`.
fn path_of(device: &str) -> String {
    match device.split_once('=') {
        Some((tag, value)) => {
            format!("/dev/disk/by-{}/{}", tag.to_lowercase(), value.trim_matches('"'))
        }
        None => device.to_owned(),
    }
}

fn zram(tree: &Tree) -> Option<SwapSource> {
    let path = ZRAM_CONFIGS
        .into_iter()
        .find(|it| tree.exists(it))
        .filter(|_| tree.exists(ZRAM_GENERATOR))?;
    let text = tree.text(path)?;
    let has_line = |start: &str| text.lines().any(|it| it.trim_start().starts_with(start));
    let is_masked = ["systemd-zram-setup@zram0.service", "dev-zram0.swap"]
        .iter()
        .any(|it| UnitFiles::find(tree, it).is_masked);
    (has_line("[zram") && !has_line("mount-point") && !is_masked).then(|| SwapSource {
        origin: Origin::whole(path),
        device: Some("/dev/zram0".into()),
        cure: format!("make {} an empty file", ZRAM_CONFIGS[0]),
    })
}

/// Whether a script leaves this device off. `None` where we cannot tell which device it names.
pub fn is_turned_off_by(tree: &Tree, script: &BootScript, device: Option<&str>) -> Option<bool> {
    let mut is_off = Some(false);
    for words in script.commands.iter().filter(|words| words.first().is_none_or(|it| it != "echo"))
    {
        let switches =
            |word: &String| matches!(file_name(word).trim_start_matches('-'), "swapoff" | "swapon");
        let Some(at) = words.iter().position(switches) else {
            continue;
        };
        let turns_off = words[at].ends_with("swapoff");
        match names(tree, &words[at + 1..], device) {
            Some(true) => is_off = Some(turns_off),
            None if is_off != Some(turns_off) => is_off = None,
            _ => {}
        }
    }
    is_off
}

/// Whether the arguments of `swapon` or `swapoff` take in this device.
fn names(tree: &Tree, arguments: &[String], device: Option<&str>) -> Option<bool> {
    let is_all = |word: &String| {
        word == "--all" || (word.starts_with('-') && !word.starts_with("--") && word.contains('a'))
    };
    if arguments.iter().any(is_all) {
        return Some(true);
    }
    let named = arguments.iter().filter(|word| !word.starts_with('-') && !word.contains('>'));
    let named: Vec<String> = named.map(|word| path_of(word)).collect();
    if named.is_empty() {
        return Some(false);
    }
    let device = path_of(device?);
    if named.iter().any(|path| tree.resolve(path) == tree.resolve(&device)) {
        return Some(true);
    }
    // An image has no /dev to say which names are of one disk.
    let is_unplaced =
        |path: &str| !path.starts_with('/') || (path.starts_with("/dev/") && !tree.exists(path));
    let may_be_alias =
        |path: &String| is_unplaced(path) && (is_unplaced(&device) || !path.starts_with('/'));
    if named.iter().any(may_be_alias) { None } else { Some(false) }
}
