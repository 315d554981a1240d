//! What kubelet asks of the system under it.

use crate::check::lint::Case;
use crate::check::lint::finding::Hit;
use crate::check::lint::surroundings::Surroundings;
use crate::node::boot_commands::{self, BootScript};
use crate::node::credentials::PemFile;
use crate::node::kubelet::state;
use crate::node::swap::{self, SwapSource};
use crate::node::systemd::{Inode, RestartPolicy, Timing};

/// Each setting that names a path, and whether kubelet exits without it.
const PATHS: [(&str, bool); 7] = [
    (CLIENT_CA, true),
    ("tlsCertFile", true),
    ("tlsPrivateKeyFile", true),
    ("--cloud-config", false),
    ("--image-credential-provider-bin-dir", true),
    ("--image-credential-provider-config", true),
    ("resolvConf", false),
];
const CLIENT_CA: &str = "authentication.x509.clientCAFile";
/// From this release, systemd boots with nothing but cgroup v2.
const SYSTEMD_WITHOUT_V1: u32 = 258;

pub fn missing_path(node: &Surroundings) -> Vec<Hit> {
    let tree = node.case.tree;
    let hit = |(setting, is_fatal): (&str, bool)| {
        let path = node.path(setting)?;
        let fault = match tree.node(&path) {
            // An image has no /run, where such a link often leads.
            None if tree.is_link(&path) && node.case.comes_at_boot(&tree.resolve(&path)?) => {
                return None;
            }
            None => "does not exist",
            Some(Inode::File { .. }) if setting == CLIENT_CA => {
                let is_damaged = PemFile::read(tree, &path)?.sound_certificates().is_none();
                is_damaged.then_some("holds no certificate, or a damaged one")?
            }
            Some(_) => return None,
        };
        let hit = node
            .hit(setting, format!("{} names {path}, which {fault}", node.settings.name(setting)));
        let is_resolved = path.starts_with("/run/systemd/resolve/") && !node.case.is_live();
        (!is_resolved).then(|| node.case.unless_written_at_boot(&path, hit.grave_if(is_fatal)))
    };
    PATHS.into_iter().filter_map(hit).collect()
}

/// Without it, not all settings are known, so this cannot wait for the other paths.
pub fn missing_drop_in_folder(case: &Case) -> Option<Hit> {
    let flags = case.flags();
    let flag =
        flags.iter().rfind(|it| it.name == "config-dir").filter(|it| !it.value.is_empty())?;
    let path = case.service.absolute(flag.value);
    let is_here =
        case.startup.configuration.is_some() && !case.startup.launch.as_ref()?.is_in_container;
    (is_here && case.is_configured() && !case.tree.exists(&path)).then(|| {
        let hit = Hit::at(
            &flag.argument.origin,
            format!("--config-dir names {path}, which does not exist"),
        );
        case.unless_written_at_boot(&path, hit.remedy("create the folder; it may be empty"))
    })
}

pub fn stale_state(node: &Surroundings) -> Vec<Hit> {
    let folder = node.path("--root-dir").unwrap_or_else(|| "/var/lib/kubelet".into());
    state::check(node.case.tree, node.settings, &folder).iter().map(Hit::from).collect()
}

pub fn swap_on(node: &Surroundings) -> Vec<Hit> {
    let tree = node.case.tree;
    if node.settings.is_on("failSwapOn") != Some(true) {
        return Vec::new();
    }
    let sources = swap::at_boot(tree);
    let mut active = if node.case.is_live() { swap::active(tree) } else { Vec::new() };
    if sources.is_empty() && active.is_empty() {
        return Vec::new();
    }
    let mut scripts = boot_commands::mentioning(tree, node.case.service, "swapoff");
    scripts.sort_by_key(|script| script.timing);
    let keep_it = format!("to keep swap, {}", node.settings.advice("failSwapOn", "false"));
    let mut hits = Vec::new();
    for source in &sources {
        let hit = swap_at_boot(node, source, &scripts);
        hits.extend(hit.map(|hit| hit.remedy(format!("{}; {keep_it}", source.cure))));
    }
    for script in scripts.iter().filter(|script| script.timing == Timing::EachStart) {
        active.retain(|device| swap::is_turned_off_by(tree, script, Some(device)) != Some(true));
    }
    if !active.is_empty() {
        let message =
            format!("swap is on ({}), and kubelet refuses to run with it", active.join(", "));
        hits.push(
            Hit::in_file("/proc/swaps", message).remedy(format!("run `swapoff -a`; {keep_it}")),
        );
    }
    hits
}

/// `scripts` are in the order in which they run.
fn swap_at_boot(node: &Surroundings, source: &SwapSource, scripts: &[BootScript]) -> Option<Hit> {
    let policy = RestartPolicy::of(node.case.service);
    let tries_again = policy.restarts_on_failure && !policy.gives_up();
    let hit = |more: &str| {
        Hit::at(&source.origin, format!("swap is turned on at boot, and kubelet {more}"))
    };
    for script in scripts {
        let place = &script.origin;
        match swap::is_turned_off_by(node.case.tree, script, source.device.as_deref()) {
            Some(false) => {}
            None => {
                let what = format!("whether {place} turns off the swap of {}", source.origin);
                return Some(Hit::unchecked(what));
            }
            Some(true) => {
                return match script.timing {
                    Timing::EachStart | Timing::Before => None,
                    Timing::Alongside if tries_again => None,
                    Timing::Late if tries_again => {
                        Some(hit(&format!("exits until {place} has turned it off")).grave_if(false))
                    }
                    _ => Some(hit(&format!("may start before {place} turns it off"))),
                };
            }
        }
    }
    Some(hit("refuses to run with it"))
}

pub fn cgroup_v1(node: &Surroundings) -> Option<Hit> {
    const ONE_PROCESS: &str = "singleProcessOOMKill";
    let settings = node.settings;
    let (setting, otherwise) = match settings.given(ONE_PROCESS) {
        _ if settings.is_on("failCgroupV1")? => ("failCgroupV1", "false"),
        Some(_) if !settings.is_on(ONE_PROCESS)? => (ONE_PROCESS, "true"),
        _ => return None,
    };
    if !node.case.is_live() {
        let is_certain = node.case.tree.systemd_version() >= Some(SYSTEMD_WITHOUT_V1);
        return (!is_certain).then(|| {
            Hit::unchecked("whether this image boots with cgroup v2, which its kubelet needs")
        });
    }
    (!node.case.tree.exists("/sys/fs/cgroup/cgroup.controllers")).then(|| {
        node.hit(
            setting,
            format!(
                "the node runs on cgroup v1, which kubelet {} refuses with this {setting}",
                settings.table.minor
            ),
        )
        .remedy(format!(
            "boot with systemd.unified_cgroup_hierarchy=1; until then, {}",
            settings.advice(setting, otherwise)
        ))
    })
}
