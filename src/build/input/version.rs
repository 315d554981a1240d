//! Decides each package's version from the flags, the binaries and the tarballs' names.

use std::collections::BTreeMap;

use super::Candidate;
use crate::base::error::{Error, Result};
use crate::base::span::Spanned;
use crate::base::ui::Ui;
use crate::config::{Product, Recipe};
use crate::model::{Blob, Series, SourceVersion, Version, VersionRequest};

type Evidence<'a> = (&'a Candidate, &'a Blob);

pub struct Versions {
    requested: BTreeMap<Product, Spanned<VersionRequest>>,
    ui: Ui,
    /// The first version found of each product, and where. All others must agree with it.
    seen: BTreeMap<Product, (Version, String)>,
}

impl Versions {
    pub fn new(requested: BTreeMap<Product, Spanned<VersionRequest>>, ui: &Ui) -> Self {
        Self { requested, ui: ui.clone(), seen: BTreeMap::new() }
    }

    /// The version to download, as exactly as the flags and, for a stamped product, the binaries so far tell.
    pub fn wanted(&self, product: Product) -> Option<VersionRequest> {
        if !product.stamped {
            return self.requested.get(&product).map(|it| it.value.clone());
        }
        let seen =
            self.seen.get(&product).map(|(version, _)| VersionRequest::Exact(version.release()));
        seen.or_else(|| match &self.requested.get(&product)?.value {
            VersionRequest::Exact(version) => Some(VersionRequest::Exact(version.release())),
            minor => Some(minor.clone()),
        })
    }

    /// Records what a download resolved to, since some binaries do not say.
    pub fn resolve(&mut self, product: Product, version: Version) {
        if self.exact_request(product).is_none() {
            self.requested.insert(product, VersionRequest::Exact(version).into());
        }
    }

    /// As far as the flags and the binaries so far tell.
    pub fn kubernetes_minor(&self) -> Option<Series> {
        self.wanted(Product::KUBERNETES).map(|it| it.series())
    }

    pub fn is_settled(&self, product: Product) -> bool {
        self.seen.contains_key(&product) || self.exact_request(product).is_some()
    }

    pub fn decide(
        &mut self,
        package: &str,
        recipe: &Recipe,
        binaries: &[Evidence<'_>],
    ) -> Result<SourceVersion> {
        let Some(version) = &recipe.version else {
            let product = recipe.version_from.unwrap_or(Product::KUBERNETES);
            return self.of_product(package, product, binaries).map(SourceVersion::Release);
        };
        // The recipe may add a suffix, but not pass one upstream release off as another.
        if let Some(release) = version.as_release().filter(|_| recipe.version_from.is_some()) {
            let request = version.span.around(VersionRequest::Exact(release.clone()));
            for binary in binaries {
                stamped(binary, Some(&request), "its `version`")?;
            }
        }
        Ok(version.value.clone())
    }

    fn of_product(
        &mut self,
        package: &str,
        product: Product,
        binaries: &[Evidence<'_>],
    ) -> Result<Version> {
        let subject = binaries.first().map_or(package, |(candidate, _)| &candidate.label);
        let flag = format!("--{}", product.version_key());
        match (self.stated_by(binaries, product)?, self.exact_request(product)) {
            // A suffix on the flag is the packager's own.
            (Some(_), Some(asked)) if *asked != asked.release() => Ok(asked.clone()),
            (Some(stated), _) => Ok(stated),
            (None, Some(asked)) => {
                if product.stamped && !binaries.is_empty() {
                    self.ui.warn(format_args!(
                        "{subject} does not state its version, so {flag} {asked} went unchecked"
                    ));
                }
                Ok(asked.clone())
            }
            (None, None) => self.inferred(binaries, product).ok_or_else(|| {
                let help = format!("give it in full with {flag} X.Y.Z");
                Error::input(format!("cannot tell the version of {subject}")).help(help)
            }),
        }
    }

    fn exact_request(&self, product: Product) -> Option<&Version> {
        match &self.requested.get(&product)?.value {
            VersionRequest::Exact(version) => Some(version),
            VersionRequest::Minor(_) => None,
        }
    }

    /// The version in the binaries, once it agrees with the flag and with all binaries before them.
    fn stated_by(
        &mut self,
        binaries: &[Evidence<'_>],
        product: Product,
    ) -> Result<Option<Version>> {
        let (mut stated, flag) = (None, format!("--{}", product.version_key()));
        for binary @ (candidate, _) in binaries {
            if let Some(version) = stamped(binary, self.requested.get(&product), &flag)? {
                self.agree(product, version, &candidate.label)?;
                stated.get_or_insert_with(|| version.clone());
            }
        }
        Ok(stated)
    }

    /// A package with no binaries follows the others; crictl and the plugins follow their tarball's name.
    fn inferred(&self, binaries: &[Evidence<'_>], product: Product) -> Option<Version> {
        match binaries.first() {
            None => self.seen.get(&product).map(|(version, _)| version.release()),
            Some((candidate, _)) => candidate.version_hint.clone().filter(|_| !product.stamped),
        }
    }

    fn agree(&mut self, product: Product, version: &Version, label: &str) -> Result<()> {
        let (first, first_label) =
            self.seen.entry(product).or_insert_with(|| (version.clone(), label.to_owned()));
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
    (candidate, blob): &Evidence<'a>,
    request: Option<&Spanned<VersionRequest>>,
    asker: &str,
) -> Result<Option<&'a Version>> {
    const PLACEHOLDER: Series = Series(0, 0);
    let versions: Vec<&Version> = blob
        .versions_under(Default::default())
        .iter()
        .filter(|it| it.series != PLACEHOLDER)
        .collect();
    match (versions.as_slice(), request) {
        ([only], None) => Ok(Some(only)),
        ([first, ..], Some(request)) => {
            let accepted = versions.iter().copied().find(|version| request.accepts(version));
            let mismatch =
                candidate.error(format_args!("is version {first}, but {asker} is {request}"));
            accepted.map(Some).ok_or(mismatch.about(request.span))
        }
        _ => Ok(None),
    }
}
