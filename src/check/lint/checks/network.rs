//! Whether the runtime finds a pod network and its plugins, without which a node stays NotReady.

use serde_json::Value;

use crate::check::lint::finding::Hit;
use crate::check::lint::surroundings::{InstalledRuntime, Surroundings};
use crate::model::Series;
use crate::node::runtime::{CNI_CONFIGS, CNI_PLUGINS, Runtime, RuntimeSetup};
use crate::node::sysctl;
use crate::node::systemd::Tree;

/// Where distros put plugins. A distro's build of a runtime may look there by default.
const DISTRO_FOLDERS: [&str; 2] = ["/usr/lib/cni", "/usr/libexec/cni"];

pub fn pod_network(node: &Surroundings) -> Option<Hit> {
    // A kubelet with no cluster is never asked whether it is Ready.
    node.path("--kubeconfig")?;
    let installed = node.runtime()?;
    let setup = installed.sound_setup()?;
    let hit = match first_network(node.case.tree, &setup.cni_configs.value) {
        Some(network) => lacking_plugin(node, &installed, setup, &network)?,
        None => no_network(node.case.tree, installed.runtime.name(), setup)?,
    };
    Some(hit.grave_if(node.case.has_joined()))
}

fn no_network(tree: &Tree, runtime: &str, setup: &RuntimeSetup) -> Option<Hit> {
    let configs = &setup.cni_configs;
    let folder = &configs.value;
    if setup.writes_network {
        return None;
    }
    Some(match first_network(tree, CNI_CONFIGS) {
        Some(unread) => {
            let message =
                format!("{runtime} looks for a pod network in {folder}, and not at {unread}");
            let remedy =
                format!("set {} to \"{CNI_CONFIGS}\", and restart {runtime}", configs.name);
            Hit::at(&configs.origin, message).remedy(remedy)
        }
        None => Hit::in_file(folder, format!("{folder} holds no pod network")),
    })
}

fn lacking_plugin(
    node: &Surroundings,
    installed: &InstalledRuntime,
    setup: &RuntimeSetup,
    network: &str,
) -> Option<Hit> {
    let tree = node.case.tree;
    let Some(needed) = plugins_of(&tree.text(network)?) else {
        let hit = Hit::in_file(network, format!("{network} is not a network's JSON"));
        return Some(hit.remedy("correct it, or delete it"));
    };
    let runtime = installed.runtime.name();
    let plugins = &setup.cni_plugins;
    let folders = if plugins.value.is_empty() {
        default_folders(node, installed)
    } else {
        plugins.value.clone()
    };
    let holds = |folder: &str, plugin: &str| tree.is_executable(&format!("{folder}/{plugin}"));
    let missing = needed.iter().find(|plugin| !folders.iter().any(|it| holds(it, plugin)))?;
    let searched = folders.join(" and ");
    let message =
        format!("{runtime} looks for the plugin {missing} in {searched}, where it is not");
    let mut usual = [CNI_PLUGINS].into_iter().chain(DISTRO_FOLDERS);
    let remedy = match usual.find(|folder| needed.iter().all(|plugin| holds(folder, plugin))) {
        Some(folder) => format!("point {} at \"{folder}\", and restart {runtime}", plugins.name),
        None => "install it there; kubernetes-cni has the standard plugins".into(),
    };
    Some(Hit::at(&plugins.origin, message).remedy(remedy))
}

/// A build that has another default than upstream's holds that folder's name.
fn default_folders(node: &Surroundings, installed: &InstalledRuntime) -> Vec<String> {
    let program = installed.program.as_deref().unwrap_or_default();
    let patched =
        DISTRO_FOLDERS.into_iter().filter(|folder| (node.facts.holds_text)(program, folder));
    let mut folders: Vec<String> = patched.map(String::from).collect();
    let takes_one_folder = installed.runtime == Runtime::Containerd
        && installed.version.as_ref().is_some_and(|version| version.series < Series(2, 1));
    if folders.is_empty() || !takes_one_folder {
        folders.push(CNI_PLUGINS.into());
    }
    folders
}

/// Silent where nothing sets it and the node is not running, as pod networks often turn it on themselves.
pub fn no_forwarding(node: &Surroundings) -> Option<Hit> {
    const KEY: &str = "net.ipv4.ip_forward";
    node.path("--kubeconfig")?;
    let tree = node.case.tree;
    if let Some((origin, _)) =
        sysctl::assignments(tree, KEY).pop().filter(|(_, value)| value == "0")
    {
        let hit = Hit::at(&origin, format!("each boot sets {KEY} to 0"));
        return Some(hit.remedy("change it to 1, and run `sysctl --system`"));
    }
    (node.case.is_live() && sysctl::live_value(tree, KEY)? == "0")
        .then(|| Hit::in_file(&sysctl::live_path(KEY), format!("{KEY} is 0")))
}

/// The runtime takes the first by name.
fn first_network(tree: &Tree, folder: &str) -> Option<String> {
    let is_network =
        |name: &String| [".conf", ".conflist", ".json"].iter().any(|it| name.ends_with(it));
    let name = tree.names(folder).into_iter().find(is_network)?;
    Some(format!("{}/{name}", folder.trim_end_matches('/')))
}

fn plugins_of(text: &str) -> Option<Vec<String>> {
    let network: Value = serde_json::from_str(text).ok()?;
    let chain = network["plugins"].as_array().map_or(std::slice::from_ref(&network), Vec::as_slice);
    let names =
        chain.iter().flat_map(|it| [&it["type"], &it["ipam"]["type"]]).filter_map(Value::as_str);
    Some(names.map(str::to_owned).collect())
}
