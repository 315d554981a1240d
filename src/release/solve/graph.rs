//! Which packages need which, and which keep each other out, on one architecture.

use std::collections::{BTreeMap, BTreeSet};

use super::installable::{Installable, alternatives};
use crate::model::{Format, Relation, RelationKind};

/// Packages go by their place among the listings. Those that write the same relation share it.
pub struct Graph<'a> {
    pub needs: Vec<Need<'a>>,
    pub bans: Vec<Ban>,
    /// One for each listing. That of another architecture has no edges.
    pub nodes: Vec<Node>,
}

pub struct Need<'a> {
    pub written: &'a Relation,
    /// Each alternative's in turn, newest first.
    pub candidates: Vec<usize>,
    pub is_supplied: bool,
}

/// No holder can be installed with a target, unless the two are the same package.
/// The versions of one name all hold, and all are targets of, one ban.
#[derive(Default)]
pub struct Ban {
    pub holders: BTreeSet<usize>,
    pub targets: BTreeSet<usize>,
}

/// Places in `needs` and `bans`.
#[derive(Clone, Default)]
pub struct Node {
    pub needs: Vec<usize>,
    pub holds: Vec<usize>,
    pub is_target_of: Vec<usize>,
}

/// The packages that have or provide each name, newest first.
struct Providers<'a> {
    listings: &'a [Installable],
    format: Format,
    by_name: BTreeMap<&'a str, Vec<usize>>,
}

impl<'a> Graph<'a> {
    pub fn new(
        listings: &'a [Installable],
        packages: &[usize],
        format: Format,
        supplies: &dyn Fn(&Relation) -> bool,
    ) -> Self {
        let providers = Providers::new(listings, packages, format);
        let mut nodes = vec![Node::default(); listings.len()];
        let mut needs = Vec::new();
        let mut known = BTreeMap::new();
        for &package in packages {
            for written in listings[package].of_kind(RelationKind::Depends) {
                let need = *known.entry(written).or_insert_with(|| {
                    let sides = alternatives(written, format);
                    let candidates = sides.iter().flat_map(|side| providers.of(side)).collect();
                    needs.push(Need {
                        written,
                        candidates,
                        is_supplied: sides.iter().any(supplies),
                    });
                    needs.len() - 1
                });
                nodes[package].needs.push(need);
            }
        }
        let bans = bans(&providers, packages);
        for (index, ban) in bans.iter().enumerate() {
            ban.holders.iter().for_each(|&package| nodes[package].holds.push(index));
            ban.targets.iter().for_each(|&package| nodes[package].is_target_of.push(index));
        }
        Self { needs, bans, nodes }
    }

    pub fn needs_of(&self, package: usize) -> impl Iterator<Item = &Need<'a>> {
        self.nodes[package].needs.iter().map(|&need| &self.needs[need])
    }
}

fn bans(providers: &Providers<'_>, packages: &[usize]) -> Vec<Ban> {
    let mut of_names = BTreeMap::<&str, Ban>::new();
    let mut of_relations = BTreeMap::<&Relation, Ban>::new();
    for &package in packages {
        let listing = &providers.listings[package];
        let versions = of_names.entry(&listing.name).or_default();
        versions.holders.insert(package);
        versions.targets.insert(package);
        for relation in &listing.relations {
            let new = || Ban { targets: providers.banned_by(relation), ..Ban::default() };
            of_relations.entry(relation).or_insert_with(new).holders.insert(package);
        }
    }
    let all = of_names.into_values().chain(of_relations.into_values());
    all.filter(|ban| !ban.targets.is_empty()).collect()
}

impl<'a> Providers<'a> {
    fn new(listings: &'a [Installable], packages: &[usize], format: Format) -> Self {
        let mut newest_first = packages.to_vec();
        newest_first.sort_by(|&a, &b| listings[b].version.cmp_in(&listings[a].version, format));
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for package in newest_first {
            for name in listings[package].names() {
                by_name.entry(name).or_default().push(package);
            }
        }
        Self { listings, format, by_name }
    }

    fn of(&self, wanted: &Relation) -> Vec<usize> {
        let named = self.by_name.get(&*wanted.name).into_iter().flatten().copied();
        named.filter(|&package| self.listings[package].satisfies(wanted, self.format)).collect()
    }

    fn banned_by(&self, relation: &Relation) -> BTreeSet<usize> {
        match (relation.kind, self.format) {
            (RelationKind::Conflicts, _) => self.of(relation).into_iter().collect(),
            // rpm's Obsoletes goes by a package's own name. dpkg's Replaces is only about files.
            (RelationKind::Replaces, Format::Rpm) => {
                let is_named = |&package: &usize| self.listings[package].is(relation, self.format);
                self.of(relation).into_iter().filter(is_named).collect()
            }
            _ => BTreeSet::new(),
        }
    }
}
