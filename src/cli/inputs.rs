//! The flags that say where the binaries come from, shared by `build` and `lock`.

use std::path::PathBuf;

use crate::config::{Config, Release, Settings};
use crate::download::LOCK_FILE;
use crate::error::Result;
use crate::input::Wanted;
use crate::model::{Arch, Version, VersionRequest};

#[derive(clap::Args)]
#[command(next_help_heading = "Inputs", about = None, long_about = None)]
pub struct InputArgs {
    /// A binary, a folder of them, or an upstream tarball [default: download the official release]
    #[arg(long, value_name = "PATH")]
    binaries: Vec<PathBuf>,

    /// Download this package's binaries even though --binaries is given
    #[arg(long, value_name = "PACKAGE", value_delimiter = ',')]
    download: Vec<String>,

    /// Such as 1.34.3, or 1.34 for its newest patch [default: what the binaries say]
    #[arg(long, value_name = "VERSION")]
    kubernetes_version: Option<VersionRequest>,

    /// The version of the CNI plugins
    #[arg(long, value_name = "VERSION")]
    cni_version: Option<Version>,

    /// The version of crictl
    #[arg(long, value_name = "VERSION")]
    crictl_version: Option<Version>,

    /// amd64, arm64, ppc64le or s390x [default: each that has binaries; for downloads, this machine's]
    #[arg(long, value_delimiter = ',')]
    arch: Vec<Arch>,

    /// Only these packages [default: each that has binaries]
    #[arg(long, value_delimiter = ',')]
    package: Vec<String>,

    /// Download from URL/release/vX.Y.Z/bin/linux/ARCH/NAME
    #[arg(long, value_name = "URL")]
    mirror: Option<String>,

    /// Refuse any download that differs from kubesmith.lock
    #[arg(long)]
    locked: bool,

    /// Open no connection; use earlier downloads
    #[arg(long)]
    offline: bool,
}

impl InputArgs {
    /// The flags, with the config file's values where they are silent.
    pub fn resolve(self, config: &Config, settings: &Settings) -> Result<Wanted> {
        let file = &config.file;
        let packages = |flag: Vec<String>, key: &[String]| -> Result<Vec<_>> {
            or_else(flag, key.to_vec())
                .iter()
                .map(|name| settings.find_package(name).cloned())
                .collect()
        };
        let exact = |flag: Option<Version>, key: &Option<Version>| {
            flag.or(key.clone()).map(VersionRequest::Exact)
        };
        let versions = [
            (Release::Kubernetes, self.kubernetes_version.or(file.kubernetes_version.clone())),
            (Release::Cni, exact(self.cni_version, &file.cni_version)),
            (Release::Crictl, exact(self.crictl_version, &file.crictl_version)),
        ];
        let mut mirrors = file.mirrors();
        mirrors.extend(self.mirror.map(|url| (Release::Kubernetes, url)));
        let flagged =
            self.binaries.into_iter().map(|path| (path.display().to_string(), path)).collect();
        let mut arches = or_else(self.arch, file.arches.clone());
        arches.sort();
        arches.dedup();
        Ok(Wanted {
            binaries: or_else(
                flagged,
                file.binaries.iter().map(|it| (it.clone(), config.resolve(it))).collect(),
            ),
            download: packages(self.download, &file.download)?,
            packages: packages(self.package, &file.packages)?,
            arches,
            versions: versions
                .into_iter()
                .filter_map(|(release, it)| Some((release, it?)))
                .collect(),
            mirrors,
            lock_file: config.resolve(LOCK_FILE),
            locked: self.locked,
            offline: self.offline,
        })
    }
}

fn or_else<T>(flag: Vec<T>, key: Vec<T>) -> Vec<T> {
    if flag.is_empty() { key } else { flag }
}
