//! `--set`, for the commands that build from the config.

#[derive(Clone, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct SetArgs {
    /// Change one key of the config for this run, as in package.agent.version=2.5.0
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub assignments: Vec<String>,
}
