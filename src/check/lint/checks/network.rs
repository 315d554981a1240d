//! Whether the runtime finds a pod network and its plugins, without which a node stays NotReady.

use serde_json::Value;

use crate::check::lint::finding::Hit;
use crate::check::lint::surroundings::Surroundings;
use crate::node::runtime::{CNI_CONFIGS, CNI_PLUGINS};
use crate::node::sysctl;
use crate::node::systemd::Tree;

/// Where distros and add-ons put plugins.
const PLUGIN_FOLDERS: [&str; 3] = [CNI_PLUGINS, "/usr/lib/cni", "/usr/libexec/cni"];

pub fn pod_network(node: &Surroundings) -> Option<Hit> {
    // A kubelet with no cluster is never asked whether it is Ready.
    node.path("--kubeconfig")?;
    let (tree, installed) = (node.case.tree, node.runtime()?);
    let (name, setup) = (installed.runtime.name(), installed.sound_setup()?);
    let (configs, plugins) = (&setup.cni_configs, &setup.cni_plugins);
    let Some(network) = first_network(tree, &configs.value) else {
        return Some(match first_network(tree, CNI_CONFIGS) {
            Some(unread) => Hit::at(
                &configs.origin,
                format!("{name} looks for a pod network in {}, and not at {unread}", configs.value),
            )
            .remedy(format!("set {} to \"{CNI_CONFIGS}\", and restart {name}", configs.name)),
            None => Hit::in_file(&configs.value, format!("{} holds no pod network", configs.value)),
        });
    };
    let Some(needed) = plugins_of(&tree.text(&network)?) else {
        return Some(
            Hit::in_file(&network, format!("{network} is not a network's JSON"))
                .remedy("correct it, or delete it"),
        );
    };
    let holds = |folder: &str, plugin: &str| tree.is_executable(&format!("{folder}/{plugin}"));
    let missing = needed.iter().find(|plugin| !plugins.value.iter().any(|it| holds(it, plugin)))?;
    let hit = Hit::at(
        &plugins.origin,
        format!(
            "{name} looks for the plugin {missing} in {}, where it is not",
            plugins.value.join(" and ")
        ),
    );
    Some(match PLUGIN_FOLDERS.iter().find(|it| needed.iter().all(|plugin| holds(it, plugin))) {
        Some(folder) => {
            hit.remedy(format!("point {} at \"{folder}\", and restart {name}", plugins.name))
        }
        None => hit.remedy("install it there; kubernetes-cni has the standard plugins"),
    })
}

/// Silent where nothing sets it and the node is not running, as pod networks often turn it on themselves.
pub fn no_forwarding(node: &Surroundings) -> Option<Hit> {
    const KEY: &str = "net.ipv4.ip_forward";
    const LIVE: &str = "/proc/sys/net/ipv4/ip_forward";
    node.path("--kubeconfig")?;
    let tree = node.case.tree;
    if let Some((origin, _)) =
        sysctl::assignments(tree, KEY).pop().filter(|(_, value)| value == "0")
    {
        let hit = Hit::at(&origin, format!("each boot sets {KEY} to 0"));
        return Some(hit.remedy("change it to 1, and run `sysctl --system`"));
    }
    (node.case.is_live() && tree.text(LIVE)?.trim() == "0")
        .then(|| Hit::in_file(LIVE, format!("{KEY} is 0")))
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
