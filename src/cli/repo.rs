use std::path::PathBuf;

use super::Outcome;
use super::changes::{ChangeArgs, Publishing};
use super::sign::{KeyArgs, no_key};
use crate::base::error::Result;
use crate::base::ui::Ui;
use crate::config::Config;
use crate::model::{BaseUrl, ChannelPattern};
use crate::release::repo::{self, Import, PublishRequest, Resign, Selector, Signing};
use crate::release::sign::BuildFolder;

/// Add packages to static apt and yum repositories
///
/// Each channel has one repository for each distro, such as REPO/v1.34/debian12/deb or REPO/v1.34/el9/rpm. Older
/// versions stay. The key signs the indexes, and any rpm that it has not signed yet.
///
/// A change that would hurt subscribers is refused with exit 1, and nothing is written.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  kubesmith repo dist --out repo --key key.asc --base-url https://packages.example.org
  kubesmith repo --out repo --key key.asc --remove kubelet=1.34.3")]
pub struct Args {
    /// Folders that `build` wrote
    #[arg(value_name = "DIR", required_unless_present_any = ["remove", "restore", "resign", "import"])]
    dirs: Vec<PathBuf>,

    /// The folder to serve, or s3://BUCKET/PREFIX
    #[arg(long, value_name = "REPO")]
    out: PathBuf,

    /// Work in this channel, such as testing/{minor} [default for new packages: the config's, else their minor]
    #[arg(long, value_name = "NAME")]
    channel: Option<ChannelPattern>,

    /// The URL at which REPO is served. With it, the command prints how a node subscribes
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,

    /// If a package is already published with other bytes, keep the published one and go on
    #[arg(long)]
    skip_existing: bool,

    /// Withdraw a version, such as kubelet=1.34.3, or one revision, such as kubelet=1.34.3-2, from every channel or from --channel
    #[arg(long, value_name = "PACKAGE=VERSION", value_delimiter = ',')]
    remove: Vec<Selector>,

    /// Offer a withdrawn or pruned version again. If its file has been deleted, also give its build folder
    #[arg(long, value_name = "PACKAGE=VERSION", value_delimiter = ',')]
    restore: Vec<Selector>,

    /// Publish a deb or rpm that kubesmith did not build
    #[arg(long, value_name = "FILE", requires = "distro")]
    import: Vec<PathBuf>,

    /// The distros that --import is for. A deb goes to the deb distros among them, and an rpm to the others
    #[arg(long, value_name = "ID", value_delimiter = ',', requires = "import")]
    distro: Vec<String>,

    /// Sign everything again, after the key was extended or replaced. Name a replaced key with --old-key
    #[arg(long)]
    resign: bool,

    #[command(flatten)]
    key: KeyArgs,

    #[command(flatten)]
    change: ChangeArgs,
}

pub(super) fn run(args: Args, config: &Config, ui: &Ui) -> Result<Outcome> {
    // Not left to clap, which would quote a password in it.
    let base_url: Option<BaseUrl> = args.base_url.as_deref().map(str::parse).transpose()?;
    let signer = args.key.signer(ui)?;
    if args.resign && signer.is_none() && !args.change.dry_run {
        return Err(no_key("--resign"));
    }
    let folders = args.dirs.iter().map(|folder| BuildFolder::open(folder, signer.as_ref(), ui));
    let distros = Vec::from_iter(args.distro.into_iter().map(Into::into));
    let request = PublishRequest {
        folders: &folders.collect::<Result<Vec<_>>>()?,
        imports: &args.import.iter().map(|it| Import::open(it)).collect::<Result<Vec<_>>>()?,
        distros: &if distros.is_empty() {
            Vec::new()
        } else {
            config.distros()?.select(&distros)?
        },
        channel: args.channel.as_ref(),
        skip_existing: args.skip_existing,
        withdrawals: &args.remove,
        restorations: &args.restore,
    };
    let resign = match &args.channel {
        _ if !args.resign => Resign::Nothing,
        Some(pattern) => Resign::Channels(pattern),
        None => Resign::Everything,
    };
    let signing = Signing { signer: signer.as_ref(), resign };
    let publishing = Publishing { root: &args.out, signing, base_url: base_url.as_ref(), config };
    args.change.run(publishing, ui, &|workplace| repo::publish(&request, workplace))
}
