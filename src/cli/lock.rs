use super::inputs::InputArgs;
use super::{Outcome, SetArgs, terminal};
use crate::base::error::{Error, Result};
use crate::base::escape::printable;
use crate::base::ui::{self, Ui};
use crate::build::lock::{LockReport, LockRequest, ReleasePin, lock};
use crate::config::Config;

/// Pin the version and digest of every download in kubesmith.lock
///
/// A minor such as 1.34 moves to its newest patch, and the command lists what changed. It exits 1,
/// and leaves the lock as it is, if a version that is pinned now has another digest.
///
/// With --locked, check the file against these inputs and leave it as it is.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  kubesmith lock --kubernetes-version 1.34 --arch amd64,arm64")]
pub struct Args {
    /// Accept a new digest for a version that is already pinned
    #[arg(long, conflicts_with = "locked")]
    repin: bool,

    /// List what would change, but download and write nothing
    #[arg(long)]
    dry_run: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    pub(super) set: SetArgs,

    #[command(flatten)]
    inputs: InputArgs,
}

pub(super) fn run(args: Args, config: &Config, ui: &Ui) -> Result<Outcome> {
    let request = LockRequest {
        choices: args.inputs.choices(),
        releases: args.inputs.release.clone(),
        repin: args.repin,
        dry_run: args.dry_run,
    };
    let report = lock(config, &request, ui)?;
    if report.downloads.is_empty() {
        return Err(Error::input("there is nothing to lock, as nothing is downloaded")
            .help("with --binaries, only the packages that --download names are downloaded"));
    }
    if args.json {
        terminal::print_json(&report)?;
    } else if !report.refused {
        terminal::print(printable(&summary(&report, args.dry_run)))?;
    }
    if report.refused {
        terminal::report(&report.refusal());
        return Ok(Outcome::Fault);
    }
    Ok(Outcome::Done)
}

fn summary(report: &LockReport, is_dry_run: bool) -> String {
    let rows: Vec<_> = report.downloads.iter().map(cells).collect();
    let table = ui::table(&rows);
    let path = report.path.display();
    let verb = if is_dry_run { "would pin" } else { "pins" };
    let mut text = format!("{table}\n\n{path} {verb} {}", ui::count(rows.len(), "download"));
    if report.changes.is_empty() {
        return text + ", as before.";
    }
    text += &format!(", with {}:", ui::count(report.changes.len(), "change"));
    text.extend(report.changes.iter().map(|change| format!("\n  {change}")));
    text
}

fn cells(ReleasePin { release, pin }: &ReleasePin) -> Vec<String> {
    let mut cells = Vec::from_iter(release.as_ref().map(ToString::to_string));
    cells.push(pin.item.package.to_string());
    cells.push(pin.item.version.to_string());
    cells.push(pin.item.arch.to_string());
    cells.push(pin.sha256.to_string());
    cells
}
