use serde_json::json;

use super::Outcome;
use super::inputs::InputArgs;
use crate::config::{Config, Overrides, Settings};
use crate::download::{self, Pin};
use crate::error::Result;
use crate::escape::printable;
use crate::input::Gathering;
use crate::ui;

/// Pin the version and digest of every download in kubesmith.lock
///
/// With --locked, check the file against these inputs and leave it as it is.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  kubesmith lock --kubernetes-version 1.34 --arch amd64,arm64")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    inputs: InputArgs,
}

pub(super) fn run(args: Args, config: &Config) -> Result<Outcome> {
    let settings = Settings::resolve(config, Overrides::default())?;
    let wanted = args.inputs.resolve(config, &settings)?;
    let scratch = tempfile::tempdir()?;
    let request = Gathering::start(wanted, &settings, scratch.path())?.download_request();
    let pins = download::lock(&request)?;
    if args.json {
        ui::print_json(&json!({ "downloads": pins }))?;
    } else {
        let rows: Vec<_> = pins.iter().map(row).collect();
        let (table, count) = (ui::table(&rows), ui::count(pins.len(), "download"));
        let report = format!("{table}\n\n{} pins {count}.", request.lock_file.display());
        ui::print(printable(&report))?;
    }
    Ok(Outcome::Done)
}

fn row(pin: &Pin) -> Vec<String> {
    vec![
        pin.item.package.to_string(),
        pin.item.version.to_string(),
        pin.item.arch.to_string(),
        pin.sha256.to_string(),
    ]
}
