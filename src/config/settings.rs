//! Everything but the binaries that decides a package's bytes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{
    Changelog, Definition, FileSpec, KubeletArgs, LargeFile, Product, Publication, Recipe,
    ServiceSpec, builtin,
};
use crate::base::error::{Error, Result};
use crate::base::span::Spanned;
use crate::format::openpgp::HOW_TO_MAKE_A_KEY;
use crate::model::{
    Bytes, Channel, Compression, Conventions, Distro, PackageName, RelationKind, ReleaseName,
    Revision, Series,
};

#[derive(Clone, Debug)]
pub struct Settings {
    /// Not stored: the version in a manifest tells.
    pub conventions: Conventions,
    /// `None` means 1, but a dirty binary needs it spelled out.
    pub revision: Option<Revision>,
    pub source_date_epoch: Option<u32>,
    pub source_packages: bool,
    pub compression: Spanned<Compression>,
    pub xz_filter: bool,
    pub maintainer: String,
    pub vendor: Option<String>,
    pub changelog: Option<Changelog>,
    /// The table that they come from.
    pub release: Option<ReleaseName>,
    pub publication: Option<Publication>,
    pub bin_dir: Spanned<String>,
    pub kubelet: KubeletArgs,
    pub vars: BTreeMap<Spanned<String>, serde_json::Value>,
    /// Ids of silenced lint rules.
    pub allow: Vec<Spanned<String>>,
    pub distros: Vec<Distro>,
    /// Built or not, since kubeadm's drop-in follows kubelet's settings.
    pub packages: BTreeMap<PackageName, Definition>,
    /// Built-in templates by name, and the user's by a name that starts with `./`.
    pub templates: BTreeMap<String, String>,
    /// The contents of small `source` files.
    pub files: BTreeMap<String, Bytes>,
    /// The other `source` files.
    pub large_files: BTreeMap<String, LargeFile>,
    /// Where the user's templates were read from, for error messages.
    pub origins: BTreeMap<String, PathBuf>,
}

impl Settings {
    /// By the name of its table, or the name that it is published under.
    pub fn find_package(&self, given: &str) -> Result<&PackageName> {
        let wanted = given.trim().to_lowercase();
        let by_table = self.packages.keys().find(|name| ***name == wanted);
        let found = by_table
            .or_else(|| self.packages.keys().find(|name| self.published_name(name) == wanted));
        found.ok_or_else(|| {
            Error::input(format!("unknown package {given:?}"))
                .suggest(given, self.packages.keys().map(|name| &**name))
        })
    }

    /// The packages that those named bring with them by this kind of relation.
    pub fn brought_by(
        &self,
        named: &[Spanned<PackageName>],
        kind: RelationKind,
    ) -> Vec<Spanned<PackageName>> {
        let mut brought = Vec::new();
        for name in named {
            let recipe = self.recipe(name).filter(|it| it.with_dependencies == Some(true));
            let needs = recipe.into_iter().flat_map(Recipe::requirements).filter(|it| it.0 == kind);
            let packages = needs.filter_map(|(_, need)| self.find_package(&need.name).ok());
            brought.extend(packages.map(|it| name.span.around(it.clone())));
        }
        brought
    }

    /// Whether kubesmith could build it, if asked.
    pub fn has_recipe(&self, package: &str) -> bool {
        self.packages.contains_key(package) || builtin::is_built_in(package)
    }

    pub fn published_name<'a>(&'a self, package: &'a str) -> &'a str {
        self.recipe(package).and_then(|recipe| recipe.name.as_ref()).map_or(package, |name| name)
    }

    pub fn recipe(&self, package: &str) -> Option<&Recipe> {
        self.packages.get(package).map(|definition| &definition.recipe)
    }

    pub fn revision_of(&self, package: &str) -> Option<&Revision> {
        self.recipe(package).and_then(|it| it.revision.as_ref()).or(self.revision.as_ref())
    }

    /// For a package that subscribes a node.
    pub fn publication_of(
        &self,
        package: &str,
        minor: Option<Series>,
    ) -> Option<(&Publication, Channel)> {
        self.recipe(package).filter(|it| it.per_channel == Some(true))?;
        self.publication.as_ref().map(|it| (it, it.channel.of(minor)))
    }

    /// Drops the packages that had to be named and were not, and what only they need.
    pub fn keep_requested(&mut self, is_named: impl Fn(&PackageName) -> bool) -> Result<()> {
        self.packages.retain(|name, it| it.recipe.on_request != Some(true) || is_named(name));
        match self.packages.iter().find(|(_, it)| it.recipe.per_channel == Some(true)) {
            Some((name, _)) if self.publication.is_none() => {
                let message =
                    format!("{name} needs `base-url` and `public-keys` under [repository]");
                return Err(Error::input(message).help(HOW_TO_MAKE_A_KEY));
            }
            Some(_) => {}
            None => self.publication = None,
        }
        Ok(())
    }

    /// Whether a package takes the file's `changelog`. One history cannot have the versions of two products.
    pub fn shares_changelog(&self, package: &str) -> bool {
        let Some(recipe) = self.recipe(package).filter(|it| it.changelog.is_none()) else {
            return false;
        };
        matches!(self.changelog, Some(Changelog::Text(_)))
            || recipe.version_from == Some(Product::KUBERNETES)
    }

    /// A built-in package gives up a completion or the like to a package of the user's that ships it.
    pub fn is_shipped_by_another(&self, file: &FileSpec, package: &str) -> bool {
        let others = self.packages.iter().filter(|(name, _)| ***name != *package);
        let mut files = others.flat_map(|(_, definition)| &definition.recipe.files);
        file.inline.is_some() && files.any(|other| other.path == file.path)
    }

    pub fn is_per_minor(&self, package: &str) -> bool {
        self.recipe(package).is_some_and(|it| it.per_minor == Some(true))
    }

    /// The `service` table as written. `render` fills in the defaults and the variables.
    pub fn service(&self, package: &str) -> Option<&ServiceSpec> {
        self.recipe(package)?.service.as_ref()
    }
}
