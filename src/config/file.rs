//! kubesmith.toml as it is written. The doc comments become the schema's descriptions.

use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde_json::{Value, json};

use super::distro_spec::DistroSpec;
use super::table::Table;
use super::typing::unknown_key;
use super::{Changelog, KubeletArgs, Product, Recipe, RepositorySpec, ShipSpec};
use crate::base::error::{Error, Result};
use crate::base::span::Spanned;
use crate::model::{
    Arch, Compression, DistroId, InstallPath, Line, PackageName, Revision, VersionRequest,
};

/// What kubesmith builds. Every key is optional, and paths are relative to this file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(title = "kubesmith.toml", transform = add_taken_keys)]
pub struct ConfigFile {
    /// Each product's `ID-version`.
    #[serde(skip)]
    pub versions: BTreeMap<Product, Spanned<VersionRequest>>,
    /// Each product's mirror.
    #[serde(skip)]
    pub mirrors: BTreeMap<Product, String>,
    /// Binaries, folders of them, or upstream's tarballs. With none, the official release is downloaded.
    pub binaries: Vec<Spanned<String>>,
    /// Packages whose binaries are downloaded even though `binaries` is set.
    pub download: Vec<Spanned<String>>,
    /// Ids or aliases from `kubesmith distros`, or "all".
    pub distros: Vec<Spanned<String>>,
    /// Default: each one that there are binaries for.
    pub arches: Vec<Spanned<Arch>>,
    /// Default: each one that there are binaries for.
    pub packages: Vec<Spanned<String>>,
    /// The start of the release field. Default: "1".
    pub revision: Option<Revision>,
    /// "gzip", "xz" or "zstd", with an optional ":LEVEL". Default: "xz:1".
    pub compression: Option<Spanned<Compression>>,
    /// Set it to false for readers that lack xz's x86 branch filter.
    pub xz_filter: Option<bool>,
    /// As "Name <address>".
    pub maintainer: Option<Line>,
    /// The organisation that ships the packages.
    pub vendor: Option<Line>,
    /// One entry's text for every package, or a history for those that have Kubernetes' version.
    pub changelog: Option<Changelog>,
    /// Where binaries are installed. Default: "/usr/bin".
    pub bin_dir: Option<Spanned<InstallPath>>,
    /// Arguments that are baked into kubelet's unit.
    pub kubelet: KubeletArgs,
    /// Changes to built-in packages, and new packages.
    pub package: BTreeMap<Spanned<PackageName>, Recipe>,
    /// Variables for every template.
    pub vars: BTreeMap<Spanned<String>, Value>,
    /// Changes to built-in distros, and new distros.
    distro: BTreeMap<Spanned<DistroId>, DistroSpec>,
    pub lint: LintSpec,
    /// Where the packages are published.
    pub repository: RepositorySpec,
    /// What `ship` does with them.
    pub ship: ShipSpec,
}

impl ConfigFile {
    pub(super) fn read(table: &Table) -> Result<Self> {
        Self::read_keys(table.clone()).map_err(|error| Self::unknown_key_of(table).unwrap_or(error))
    }

    fn read_keys(mut table: Table) -> Result<Self> {
        let mut versions = BTreeMap::new();
        let mut mirrors = BTreeMap::new();
        for product in Product::all() {
            if let Some(given) = table.take::<Spanned<String>>(&product.version_key())? {
                let request = product.request(&given).map_err(|error| error.about(given.span))?;
                versions.insert(product, given.span.around(request));
            }
            if let Some(url) = table.take(&product.mirror_key)? {
                mirrors.insert(product, url);
            }
        }
        Ok(Self { versions, mirrors, ..table.read()? })
    }

    /// The schema knows every key to suggest. The struct lacks the products' keys and `release`.
    fn unknown_key_of(table: &Table) -> Option<Error> {
        let schema = schemars::schema_for!(Self);
        let known = schema.get("properties")?.as_object()?;
        let key = table.0.keys().find(|key| !known.contains_key(key.as_str()))?;
        Some(unknown_key(key, known.keys()).about(key.span))
    }
}

fn add_taken_keys(schema: &mut Schema) {
    let Some(keys) = schema.get_mut("properties").and_then(Value::as_object_mut) else {
        return;
    };
    let description = "Any top-level keys, which override the file's own for that release. `build`, `lock` and `ship` act on each table.";
    let releases = json!({ "description": description, "type": "object", "additionalProperties": { "$ref": "#" } });
    keys.insert("release".to_owned(), releases);
    let text =
        |description: &str| json!({ "description": description, "type": ["string", "null"] });
    for product in Product::all() {
        keys.insert(product.version_key(), text(&product.version_help));
        let mirror = format!("Takes the place of the download site of {}.", product.name);
        keys.insert(product.mirror_key.clone(), text(&mirror));
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LintSpec {
    /// Ids of rules to silence.
    pub allow: Vec<Spanned<String>>,
}
