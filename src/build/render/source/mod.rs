//! One package, as it was rendered for each architecture, as a source package.

mod debian;
mod spec;

use std::collections::BTreeSet;

use minijinja::context;
use minijinja::value::Serde;

use super::docs::define_history;
use super::templates::{Budget, Templates};
use crate::base::error::{Error, Result};
use crate::config::Settings;
use crate::manifest::Uses;
use crate::model::{Content, Distro, Entry, Format, Package, Relation, Source, SourcePackage};

/// The same package for each of its architectures.
struct Variants<'a> {
    first: &'a Package,
    all: &'a [&'a Package],
}

pub fn source_package(
    settings: &Settings,
    source: &Source,
    distro: &Distro,
    all: &[&Package],
    budget: &Budget,
) -> Result<(SourcePackage, Uses)> {
    let variants = Variants { first: all[0], all };
    variants.check_alike()?;
    let mut templates = Templates::new(settings, &source.package, distro, budget)?;
    let Package { version, about, .. } = variants.first;
    define_history(variants.first, &mut templates);
    let arches = Vec::from_iter(all.iter().map(|it| it.arch_name()));
    templates.define(context! { version => &version.upstream, release => &version.release, about => Serde(about), arches });
    let (entries, binaries) = match distro.format {
        Format::Deb => {
            debian::folder(&variants, &super::revision(settings, source), &mut templates)?
        }
        Format::Rpm => (spec::files(&variants, &mut templates)?, None),
    };
    let (relations, needed_first, scripts, shared_folders) = Default::default();
    let package = Package {
        entries,
        relations,
        needed_first,
        scripts,
        shared_folders,
        ..variants.first.clone()
    };
    let arches = all.iter().map(|it| it.arch).collect();
    Ok((SourcePackage { package, arches, binaries }, templates.uses()))
}

fn is_blob(entry: &Entry) -> bool {
    matches!(entry.content(), Some(Content::Blob(_)))
}

impl<'a> Variants<'a> {
    fn refusal(&self, reason: impl std::fmt::Display) -> Error {
        let Package { name, format, .. } = self.first;
        Error::input(format!("a source package cannot express the {format} of {name}: {reason}"))
            .help("change the recipe, or build this package without --source")
            .about(name.span)
    }

    /// They may differ in their binaries and their dependencies alone.
    fn check_alike(&self) -> Result<()> {
        // The changelog has the date of the binaries.
        let is_compared = |it: &&Entry| !it.path.ends_with("/changelog.Debian.gz");
        let is_same = |a: &Entry, b: &Entry| match is_blob(a) && is_blob(b) {
            true => (&a.path, a.mode, a.role) == (&b.path, b.mode, b.role),
            false => a == b,
        };
        for other in &self.all[1..] {
            let [mut ours, mut theirs] =
                [self.first, other].map(|it| it.entries.iter().filter(is_compared));
            let odd = std::iter::from_fn(|| {
                Some((ours.next(), theirs.next())).filter(|it| *it != (None, None))
            })
            .find(|pair| !matches!(pair, (Some(a), Some(b)) if is_same(a, b)));
            let odd =
                odd.and_then(|(a, b)| a.into_iter().chain(b).map(|it| it.path.to_string()).min());
            if let Some(what) =
                odd.or((self.first.scripts != other.scripts).then(|| "a script".to_owned()))
            {
                return Err(self.refusal(format_args!(
                    "{what} differs between {} and {}",
                    self.first.arch, other.arch
                )));
            }
        }
        Ok(())
    }

    /// Each with the architectures that have it, unless all do.
    fn relations(&self) -> Vec<(&'a Relation, Vec<&'static str>)> {
        let relations = BTreeSet::from_iter(self.all.iter().flat_map(|it| &it.relations));
        let with_arches = |relation| {
            let arches = Vec::from_iter(
                self.all
                    .iter()
                    .filter(|it| it.relations.contains(relation))
                    .map(|it| it.arch_name()),
            );
            (relation, if arches.len() == self.all.len() { Vec::new() } else { arches })
        };
        relations.into_iter().map(with_arches).collect()
    }

    /// What each architecture has at the place of one of the first's entries.
    fn contents(&self, index: usize) -> impl Iterator<Item = (&'static str, Content)> {
        self.all
            .iter()
            .filter_map(move |it| Some((it.arch_name(), it.entries.get(index)?.content()?.clone())))
    }
}

/// Names for files that share one folder, of characters that no tool reads anything into.
#[derive(Default)]
struct FlatNames(BTreeSet<String>);

impl FlatNames {
    fn give(&mut self, entry: &Entry) -> String {
        let plain = entry
            .path
            .name()
            .replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "_");
        let plain = &plain.trim_start_matches(['.', '-'])
            [..plain.trim_start_matches(['.', '-']).len().min(80)];
        let name = if plain.is_empty() || self.0.contains(plain) {
            format!("{}~{plain}", self.0.len())
        } else {
            plain.to_owned()
        };
        self.0.insert(name.clone());
        name
    }
}
