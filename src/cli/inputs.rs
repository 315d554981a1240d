//! The flags that say where the binaries come from, shared by `build` and `lock`.

use std::path::PathBuf;

use crate::build::input::Choices;
use crate::config::Product;
use crate::model::{Arch, ReleaseName, VersionRequest};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Inputs", about = None, long_about = None)]
pub struct InputArgs {
    /// Use only these [release.NAME] tables of the config [default: all]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub release: Vec<ReleaseName>,

    /// A binary, a folder of them, or an upstream tarball [default: download the official binaries]
    #[arg(long, value_name = "PATH")]
    binaries: Vec<PathBuf>,

    /// Download this package's binaries even though --binaries is given
    #[arg(long, value_name = "PACKAGE", value_delimiter = ',')]
    download: Vec<String>,

    #[command(flatten)]
    versions: VersionArgs,

    /// The architectures: amd64, arm64, ppc64le or s390x [default: each one that has binaries; for downloads, this
    /// machine's]
    #[arg(long, value_delimiter = ',')]
    arch: Vec<Arch>,

    /// Build only these packages [default: each one that has binaries, except those named kube-*]
    #[arg(long, value_delimiter = ',')]
    package: Vec<String>,

    /// Download Kubernetes from this mirror, which serves URL/release/vX.Y.Z/bin/linux/ARCH/NAME
    #[arg(long, value_name = "URL")]
    mirror: Option<String>,

    /// Refuse any download that differs from kubesmith.lock
    #[arg(long)]
    locked: bool,

    /// Do not use the network. Take downloads from the cache
    #[arg(long)]
    offline: bool,
}

impl InputArgs {
    pub fn choices(&self) -> Choices {
        Choices {
            binaries: self.binaries.clone(),
            download: self.download.clone(),
            versions: self.versions.0.clone(),
            arches: self.arch.clone(),
            packages: self.package.clone(),
            mirror: self.mirror.clone(),
            locked: self.locked,
            offline: self.offline,
            lock_file: None,
        }
    }
}

/// A `--ID-version` for each product.
#[derive(Clone)]
struct VersionArgs(Vec<(Product, VersionRequest)>);

impl clap::Args for VersionArgs {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(Product::all().map(|product| {
            let flag = clap::Arg::new(product.version_key()).long(product.version_key());
            let flag = flag.value_name("VERSION").help(product.version_help.clone());
            flag.value_parser(move |given: &str| product.request(given))
        }))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for VersionArgs {
    fn from_arg_matches(matches: &clap::ArgMatches) -> Result<Self, clap::Error> {
        let given =
            |product: Product| Some((product, matches.get_one(&product.version_key()).cloned()?));
        Ok(Self(Product::all().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &clap::ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}
