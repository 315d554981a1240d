//! Decides the exact version of each product: the user's, else the lock's, else a default.

use std::collections::{BTreeMap, BTreeSet};

use super::{Session, not_cached};
use crate::base::error::{Error, Result};
use crate::config::Product;
use crate::model::{Series, Version, VersionRequest};

impl Session<'_> {
    pub(super) fn version(&self, product: Product) -> Result<Version> {
        match (self.request.versions.get(&product), self.pinned(product)) {
            (Some(VersionRequest::Exact(version)), _) => Ok(version.clone()),
            (Some(VersionRequest::Minor(minor)), Some(pinned)) if pinned.series == *minor => {
                Ok(pinned.clone())
            }
            (Some(VersionRequest::Minor(minor)), _) => self.newest_patch(product, *minor),
            (None, pinned) => match product.leader() {
                Some(leader) => self.following(product, leader, pinned),
                None => {
                    pinned.or(product.default.as_ref()).cloned().ok_or_else(|| no_version(product))
                }
            },
        }
    }

    /// For a product that follows the minors of `leader`, so that a pin from another minor is stale.
    fn following(
        &self,
        product: Product,
        leader: Product,
        pinned: Option<&Version>,
    ) -> Result<Version> {
        let requested = self.request.versions.get(&leader).map(VersionRequest::series);
        if let Some(pinned) = pinned
            && (self.request.locked || requested.is_none_or(|minor| minor == pinned.series))
        {
            return Ok(pinned.clone());
        }
        let minor = requested.or(self.pinned(leader).map(|version| version.series));
        let minor = minor.ok_or_else(|| no_version(leader))?;
        let patch = product.patches.iter().find(|it| it.series == minor).cloned();
        patch.map_or_else(|| format!("{minor}.0").parse(), Ok)
    }

    fn pinned(&self, product: Product) -> Option<&Version> {
        let pinned = self.pins().find(|pin| product.files.contains_key(&pin.item.package))?;
        Some(&pinned.item.version)
    }

    fn newest_patch(&self, product: Product, minor: Series) -> Result<Version> {
        let name = format!("{} {minor}", product.name);
        if self.request.locked {
            return Err(self.not_pinned(name));
        }
        let (version, place) = if self.request.offline {
            let version = self.newest_cached(product, minor).ok_or_else(|| not_cached(&name))?;
            (version, "in the cache")
        } else {
            let path = product.newest.as_ref().ok_or_else(|| no_version(product))?;
            let path = path.replace("{minor}", &minor.to_string());
            let parse = |text: &str| {
                let version = text.parse().ok().filter(|it: &Version| it.series == minor);
                version.ok_or_else(|| Error::machine(format!("it names no version of {name}")))
            };
            (self.sites[&product].text(&self.client, &path, parse)?, "on the site")
        };
        self.ui.note(format_args!("the newest patch of {name} {place} is {version}"));
        Ok(version)
    }

    /// Of the releases that have the most of the wanted files, so that one stray file does not win.
    fn newest_cached(&self, product: Product, minor: Series) -> Option<Version> {
        let mut files = BTreeMap::<&Version, BTreeSet<_>>::new();
        for item in self.cache.items() {
            let is_wanted = product.files.contains_key(&item.package)
                && self.request.packages.contains(&item.package)
                && self.request.arches.contains(&item.arch);
            let is_stable = item.version.to_string() == format!("{minor}.{}", item.version.patch);
            if is_wanted && is_stable {
                files.entry(&item.version).or_default().insert((&item.package, item.arch));
            }
        }
        let (version, _) = files.into_iter().max_by_key(|(_, files)| files.len())?;
        Some(version.clone())
    }
}

fn no_version(product: Product) -> Error {
    let flag = product.version_key();
    Error::input(format!("there is no {} version to download", product.name))
        .help(format!("give --{flag}, such as 1.34 or 1.34.3, or your own --binaries"))
}
