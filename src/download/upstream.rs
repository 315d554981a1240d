//! pkg/upstream.toml: which file each package comes from.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::lock::{Pin, Sha256};
use super::site::Site;
use crate::config::Release;
use crate::error::{Error, Result};
use crate::model::{Arch, PackageName, Series, Version};

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Upstream {
    pub cni_version: Version,
    stable: String,
    sites: BTreeMap<Release, String>,
    pub packages: BTreeMap<PackageName, Source>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    release: Release,
    path: String,
}

/// One published file.
pub struct File {
    pub release: Release,
    /// From the root of its release's site.
    pub path: String,
    pub item: Item,
}

/// What a file is, whichever site it comes from.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub package: PackageName,
    pub version: Version,
    pub arch: Arch,
}

impl Upstream {
    pub fn load() -> Result<Self> {
        toml::from_str(include_str!("../../pkg/upstream.toml")).map_err(Error::machine)
    }

    pub fn sites(&self, mirrors: &BTreeMap<Release, String>) -> Result<BTreeMap<Release, Site>> {
        let site = |(&release, official): (&Release, &String)| {
            let setting = match release {
                Release::Kubernetes => "mirror",
                Release::Cni => "cni-mirror",
                Release::Crictl => "crictl-mirror",
            };
            let url = mirrors.get(&release).unwrap_or(official);
            Ok((release, Site::parse(url, setting)?))
        };
        self.sites.iter().map(site).collect()
    }

    pub fn stable_path(&self, minor: Series) -> String {
        self.stable.replace("{minor}", &minor.to_string())
    }

    pub fn release_of(&self, package: &PackageName) -> Result<Release> {
        Ok(self.source(package)?.release)
    }

    pub fn file(&self, package: &PackageName, version: &Version, arch: Arch) -> Result<File> {
        let source = self.source(package)?;
        let path = source.path.replace("{version}", &version.to_string());
        Ok(File {
            release: source.release,
            path: path.replace("{arch}", arch.name()),
            item: Item { package: package.clone(), version: version.clone(), arch },
        })
    }

    fn source(&self, package: &PackageName) -> Result<&Source> {
        self.packages.get(package).ok_or_else(|| {
            Error::input(format!("{package} has no official download"))
                .help("give its binaries with --binaries")
        })
    }
}

impl File {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    pub fn pin(&self, sha256: Sha256) -> Pin {
        Pin { item: self.item.clone(), file: self.name().to_owned(), sha256 }
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} for {}", self.package, self.version, self.arch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_official_urls_are_those_that_upstream_documents() {
        let upstream = Upstream::load().unwrap();
        let sites = upstream.sites(&BTreeMap::new()).unwrap();
        let url = |package: &str, version: &str| {
            let (package, version) = (package.parse().unwrap(), version.parse().unwrap());
            let file = upstream.file(&package, &version, Arch::Ppc64le).unwrap();
            sites[&file.release].url(&file.path)
        };
        assert_eq!(
            url("kubeadm", "1.35.0-rc.1"),
            "https://dl.k8s.io/release/v1.35.0-rc.1/bin/linux/ppc64le/kubeadm"
        );
        assert_eq!(
            url("cri-tools", "1.34.0"),
            "https://github.com/kubernetes-sigs/cri-tools/releases/download/v1.34.0/crictl-v1.34.0-linux-ppc64le.tar.gz"
        );
        assert_eq!(
            url("kubernetes-cni", "1.8.0"),
            "https://github.com/containernetworking/plugins/releases/download/v1.8.0/cni-plugins-linux-ppc64le-v1.8.0.tgz"
        );
    }
}
