//! Decides each package's version from the flags, the binaries and the tarballs' names.

use std::collections::BTreeMap;

use super::Candidate;
use crate::config::{Recipe, Release};
use crate::error::{Error, Result};
use crate::model::{Blob, Version, VersionRequest};
use crate::ui;

pub struct Versions {
    requested: BTreeMap<Release, VersionRequest>,
    /// The first version found of each release, and where. All others must agree with it.
    seen: BTreeMap<Release, (Version, String)>,
}

impl Versions {
    pub fn new(requested: BTreeMap<Release, VersionRequest>) -> Self {
        Self {
            requested,
            seen: BTreeMap::new(),
        }
    }

    /// As exactly as the binaries so far and the flags tell.
    pub fn wanted(&self, release: Release) -> Option<VersionRequest> {
        let seen = self
            .seen
            .get(&release)
            .map(|(version, _)| VersionRequest::Exact(version.release()));
        seen.or_else(|| match self.requested.get(&release)? {
            VersionRequest::Exact(version) => Some(VersionRequest::Exact(version.release())),
            minor => Some(minor.clone()),
        })
    }

    /// Records what a download resolved to, since some binaries do not say.
    pub fn resolve(&mut self, release: Release, version: Version) {
        if !matches!(self.requested.get(&release), Some(VersionRequest::Exact(_))) {
            self.requested
                .insert(release, VersionRequest::Exact(version));
        }
    }

    pub fn decide(
        &mut self,
        package: &str,
        recipe: &Recipe,
        binaries: &[(&Candidate, &Blob)],
    ) -> Result<Version> {
        let release = match (&recipe.version, recipe.version_from) {
            (Some(version), release) => {
                // The recipe may add a suffix, but not pass one release off as another.
                let request = VersionRequest::Exact(version.clone());
                for (candidate, blob) in binaries.iter().filter(|_| release.is_some()) {
                    stamped(candidate, blob, Some(&request), "its `version`")?;
                }
                return Ok(version.clone());
            }
            (None, release) => release.unwrap_or(Release::Kubernetes),
        };
        let (flag, request) = (release.flag(), self.requested.get(&release).cloned());
        let mut found = None;
        for (candidate, blob) in binaries {
            if let Some(version) = stamped(candidate, blob, request.as_ref(), flag)? {
                self.agree(release, version, &candidate.label)?;
                found = found.or(Some(version.clone()));
            }
        }
        let hint = binaries
            .iter()
            .find_map(|(candidate, _)| candidate.version_hint.clone());
        let subject = binaries
            .first()
            .map_or(package, |(candidate, _)| &candidate.label);
        match (request, found) {
            (Some(VersionRequest::Exact(asked)), Some(_)) if asked != asked.release() => Ok(asked),
            (_, Some(found)) => Ok(found),
            (Some(VersionRequest::Exact(asked)), None) => {
                if release == Release::Kubernetes && !binaries.is_empty() {
                    ui::warn(format_args!(
                        "{subject} does not state its version, so {flag} {asked} went unchecked"
                    ));
                }
                Ok(asked)
            }
            _ => {
                let fallback = match self.seen.get(&release) {
                    Some((version, _)) if binaries.is_empty() => Some(version.release()),
                    _ => hint.filter(|_| release != Release::Kubernetes),
                };
                let unknown = || Error::input(format!("cannot tell the version of {subject}"));
                fallback.ok_or_else(|| unknown().help(format!("give it in full with {flag} X.Y.Z")))
            }
        }
    }

    fn agree(&mut self, release: Release, version: &Version, label: &str) -> Result<()> {
        let (first, first_label) = self
            .seen
            .entry(release)
            .or_insert_with(|| (version.clone(), label.to_owned()));
        if first.release() == version.release() {
            return Ok(());
        }
        let message = format!("{label} is version {version}, but {first_label} is version {first}");
        Err(Error::input(message)
            .help("build each version in a run of its own; they can share one --out"))
    }
}

/// The version in a binary, if it is clear which one that is and the request allows it.
fn stamped<'a>(
    candidate: &Candidate,
    blob: &'a Blob,
    request: Option<&VersionRequest>,
    asker: &str,
) -> Result<Option<&'a Version>> {
    // v0.0.0 is the placeholder of a build that was not stamped.
    let versions: Vec<&Version> = blob
        .facts
        .versions
        .iter()
        .filter(|it| it.series != crate::model::Series(0, 0))
        .collect();
    match (versions.as_slice(), request) {
        ([only], None) => Ok(Some(only)),
        ([first, ..], Some(request)) => {
            match versions.iter().find(|version| request.accepts(version)) {
                Some(version) => Ok(Some(version)),
                None => Err(candidate
                    .error(format_args!("is version {first}, but {asker} is {request}"))
                    .about(request.to_string())),
            }
        }
        _ => Ok(None),
    }
}
