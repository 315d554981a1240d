//! Which versions go together, where a folder holds several.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use super::packages::{KUBERNETES, PackageFile};
use crate::base::error::{Error, Result};
use crate::model::{Arch, Distro};

/// As few sets as it takes for each package to be in one, the newest first.
pub fn sets(files: &[PackageFile], distro: &Distro, arch: Arch) -> Result<Vec<Vec<PackageFile>>> {
    let rank = |file: &PackageFile| {
        KUBERNETES.iter().position(|name| *name == file.recipe_name()).unwrap_or(usize::MAX)
    };
    let mut files: Vec<&PackageFile> =
        files.iter().filter(|file| file.suits(distro, arch)).collect();
    files.sort_by(|a, b| (rank(a), a.name()).cmp(&(rank(b), b.name())).then(age(b, a)));
    if let Some([a, b]) =
        files.array_windows().find(|[a, b]| a.name() == b.name() && a.version() == b.version())
    {
        let message = format!(
            "{} and {} are both {} {}",
            a.path.display(),
            b.path.display(),
            a.name(),
            a.version()
        );
        return Err(Error::input(message).help("verify them in separate runs"));
    }
    let companions = Companions::new(&files);
    let (mut sets, mut placed) = (Vec::new(), HashSet::new());
    for &lead in &files {
        if !placed.contains(&lead.path) {
            let set = companions.of(lead);
            placed.extend(set.iter().map(|&file| &file.path));
            sets.push(set.into_iter().cloned().collect());
        }
    }
    Ok(sets)
}

/// How much of a version is shared, that part, and perhaps the number of a build.
type Kinship = (usize, String, Option<usize>);

/// What a package may share with another, the closest tie first.
fn kinships(file: &PackageFile) -> impl Iterator<Item = Kinship> + use<> {
    let upstream = &file.package.version.upstream;
    let series = Vec::from_iter(upstream.split('.').take(2)).join(".");
    let builds = Vec::from_iter(file.built_by.iter().map(|it| Some(it.build)).chain([None]));
    let parts = [file.version(), upstream.clone(), series, String::new()].into_iter().enumerate();
    parts.flat_map(move |(rank, part)| {
        builds.clone().into_iter().map(move |build| (rank, part.clone(), build))
    })
}

/// For each recipe, the first of its packages to have each kinship.
struct Companions<'a>(Vec<(&'a str, HashMap<Kinship, &'a PackageFile>)>);

impl<'a> Companions<'a> {
    fn new(files: &[&'a PackageFile]) -> Self {
        let (mut recipes, mut places) = (Vec::new(), HashMap::new());
        for &file in files {
            let place = *places.entry(file.recipe_name()).or_insert_with(|| {
                recipes.push((file.recipe_name(), HashMap::new()));
                recipes.len() - 1
            });
            for kinship in kinships(file) {
                recipes[place].1.entry(kinship).or_insert(file);
            }
        }
        Self(recipes)
    }

    /// `lead`, and the nearest to it of each other package.
    fn of(&self, lead: &'a PackageFile) -> Vec<&'a PackageFile> {
        let others = self.0.iter().filter(|(recipe, _)| *recipe != lead.recipe_name());
        let nearest = others.filter_map(|(_, files)| kinships(lead).find_map(|it| files.get(&it)));
        [lead].into_iter().chain(nearest.copied()).collect()
    }
}

fn age(a: &PackageFile, b: &PackageFile) -> Ordering {
    a.package.version.cmp_in(&b.package.version, a.package.format)
}

/// The sets that an upgrade may start from.
pub struct Predecessors {
    /// Each is older than all the sets before it, which lets them be searched by halves.
    descending: Vec<Vec<PackageFile>>,
    last: Vec<PackageFile>,
}

impl Predecessors {
    pub fn new(mut sets: Vec<Vec<PackageFile>>) -> Self {
        let last = sets.last().cloned().unwrap_or_default();
        sets.dedup_by(|set, before| age(&set[0], &before[0]).is_ge());
        Self { descending: sets, last }
    }

    /// The newest set that is older than `packages`, else the oldest: a move between vendors may go down.
    pub fn of(&self, packages: &[PackageFile]) -> Vec<PackageFile> {
        let newer = self.descending.partition_point(|set| age(&set[0], &packages[0]).is_ge());
        self.descending.get(newer).unwrap_or(&self.last).clone()
    }
}

pub fn newest_of_each(
    offered: &[PackageFile],
    own: &[PackageFile],
    distro: &Distro,
    arch: Arch,
) -> Vec<PackageFile> {
    let is_new = |file: &&PackageFile| !own.iter().any(|it| it.name() == file.name());
    let mut files: Vec<PackageFile> =
        offered.iter().filter(|file| file.suits(distro, arch)).filter(is_new).cloned().collect();
    files.sort_by(|a, b| a.name().cmp(b.name()).then(age(b, a)));
    files.dedup_by(|a, b| a.name() == b.name());
    files
}
