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
/// Each channel and distro gets its own, as REPO/v1.34/debian12/deb or REPO/v1.34/el9/rpm. Older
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

    /// Where REPO is served; prints what a node needs to subscribe
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,

    /// Keep a published file when a different one has its name, rather than fail
    #[arg(long)]
    skip_existing: bool,

    /// Withdraw a version, such as kubelet=1.34.3, or one revision, such as kubelet=1.34.3-2, from every channel or from --channel
    #[arg(long, value_name = "PACKAGE=VERSION", value_delimiter = ',')]
    remove: Vec<Selector>,

    /// Offer a withdrawn or pruned version again; give its build folder if the store no longer has it
    #[arg(long, value_name = "PACKAGE=VERSION", value_delimiter = ',')]
    restore: Vec<Selector>,

    /// Add someone else's deb or rpm
    #[arg(long, value_name = "FILE", requires = "distro")]
    import: Vec<PathBuf>,

    /// The distros that --import is for; each file goes to those of its format
    #[arg(long, value_name = "ID", value_delimiter = ',', requires = "import")]
    distro: Vec<String>,

    /// Renew every signature, after the key was extended or replaced; name a replaced key with --old-key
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
