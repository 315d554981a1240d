use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::changes::{AllowArgs, ChangeArgs, Publishing, Work, read_keys};
use super::sign::KeyArgs;
use super::{Outcome, past, terminal};
use crate::base::error::{Error, Result};
use crate::base::escape::{one_line, printable};
use crate::base::ui::{self, Ui};
use crate::config::Config;
use crate::manifest::test_record::Standing;
use crate::model::{ChannelPattern, Period, SnapshotName};
use crate::release::channel::{self, Checkup, Inventory, ListedPackage, Promotion, Soak};
use crate::release::gate::Gate;
use crate::release::repo::{Resign, Selector, Signing};
use crate::release::served;
use crate::release::store::{Access, RepoStore};

/// Inspect, check, promote, prune, snapshot and roll back the channels of a repository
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
    /// Show the channels, distros, packages and versions, and where each was verified
    #[command(after_help = "Example:\n  kubesmith channel list repo")]
    List {
        #[command(flatten)]
        scope: ChannelScope,

        /// Print JSON
        #[arg(long)]
        json: bool,
    },

    /// Check every file, index and signature, and the rules of the gate. Exit 1 on a fault
    ///
    /// In place of REPO, it takes the URL of one flat apt or yum repository, which may be anyone's.
    /// It then reads that over HTTP, as a node of --distro would.
    #[command(after_help = "\
Example:
  kubesmith channel check repo --public-key public.asc
  kubesmith channel check https://packages.example.org/v1.34/el9/rpm --distro el9 --public-key public.asc")]
    Check {
        #[command(flatten)]
        scope: ChannelScope,

        /// When you give a URL, the distro of the nodes that use that repository
        #[arg(long, value_name = "ID", conflicts_with = "channel")]
        distro: Option<String>,

        /// Trust this public key, as well as the config's `public-keys`. May be repeated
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

    /// Copy packages, and their dependencies, from one channel to another
    #[command(
        after_help = "Example:\n  kubesmith channel promote repo --from testing --to stable kubelet=1.34.3 --key key.asc"
    )]
    Promote {
        #[command(flatten)]
        scope: ChannelScope,

        /// The packages to promote, such as kubelet=1.34.3 [default: all]
        #[arg(value_name = "PACKAGE=VERSION", value_delimiter = ',')]
        packages: Vec<Selector>,

        /// The channel to copy from. A name with {minor} in it means one channel for each minor
        #[arg(long, value_name = "NAME")]
        from: ChannelPattern,

        /// The channel to copy to
        #[arg(long, value_name = "NAME")]
        to: ChannelPattern,

        /// Promote only the packages that have been in --from for this long, such as 36h or 3d
        #[arg(long, value_name = "LENGTH")]
        older_than: Option<Period>,

        #[command(flatten)]
        writing: WritingArgs,
    },

    /// Remove old versions, and keep each package's newest ones with their dependencies
    ///
    /// The old versions leave the indexes at once. A run a day or more later deletes their files.
    #[command(after_help = "Example:\n  kubesmith channel prune repo --keep 3 --key key.asc")]
    Prune {
        #[command(flatten)]
        scope: ChannelScope,

        /// How many versions of each package to keep. Each revision counts as one
        #[arg(long, value_name = "N")]
        keep: NonZeroUsize,

        #[command(flatten)]
        writing: WritingArgs,
    },

    Log(past::LogArgs),

    Diff(past::DiffArgs),

    /// Freeze a copy of a channel, which is served at snapshots/NAME/CHANNEL
    ///
    /// The snapshot holds every package but kube-repo, and its list of packages never changes.
    #[command(
        after_help = "Example:\n  kubesmith channel snapshot repo --channel v1.34 --name tuesday --key key.asc"
    )]
    Snapshot {
        #[command(flatten)]
        subject: NamedChannel,

        /// The snapshot's name, made of letters, digits, `.`, `_`, `-` and `:`
        #[arg(long)]
        name: SnapshotName,

        #[command(flatten)]
        writing: WritingArgs,
    },

    /// Put a channel back as it was at an earlier time, or when a snapshot was taken
    ///
    /// kube-repo stays as it is, and no withdrawn package comes back. A package that the rollback takes out stays
    /// out until `repo --restore`. The command prints what to run on nodes that have already upgraded.
    #[command(
        after_help = "Example:\n  kubesmith channel rollback repo --channel v1.34 --to tuesday --key key.asc"
    )]
    Rollback {
        #[command(flatten)]
        subject: NamedChannel,

        /// A snapshot, or a time such as '2026-03-17 14:30' (UTC) or '3d ago'
        #[arg(long, value_name = "NAME|TIME")]
        to: String,

        #[command(flatten)]
        writing: WritingArgs,
    },

    /// Delete a channel or a snapshot, with its log and all its files
    #[command(
        after_help = "Example:\n  kubesmith channel remove repo --channel snapshots/tuesday --key key.asc"
    )]
    Remove {
        #[command(flatten)]
        subject: NamedChannel,

        #[command(flatten)]
        writing: WritingArgs,
    },
}

#[derive(clap::Args)]
struct ChannelScope {
    /// A folder that `repo` wrote, or s3://BUCKET/PREFIX
    repo: PathBuf,

    /// Work only on this channel. A name with {minor} in it means one channel for each minor [default: all]
    #[arg(long, value_name = "NAME")]
    channel: Option<ChannelPattern>,
}

#[derive(clap::Args)]
struct NamedChannel {
    /// A folder that `repo` wrote, or s3://BUCKET/PREFIX
    repo: PathBuf,

    /// The channel. A name with {minor} in it means one channel for each minor
    #[arg(long, value_name = "NAME")]
    channel: ChannelPattern,
}

#[derive(clap::Args)]
struct WritingArgs {
    #[command(flatten)]
    key: KeyArgs,

    #[command(flatten)]
    change: ChangeArgs,
}

pub(super) fn run(args: Args, config: &Config, ui: &Ui) -> Result<Outcome> {
    let write = |root: &Path, writing: &WritingArgs, work: Work<'_>| {
        let signer = writing.key.signer(ui)?;
        let signing = Signing { signer: signer.as_ref(), resign: Resign::Nothing };
        writing.change.run(Publishing { root, signing, base_url: None, config }, ui, work)
    };
    match &args.verb {
        ChannelVerb::List { scope, json } => {
            let all = channel::list(
                &RepoStore::open(&scope.repo, Access::Read, ui)?,
                scope.channel.as_ref(),
                ui,
            )?;
            match json {
                true => terminal::print_json(&json!({ "repositories": all }))?,
                false => terminal::print(printable(&ui::table(&Vec::from_iter(
                    all.iter().flat_map(rows),
                ))))?,
            }
            Ok(Outcome::Done)
        }
        ChannelVerb::Check { scope, distro, public_key, allow, strict, json } => {
            let gate = Gate::new(config, &allow.rules, read_keys("--public-key", public_key)?)?;
            let checkups = check(scope, distro.as_deref(), &gate, config, ui)?;
            report(&checkups, *strict, *json, ui)
        }
        ChannelVerb::Promote { scope, packages, from, to, older_than, writing } => {
            let soak = Soak { older_than: *older_than, awaits_verify: false };
            let promotion = Promotion { from, to, only: scope.channel.as_ref(), packages, soak };
            write(&scope.repo, writing, &|workplace| channel::promote(&promotion, workplace))
        }
        ChannelVerb::Prune { scope, keep, writing } => write(&scope.repo, writing, &|workplace| {
            channel::prune(*keep, scope.channel.as_ref(), &Default::default(), workplace)
        }),
        ChannelVerb::Log(args) => past::log(args, ui),
        ChannelVerb::Diff(args) => past::diff(args, ui),
        ChannelVerb::Snapshot { subject, name, writing } => {
            write(&subject.repo, writing, &|workplace| {
                channel::snapshot(&subject.channel, name, workplace)
            })
        }
        ChannelVerb::Rollback { subject, to, writing } => {
            write(&subject.repo, writing, &|workplace| {
                channel::rollback(&subject.channel, to, workplace)
            })
        }
        ChannelVerb::Remove { subject, writing } => {
            write(&subject.repo, writing, &|workplace| channel::remove(&subject.channel, workplace))
        }
    }
}

/// One for each package, and more where its files were not all verified alike.
fn rows(Inventory { channel, distro, packages, .. }: &Inventory) -> Vec<Vec<String>> {
    let place = vec![channel.to_string(), distro.to_string()];
    if packages.is_empty() {
        return vec![place];
    }
    let mut groups = BTreeMap::<_, Vec<&ListedPackage>>::new();
    let has_records = packages.iter().any(|listed| !listed.runs.is_empty());
    for listed in packages {
        let proof = if has_records { proof(listed) } else { String::new() };
        groups.entry((&listed.package, proof)).or_default().push(listed);
    }
    let mut rows = Vec::new();
    for ((package, proof), files) in groups {
        let mut versions = Vec::from_iter(files.iter().map(|it| &*it.version));
        versions.dedup();
        let arches = Vec::from_iter(BTreeSet::from_iter(files.iter().map(|it| &*it.arch)));
        let cells = vec![package.clone(), arches.join(","), versions.join(" "), proof];
        rows.push([place.clone(), cells].concat());
    }
    rows
}

fn proof(listed: &ListedPackage) -> String {
    match &listed.verified {
        Standing::Unverified => "not verified".to_owned(),
        Standing::Failed(scenarios) => {
            format!("FAILED {}", Vec::from_iter(scenarios.iter().cloned()).join(", "))
        }
        Standing::Passed => {
            let hosts = listed.runs.installs().map(|run| {
                let role = if run.stand_in { "a stand-in, " } else { "" };
                format!("{role}{}", one_line(&run.os))
            });
            format!("verified on {}", Vec::from_iter(BTreeSet::from_iter(hosts)).join(" and "))
        }
    }
}

fn check(
    scope: &ChannelScope,
    distro: Option<&str>,
    gate: &Gate,
    config: &Config,
    ui: &Ui,
) -> Result<Vec<Checkup>> {
    let spec = &config.file.repository;
    let url = scope.repo.to_str().filter(|repo| served::is_url(repo));
    match (url, distro) {
        (Some(url), Some(id)) => match &config.distros()?.select(&[id.to_owned().into()])?[..] {
            [distro] => Ok(vec![served::check_url(url, distro, gate, spec, ui)?]),
            _ => Err(Error::input("a URL is checked for one distro at a time")),
        },
        (Some(_), None) => Err(Error::input("a URL needs --distro")
            .help("name the distro of the nodes that use it, such as debian12 or el9")),
        (None, Some(_)) => Err(Error::input("--distro is for a URL")
            .help("a folder or a bucket records each repository's distro")),
        (None, None) => {
            let store = RepoStore::open(&scope.repo, Access::Read, ui)?;
            channel::check(&store, scope.channel.as_ref(), gate, spec, ui)
        }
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
