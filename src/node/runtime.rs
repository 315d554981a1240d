//! The container runtimes that we know, and what their configs mean for kubelet.

use std::collections::BTreeSet;

use super::runtime_config::{RuntimeConfig, Unloadable};
use crate::model::{Origin, Series, Version};
use crate::node::systemd::{Service, Tree};

pub const CNI_CONFIGS: &str = "/etc/cni/net.d";
pub const CNI_PLUGINS: &str = "/opt/cni/bin";
pub const CONTAINERD_CONFIG: &str = "/etc/containerd/config.toml";
const CRI_PLUGIN: &str = "io.containerd.grpc.v1.cri";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Runtime {
    Containerd,
    Crio,
    CriDockerd,
}

/// A setting, with where to change it.
pub struct RuntimeSetting<T> {
    pub value: T,
    /// Its line, or the file that would take it.
    pub origin: Origin,
    /// Its key, and the table that holds it.
    pub name: String,
    /// What else a new table needs, as the end of a sentence.
    pub needs: &'static str,
}

pub struct RuntimeSetup {
    pub socket: String,
    pub disables_cri: Option<Origin>,
    pub uses_systemd: RuntimeSetting<bool>,
    /// The program that starts each container, where the config names one.
    pub runc: Option<RuntimeSetting<String>>,
    pub cni_configs: RuntimeSetting<String>,
    pub cni_plugins: RuntimeSetting<Vec<String>>,
}

impl Runtime {
    pub const ALL: [Self; 3] = [Self::Containerd, Self::Crio, Self::CriDockerd];

    pub fn unit(self) -> &'static str {
        match self {
            Self::Containerd => "containerd.service",
            Self::Crio => "crio.service",
            Self::CriDockerd => "cri-docker.service",
        }
    }

    pub fn name(self) -> &'static str {
        self.unit().trim_end_matches(".service")
    }

    pub fn usual_socket(self) -> &'static str {
        match self {
            Self::Containerd => "/run/containerd/containerd.sock",
            Self::Crio => "/run/crio/crio.sock",
            Self::CriDockerd => "/run/cri-dockerd.sock",
        }
    }

    /// `None` for a runtime whose config we do not read.
    pub fn setup(
        self,
        tree: &Tree,
        service: &Service,
        version: Option<&Version>,
    ) -> Option<Result<RuntimeSetup, Unloadable>> {
        match self {
            Self::Containerd => Some(containerd(tree, service, version.map(|it| it.series))),
            Self::Crio => Some(crio(tree, service)),
            Self::CriDockerd => None,
        }
    }
}

fn option<'a>(service: &'a Service, names: &[&str]) -> Option<&'a str> {
    let mut words = service.argv.iter().flat_map(|it| it.text.splitn(2, '='));
    words.find(|it| names.contains(it)).and_then(|_| words.next())
}

/// The words of a setting, or `usual`.
fn setting_in(
    config: &RuntimeConfig,
    file: &str,
    path: &str,
    usual: &str,
) -> RuntimeSetting<Vec<String>> {
    let written = config.get(path).filter(|_| config.word(path).is_some());
    let (tables, key) = path.rsplit_once('/').unwrap_or_default();
    let quoted =
        |name: &str| if name.contains('.') { format!("\"{name}\"") } else { name.to_owned() };
    RuntimeSetting {
        value: written.map_or_else(|| vec![usual.to_owned()], |it| it.words.clone()),
        origin: written.map_or_else(|| Origin::whole(file), |it| it.origin.clone()),
        name: format!(
            "`{key}` under [{}]",
            Vec::from_iter(tables.split('/').map(quoted)).join(".")
        ),
        needs: "",
    }
}

impl RuntimeSetting<Vec<String>> {
    fn first<T>(mut self, meaning: impl FnOnce(String) -> T) -> RuntimeSetting<T> {
        RuntimeSetting {
            value: meaning(self.value.swap_remove(0)),
            origin: self.origin,
            name: self.name,
            needs: self.needs,
        }
    }
}

fn containerd(
    tree: &Tree,
    service: &Service,
    series: Option<Series>,
) -> Result<RuntimeSetup, Unloadable> {
    let named = option(service, &["--config", "-c"]);
    let file = named.unwrap_or(CONTAINERD_CONFIG);
    let has_file = named.is_some() || tree.exists(file);
    let mut config =
        if has_file { RuntimeConfig::read(tree, file)? } else { RuntimeConfig::default() };
    // A file that states no version is of the first, whose plugins have short names.
    let format = config.word("version").and_then(|it| it.parse().ok()).unwrap_or(if has_file {
        1
    } else {
        2
    });
    if let Some(written) =
        config.get("version").filter(|_| format > 2 && series.is_some_and(|it| it.0 < 2))
    {
        return Err((written.origin.clone(), format!("version {format} needs containerd 2")));
    }
    import(tree, file, &mut config, series)?;
    let plugins =
        config.under("plugins/").filter_map(|(path, it)| Some((path.split_once('/')?.0, it)));
    if let Some((name, written)) =
        plugins.filter(|_| format > 1).find(|(name, _)| !name.contains('.'))
    {
        return Err((
            written.origin.clone(),
            format!("version {format} knows no plugin by the short name {name}"),
        ));
    }
    let has_long_names = config.under(&format!("plugins/{CRI_PLUGIN}/")).next().is_some();
    let plugin = match format {
        1 if !has_long_names || series < Some(Series(2, 0)) => "cri",
        1 | 2 => CRI_PLUGIN,
        _ => "io.containerd.cri.v1.runtime",
    };
    // On containerd 1, only the last file with the plugin's table counts.
    let table = format!("plugins/{plugin}/");
    let last = config.under(&table).next().filter(|_| series.is_some_and(|it| it.0 < 2));
    let file = last.map_or(file, |(_, it)| &*it.origin.file);
    let setting =
        |key: &str, usual| setting_in(&config, file, &format!("plugins/{plugin}/{key}"), usual);
    let runtime = setting("containerd/default_runtime_name", "runc").first(|it| it).value;
    let mut uses_systemd =
        setting(&format!("containerd/runtimes/{runtime}/options/SystemdCgroup"), "false")
            .first(|it| it == "true");
    // containerd 1 forgets a runtime's type once its table is written.
    if config
        .word(&format!("plugins/{plugin}/containerd/runtimes/{runtime}/runtime_type"))
        .is_none()
    {
        uses_systemd.needs = match has_file {
            true => ", with `runtime_type = \"io.containerd.runc.v2\"` in the table above it",
            false => ", in what `containerd config default` prints",
        };
    }
    let has_many = config.word(&format!("plugins/{plugin}/cni/bin_dirs")).is_some();
    let is_cri = |name: &String| {
        name == "cri"
            || (format > 1 && (name == CRI_PLUGIN || name.starts_with("io.containerd.cri.")))
    };
    let socket = option(service, &["--address", "-a"]).or(config.word("grpc/address"));
    Ok(RuntimeSetup {
        socket: socket.unwrap_or(Runtime::Containerd.usual_socket()).to_owned(),
        disables_cri: config
            .under("disabled_plugins")
            .find(|(_, it)| it.words.iter().any(is_cri))
            .map(|(_, it)| it.origin.clone()),
        uses_systemd,
        runc: Some(
            setting(&format!("containerd/runtimes/{runtime}/options/BinaryName"), "")
                .first(|it| it),
        )
        .filter(|it| it.value.starts_with('/')),
        cni_configs: setting("cni/conf_dir", CNI_CONFIGS).first(|it| it),
        cni_plugins: setting(if has_many { "cni/bin_dirs" } else { "cni/bin_dir" }, CNI_PLUGINS),
    })
}

fn import(
    tree: &Tree,
    file: &str,
    config: &mut RuntimeConfig,
    series: Option<Series>,
) -> Result<(), Unloadable> {
    let named_by = |config: &RuntimeConfig, file: &str| {
        let folder = file.rsplit_once('/').unwrap_or_default().0;
        let paths = config.get("imports").into_iter().flat_map(|it| &it.words);
        let paths =
            paths.map(|it| if it.starts_with('/') { it.clone() } else { format!("{folder}/{it}") });
        Vec::from_iter(
            paths.flat_map(|it| if it.contains('*') { tree.glob(&it) } else { vec![it] }),
        )
    };
    let mut pending = match config.get("imports") {
        None if series >= Some(Series(2, 2)) => tree.glob("/etc/containerd/conf.d/*.toml"),
        _ => named_by(config, file),
    };
    let mut seen = BTreeSet::from([file.to_owned()]);
    while !pending.is_empty() {
        for path in std::mem::take(&mut pending).into_iter().filter(|it| seen.insert(it.clone())) {
            let imported = RuntimeConfig::read(tree, &path)?;
            pending.extend(named_by(&imported, &path));
            config.import(imported, series.is_some_and(|it| it.0 < 2));
        }
    }
    Ok(())
}

fn crio(tree: &Tree, service: &Service) -> Result<RuntimeSetup, Unloadable> {
    const FILE: &str = "/etc/crio/crio.conf";
    let mut config = RuntimeConfig::default();
    for path in [FILE, "/etc/crio/crio.conf.d/*"].into_iter().flat_map(|it| tree.glob(it)) {
        config.overlay(RuntimeConfig::read(tree, &path)?);
    }
    let socket = option(service, &["--listen"]).or(config.word("crio/api/listen"));
    Ok(RuntimeSetup {
        socket: socket.unwrap_or(Runtime::Crio.usual_socket()).to_owned(),
        disables_cri: None,
        runc: None,
        uses_systemd: setting_in(&config, FILE, "crio/runtime/cgroup_manager", "systemd")
            .first(|it| it == "systemd"),
        cni_configs: setting_in(&config, FILE, "crio/network/network_dir", CNI_CONFIGS)
            .first(|it| it),
        cni_plugins: setting_in(&config, FILE, "crio/network/plugin_dirs", CNI_PLUGINS),
    })
}
