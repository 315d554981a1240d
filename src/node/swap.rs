//! Swap that is on, and what turns it on at boot.

use crate::base::escape::shell_word;
use crate::model::Origin;
use crate::node::systemd::{self, Enablement, Tree, UnitFiles};

const ZRAM_GENERATOR: &str = "/usr/lib/systemd/system-generators/zram-generator";
const ZRAM_CONFIGS: [&str; 2] =
    ["/etc/systemd/zram-generator.conf", "/usr/lib/systemd/zram-generator.conf"];
const SERVICES: [&str; 3] = ["dphys-swapfile.service", "zram-config.service", "zramswap.service"];
/// Where people write `swapoff -a` to have it run at each boot, besides units.
const BOOT_SCRIPTS: [&str; 5] = [
    "/etc/rc.local",
    "/etc/rc.d/rc.local",
    "/etc/crontab",
    "/var/spool/cron/root",
    "/var/spool/cron/crontabs/root",
];

pub struct SwapSource {
    pub origin: Origin,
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
            sources.push(SwapSource { origin: Origin::whole(&file), cure });
        }
    }
    if !sources.is_empty() && is_turned_off_again(tree) {
        sources.clear();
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
        .then(|| SwapSource { origin, cure: "put a `#` before that line".into() })
    };
    (1..).zip(text.lines()).filter_map(source).collect()
}

/// The name of the unit that systemd makes for a line of fstab.
fn unit_of(device: &str) -> String {
    let path = match device.split_once('=') {
        Some((tag, value)) => {
            format!("dev/disk/by-{}/{}", tag.to_lowercase(), value.trim_matches('"'))
        }
        None => device.trim_start_matches('/').to_owned(),
    };
    path.replace('-', r"\x2d").replace('/', "-") + ".swap"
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
        cure: format!("make {} an empty file", ZRAM_CONFIGS[0]),
    })
}

fn is_turned_off_again(tree: &Tree) -> bool {
    let runs_swapoff = |text: String| {
        text.lines().any(|it| it.split('#').next().is_some_and(|it| it.contains("swapoff")))
    };
    !systemd::boot_units_mentioning(tree, "swapoff").is_empty()
        || BOOT_SCRIPTS.iter().filter_map(|it| tree.text(it)).any(runs_swapoff)
}
