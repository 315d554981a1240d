//! A digest of what the user asked for: a package's inputs and settings, less all that comes with kubesmith.
//!
//! Two packages with one digest differ only because two versions of kubesmith built them. Catalogs
//! hold these digests, so the same request must keep giving the same one.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::base::digest;
use crate::base::error::{Error, Result};
use crate::config::{Config, Overrides, Settings};
use crate::manifest::{
    InputRecord, StoredDefinition, StoredDistro, StoredSettings, User, Uses, narrow,
};
use crate::model::{Distro, PackageName};

/// The built-in recipes and distros of the versions that recorded no digest.
const EARLIER: [(&str, &str); 2] = [
    ("0.1.0", include_str!("../../../pkg/earlier/0.1.0.json")),
    ("0.2.0", include_str!("../../../pkg/earlier/0.2.0.json")),
];

/// The keys of a recipe that can tie it to the version of another package.
const RELATIONS: [&str; 7] =
    ["depends", "recommends", "provides", "conflicts", "replaces", "deb", "rpm"];

/// What comes with one version of kubesmith.
#[derive(Deserialize)]
struct BuiltIns {
    packages: BTreeMap<PackageName, StoredDefinition>,
    distros: Vec<StoredDistro>,
}

impl BuiltIns {
    fn of(kubesmith: &str) -> Result<Self> {
        if let Some((_, json)) = EARLIER.iter().find(|(version, _)| *version == kubesmith) {
            return serde_json::from_str(json).map_err(Error::machine);
        }
        let config = Config::default();
        let packages = Settings::resolve(&config, Overrides::default())?.packages;
        Ok(Self {
            packages: packages.into_iter().map(|(name, it)| (name, it.into())).collect(),
            distros: config.distros()?.all().iter().cloned().map(Into::into).collect(),
        })
    }
}

pub struct Asked<'a> {
    settings: &'a Settings,
    /// As JSON, by name.
    built_in_packages: Value,
    built_in_distros: Vec<Value>,
    /// Of each small file, so that it is hashed once for all distros.
    file_digests: BTreeMap<&'a str, String>,
}

impl<'a> Asked<'a> {
    pub fn new(settings: &'a Settings, kubesmith: &str) -> Result<Self> {
        let BuiltIns { packages, distros } = BuiltIns::of(kubesmith)?;
        let digests = settings.files.iter().map(|(key, it)| (key.as_str(), digest::sha256(&it.0)));
        Ok(Self {
            settings,
            built_in_packages: json!(packages),
            built_in_distros: distros.iter().map(|distro| json!(distro)).collect(),
            file_digests: digests.collect(),
        })
    }

    pub fn sha256(&self, input: &InputRecord, distro: &Distro, uses: &Uses) -> Result<String> {
        let companions = input.companions.keys().collect();
        let user = User { package: &input.package, distro, companions, uses };
        let mut settings = narrow(self.settings, &[user]);
        let files = std::mem::take(&mut settings.files).into_keys();
        let files: Vec<&String> = files.filter_map(|key| self.file_digests.get(&*key)).collect();
        // The user's own start so.
        settings.templates.retain(|key, _| key.starts_with("./"));
        // These decide no byte of the package.
        settings.release = None;
        settings.source_packages = false;

        let mut settings =
            serde_json::to_value(StoredSettings::from(settings)).map_err(Error::machine)?;
        let packages = self.own_recipes(settings["packages"].take());
        let distro = self.own_distro(settings["distros"][0].take());
        settings["distros"].take();
        // Kubesmith works these out from the keys.
        for derived in ["/repository/version", "/repository/fingerprints"] {
            settings.pointer_mut(derived).map(Value::take);
        }
        let recipe = &packages[&*input.package]["recipe"];
        let has_own_relations = RELATIONS.iter().any(|key| !recipe[key].is_null());
        let asked = json!({
            "package": input.package,
            "version": input.version,
            "arch": input.arch,
            "binaries": input.files,
            "companions": if has_own_relations { json!(input.companions) } else { Value::Null },
            "distro": distro,
            "packages": packages,
            "files": files,
            "vars": settings["vars"].take().to_string(),
            "settings": settings,
        });
        Ok(digest::sha256(beyond(asked, &Value::Null).to_string().as_bytes()))
    }

    fn own_recipes(&self, mut packages: Value) -> Value {
        for (name, definition) in packages.as_object_mut().into_iter().flatten() {
            definition["stock-files"].take();
            let built_in = self.built_in_packages[name]["hooks"].as_array();
            let mut hooks = definition["hooks"].as_array().cloned().unwrap_or_default();
            hooks.retain(|hook| !built_in.is_some_and(|hooks| hooks.contains(hook)));
            definition["hooks"] = if hooks.is_empty() { Value::Null } else { hooks.into() };
        }
        beyond(packages, &self.built_in_packages)
    }

    fn own_distro(&self, distro: Value) -> Value {
        let built_in = self.built_in_distros.iter().find(|it| it["id"] == distro["id"]);
        json!({ "id": distro["id"], "own": beyond(distro.clone(), built_in.unwrap_or(&Value::Null)) })
    }
}

/// What `value` says that `base` does not. A key that is null or an empty table says nothing, so a
/// key that a later version adds leaves the digest alone until someone uses it.
fn beyond(value: Value, base: &Value) -> Value {
    let Value::Object(table) = value else {
        return if value == *base { Value::Null } else { value };
    };
    let mut rest = Map::new();
    for (key, value) in table {
        let value = beyond(value, &base[&key]);
        if !value.is_null() {
            rest.insert(key, value);
        }
    }
    if rest.is_empty() { Value::Null } else { rest.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_differs_from_the_base_is_left() {
        let base = json!({ "summary": "Stock", "rpm": { "conflicts": ["a"] }, "files": [] });
        let same =
            json!({ "summary": "Stock", "rpm": { "conflicts": null }, "files": [], "new": null });
        assert_eq!(beyond(same, &base), Value::Null);
        let own = json!({ "summary": "Own", "rpm": { "conflicts": [] }, "files": [] });
        assert_eq!(beyond(own, &base), json!({ "summary": "Own", "rpm": { "conflicts": [] } }));
    }

    #[test]
    fn the_built_ins_of_each_earlier_version_open() {
        for (version, _) in EARLIER {
            assert!(BuiltIns::of(version).unwrap().packages.contains_key("kubelet"));
        }
    }
}
