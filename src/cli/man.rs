use std::path::PathBuf;

use clap::CommandFactory;

use super::{Cli, Outcome};
use crate::error::{Error, Result};
use crate::ui;

/// Print the manual page, or write one for each command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  kubesmith man --out man1")]
pub struct Args {
    /// Write kubesmith.1, kubesmith-build.1 and the rest here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    if let Some(folder) = args.out {
        fs_err::create_dir_all(&folder)?;
        clap_mangen::generate_to(Cli::command(), &folder)
            .map_err(|error| Error::machine(error).context(folder.display()))?;
    } else {
        let mut page = Vec::new();
        clap_mangen::Man::new(Cli::command()).render(&mut page)?;
        ui::print(String::from_utf8_lossy(&page).trim_end())?;
    }
    Ok(Outcome::Done)
}
