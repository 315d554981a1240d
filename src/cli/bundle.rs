use std::path::PathBuf;

use indicatif::DecimalBytes;

use super::changes::{GateArgs, refuse};
use super::sign::{KeyArgs, no_key};
use super::{Outcome, terminal};
use crate::base::error::Result;
use crate::base::escape::printable;
use crate::base::ui::Ui;
use crate::config::Config;
use crate::model::{Arch, ChannelPattern, VersionRequest};
use crate::release::bundle::{self, BundleRequest, Bundled, Wish};

/// Pack the packages into one tar file, for a node that has no network
///
/// It holds a signed repository with kubelet, kubeadm, kubectl, crictl and what they need, the key,
/// any images, checksums and install.sh. The same inputs and key give the same bytes.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  kubesmith bundle dist --distro el9 --with kube-node --out node.tar --key key.asc
  kubesmith bundle repo --channel stable/v1.34 --distro el9 --out node.tar --key key.asc")]
pub struct Args {
    /// The folder that `build` wrote; with --channel, a repository's folder or s3://BUCKET/PREFIX
    #[arg(value_name = "DIR|REPO", default_value = "dist")]
    source: PathBuf,

    /// Take the published packages of this channel or snapshot
    #[arg(long, value_name = "NAME")]
    channel: Option<ChannelPattern>,

    /// The node's distro
    #[arg(long, value_name = "ID")]
    distro: String,

    /// The tar file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// The node's architecture. It is needed only if there are packages for several
    #[arg(long)]
    arch: Option<Arch>,

    /// The Kubernetes version, such as 1.34.3, or 1.34 for the newest patch on offer [default: the newest, if there
    /// is only one minor]
    #[arg(long, value_name = "VERSION")]
    kubernetes_version: Option<VersionRequest>,

    /// Also include this package, such as kube-node
    #[arg(long, value_name = "PACKAGE", value_delimiter = ',')]
    with: Vec<String>,

    /// A folder of image archives, which install.sh loads into containerd
    #[arg(long, value_name = "DIR")]
    images: Option<PathBuf>,

    #[command(flatten)]
    key: KeyArgs,

    #[command(flatten)]
    gate: GateArgs,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args, config: &Config, ui: &Ui) -> Result<Outcome> {
    let signer = &args.key.signer(ui)?.ok_or_else(|| no_key("a bundle"))?;
    let wish = Wish {
        distro: &args.distro,
        arch: args.arch,
        version: args.kubernetes_version.as_ref(),
        with: &args.with,
    };
    // Only a channel needs the config's keys, which a job that bundles a build folder may not have.
    let no_config = Config::default();
    let gate = &args.gate.gate(if args.channel.is_some() { config } else { &no_config })?;
    let bundled = bundle::bundle(
        &BundleRequest {
            source: &args.source,
            channel: args.channel.as_ref(),
            wish,
            images: args.images.as_deref(),
            out: &args.out,
            signer,
            gate,
        },
        ui,
    )?;
    let made = match bundled {
        Bundled::Written(made) => made,
        Bundled::Refused(refusals) => {
            if args.json {
                terminal::print_json(&serde_json::json!({ "refusals": refusals }))?;
            }
            return Ok(refuse(&refusals, &[]));
        }
    };
    if args.json {
        terminal::print_json(&made)?;
        return Ok(Outcome::Done);
    }
    let contents = made.packages.iter().map(|it| &**it).chain(made.images.iter().map(|it| &**it));
    let mut text = String::from_iter(contents.map(|it| format!("{it}\n")));
    text += &format!(
        "\nWrote {} ({}), signed with key {}.\n",
        args.out.display(),
        DecimalBytes(made.size),
        made.fingerprint
    );
    if !made.needs_from_distro.is_empty() {
        text += &format!(
            "The node must already have, from {}: {}.\n",
            made.distro,
            Vec::from_iter(made.needs_from_distro).join(", ")
        );
    }
    terminal::print(printable(&format!(
        "{text}Next: unpack it in an empty folder on the node, and run ./install.sh"
    )))?;
    Ok(Outcome::Done)
}
