//! What we learn from a runtime's config.

use crate::format::yaml::{Data, Item};
use crate::model::{Origin, Version};
use crate::node::systemd::Service;
use crate::node::{Finding, Ground};

pub const CNI_CONFIGS: &str = "/etc/cni/net.d";
pub const CNI_PLUGINS: &str = "/opt/cni/bin";

/// What we know of a runtime's program.
#[derive(Clone, Copy, Default)]
pub struct Build<'a> {
    pub version: Option<&'a Version>,
    /// Whether it may have other libraries than its authors chose, as a distro's build does.
    pub has_other_libraries: bool,
}

pub struct Reading {
    /// What the runtime refuses or passes over, and what we cannot tell.
    pub findings: Vec<Finding>,
    /// Where its files could be loaded.
    pub setup: Option<RuntimeSetup>,
}

impl Reading {
    pub(super) fn stopped_by(finding: Finding) -> Self {
        Self { findings: vec![finding], setup: None }
    }

    /// Whether the runtime is sure not to serve kubelet.
    pub fn is_refused(&self) -> bool {
        self.findings.iter().any(|it| matches!(it.ground, Ground::BadConfig | Ground::MissingFile))
    }
}

pub struct RuntimeSetup {
    /// Where it is not the usual one.
    pub socket: Option<String>,
    pub disables_cri: Option<Origin>,
    pub uses_systemd: RuntimeSetting<bool>,
    /// What keeps a runtime that has started from starting pods.
    pub pod_findings: Vec<Finding>,
    /// Whether it writes a pod network itself, from a template.
    pub writes_network: bool,
    pub cni_configs: RuntimeSetting<String>,
    /// Empty where the config leaves them to the build's default.
    pub cni_plugins: RuntimeSetting<Vec<String>>,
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

impl<T> RuntimeSetting<T> {
    /// `path` is the setting's keys, joined with `/`. `file` would take it if it is not `written`.
    pub(super) fn new(value: T, path: &str, written: Option<&Item>, file: &str) -> Self {
        let (tables, key) = path.rsplit_once('/').unwrap_or_default();
        let quoted = |name: &str| {
            if name.contains('.') { format!("\"{name}\"") } else { name.to_owned() }
        };
        let tables: Vec<String> = tables.split('/').map(quoted).collect();
        Self {
            value,
            origin: written.map_or_else(|| Origin::whole(file), |item| item.origin.clone()),
            name: format!("`{key}` under [{}]", tables.join(".")),
            needs: "",
        }
    }
}

/// The text of a value, or the texts of a list. An empty one means the default, and is left out.
pub(super) fn words(item: Option<&Item>) -> Vec<String> {
    let items = match item {
        Some(Item { data: Data::List(items), .. }) => items,
        Some(single) => std::slice::from_ref(single),
        None => &[],
    };
    let texts = items.iter().filter_map(Item::text);
    texts.filter(|text| !text.is_empty()).map(str::to_owned).collect()
}

/// The value that the runtime's command line gives to a flag with one of these names.
pub(super) fn option<'a>(service: &'a Service, names: &[&str]) -> Option<&'a str> {
    let mut words = service.argv.iter().flat_map(|argument| argument.text.splitn(2, '='));
    words.find(|word| names.contains(word))?;
    words.next()
}
