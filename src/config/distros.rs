//! The table of distros: pkg/distros.toml with the user's own laid over it.

use std::collections::{BTreeMap, BTreeSet};

use super::builtin;
use super::distro_spec::DistroSpec;
use super::table::Table;
use crate::base::error::{Error, Result, nearest};
use crate::base::span::Spanned;
use crate::model::{Distro, DistroId};

const DEFAULT: [&str; 4] = ["debian12", "debian13", "ubuntu24.04", "el9"];
/// The keys that tell one distro from another, which `inherits` leaves behind.
const NOT_INHERITED: [&str; 3] = ["name", "aliases", "dist-tag"];
const DEPTH_LIMIT: usize = 32;

type Tables = BTreeMap<Spanned<DistroId>, Table>;

#[derive(Default)]
pub struct Distros {
    all: Vec<Distro>,
    /// The keys of each, with those that it inherits.
    tables: BTreeMap<DistroId, Table>,
}

impl Distros {
    pub(super) fn new(own: &Tables) -> Result<Self> {
        let stock = Table::built_in(builtin::DISTROS)?;
        let stock = stock.tables(|| Error::machine("pkg/distros.toml holds more than tables"))?;
        // The built-in ones inherit from each other only to keep their file short,
        // so they are settled first: changing el9 must not change el8.
        let mut distros = Self::default();
        distros.add(&stock)?;
        distros.add(own)?;
        distros.all.sort_by_cached_key(|distro| {
            (distro.format, distro.id.is_any(), natural_order(&distro.id))
        });
        distros.check_names(own)?;
        Ok(distros)
    }

    pub fn all(&self) -> &[Distro] {
        &self.all
    }

    /// By id or alias, in any letter case.
    pub fn find(&self, given: &str) -> Result<&Distro> {
        let found = self.all.iter().find(|distro| distro.is_named(given));
        found.ok_or_else(|| {
            let error = Error::input(format!("unknown distro {given:?}"));
            let everything: Vec<&str> = self.all.iter().flat_map(Distro::names).collect();
            match nearest(given, &everything) {
                Some(_) => error.suggest(given, everything),
                None => error.suggest(given, self.all.iter().map(|distro| &*distro.id)),
            }
        })
    }

    /// Each once, in the table's order. `all` is every real one, and no names at all are the default four.
    pub fn select(&self, given: &[Spanned<String>]) -> Result<Vec<Distro>> {
        let mut wanted = BTreeSet::new();
        if given.is_empty() {
            wanted.extend(DEFAULT);
        }
        for name in given {
            if name.trim().eq_ignore_ascii_case("all") {
                let real = self.all.iter().filter(|distro| !distro.id.is_any());
                wanted.extend(real.map(|distro| &*distro.id));
            } else {
                wanted.insert(&self.find(name).map_err(|error| error.about(name.span))?.id);
            }
        }
        Ok(self.all.iter().filter(|distro| wanted.contains(&*distro.id)).cloned().collect())
    }

    fn add(&mut self, written: &Tables) -> Result<()> {
        let mut settled = Vec::new();
        for id in written.keys() {
            settled.push((id, self.with_inherited(id, written, 0)?));
        }
        for (id, table) in settled {
            let spec: DistroSpec = table.clone().read()?;
            let distro = spec.into_distro(id).map_err(|error| {
                let help = "set that key, or take it from another distro with `inherits`";
                error.context(format_args!("distro {id}")).help(help).about(id.span)
            })?;
            self.all.retain(|earlier| earlier.id != distro.id);
            self.all.push(distro);
            self.tables.insert(id.value.clone(), table);
        }
        Ok(())
    }

    /// The table of `id`, laid over that of its parent, or else of the built-in distro that it changes.
    fn with_inherited(
        &self,
        id: &Spanned<DistroId>,
        written: &Tables,
        depth: usize,
    ) -> Result<Table> {
        let mut own = written[id].clone();
        let Some(parent) = own.take::<Spanned<String>>("inherits")? else {
            let mut table = self.tables.get(&id.value).cloned().unwrap_or_default();
            table.overlay(own);
            return Ok(table);
        };
        if depth > DEPTH_LIMIT {
            let message =
                format!("distro {id} inherits in a circle, or more than {DEPTH_LIMIT} deep");
            return Err(Error::input(message).about(parent.span));
        }
        let is_parent =
            |other: &&Spanned<DistroId>| *other != id && other.eq_ignore_ascii_case(parent.trim());
        let mut table = match written.keys().find(is_parent) {
            Some(parent) => self.with_inherited(parent, written, depth + 1)?,
            None => {
                let parent = self.find(&parent).map_err(|error| error.about(parent.span))?;
                self.tables[&parent.id].clone()
            }
        };
        for key in NOT_INHERITED {
            table.remove(&[key]);
        }
        table.overlay(own);
        Ok(table)
    }

    fn check_names(&self, own: &Tables) -> Result<()> {
        let mut taken = BTreeSet::from(["all"]);
        let Some(name) = self.all.iter().flat_map(Distro::names).find(|name| !taken.insert(name))
        else {
            return Ok(());
        };
        let mut written: Vec<Spanned<DistroId>> = Vec::new();
        for table in own.values() {
            written.extend(table.clone().take::<Vec<_>>("aliases")?.unwrap_or_default());
        }
        written.extend(own.keys().cloned());
        let span = written.iter().find(|it| *it.value == *name).map(|it| it.span);
        Err(Error::input(format!("the distro name `{name}` is already taken"))
            .about(span.unwrap_or_default()))
    }
}

/// Puts el9 before el10.
fn natural_order(id: &str) -> (String, usize, String) {
    let family = id.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    (family.to_owned(), id.len(), id.to_owned())
}
