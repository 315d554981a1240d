use std::path::PathBuf;

use console::style;

use super::{Outcome, terminal};
use crate::base::error::Result;
use crate::base::escape::printable;
use crate::base::ui::{self, Ui};
use crate::config::Config;
use crate::release::reproduce::{
    self, Likeness, RebuiltFile, ReproduceRequest, Reproduction, WrongInput,
};

/// Rebuild the packages of a manifest, and check that their bytes are the same
///
/// Every setting comes from the manifest. A signed rpm is compared without its signatures. Exits 1
/// when an input or a package differs.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  kubesmith reproduce dist/manifest.json --binaries _output/bin --against repo")]
pub struct Args {
    /// The manifest.json that `build` wrote
    manifest: PathBuf,

    /// A binary, large file, folder or tarball that the build used. Whatever the build downloaded is downloaded
    /// again
    #[arg(long, value_name = "PATH")]
    binaries: Vec<PathBuf>,

    /// Also compare with the published packages under this folder
    #[arg(long, value_name = "DIR")]
    against: Option<PathBuf>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(mut args: Args, config: &Config, ui: &Ui) -> Result<Outcome> {
    if args.binaries.is_empty() {
        args.binaries = config.file.binaries.iter().map(|path| config.resolve(path)).collect();
    }
    let report = reproduce::reproduce(
        &ReproduceRequest {
            manifest: &args.manifest,
            binaries: &args.binaries,
            mirrors: &config.file.mirrors,
            against: args.against.as_deref(),
        },
        ui,
    )?;
    if args.json {
        terminal::print_json(&report)?;
    } else {
        terminal::print(describe(&report, args.against.is_some()))?;
    }
    Ok(if report.reproduced { Outcome::Done } else { Outcome::Fault })
}

fn describe(report: &Reproduction, has_published: bool) -> String {
    let rows: Vec<_> = report.files.iter().map(|file| row(file, has_published)).collect();
    let mut parts = vec![ui::table(&rows)];
    parts.extend(report.inputs.iter().map(wrong_input));
    parts.extend(report.files.iter().filter_map(difference));
    let identical = report.files.iter().filter(|file| file.status == Likeness::Identical);
    parts.push(format!(
        "reproduced {} of {}",
        identical.count(),
        ui::count(report.files.len(), "file")
    ));
    parts.join("\n\n")
}

fn row(file: &RebuiltFile, has_published: bool) -> Vec<String> {
    let status = match file.status {
        Likeness::Identical => style("identical").green(),
        Likeness::InputDiffers => style("input differs").red(),
        Likeness::Differs => style("differs").red(),
        Likeness::PublishedDiffers => style("published copy differs").red(),
    };
    let note = if has_published && file.published.is_empty() { "no published copy" } else { "" };
    vec![status.to_string(), printable(&file.path).into_owned(), note.to_owned()]
}

fn wrong_input(input: &WrongInput) -> String {
    let WrongInput { name, path, expected_sha256, found_sha256, .. } = input;
    let text = format!(
        "{path} is not the {name} that was packaged\n  {expected_sha256}  in the manifest\n  {found_sha256}  found"
    );
    printable(&text).into_owned()
}

fn difference(file: &RebuiltFile) -> Option<String> {
    if matches!(file.status, Likeness::Identical | Likeness::InputDiffers) {
        return None;
    }
    let rebuilt = file.rebuilt_sha256.as_deref().unwrap_or("no file of this name was");
    let mut text =
        format!("{}\n  {}  in the manifest\n  {rebuilt}  rebuilt", file.path, file.expected_sha256);
    text.extend(
        file.published.iter().map(|copy| format!("\n  {}  {}", copy.unsigned_sha256, copy.path)),
    );
    let diff = file.diff.as_ref().map(|diff| format!("\n{diff}"));
    Some(format!("{}{}", printable(&text), diff.unwrap_or_default()))
}
