use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde_json::json;

use super::changes::{AllowArgs, ChangeArgs, Publishing, Work, read_keys};
use super::sign::KeyArgs;
use super::{Outcome, terminal};
use crate::base::error::Result;
use crate::base::escape::{one_line, printable};
use crate::base::ui::{self, Ui};
use crate::config::Config;
use crate::model::ChannelPattern;
use crate::release::channel::{self, Checkup, Inventory, ListedPackage, Promotion};
use crate::release::gate::Gate;
use crate::release::repo::{Resign, Selector, Signing};
use crate::release::store::{Access, RepoStore};

/// List, check, promote and prune the channels of a repository
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  kubesmith channel promote repo --from 'testing/{minor}' --to 'stable/{minor}' --key key.asc
  kubesmith channel check s3://packages/kubernetes")]
pub struct Args {
    #[command(subcommand)]
    verb: ChannelVerb,
}

#[derive(clap::Subcommand)]
enum ChannelVerb {
    /// Show the channels, distros, packages and versions
    #[command(after_help = "Example:\n  kubesmith channel list repo")]
    List {
        #[command(flatten)]
        scope: ChannelScope,

        /// Print JSON
        #[arg(long)]
        json: bool,
    },

    /// Exit 1 unless every file, index and signature is sound, and no rule of the gate is broken
    #[command(after_help = "Example:\n  kubesmith channel check repo --public-key public.asc")]
    Check {
        #[command(flatten)]
        scope: ChannelScope,

        /// A key that may have signed it, beside the config's `public-keys`; may be repeated
        #[arg(long, value_name = "FILE")]
        public_key: Vec<PathBuf>,

        #[command(flatten)]
        allow: AllowArgs,

        /// Fail on what could not be checked too, such as the signer when no key is trusted
        #[arg(long)]
        strict: bool,

        /// Print JSON
        #[arg(long)]
        json: bool,
    },

    /// Put the same bytes in another channel, with what they need
    #[command(
        after_help = "Example:\n  kubesmith channel promote repo --from testing --to stable kubelet=1.34.3 --key key.asc"
    )]
    Promote {
        #[command(flatten)]
        scope: ChannelScope,

        /// Such as kubelet=1.34.3 [default: all]
        #[arg(value_name = "PACKAGE=VERSION", value_delimiter = ',')]
        packages: Vec<Selector>,

        /// The channel that has them; with {minor}, each minor's
        #[arg(long, value_name = "NAME")]
        from: ChannelPattern,

        /// The channel that gets them
        #[arg(long, value_name = "NAME")]
        to: ChannelPattern,

        #[command(flatten)]
        writing: WritingArgs,
    },

    /// Keep each package's newest versions, and whatever those need
    ///
    /// The others leave the indexes at once. A run a day or more later deletes their files.
    #[command(after_help = "Example:\n  kubesmith channel prune repo --keep 3 --key key.asc")]
    Prune {
        #[command(flatten)]
        scope: ChannelScope,

        /// How many versions; each revision counts as one
        #[arg(long, value_name = "N")]
        keep: NonZeroUsize,

        #[command(flatten)]
        writing: WritingArgs,
    },
}

#[derive(clap::Args)]
struct ChannelScope {
    /// A folder that `repo` wrote, or s3://BUCKET/PREFIX
    repo: PathBuf,

    /// Only this channel; with {minor}, each minor's [default: all]
    #[arg(long, value_name = "NAME")]
    channel: Option<ChannelPattern>,
}

#[derive(clap::Args)]
struct WritingArgs {
    #[command(flatten)]
    key: KeyArgs,

    #[command(flatten)]
    change: ChangeArgs,
}

pub(super) fn run(args: Args, config: &Config, ui: &Ui) -> Result<Outcome> {
    let write = |scope: &ChannelScope, writing: &WritingArgs, work: Work<'_>| {
        let signer = writing.key.signer(ui)?;
        let signing = Signing { signer: signer.as_ref(), resign: Resign::Nothing };
        writing.change.run(
            Publishing { root: &scope.repo, signing, base_url: None, config },
            ui,
            work,
        )
    };
    match &args.verb {
        ChannelVerb::List { scope, json } => {
            let all = channel::list(
                &RepoStore::open(&scope.repo, Access::Read, ui)?,
                scope.channel.as_ref(),
            )?;
            match json {
                true => terminal::print_json(&json!({ "repositories": all }))?,
                false => terminal::print(printable(&ui::table(&Vec::from_iter(
                    all.iter().flat_map(rows),
                ))))?,
            }
            Ok(Outcome::Done)
        }
        ChannelVerb::Check { scope, public_key, allow, strict, json } => {
            let gate = Gate::new(config, &allow.rules, read_keys("--public-key", public_key)?)?;
            let store = RepoStore::open(&scope.repo, Access::Read, ui)?;
            let spec = &config.file.repository;
            let checkups = channel::check(&store, scope.channel.as_ref(), &gate, spec, ui)?;
            report(&checkups, *strict, *json, ui)
        }
        ChannelVerb::Promote { scope, packages, from, to, writing } => {
            let promotion = Promotion { from, to, only: scope.channel.as_ref(), packages };
            write(scope, writing, &|workplace| channel::promote(&promotion, workplace))
        }
        ChannelVerb::Prune { scope, keep, writing } => write(scope, writing, &|workplace| {
            channel::prune(*keep, scope.channel.as_ref(), workplace)
        }),
    }
}

fn rows(Inventory { channel, distro, packages, .. }: &Inventory) -> Vec<Vec<String>> {
    let place = [channel.to_string(), distro.to_string()];
    let row = |same: &[ListedPackage]| {
        let mut versions = Vec::from_iter(same.iter().map(|it| &*it.version));
        versions.dedup();
        let arches = BTreeSet::from_iter(same.iter().map(|it| &*it.arch));
        [
            &place[..],
            &[same[0].package.clone(), Vec::from_iter(arches).join(","), versions.join(" ")],
        ]
        .concat()
    };
    match packages.is_empty() {
        true => vec![place.to_vec()],
        false => packages.chunk_by(|a, b| a.package == b.package).map(row).collect(),
    }
}

fn report(checkups: &[Checkup], strict: bool, json: bool, ui: &Ui) -> Result<Outcome> {
    let passes = |it: &Checkup| it.findings.is_empty() && (!strict || it.unchecked.is_empty());
    let is_sound = checkups.iter().all(passes);
    for Checkup { path, allowed, .. } in checkups {
        allowed.iter().for_each(|finding| ui.warn(format_args!("{path}: {}", finding.headline())));
    }
    if json {
        terminal::print_json(&json!({ "sound": is_sound, "repositories": checkups }))?;
    } else {
        terminal::print(printable(&describe(checkups)))?;
    }
    Ok(if is_sound { Outcome::Done } else { Outcome::Fault })
}

fn describe(checkups: &[Checkup]) -> String {
    let mut text = String::new();
    for Checkup { path, findings, .. } in checkups {
        for finding in findings {
            text += &format!("{path}: {}\n", one_line(&finding.headline()));
            text.extend(finding.remedy.iter().map(|remedy| format!("  remedy: {remedy}\n")));
        }
    }
    if !text.is_empty() {
        text += "\n";
    }
    let row = |it: &Checkup| {
        let verdict = match it.findings.len() {
            0 => "sound".to_owned(),
            count => ui::count(count, "fault"),
        };
        let key = it.fingerprint.as_ref().map(|it| format!("key {it}"));
        vec![it.path.clone(), ui::count(it.packages, "package"), verdict, key.unwrap_or_default()]
    };
    text += &ui::table(&Vec::from_iter(checkups.iter().map(row)));

    // Most repositories share these.
    let unchecked = checkups.iter().flat_map(|it| &it.unchecked);
    let lines = unchecked.map(|it| format!("\nunchecked: {}: {}", it.rule, one_line(&it.reason)));
    text.extend(BTreeSet::from_iter(lines));
    text
}
