//! Decides the exact version of each release: the user's, else the lock's, else a default.

use std::collections::{BTreeMap, BTreeSet};

use super::upstream::Item;
use super::{Session, not_cached};
use crate::config::Release;
use crate::error::{Error, Result};
use crate::model::{Series, Version, VersionRequest};
use crate::ui;

impl Session<'_> {
    pub(super) fn versions(
        &self,
        releases: &BTreeSet<Release>,
    ) -> Result<BTreeMap<Release, Version>> {
        let version = |&release: &Release| {
            let version = match release {
                Release::Kubernetes => self.kubernetes_version()?,
                Release::Crictl => self.crictl_version()?,
                Release::Cni => self.cni_version(),
            };
            Ok((release, version))
        };
        releases.iter().map(version).collect()
    }

    fn kubernetes_version(&self) -> Result<Version> {
        match (&self.request.kubernetes, self.pinned(Release::Kubernetes)) {
            (Some(VersionRequest::Exact(version)), _) | (None, Some(version)) => {
                Ok(version.clone())
            }
            (Some(VersionRequest::Minor(minor)), Some(pinned)) if pinned.series == *minor => {
                Ok(pinned.clone())
            }
            (Some(VersionRequest::Minor(minor)), _) => self.newest_patch(*minor),
            (None, None) => Err(no_version()),
        }
    }

    /// crictl follows the minors of Kubernetes, so a pin from another minor is stale.
    fn crictl_version(&self) -> Result<Version> {
        let minor = self.request.kubernetes.as_ref().map(|request| match request {
            VersionRequest::Exact(version) => version.series,
            VersionRequest::Minor(minor) => *minor,
        });
        let pinned = self.pinned(Release::Crictl).filter(|pinned| {
            self.request.locked || minor.is_none_or(|minor| minor == pinned.series)
        });
        match self.request.crictl.as_ref().or(pinned) {
            Some(version) => Ok(version.clone()),
            None => {
                let minor = minor.or(self.pinned(Release::Kubernetes).map(|it| it.series));
                format!("{}.0", minor.ok_or_else(no_version)?).parse()
            }
        }
    }

    fn cni_version(&self) -> Version {
        let chosen = self.request.cni.as_ref().or(self.pinned(Release::Cni));
        chosen.unwrap_or(&self.upstream.cni_version).clone()
    }

    fn pinned(&self, release: Release) -> Option<&Version> {
        let pinned = self.pins().find(|pin| self.is_of(release, &pin.item))?;
        Some(&pinned.item.version)
    }

    fn is_of(&self, release: Release, item: &Item) -> bool {
        self.upstream.release_of(&item.package).is_ok_and(|it| it == release)
    }

    fn newest_patch(&self, minor: Series) -> Result<Version> {
        let name = format!("Kubernetes {minor}");
        if self.request.locked {
            return Err(self.not_pinned(name));
        }
        let (version, place) = if self.request.offline {
            let version = self.newest_cached(minor).ok_or_else(|| not_cached(&name))?;
            (version, "in the cache")
        } else {
            let site = &self.sites[&Release::Kubernetes];
            let path = self.upstream.stable_path(minor);
            let parse = |text: &str| {
                let version = text.parse().ok().filter(|it: &Version| it.series == minor);
                version.ok_or_else(|| Error::machine(format!("it names no version of {name}")))
            };
            (self.client.text(site, &path, parse)?, "published")
        };
        ui::note(format_args!("the newest {name} {place} is {version}"));
        Ok(version)
    }

    /// Of the releases that have the most of the wanted files, so that one stray file does not win.
    fn newest_cached(&self, minor: Series) -> Option<Version> {
        let mut files = BTreeMap::<&Version, BTreeSet<_>>::new();
        for item in self.cache.items() {
            let is_wanted = self.is_of(Release::Kubernetes, item)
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

fn no_version() -> Error {
    Error::input("there is no Kubernetes version to download")
        .help("give --kubernetes-version, such as 1.34 or 1.34.3, or your own --binaries")
}
