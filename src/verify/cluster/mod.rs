//! A real cluster from the packages.

use std::path::Path;

use super::lab::Lab;
use super::report::Column;
use super::trial::Subject;
use crate::error::{Error, Result};

pub(super) fn run(_: &Lab, _: &[Subject], _: Option<&Path>) -> Result<Vec<Column>> {
    Err(Error::input("this scenario is not built yet"))
}
