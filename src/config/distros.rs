//! The table of distros: pkg/distros.toml with the user's own laid over it.

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::merge::merged;
use super::{builtin, parse};
use crate::error::{Error, Result, nearest};
use crate::model::{
    Compressor, Distro, DistroId, Format, InstallPath, Line, PackageManager, RelationName, Series,
};

const DEFAULT: [&str; 4] = ["debian12", "debian13", "ubuntu24.04", "el9"];

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct DistroSpec {
    /// The distro that supplies every key left out, except name, aliases and dist-tag.
    inherits: Option<String>,
    /// For people to read. Default: the id.
    name: Option<Line>,
    /// Other ids that mean this distro.
    aliases: Option<Vec<DistroId>>,
    /// The end of the release field. Default: the id.
    dist_tag: Option<DistroId>,
    format: Option<Format>,
    /// The folder of services' environment files.
    env_dir: Option<InstallPath>,
    /// The folder of vendors' systemd units.
    unit_dir: Option<InstallPath>,
    /// The folder of vendors' systemd presets.
    preset_dir: Option<InstallPath>,
    /// What this distro calls the dependencies that recipes name.
    dependency_names: Option<BTreeMap<RelationName, RelationName>>,
    /// The compressors that its dpkg or rpm can read.
    compressors: Option<Vec<Compressor>>,
    /// Whether it understands Recommends. Default: true.
    weak_dependencies: Option<bool>,
    /// A binary that needs a newer glibc than this is refused.
    glibc: Option<Series>,
    /// Decides which signing keys it can check.
    rpm_version: Option<Series>,
    /// Whether it refuses keys that bind themselves with SHA-1.
    refuses_sha1: Option<bool>,
    /// Whether it ships an SELinux policy that labels kubelet.
    selinux: Option<bool>,
    /// Whether it boots with cgroup v1.
    cgroup_v1: Option<bool>,
    package_manager: Option<PackageManager>,
    /// The container image that `verify` makes a host from.
    image: Option<Line>,
    /// Hosts that count as the real thing, as os-release's "ID" or "ID:VERSION_ID"; "rocky:9" covers 9.4.
    os_release: Option<Vec<Line>>,
}

type Specs = BTreeMap<DistroId, DistroSpec>;

pub struct Distros(Vec<Distro>);

impl Distros {
    pub(super) fn new(own: &Specs) -> Result<Self> {
        // The built-in ones inherit from each other only to keep their file short,
        // so they are settled first: changing el9 must not change el8.
        let stock = parse::parse(Path::new("pkg/distros.toml"), builtin::DISTROS)?;
        let mut table = Self(Vec::new());
        for specs in [&stock, own] {
            let settled =
                specs.keys().map(|id| table.settle(id, specs, 0)).collect::<Result<Vec<_>>>()?;
            table.0.retain(|distro| !specs.contains_key(&distro.id));
            table.0.extend(settled);
        }
        table.0.sort_by_cached_key(|distro| (distro.format, natural_order(&distro.id)));
        table.check_names()?;
        Ok(table)
    }

    pub fn all(&self) -> &[Distro] {
        &self.0
    }

    /// By id or alias, in any letter case.
    pub fn find(&self, given: &str) -> Result<&Distro> {
        let found = self.0.iter().find(|distro| distro.is_named(given));
        found.ok_or_else(|| {
            let error = Error::input(format!("unknown distro {given:?}"));
            let everything: Vec<&str> = self.0.iter().flat_map(Distro::names).collect();
            match nearest(given, &everything) {
                Some(_) => error.suggest(given, everything),
                None => error.suggest(given, self.0.iter().map(|distro| &*distro.id)),
            }
        })
    }

    /// Each once, in the table's order. `all` is every one, and no names at all are the default four.
    pub fn select(&self, given: &[String]) -> Result<Vec<Distro>> {
        let is_all = |name: &&String| name.trim().eq_ignore_ascii_case("all");
        let named = given.iter().filter(|name| !is_all(name)).map(|name| self.find(name));
        let named = named.collect::<Result<Vec<_>>>()?;
        let is_wanted = |distro: &&Distro| match given {
            [] => DEFAULT.contains(&&*distro.id),
            _ => named.len() < given.len() || named.contains(distro),
        };
        Ok(self.0.iter().filter(is_wanted).cloned().collect())
    }

    fn settle(&self, id: &DistroId, specs: &Specs, depth: usize) -> Result<Distro> {
        const DEPTH_LIMIT: usize = 32;
        let spec = &specs[id];
        let identity = json!({ "id": id, "dist-tag": id, "name": id, "aliases": [] });
        let base: serde_json::Value = match (&spec.inherits, self.0.iter().find(|it| it.id == *id))
        {
            (Some(parent), _) if depth > DEPTH_LIMIT => {
                let message =
                    format!("distro {id} inherits in a circle, or more than {DEPTH_LIMIT} deep");
                return Err(Error::input(message).about(parent));
            }
            (Some(parent), _) => {
                let own =
                    specs.keys().find(|it| *it != id && it.eq_ignore_ascii_case(parent.trim()));
                match own {
                    Some(parent) => merged(&self.settle(parent, specs, depth + 1)?, &identity)?,
                    None => merged(self.find(parent)?, &identity)?,
                }
            }
            (None, Some(stock)) => merged(stock, &json!({}))?,
            (None, None) => {
                let defaults = json!({
                    "dependency-names": {}, "weak-dependencies": true, "refuses-sha1": false,
                    "selinux": false, "cgroup-v1": false, "os-release": [],
                });
                merged(&defaults, &identity)?
            }
        };
        merged(&base, spec).map_err(|error| {
            let help = "set that key, or take it from another distro with `inherits`";
            error.context(format_args!("distro {id}")).help(help).about(&**id)
        })
    }

    fn check_names(&self) -> Result<()> {
        let mut taken = std::collections::BTreeSet::from(["all"]);
        match self.0.iter().flat_map(Distro::names).find(|name| !taken.insert(name)) {
            Some(name) => {
                Err(Error::input(format!("the distro name `{name}` is already taken")).about(name))
            }
            None => Ok(()),
        }
    }
}

/// Puts el9 before el10.
fn natural_order(id: &str) -> (String, usize, String) {
    let family = id.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    (family.to_owned(), id.len(), id.to_owned())
}
