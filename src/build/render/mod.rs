//! Recipe and templates in, `model::Package` out.

mod bounded;
mod docs;
mod files;
mod filters;
mod folders;
mod history;
mod linked;
mod relations;
mod scope;
mod scripts;
mod service;
mod source;
mod subscription;
mod templates;
mod users;
mod vars;
mod version;

use std::collections::BTreeMap;

use minijinja::context;

pub use source::source_package;
pub use templates::{Budget, TRIAL_ARGUMENT, serve_trials};
pub use version::{of as version, revision};

use crate::base::error::Result;
use crate::config::{Recipe, Settings};
use crate::manifest::{ServiceSettings, Uses};
use crate::model::{About, Distro, EARLIEST_TIMESTAMP, HistoryEntry, Package, PackageArch, Source};
use crate::node::kubelet::table::{NEWEST, OLDEST, Table};
use templates::Templates;

/// What came to light while a package was rendered.
pub struct Rendering {
    pub service: Option<ServiceSettings>,
    pub uses: Uses,
}

pub fn package(
    settings: &Settings,
    source: &Source,
    distro: &Distro,
    budget: &Budget,
) -> Result<(Package, Rendering)> {
    let mut templates = Templates::new(settings, &source.package, distro, budget)?;
    let definition = templates.definition;
    let name = settings.published_name(&source.package);
    let newest_binary = source.binaries.values().filter_map(|blob| blob.facts.as_ref()?.date).max();
    version::check_clean(settings, source)?;
    let version = version::of(settings, source, distro);
    let arch =
        definition.recipe.arch.as_ref().map_or(PackageArch::Only(source.arch), |it| it.value);
    templates.define(context! { systemd_version => distro.systemd_version });
    if let Some(minor) = source.kubernetes_minor.filter(|_| settings.is_per_minor(&source.package))
    {
        let pause_image = Table::of(minor.clamp(OLDEST, NEWEST)).map(|it| it.pause_image);
        templates.define(context! { kubernetes_minor => minor.to_string(), pause_image });
    }
    subscription::define(&mut templates, source);
    let service = service::resolve(&mut templates)?;
    templates.define(context! {
        version => &version.upstream,
        release => &version.release,
        arch => arch.to_string(),
        service => minijinja::value::Serde(&service),
    });

    let timestamp = settings.source_date_epoch.or(newest_binary).unwrap_or(EARLIEST_TIMESTAMP);
    let history = history::of(settings, &definition.recipe, source, distro, timestamp)?;
    let mut package = Package {
        format: distro.format,
        name: definition
            .recipe
            .name
            .clone()
            .unwrap_or(definition.span.around(source.package.clone())),
        arch,
        about: about(settings, &definition.recipe, name, &history),
        history,
        license_text: definition.license_text.clone(),
        relations: relations::relations(settings, &definition.recipe, source, distro, &version)?,
        needed_first: users::tools(&definition.recipe, distro.format),
        version,
        scripts: BTreeMap::new(),
        shared_folders: Vec::new(),
        entries: files::entries(&templates, source)?,
        timestamp,
    };
    users::add_homes(&definition.recipe, &mut package.entries);
    if let Some(service) = &service {
        service::complete(service, &templates, &mut package.entries)?;
    }
    if settings.conventions.tends_folders() {
        package.entries.extend(folders::tmpfiles(&package, &mut templates)?);
        package.shared_folders = folders::shared(&package, distro, settings.conventions);
    }
    package.scripts = scripts::scripts(&package, &mut templates)?;
    docs::add(&mut package, &mut templates)?;
    package.shared_folders.retain(|path| package.entries.iter().all(|entry| entry.path != *path));
    package.entries.sort_by(|a, b| a.path.cmp(&b.path));
    Ok((package, Rendering { service, uses: templates.uses() }))
}

fn about(settings: &Settings, recipe: &Recipe, name: &str, history: &[HistoryEntry]) -> About {
    let summary = recipe.summary.as_deref().unwrap_or(name);
    About {
        summary: summary.to_owned(),
        description: recipe.description.as_deref().unwrap_or(summary).to_owned(),
        maintainer: settings.maintainer.clone(),
        vendor: settings.vendor.clone().unwrap_or_default(),
        license: recipe.license.as_deref().unwrap_or("NOASSERTION").to_owned(),
        homepage: recipe.homepage.as_deref().unwrap_or_default().to_owned(),
        changelog: history.first().map(|it| it.lines().join("\n")).unwrap_or_default(),
    }
}
