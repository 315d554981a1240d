//! The maintainer scripts, and what their templates are told about the package.

use std::collections::BTreeMap;

use minijinja::context;
use minijinja::value::Serde;

use super::folders;
use super::templates::Templates;
use crate::base::error::{Error, Result};
use crate::config::{Definition, HookScript, UserSpec};
use crate::model::{Content, Entry, Format, Hook, Package, Role};

/// How many bytes of config files a script may hold.
const CONFIG_TEXTS_LIMIT: usize = 256 << 10;

/// A template that renders to nothing means that the package needs no such script.
pub fn scripts(package: &Package, templates: &mut Templates<'_>) -> Result<BTreeMap<Hook, String>> {
    templates.define(variables(package, templates));
    templates.define(additions(package, templates.definition)?);
    let format = package.format;
    let last = match format {
        Format::Deb => None,
        Format::Rpm => {
            templates.settings.conventions.has_posttrans().then_some(Hook::PostTransaction)
        }
    };
    let mut scripts = BTreeMap::new();
    for hook in [Hook::PreInstall, Hook::PostInstall, Hook::PreRemove, Hook::PostRemove]
        .into_iter()
        .chain(last)
    {
        let script = templates.render(&format!("{format}/{}", hook.name_in(format)))?;
        if !script.trim().is_empty() {
            scripts.insert(hook, script);
        }
    }
    check_kept(&scripts, package, templates.definition)?;
    Ok(scripts)
}

/// The variables for a recipe's users and hooks.
fn additions(package: &Package, definition: &Definition) -> Result<minijinja::Value> {
    let user = |it: &UserSpec| {
        let home = it.home.as_deref().map_or("/nonexistent", |home| home);
        context! { name => &**it.name, group => &**it.group(), home }
    };
    let hook = |it: &HookScript| {
        let knows_root = it.text.contains("DPKG_ROOT");
        Ok(context! { moment => Serde(it.moment), command => it.command()?, knows_root })
    };
    let owned = package.entries.iter().filter(|it| !it.is_roots());
    let owned =
        owned.map(|it| Vec::from([&*it.path, it.owner()[0], it.owner()[1]].map(str::to_owned)));
    Ok(context! {
        package_users => Vec::from_iter(definition.recipe.users().iter().map(user)),
        package_hooks => definition.hooks.iter().map(hook).collect::<Result<Vec<_>>>()?,
        hook_moments => Vec::from_iter(definition.hooks.iter().map(|it| minijinja::Value::from(Serde(it.moment)))),
        owned_files => Vec::from_iter(owned),
    })
}

/// A replaced script would otherwise drop them in silence.
fn check_kept(
    scripts: &BTreeMap<Hook, String>,
    package: &Package,
    definition: &Definition,
) -> Result<()> {
    let users = definition
        .recipe
        .users()
        .iter()
        .map(|it| Ok(("users", Hook::PreInstall, it.name.to_string())));
    let hooks = definition.hooks.iter().map(|it| Ok(("scripts", it.moment.hook(), it.command()?)));
    for (key, hook, text) in users.chain(hooks).collect::<Result<Vec<_>>>()? {
        if !scripts.get(&hook).is_some_and(|script| script.contains(&text)) {
            let name = format!("{}/{}", package.format, hook.name_in(package.format));
            return Err(Error::input(format!(
                "the template that replaces {name} leaves out the `{key}` of {}",
                package.name
            ))
            .help(format!("add {{% include \"{name}\" %}} to it"))
            .about(definition.span));
        }
    }
    Ok(())
}

fn variables(package: &Package, templates: &Templates<'_>) -> minijinja::Value {
    let paths = |keep: &dyn Fn(&Entry) -> bool| -> Vec<String> {
        let mut paths: Vec<_> =
            package.entries.iter().filter(|it| keep(it)).map(|it| it.path.to_string()).collect();
        paths.sort();
        paths
    };
    let is_unit = |entry: &Entry| {
        entry
            .path
            .parents()
            .any(|it| it == templates.distro.unit_dir || &*it == "/etc/systemd/system")
    };
    let mut owned = paths(&|entry| entry.is_folder() && !is_unit(entry));
    owned.extend(
        package.shared_folders.iter().filter(|it| folders::is_local(it)).map(ToString::to_string),
    );
    owned.sort();
    let retired = templates.definition.recipe.retired_config.iter().flatten();
    context! {
        folders => owned,
        state_folders => paths(&folders::holds_state),
        config_files => paths(&|entry| entry.role == Role::Config),
        config_texts => config_texts(package),
        retired_config => retired.map(|it| it.to_string()).collect::<Vec<_>>(),
        has_units => package.entries.iter().any(is_unit),
        state_dir => format!("/var/lib/kubesmith/{}", package.name),
        pending_dir => format!("/etc/systemd/system/kubesmith-{}-pending", package.name),
    }
}

/// The path and text of each config file that a script can hold. Anyone may read a script, so no private file is one.
fn config_texts(package: &Package) -> Vec<Vec<String>> {
    let mut texts = Vec::new();
    let mut room = CONFIG_TEXTS_LIMIT;
    for entry in package.entries.iter().filter(|it| it.role == Role::Config) {
        let Some(Content::Bytes(bytes)) = entry.content() else {
            continue;
        };
        let Ok(text) = str::from_utf8(bytes) else {
            continue;
        };
        if text.len() <= room && !text.contains('\0') && is_public(entry, package) {
            room -= text.len();
            texts.push(vec![entry.path.to_string(), text.to_owned()]);
        }
    }
    texts
}

/// Whether every user of a node may read it.
fn is_public(file: &Entry, package: &Package) -> bool {
    let is_above = |folder: &Entry| file.path.parents().any(|it| it == folder.path);
    let mut closed = package.entries.iter().filter(|it| it.is_folder() && it.mode & 0o001 == 0);
    file.mode & 0o004 != 0 && !closed.any(is_above)
}
