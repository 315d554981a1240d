//! Decides which distros a run covers, and which image the user gave for each.

use std::collections::{BTreeMap, BTreeSet};

use super::Choice;
use super::packages::PackageFile;
use crate::base::error::{Error, Result};
use crate::base::ui::Ui;
use crate::config::Distros;
use crate::model::{Distro, DistroId, Format};

/// From `--image`.
pub fn images(
    choice: &Choice,
    table: &Distros,
    files: &[PackageFile],
    ui: &Ui,
) -> Result<BTreeMap<DistroId, String>> {
    let described = own_distros(files);
    let mut images = BTreeMap::new();
    for (name, reference) in &choice.images {
        let distro @ Distro { id, .. } = resolve(name, &described, table)?;
        if images.insert(id.clone(), reference.clone()).is_some_and(|other| other != *reference) {
            return Err(Error::input(format!("--image names two images for {id}"))
                .help("verify on each in a run of its own"));
        }
        if !files.iter().any(|file| file.is_for(distro)) {
            ui.warn(format_args!("--image {id}={reference} is unused, as no package is for {id}"));
        }
    }
    Ok(images)
}

/// The distros that the packages name.
fn own_distros(files: &[PackageFile]) -> Vec<Distro> {
    files.iter().filter_map(|it| it.distro.clone()).collect()
}

/// A distro to boot, and which of the packages that suit it go there.
pub struct Hosted {
    pub distro: Distro,
    /// Those of `any-deb` or `any-rpm`, which never share a node with the distro's own.
    pub takes_any: bool,
}

pub fn covered(choice: &Choice, table: &Distros, files: &[PackageFile]) -> Result<Vec<Hosted>> {
    let described = own_distros(files);
    let look_up = |name: &String| resolve(name, &described, table).cloned();
    let with_images = choice.images.iter().map(|(name, _)| look_up(name));
    let with_images: Vec<Distro> = with_images.collect::<Result<_>>()?;
    let by_flag: Vec<Distro> = if choice.names_distros() {
        choice.distros.iter().map(look_up).collect::<Result<_>>()?
    } else if choice.distros.is_empty() {
        Vec::new()
    } else {
        table.all().iter().filter(|distro| !distro.id.is_any()).cloned().collect()
    };
    let is_named = |id: &DistroId| by_flag.iter().any(|distro| distro.id == *id);
    let real_by_flag = without_any(&by_flag);
    let own = without_any(&described);
    let defaults = table.select(&[])?;

    let unnamed = formats_of(files.iter().filter(|file| file.distro.is_none()));
    let guessed = guess(&unnamed, &[&by_flag, &own, &with_images, &defaults]);
    let for_any = formats_of(files.iter().filter(|file| file.is_for_any_distro()));
    let any_hosts = guess(&for_any, &[&real_by_flag, &with_images, &defaults]);
    let mut found = Vec::new();
    for (distros, takes_any) in [(own, false), (guessed, false), (any_hosts, true)] {
        found.extend(distros.into_iter().map(|distro| Hosted { distro, takes_any }));
    }
    found.sort_by_key(|Hosted { distro, takes_any }| {
        let position = table.all().iter().position(|known| known.id == distro.id);
        (position, distro.id.clone(), *takes_any)
    });
    found.dedup_by_key(|hosted| (hosted.distro.id.clone(), hosted.takes_any));

    if choice.names_distros() {
        for wanted in &by_flag {
            if !found.iter().any(|hosted| hosted.names().contains(&wanted.id)) {
                let present = found.iter().flat_map(Hosted::names).map(|id| id.to_string());
                return Err(none_for(&wanted.id, present));
            }
        }
        found.retain(|hosted| hosted.names().iter().any(is_named));
    }
    Ok(found)
}

impl Hosted {
    /// Those by which `--distro` may ask for it.
    fn names(&self) -> Vec<DistroId> {
        let mut names = vec![self.distro.id.clone()];
        if self.takes_any {
            names.push(DistroId::any(self.distro.format));
        }
        names
    }

    pub fn its_own(&self, files: &[PackageFile]) -> Vec<PackageFile> {
        let is_its = |file: &&PackageFile| {
            file.is_for(&self.distro) && file.is_for_any_distro() == self.takes_any
        };
        files.iter().filter(is_its).cloned().collect()
    }
}

fn without_any(distros: &[Distro]) -> Vec<Distro> {
    distros.iter().filter(|distro| !distro.id.is_any()).cloned().collect()
}

fn formats_of<'a>(files: impl Iterator<Item = &'a PackageFile>) -> BTreeSet<Format> {
    files.map(|file| file.package.format).collect()
}

/// Where packages that name no one distro go: to the first of `choices` that has any of their format.
fn guess(formats: &BTreeSet<Format>, choices: &[&[Distro]]) -> Vec<Distro> {
    let mut guessed = Vec::new();
    for format in formats {
        let fits = |distro: &&Distro| distro.format == *format;
        let first = choices.iter().find(|choice| choice.iter().any(|distro| fits(&distro)));
        guessed.extend(first.into_iter().copied().flatten().filter(fits).cloned());
    }
    guessed
}

/// A manifest may describe a distro that the config file at hand does not.
fn resolve<'a>(name: &str, described: &'a [Distro], table: &'a Distros) -> Result<&'a Distro> {
    described.iter().find(|distro| distro.is_named(name)).map_or_else(|| table.find(name), Ok)
}

pub fn none_for(wanted: impl std::fmt::Display, present: impl Iterator<Item = String>) -> Error {
    let error = Error::input(format!("none of the packages is for {wanted}"));
    match Vec::from_iter(present.collect::<BTreeSet<_>>()).as_slice() {
        [] => error,
        present => error.help(format!("they are for {}", present.join(", "))),
    }
}
