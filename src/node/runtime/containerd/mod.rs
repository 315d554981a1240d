//! containerd's config, read as containerd reads it, without running it.
//!
//! `tests/kubelet/` holds all of it against real ones.

mod config;
mod files;
mod handler;
mod migration;
mod relations;
mod settings;
mod syntax;

use super::setup::{Build, CNI_CONFIGS, Reading, RuntimeSetting, RuntimeSetup, option, words};
use crate::model::{Origin, Series};
use crate::node::systemd::{Service, Tree};
use crate::node::{Finding, Ground};
use config::{CRI, Config, Edition, RUNTIME};

pub const CONTAINERD_CONFIG: &str = "/etc/containerd/config.toml";
pub const DROP_INS: &str = "/etc/containerd/conf.d/*.toml";

/// A build from containerd's own list of Go modules records this one, with its version.
pub const PINNED_PARSER: &str = "github.com/pelletier/go-toml/v2\tv2.";

/// The lines of releases that we know, newest first.
const KNOWN: [Series; 6] =
    [Series(2, 3), Series(2, 2), Series(2, 1), Series(2, 0), Series(1, 7), Series(1, 6)];

/// If its version is unknown, a config is refused only if every containerd that we know refuses it.
pub(super) fn read(tree: &Tree, service: &Service, build: Build) -> Reading {
    let Build { version, has_other_libraries } = build;
    let edition = |series| Edition { has_other_libraries, ..Edition::any_of(series) };
    if let Some(version) = version {
        let is_known = version.series <= KNOWN[0];
        let exact = Edition { patch: Some(version.patch), is_known, ..edition(version.series) };
        return read_as(tree, service, exact);
    }
    let readings = KNOWN.map(|series| read_as(tree, service, edition(series)));
    let (refused, taken): (Vec<_>, Vec<_>) = readings.into_iter().partition(Reading::is_refused);
    let mut taken = taken.into_iter();
    let Some(mut reading) = taken.next() else {
        let newest = refused.into_iter().next();
        return newest.unwrap_or(Reading { findings: Vec::new(), setup: None });
    };
    for other in taken {
        let is_shared =
            |finding: &Finding| other.findings.iter().any(|it| it.origin == finding.origin);
        reading.findings.retain(|finding| finding.ground != Ground::Ignored || is_shared(finding));
    }
    let mut refusals = refused.into_iter().flat_map(|other| other.findings);
    if let Some(Finding { origin, message, .. }) =
        refusals.find(|it| it.ground == Ground::BadConfig)
    {
        let what = format!("containerd's config, as its version is unknown; in some, {message}");
        reading.findings.push(Ground::Unchecked.at(&origin, what));
    }
    reading
}

/// What no containerd takes in a drop-in, whatever the file that imports it may hold.
pub fn refusals_of_drop_in(tree: &Tree, path: &str) -> Vec<Finding> {
    let refusals = KNOWN.map(|series| {
        let mut findings = match files::load_alone(tree, path, Edition::any_of(series)) {
            Ok(config) => settings::of_plugins(&config),
            Err(findings) => findings,
        };
        findings.retain(|finding| finding.ground == Ground::BadConfig);
        findings
    });
    if refusals.iter().any(Vec::is_empty) {
        return Vec::new();
    }
    refusals.into_iter().next().unwrap_or_default()
}

fn read_as(tree: &Tree, service: &Service, edition: Edition) -> Reading {
    let path = option(service, &["--config", "-c"]).map(|path| service.absolute(path));
    let config = match files::load(tree, path.as_deref(), edition) {
        Ok(config) => config,
        Err(findings) => return Reading { findings, setup: None },
    };
    let mut findings = settings::of_plugins(&config);
    findings.extend(relations::check(&config, tree));
    findings.extend(files::unread(&config, tree));
    Reading { findings, setup: Some(setup(&config, tree, service)) }
}

fn setup(config: &Config, tree: &Tree, service: &Service) -> RuntimeSetup {
    let cri = config.plugin(RUNTIME);
    // On containerd 1, only the last file with the plugin's table counts.
    let holder = cri.origin().filter(|_| config.edition.is_first());
    let file = holder.map_or(config.path.as_str(), |origin| &origin.file);
    let table = config.table_for_admins();

    let handler = handler::default_of(config);
    let driver = handler.table.at("options/SystemdCgroup");
    let path = format!("{table}/containerd/runtimes/{}/options/SystemdCgroup", handler.name);
    let mut uses_systemd = RuntimeSetting::new(driver.is_on(), &path, driver.item, file);
    if !tree.exists(&config.path) {
        uses_systemd.needs = ", in what `containerd config default` prints";
    } else if handler.table.at("runtime_type").text().is_empty() {
        uses_systemd.needs =
            ", with `runtime_type = \"io.containerd.runc.v2\"` in the table above it";
    }

    let networks = cri.at("cni/conf_dir");
    let folder = words(networks.item).pop().unwrap_or_else(|| CNI_CONFIGS.into());
    let path = format!("{table}/cni/conf_dir");
    let cni_configs = RuntimeSetting::new(folder, &path, networks.item, file);

    let has_list = config.edition.series >= Series(2, 1) && cri.at("cni/bin_dir").text().is_empty();
    let plugins = cri.at(if has_list { "cni/bin_dirs" } else { "cni/bin_dir" });
    let key = if has_list && table.ends_with(RUNTIME) { "bin_dirs" } else { "bin_dir" };
    let path = format!("{table}/cni/{key}");
    let cni_plugins = RuntimeSetting::new(words(plugins.item), &path, plugins.item, file);

    let listener = config.plugin("io.containerd.server.v1.grpc").at("address");
    let written =
        words(listener.item).pop().or_else(|| words(config.at("grpc/address").item).pop());
    RuntimeSetup {
        socket: option(service, &["--address", "-a"]).map(String::from).or(written),
        disables_cri: disables_cri(config),
        uses_systemd,
        pod_findings: handler::check(&handler, config, tree, service),
        writes_network: !cri.at("cni/conf_template").text().is_empty(),
        cni_configs,
        cni_plugins,
    }
}

fn disables_cri(config: &Config) -> Option<Origin> {
    [CRI, RUNTIME, config::IMAGES].into_iter().find_map(|id| config.disabling(id)).cloned()
}
