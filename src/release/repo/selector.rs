//! What a `PACKAGE=VERSION` on the command line matches.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use crate::base::error::{Error, Result};
use crate::base::path::RelativePath;
use crate::manifest::catalog::Catalog;
use crate::model::{DistroId, Format, Version, is_word, release_stem, upstream_release};

#[derive(Clone, Debug)]
pub struct Selector {
    package: String,
    version: String,
    /// The same with upstream's `1.35.0-rc.1` as a package spells it, `1.35.0~rc.1`.
    packaged: Option<String>,
}

impl Selector {
    /// `1.34.3` is every revision, `1.34.3-1` that revision on every distro, and `1.34.3-1.el9` on one.
    pub fn matches(&self, package: &str, version: &str, dist_tag: &str) -> bool {
        let without_epoch = version.split_once(':').filter(|_| !self.version.contains(':'));
        let version = without_epoch.map_or(version, |(_, rest)| rest);
        let spellings = [
            Some(version),
            version.strip_suffix(&format!(".{dist_tag}")),
            version.split('-').next(),
        ];
        let mut given = self.packaged.iter().chain([&self.version]);
        let is_spelled = |given: &String| {
            let in_formats = Format::ALL.map(|format| in_release_field(given, format, dist_tag));
            in_formats.iter().flatten().chain([given]).any(|it| spellings.contains(&Some(it)))
        };
        self.package.eq_ignore_ascii_case(package) && given.any(is_spelled)
    }

    /// Those that are published, and those that are kept out.
    pub fn files_in(&self, catalog: &Catalog) -> Vec<RelativePath> {
        let known = entries(catalog)
            .filter(|(_, package, version, tag)| self.matches(package, version, tag));
        known.map(|(name, ..)| name.clone()).collect()
    }

    /// A mistyped version must not pass for a withdrawn one.
    pub fn check_known(&self, verb: &str, catalogs: &[&Catalog]) -> Result<()> {
        if catalogs.iter().any(|catalog| !self.files_in(catalog).is_empty()) {
            return Ok(());
        }
        let named = catalogs
            .iter()
            .flat_map(|catalog| entries(catalog))
            .filter(|(_, package, ..)| self.package.eq_ignore_ascii_case(package));
        let (upstream, mut versions, mut retagged) =
            (self.version.split('-').next(), BTreeSet::new(), None);
        for (_, _, version, tag) in named {
            let is_near = version.split('-').next() == upstream;
            versions.extend(if is_near { Some(version) } else { version.split('-').next() });
            if version.starts_with(&format!("{}.", self.version))
                && !version.ends_with(&format!(".{tag}"))
            {
                retagged = Some((version, tag));
            }
        }
        let package = &self.package;
        let help = match (retagged, Vec::from_iter(versions).join(", ")) {
            (Some((version, tag)), _) => format!(
                "the distro's dist-tag has changed from {tag}, so write {package}={version}"
            ),
            (None, versions) if versions.is_empty() => {
                format!("no package there is called {package}")
            }
            (None, versions) => format!("there is {package} {versions}"),
        };
        Err(Error::input(format!("cannot {verb} {self}, which is not published")).help(help))
    }
}

/// Each file's name, package, version and dist-tag.
fn entries(catalog: &Catalog) -> impl Iterator<Item = (&RelativePath, &str, &str, &str)> {
    let published = catalog
        .packages
        .iter()
        .map(|(name, it)| (name, &*it.package, &*it.version, &**catalog.tag_of(it)));
    let out = catalog.kept_out.iter().chain(&catalog.withdrawn);
    published.chain(out.map(|it| (&it.file, &*it.package, &*it.version, &*it.dist_tag)))
}

/// `1.34.3-1+fix1` as a package spells it.
fn in_release_field(given: &str, format: Format, dist_tag: &str) -> Option<String> {
    let (upstream, revision) = given.split_once('-')?;
    let stem = release_stem(revision, [], format);
    if *dist_tag == *DistroId::any(format) {
        Some(format!("{upstream}-{}", upstream_release(&stem, format)))
    } else {
        Some(format!("{upstream}-{stem}"))
    }
}

impl FromStr for Selector {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self> {
        let Some((package, version)) =
            given.split_once('=').filter(|(it, _)| is_word(it.trim(), "+-._~^"))
        else {
            return Err(Error::input("write it like kubelet=1.34.3"));
        };
        // Kubernetes' tags start with `v`, and apt's pins end with `-*`.
        let version = version.trim().trim_start_matches(['v', 'V']).trim_end_matches("-*");
        let packaged = version.parse().ok().map(|it: Version| {
            it.to_string().replacen(&it.release().to_string(), &it.in_package(), 1)
        });
        Ok(Self { package: package.trim().to_lowercase(), version: version.to_owned(), packaged })
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.package, self.version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn withdraws(given: &str, version: &str) -> bool {
        let withdrawal: Selector = given.parse().unwrap();
        withdrawal.matches("kubelet", version, "el9")
    }

    #[test]
    fn takes_a_version_a_revision_or_one_distros_build() {
        for given in ["1.34.3", " v1.34.3 ", "1.34.3-*", "1.34.3-1", "1.34.3-1.el9"] {
            assert!(withdraws(&format!("Kubelet ={given}"), "1.34.3-1.el9"), "{given}");
        }
        assert!(withdraws("kubelet=1.34.3-1~bpo", "1.34.3-1~bpo.el9"));
        assert!(withdraws("kubelet=1.34.3-rc1", "1.34.3-rc1.el9"));
        assert!(withdraws("kubelet=v1.35.0-rc.1", "1.35.0~rc.1-1.el9"));
        assert!(withdraws("kubelet=1.35.0~rc.1-1.el9", "1.35.0~rc.1-1.el9"));
    }

    #[test]
    fn a_revision_is_found_in_upstreams_spelling() {
        let selector: Selector = "kubelet=1.34.3-2".parse().unwrap();
        assert!(selector.matches("kubelet", "1.34.3-2.1", "any-deb"));
        assert!(selector.matches("kubelet", "1.34.3-150500.2.1", "any-rpm"));
        assert!(!selector.matches("kubelet", "1.34.3-150500.1.1", "any-rpm"));
    }

    #[test]
    fn never_takes_a_mere_prefix() {
        for version in ["1.34.30-1.el9", "1.34.3-10.el9", "1.34.3-1.2.el9", "1.34.3~rc.0-1.el9"] {
            assert!(!withdraws("kubelet=1.34.3-1", version), "{version}");
        }
        assert!(!withdraws("kubelet=1.34.3", "1.34.30-1.el9"));
        assert!(!withdraws("kubeadm=1.34.3", "1.34.3-1.el9"));
        assert!(!withdraws("kubelet=1.34", "1.34.3-1.el9"));
        assert!("kubelet".parse::<Selector>().is_err());
    }
}
