use serde_json::json;

use super::Outcome;
use crate::config::Config;
use crate::error::Result;
use crate::model::Distro;
use crate::ui;

/// List the distros that packages can be built for
#[derive(clap::Args)]
#[command(after_help = "Example:\n  kubesmith distros --json")]
pub struct Args {
    /// Report every key of every distro as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args, config: &Config) -> Result<Outcome> {
    let distros = config.distros()?;
    if args.json {
        ui::print_json(&json!({ "distros": distros.all() }))?;
    } else {
        let heading = ["ID", "FORMAT", "GLIBC", "COMPRESSORS", "ENVIRONMENT FILE", "ALIASES"]
            .map(str::to_owned);
        let rows: Vec<_> =
            std::iter::once(heading.to_vec()).chain(distros.all().iter().map(row)).collect();
        ui::print(ui::table(&rows))?;
    }
    Ok(Outcome::Done)
}

fn row(distro: &Distro) -> Vec<String> {
    vec![
        distro.id.to_string(),
        distro.format.to_string(),
        distro.glibc.to_string(),
        distro.compressors.iter().map(|it| it.name()).collect::<Vec<_>>().join(" "),
        format!("{}/kubelet", distro.env_dir),
        distro.aliases.iter().map(|it| &**it).collect::<Vec<_>>().join(" "),
    ]
}
