//! What kubelet asks of the system under it.

use crate::check::lint::Case;
use crate::check::lint::finding::Hit;
use crate::check::lint::surroundings::Surroundings;
use crate::node::systemd::{Command, Inode};
use crate::node::{kubeconfig, swap};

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
                kubeconfig::expiry(tree.text(&path)?.as_bytes())
                    .is_none()
                    .then_some("holds no certificate")?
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

pub fn swap_on(node: &Surroundings) -> Vec<Hit> {
    let turns_it_off = |it: &Command| it.words.iter().any(|it| it.to_string().contains("swapoff"));
    if node.settings.is_on("failSwapOn") != Some(true)
        || node.case.service.commands("ExecStartPre").iter().any(turns_it_off)
    {
        return Vec::new();
    }
    let keep_it = format!("to keep swap, {}", node.settings.advice("failSwapOn", "false"));
    let later = swap::at_boot(node.case.tree).into_iter().map(|source| {
        Hit::at(&source.origin, "swap is turned on at boot, and kubelet refuses to run with it")
            .remedy(format!("{}; {keep_it}", source.cure))
    });
    let active = if node.case.is_live() { swap::active(node.case.tree) } else { Vec::new() };
    let now = (!active.is_empty()).then(|| {
        Hit::in_file(
            "/proc/swaps",
            format!("swap is on ({}), and kubelet refuses to run with it", active.join(", ")),
        )
        .remedy(format!("run `swapoff -a`; {keep_it}"))
    });
    later.chain(now).collect()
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
