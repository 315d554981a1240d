//! One assignment to a variable, in a unit or an environment file.

use super::traced::Traced;
use super::words::{Quoting, Words};
use crate::model::Origin;

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub value: Traced,
    pub origin: Origin,
    /// Set in an environment file, as opposed to a unit.
    pub is_from_file: bool,
}

impl Variable {
    /// What `$NAME` stands for in a command line.
    pub fn words(&self) -> impl Iterator<Item = Traced> {
        Words::new(&self.value, Quoting::Relaxed).flatten()
    }
}

pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
