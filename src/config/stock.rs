//! The built-in packages of pkg/, and the user's `[package.NAME]` laid over them.

use std::collections::BTreeMap;

use super::table::Table;
use super::{Definition, HookScript, Moment, Recipe, builtin};
use crate::base::error::{Error, Result};
use crate::base::span::Spanned;
use crate::model::PackageName;

/// The definition of a built-in package with the user's changes, or of a new one.
/// The files and scripts that `changes` names have not been read yet.
pub fn define(name: &Spanned<PackageName>, changes: Table) -> Result<Definition> {
    let text = builtin::RECIPES.iter().find(|(stock, _)| *stock == &*name.value);
    let mut table = Table::built_in(text.map_or("", |(_, text)| text))?;
    // The user's files and scripts join these, and do not replace them.
    let stock_files = table.take("files")?.unwrap_or_default();
    let scripts: BTreeMap<Moment, String> = table.take("scripts")?.unwrap_or_default();
    let hooks = scripts.into_iter().map(|(moment, path)| built_in_hook(moment, &path));
    // A format's list would otherwise hide the one that the user wrote for both.
    for list in ["depends", "recommends", "provides", "conflicts", "replaces"] {
        if changes.get(&[list]).is_some() {
            table.remove(&["deb", list]);
            table.remove(&["rpm", list]);
        }
    }
    table.overlay(changes);
    Ok(Definition {
        recipe: table.read()?,
        stock_files,
        hooks: hooks.collect::<Result<_>>()?,
        license_text: None,
        span: name.span,
    })
}

fn built_in_hook(moment: Moment, path: &str) -> Result<HookScript> {
    let found = builtin::HOOKS.iter().find(|(name, _)| *name == path);
    let (_, text) = found.ok_or_else(|| Error::machine(format!("pkg/{path} is not embedded")))?;
    Ok(HookScript { moment, text: (*text).to_owned() })
}

/// A built-in recipe conflicts with the distro's package of a name, such as `kubernetes`.
/// Once the user publishes a package under that name, it is no longer the distro's.
pub fn drop_conflicts_with(published: &[&str], recipe: &mut Recipe) {
    for conflicts in [&mut recipe.deb.conflicts, &mut recipe.rpm.conflicts].into_iter().flatten() {
        conflicts.retain(|conflict| {
            let is_users = conflict.span.range().is_some();
            is_users || conflict.alternatives.iter().all(|it| !published.contains(&&*it.name))
        });
    }
}

/// Refuses a version that would label a built-in package's binaries as something they may not be.
pub fn check_version(
    stock: &Definition,
    changes: &Recipe,
    name: &Spanned<PackageName>,
) -> Result<()> {
    let Some(product) = stock.recipe.version_from else {
        return Ok(());
    };
    // Binaries that state their version are checked against it.
    let is_checked = product.stamped && stock.needs_input();
    let span = match &changes.version {
        Some(version) if !is_checked => version.span,
        _ if changes.version_from.is_some_and(|other| other != product) => name.span,
        _ => return Ok(()),
    };
    let message =
        format!("{name} is a built-in package, which has the version of {}", product.name);
    let help = format!(
        "set `{}` at the top of the file, or give a package of your own another name",
        product.version_key()
    );
    Err(Error::input(message).help(help).about(span))
}
