//! `channel log` and `channel diff`, and what a soak and a rollback add to a report.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde_json::json;

use super::{Outcome, terminal};
use crate::base::error::Result;
use crate::base::escape::printable;
use crate::base::ui::{self, Ui};
use crate::model::ChannelPattern;
use crate::release::channel::{self, ChannelFile, Event};
use crate::release::repo::{Summary, Waiting};
use crate::release::store::{Access, RepoStore};

/// Show what has changed in each channel, when, and which key signed it
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  kubesmith channel log repo --channel stable/v1.34
  kubesmith channel log repo --channel stable/v1.34 --at '2026-03-17 14:30'")]
pub struct LogArgs {
    /// A folder that `repo` wrote, or s3://BUCKET/PREFIX
    repo: PathBuf,

    /// Work only on this channel. A name with {minor} in it means one channel for each minor [default: all]
    #[arg(long, value_name = "NAME")]
    channel: Option<ChannelPattern>,

    /// Show the packages that were offered at this time, instead of the log. The time is in UTC unless it has an
    /// offset
    #[arg(long, value_name = "TIME")]
    at: Option<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Show what differs between two channels or snapshots, and exit 1 if anything does
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  kubesmith channel diff repo snapshots/tuesday/v1.34 v1.34
  kubesmith channel diff repo 'stable/{minor}' 'testing/{minor}'")]
pub struct DiffArgs {
    /// A folder that `repo` wrote, or s3://BUCKET/PREFIX
    repo: PathBuf,

    /// The first channel. A package that only it has is marked `-`
    #[arg(value_name = "A")]
    from: ChannelPattern,

    /// The second channel. A package that only it has is marked `+`
    #[arg(value_name = "B")]
    to: ChannelPattern,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn log(args: &LogArgs, ui: &Ui) -> Result<Outcome> {
    let store = &RepoStore::open(&args.repo, Access::Read, ui)?;
    let channel = args.channel.as_ref();
    if let Some(time) = &args.at {
        let files = channel::offered_at(store, channel, time)?;
        if args.json {
            terminal::print_json(&json!({ "offered": files }))?;
        } else {
            print_or(
                &ui::table(&rows(&files, |file| file.channel.to_string())),
                "nothing was offered",
            )?;
        }
        return Ok(Outcome::Done);
    }
    let events = channel::log(store, channel)?;
    if args.json {
        terminal::print_json(&json!({ "entries": events }))?;
    } else {
        terminal::print(printable(&Vec::from_iter(events.iter().map(describe)).join("\n\n")))?;
    }
    Ok(Outcome::Done)
}

fn describe(event: &Event) -> String {
    let Event { time, channel, deed, fingerprint, resigned, added, removed } = event;
    let resigned = if *resigned { " --resign" } else { "" };
    let key = fingerprint.as_ref().map_or("unsigned".to_owned(), |it| format!("key {it}"));
    let changes = [rows(removed, |_| "  -".into()), rows(added, |_| "  +".into())].concat();
    let text = format!("{time}  {channel}  {deed}{resigned}  {key}\n{}", ui::table(&changes));
    text.trim_end().to_owned()
}

pub(super) fn diff(args: &DiffArgs, ui: &Ui) -> Result<Outcome> {
    let store = &RepoStore::open(&args.repo, Access::Read, ui)?;
    let diff = channel::diff(store, &args.from, &args.to)?;
    if args.json {
        terminal::print_json(&diff)?;
    } else {
        let mut all = Vec::new();
        for (mark, files) in [("-", &diff.removed), ("+", &diff.added), ("!", &diff.changed)] {
            all.extend(rows(files, |file| format!("{mark} {}", file.channel)));
        }
        let mut text = ui::table(&all);
        if !diff.changed.is_empty() {
            text += "\nA `!` marks a file that has the same name in both, but other bytes.";
        }
        print_or(&text, "the two offer the same packages")?;
    }
    Ok(if diff.is_empty() { Outcome::Done } else { Outcome::Fault })
}

/// One for each version of a package, with its distros. `head` gives its first cell.
fn rows(files: &[ChannelFile], head: impl Fn(&ChannelFile) -> String) -> Vec<Vec<String>> {
    let mut distros = BTreeMap::<_, BTreeSet<&str>>::new();
    for file in files {
        let line = (head(file), &file.package, &file.common_version, file.reason);
        distros.entry(line).or_default().insert(&file.distro);
    }
    let mut rows = Vec::new();
    for ((head, package, version, reason), distros) in distros {
        let reason = reason.map(|it| it.to_string()).unwrap_or_default();
        let distros = Vec::from_iter(distros).join(",");
        rows.push(vec![head, package.clone(), version.clone(), distros, reason]);
    }
    rows
}

fn print_or(text: &str, if_empty: &str) -> Result<()> {
    terminal::print(printable(if text.is_empty() { if_empty } else { text }))
}

/// A line for each package that a promotion has held back, each after a line break.
pub(super) fn waiting(repositories: &[Summary]) -> String {
    let mut lines = Vec::new();
    for Summary { channel, waiting, .. } in repositories {
        for Waiting { package, version, until, .. } in waiting {
            let until = until.map_or("it is verified".to_owned(), |time| time.to_string());
            lines.push(format!("\n{package} {version} waits for {channel} until {until}"));
        }
    }
    // Each architecture has a file of its own.
    lines.dedup();
    lines.concat()
}

/// All but the commands are comments, so that a block can be pasted whole.
pub(super) fn downgrades(repositories: &[Summary]) -> String {
    let mut text = String::new();
    for Summary { channel, distro, downgrade, .. } in repositories {
        if !downgrade.is_empty() {
            text += &format!(
                "\n\n# A node of {channel} on {distro} that has upgraded must run this as root, and \
                 then restart what changed:\n{}",
                downgrade.join("\n# or\n")
            );
        }
    }
    text
}
