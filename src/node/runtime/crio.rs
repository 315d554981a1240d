//! The few settings of CRI-O's that matter to kubelet.

use super::setup::{CNI_CONFIGS, Reading, RuntimeSetting, RuntimeSetup, option, words};
use super::toml_file::TomlFile;
use crate::format::yaml::Item;
use crate::model::Origin;
use crate::node::systemd::{Service, Tree};

const CONFIG: &str = "/etc/crio/crio.conf";
const DROP_INS: &str = "/etc/crio/crio.conf.d/*";
const DRIVER: &str = "crio/runtime/cgroup_manager";
const NETWORKS: &str = "crio/network/network_dir";
const PLUGINS: &str = "crio/network/plugin_dirs";

pub fn read(tree: &Tree, service: &Service) -> Reading {
    let mut config = Item::empty_map(Origin::whole(CONFIG));
    let paths = [CONFIG, DROP_INS].into_iter().flat_map(|pattern| tree.glob(pattern));
    for file in paths.filter_map(|path| TomlFile::read(tree, "crio", &path)) {
        match file.parse() {
            Ok(table) => config.merge(table),
            Err(finding) => return Reading::stopped_by(finding),
        }
    }
    let at = |path: &str| path.split('/').try_fold(&config, Item::get);
    let word = |path: &str| words(at(path)).into_iter().next();
    let uses_systemd = word(DRIVER).is_none_or(|driver| driver == "systemd");
    let networks = word(NETWORKS).unwrap_or_else(|| CNI_CONFIGS.into());
    let setup = RuntimeSetup {
        socket: option(service, &["--listen"]).map(String::from).or(word("crio/api/listen")),
        disables_cri: None,
        uses_systemd: RuntimeSetting::new(uses_systemd, DRIVER, at(DRIVER), CONFIG),
        pod_findings: Vec::new(),
        writes_network: false,
        cni_configs: RuntimeSetting::new(networks, NETWORKS, at(NETWORKS), CONFIG),
        cni_plugins: RuntimeSetting::new(words(at(PLUGINS)), PLUGINS, at(PLUGINS), CONFIG),
    };
    Reading { findings: Vec::new(), setup: Some(setup) }
}
