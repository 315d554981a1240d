//! The settings in a manifest.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::changelog::StoredChangelog;
use super::distro::StoredDistro;
use super::publication::StoredPublication;
use super::recipe::StoredDefinition;
use super::{all_bare, all_into};
use crate::base::digest;
use crate::config::{FlagName, FlagValues, KubeletArgs, LargeFile, Settings};
use crate::model::{Bytes, Compression, PackageName, ReleaseName, Revision};
use crate::node::kubelet::labels::{LabelKey, LabelValue, Taint};

pub fn serialize<S: Serializer>(settings: &Settings, serializer: S) -> Result<S::Ok, S::Error> {
    StoredSettings::from(settings.clone()).serialize(serializer)
}

/// That of their JSON, with no white space.
pub fn sha256(settings: &Settings) -> Result<String, serde_json::Error> {
    serde_json::to_vec(&StoredSettings::from(settings.clone())).map(|it| digest::sha256(&it))
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Settings, D::Error> {
    StoredSettings::deserialize(deserializer).map(Into::into)
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct StoredSettings {
    revision: Option<Revision>,
    source_date_epoch: Option<u32>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    source_packages: bool,
    compression: Compression,
    xz_filter: bool,
    maintainer: String,
    vendor: Option<String>,
    changelog: Option<StoredChangelog>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    release: Option<ReleaseName>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    repository: Option<StoredPublication>,
    bin_dir: String,
    kubelet: StoredKubeletArgs,
    vars: BTreeMap<String, serde_json::Value>,
    allow: Vec<String>,
    distros: Vec<StoredDistro>,
    packages: BTreeMap<PackageName, StoredDefinition>,
    templates: BTreeMap<String, String>,
    files: BTreeMap<String, Bytes>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    large_files: BTreeMap<String, StoredLargeFile>,
}

#[derive(Serialize, Deserialize)]
struct StoredLargeFile {
    name: String,
    size: u64,
    sha256: String,
}

impl From<LargeFile> for StoredLargeFile {
    fn from(it: LargeFile) -> Self {
        Self { name: it.name, size: it.blob.size, sha256: it.sha256 }
    }
}

impl From<StoredLargeFile> for LargeFile {
    fn from(it: StoredLargeFile) -> Self {
        Self::placeholder(it.name, it.sha256, it.size)
    }
}

impl From<Settings> for StoredSettings {
    fn from(it: Settings) -> Self {
        Self {
            revision: it.revision,
            source_date_epoch: it.source_date_epoch,
            source_packages: it.source_packages,
            compression: it.compression.value,
            xz_filter: it.xz_filter,
            maintainer: it.maintainer,
            vendor: it.vendor,
            changelog: it.changelog.map(Into::into),
            release: it.release,
            repository: it.publication.map(Into::into),
            bin_dir: it.bin_dir.value,
            kubelet: it.kubelet.into(),
            vars: it.vars.into_iter().map(|(key, value)| (key.value, value)).collect(),
            allow: all_bare(it.allow),
            distros: all_into(it.distros),
            packages: it.packages.into_iter().map(|(key, value)| (key, value.into())).collect(),
            templates: it.templates,
            files: it.files,
            large_files: it
                .large_files
                .into_iter()
                .map(|(key, value)| (key, value.into()))
                .collect(),
        }
    }
}

impl From<StoredSettings> for Settings {
    fn from(it: StoredSettings) -> Self {
        Self {
            conventions: Default::default(),
            revision: it.revision,
            source_date_epoch: it.source_date_epoch,
            source_packages: it.source_packages,
            compression: it.compression.into(),
            xz_filter: it.xz_filter,
            maintainer: it.maintainer,
            vendor: it.vendor,
            changelog: it.changelog.map(Into::into),
            release: it.release,
            publication: it.repository.map(Into::into),
            bin_dir: it.bin_dir.into(),
            kubelet: it.kubelet.into(),
            vars: it.vars.into_iter().map(|(key, value)| (key.into(), value)).collect(),
            allow: all_into(it.allow),
            distros: all_into(it.distros),
            packages: it.packages.into_iter().map(|(key, value)| (key, value.into())).collect(),
            templates: it.templates,
            files: it.files,
            large_files: it
                .large_files
                .into_iter()
                .map(|(key, value)| (key, value.into()))
                .collect(),
            origins: BTreeMap::new(),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct StoredKubeletArgs {
    extra_args: BTreeMap<FlagName, FlagValues>,
    labels: BTreeMap<LabelKey, LabelValue>,
    taints: Vec<Taint>,
}

impl From<KubeletArgs> for StoredKubeletArgs {
    fn from(it: KubeletArgs) -> Self {
        Self {
            extra_args: it.extra_args.into_iter().map(|(key, value)| (key.value, value)).collect(),
            labels: it.labels,
            taints: all_bare(it.taints),
        }
    }
}

impl From<StoredKubeletArgs> for KubeletArgs {
    fn from(it: StoredKubeletArgs) -> Self {
        Self {
            extra_args: it.extra_args.into_iter().map(|(key, value)| (key.into(), value)).collect(),
            labels: it.labels,
            taints: all_into(it.taints),
        }
    }
}
