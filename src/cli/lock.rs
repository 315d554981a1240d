use std::iter::zip;

use serde::Serialize;
use serde_json::json;

use super::inputs::InputArgs;
use super::{Outcome, terminal};
use crate::base::error::Result;
use crate::base::escape::printable;
use crate::base::ui::{self, Ui};
use crate::build::download;
use crate::build::input::Gathering;
use crate::config::{Config, Overrides, Settings};
use crate::manifest::lock::{LOCK_FILE, Pin};
use crate::model::ReleaseName;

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
    pub(super) set: super::SetArgs,

    #[command(flatten)]
    inputs: InputArgs,
}

#[derive(Serialize)]
struct PinRow<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    release: Option<&'a ReleaseName>,
    #[serde(flatten)]
    pin: Pin,
}

pub(super) fn run(args: Args, config: &Config, ui: &Ui) -> Result<Outcome> {
    let (scratch, mut requests) = (tempfile::tempdir()?, Vec::new());
    for release in config.releases(&args.inputs.release)? {
        let mut settings = Settings::resolve(release, Overrides::default())?;
        let wanted = args.inputs.choices().resolve(release, &mut settings)?;
        requests.push(Gathering::start(wanted, &settings, scratch.path(), ui)?.download_request());
    }
    let pins = download::lock(&requests, &Vec::from_iter(config.release_names().cloned()), ui)?;
    let rows = zip(&requests, pins).flat_map(|(request, pins)| {
        pins.into_iter().map(|pin| PinRow { release: request.release.as_ref(), pin })
    });
    let rows = Vec::from_iter(rows);
    if args.json {
        terminal::print_json(&json!({ "downloads": rows }))?;
    } else {
        let table = ui::table(&Vec::from_iter(rows.iter().map(PinRow::cells)));
        let (path, count) = (config.resolve(LOCK_FILE), ui::count(rows.len(), "download"));
        terminal::print(printable(&format!("{table}\n\n{} pins {count}.", path.display())))?;
    }
    Ok(Outcome::Done)
}

impl PinRow<'_> {
    fn cells(&self) -> Vec<String> {
        let Pin { item, sha256, .. } = &self.pin;
        let cells = [
            item.package.to_string(),
            item.version.to_string(),
            item.arch.to_string(),
            sha256.to_string(),
        ];
        self.release.map(ToString::to_string).into_iter().chain(cells).collect()
    }
}
