//! Lays a release's table over the config file, and `--set` over both.

use std::collections::BTreeMap;

use super::assignment::Assignment;
use super::builtin;
use super::table::Table;
use crate::base::error::{Error, Result};
use crate::model::{PackageName, ReleaseName};

/// Each one is a copy of the whole config, and a build of its own.
const MOST_RELEASES: usize = 100;

pub struct Layers {
    /// The file without its `[release.NAME]` tables.
    pub base: Table,
    pub releases: BTreeMap<ReleaseName, Table>,
}

impl Layers {
    pub fn merge(mut base: Table, assignments: &[Assignment]) -> Result<Self> {
        let tables = base.tables_under::<ReleaseName>("release")?;
        if let Some(name) = tables.keys().nth(MOST_RELEASES) {
            let message = format!(
                "the config has {} [release.NAME] tables, and the limit is {MOST_RELEASES}",
                tables.len()
            );
            return Err(Error::input(message).help("split it into several files").about(name.span));
        }
        base.remove(&["release"]);
        let mut releases = BTreeMap::new();
        for (name, table) in tables {
            let mut release = base.clone();
            release.overlay(table);
            releases.insert(name.value, release);
        }

        let mut layers = Self { base, releases };
        // One that names a release beats one for them all, whichever was given first.
        let (for_all, for_one): (Vec<_>, Vec<_>) =
            assignments.iter().partition(|it| it.name_under("release").is_none());
        for assignment in for_all.into_iter().chain(for_one) {
            layers.assign(assignment)?;
        }
        Ok(layers)
    }

    /// It makes no new release or package, since a misspelt name would then be built without a word.
    fn assign(&mut self, assignment: &Assignment) -> Result<()> {
        assignment.check_names_one_key()?;
        if let Some(name) = assignment.name_under("release")
            && !self.releases.contains_key(name.as_str())
        {
            return Err(unknown_release(name, self.releases.keys()).about(name.span));
        }
        let releases = self.releases.iter_mut().map(|(name, table)| (Some(&**name), table));
        let mut is_applied = false;
        let mut unknown_package = None;
        for (release, table) in releases.chain([(None, &mut self.base)]) {
            let Some(assignment) = assignment.within(release) else {
                continue;
            };
            match assignment.name_under("package") {
                Some(name) if !has_package(table, name) => {
                    unknown_package = Some(no_such_package(table, name)?.about(name.span));
                }
                _ => {
                    assignment.apply_to(table)?;
                    is_applied = true;
                }
            }
        }
        match unknown_package {
            Some(error) if !is_applied => Err(error),
            _ => Ok(()),
        }
    }
}

pub fn unknown_release<'a>(name: &str, known: impl Iterator<Item = &'a ReleaseName>) -> Error {
    let known: Vec<&str> = known.map(|name| &**name).collect();
    let error = Error::input(format!("the config has no [release.{name}]"));
    if known.is_empty() { error } else { error.suggest(name, known) }
}

fn has_package(table: &Table, name: &str) -> bool {
    builtin::is_built_in(name) || table.get(&["package", name]).is_some()
}

fn no_such_package(table: &Table, name: &str) -> Result<Error> {
    let own = table.tables_under::<PackageName>("package")?;
    let own = own.keys().map(|name| &*name.value).filter(|name| !builtin::is_built_in(name));
    let known = own.chain(builtin::RECIPES.iter().map(|(name, _)| *name));
    Ok(Error::input(format!("the config has no [package.{name}]")).suggest(name, known))
}
