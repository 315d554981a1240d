use super::Outcome;
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct Args {}

pub(super) fn run(_: Args) -> Result<Outcome> {
    Err(Error::input("this command is not built yet"))
}
