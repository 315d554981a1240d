//! kubesmith.toml as it is written. The doc comments become the schema's descriptions.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::distros::DistroSpec;
use super::values::Text;
use super::{KubeletArgs, Recipe, Release};
use crate::model::{
    Arch, Compression, DistroId, InstallPath, Line, PackageName, Revision, Version, VersionRequest,
};

/// What kubesmith builds. Every key is optional, and paths are relative to this file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(title = "kubesmith.toml")]
pub struct ConfigFile {
    /// Such as "1.34.3", or "1.34" for any patch. Default: what the binaries say.
    pub kubernetes_version: Option<VersionRequest>,
    /// The version of the CNI plugins.
    pub cni_version: Option<Version>,
    /// The version of crictl.
    pub crictl_version: Option<Version>,
    /// Binaries, folders of them, or upstream's tarballs. With none, the official release is downloaded.
    pub binaries: Vec<String>,
    /// Packages whose binaries are downloaded even though `binaries` is set.
    pub download: Vec<String>,
    /// Stands in for the Kubernetes download site.
    pub mirror: Option<String>,
    /// Stands in for the releases of the CNI plugins.
    pub cni_mirror: Option<String>,
    /// Stands in for the releases of crictl.
    pub crictl_mirror: Option<String>,
    /// Ids or aliases from `kubesmith distros`, or "all".
    pub distros: Vec<String>,
    /// Default: each one that there are binaries for.
    pub arches: Vec<Arch>,
    /// Default: each one that there are binaries for.
    pub packages: Vec<String>,
    /// The start of the release field. Default: "1".
    pub revision: Option<Revision>,
    /// "gzip", "xz" or "zstd", with an optional ":LEVEL". Default: "xz:1".
    pub compression: Option<Compression>,
    /// Set it to false for readers that lack xz's x86 branch filter.
    pub xz_filter: Option<bool>,
    /// As "Name <address>".
    pub maintainer: Option<Line>,
    /// The organisation that ships the packages.
    pub vendor: Option<Line>,
    /// The text of the changelog entry, one change a line.
    pub changelog: Option<Text>,
    /// Where binaries are installed. Default: "/usr/bin".
    pub bin_dir: Option<InstallPath>,
    /// Arguments that are baked into kubelet's unit.
    pub kubelet: KubeletArgs,
    /// Changes to built-in packages, and new packages.
    pub package: BTreeMap<PackageName, Recipe>,
    /// Variables for every template.
    pub vars: BTreeMap<String, serde_json::Value>,
    /// Changes to built-in distros, and new distros.
    pub distro: BTreeMap<DistroId, DistroSpec>,
    pub lint: LintSpec,
}

impl ConfigFile {
    pub fn mirrors(&self) -> BTreeMap<Release, String> {
        let keys = [
            (Release::Kubernetes, &self.mirror),
            (Release::Cni, &self.cni_mirror),
            (Release::Crictl, &self.crictl_mirror),
        ];
        keys.into_iter().filter_map(|(release, url)| Some((release, url.clone()?))).collect()
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LintSpec {
    /// Ids of rules to silence.
    pub allow: Vec<String>,
}
