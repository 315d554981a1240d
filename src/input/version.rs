//! Decides each package's version from the flags, the binaries and the tarballs' names.

use std::collections::BTreeMap;

use super::Candidate;
use crate::config::{Recipe, Release};
use crate::error::{Error, Result};
use crate::model::{Blob, Series, Version, VersionRequest};
use crate::ui;

type Binary<'a> = (&'a Candidate, &'a Blob);

pub struct Versions {
    requested: BTreeMap<Release, VersionRequest>,
    /// The first version found of each release, and where. All others must agree with it.
    seen: BTreeMap<Release, (Version, String)>,
}

impl Versions {
    pub fn new(requested: BTreeMap<Release, VersionRequest>) -> Self {
        Self { requested, seen: BTreeMap::new() }
    }

    /// As exactly as the binaries so far and the flags tell.
    pub fn wanted(&self, release: Release) -> Option<VersionRequest> {
        let seen =
            self.seen.get(&release).map(|(version, _)| VersionRequest::Exact(version.release()));
        seen.or_else(|| match self.requested.get(&release)? {
            VersionRequest::Exact(version) => Some(VersionRequest::Exact(version.release())),
            minor => Some(minor.clone()),
        })
    }

    /// Records what a download resolved to, since some binaries do not say.
    pub fn resolve(&mut self, release: Release, version: Version) {
        if self.exact_request(release).is_none() {
            self.requested.insert(release, VersionRequest::Exact(version));
        }
    }

    pub fn decide(
        &mut self,
        package: &str,
        recipe: &Recipe,
        binaries: &[Binary<'_>],
    ) -> Result<Version> {
        if let Some(version) = &recipe.version {
            // The recipe may add a suffix, but not pass one upstream release off as another.
            let request = VersionRequest::Exact(version.clone());
            for binary in binaries.iter().filter(|_| recipe.version_from.is_some()) {
                stamped(binary, Some(&request), "its `version`")?;
            }
            return Ok(version.clone());
        }
        let release = recipe.version_from.unwrap_or(Release::Kubernetes);
        let subject = binaries.first().map_or(package, |(candidate, _)| &candidate.label);
        let flag = release.flag();
        match (self.stated_by(binaries, release)?, self.exact_request(release)) {
            // A suffix on the flag is the packager's own.
            (Some(_), Some(asked)) if *asked != asked.release() => Ok(asked.clone()),
            (Some(stated), _) => Ok(stated),
            (None, Some(asked)) => {
                if release == Release::Kubernetes && !binaries.is_empty() {
                    ui::warn(format_args!(
                        "{subject} does not state its version, so {flag} {asked} went unchecked"
                    ));
                }
                Ok(asked.clone())
            }
            (None, None) => self.inferred(binaries, release).ok_or_else(|| {
                let help = format!("give it in full with {flag} X.Y.Z");
                Error::input(format!("cannot tell the version of {subject}")).help(help)
            }),
        }
    }

    pub fn exact_request(&self, release: Release) -> Option<&Version> {
        match self.requested.get(&release)? {
            VersionRequest::Exact(version) => Some(version),
            VersionRequest::Minor(_) => None,
        }
    }

    /// The version in the binaries, once it agrees with the flag and with all binaries before them.
    fn stated_by(&mut self, binaries: &[Binary<'_>], release: Release) -> Result<Option<Version>> {
        let mut stated = None;
        for binary @ (candidate, _) in binaries {
            if let Some(version) = stamped(binary, self.requested.get(&release), release.flag())? {
                self.agree(release, version, &candidate.label)?;
                stated.get_or_insert_with(|| version.clone());
            }
        }
        Ok(stated)
    }

    /// A package with no binaries follows the others; crictl and the plugins follow their tarball's name.
    fn inferred(&self, binaries: &[Binary<'_>], release: Release) -> Option<Version> {
        match (binaries.first(), release) {
            (None, _) => self.seen.get(&release).map(|(version, _)| version.release()),
            (Some(_), Release::Kubernetes) => None,
            (Some((candidate, _)), _) => candidate.version_hint.clone(),
        }
    }

    fn agree(&mut self, release: Release, version: &Version, label: &str) -> Result<()> {
        let (first, first_label) =
            self.seen.entry(release).or_insert_with(|| (version.clone(), label.to_owned()));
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
    (candidate, blob): &Binary<'a>,
    request: Option<&VersionRequest>,
    asker: &str,
) -> Result<Option<&'a Version>> {
    const PLACEHOLDER: Series = Series(0, 0);
    let versions: Vec<&Version> =
        blob.facts.versions.iter().filter(|it| it.series != PLACEHOLDER).collect();
    match (versions.as_slice(), request) {
        ([only], None) => Ok(Some(only)),
        ([first, ..], Some(request)) => {
            let accepted = versions.iter().copied().find(|version| request.accepts(version));
            let mismatch =
                candidate.error(format_args!("is version {first}, but {asker} is {request}"));
            accepted.map(Some).ok_or(mismatch.about(request.to_string()))
        }
        _ => Ok(None),
    }
}
