//! Decides what it takes to install a package from a channel, as apt's and dnf's solvers would.

mod graph;
mod installable;
mod misfit;
mod primary;
mod sat;
mod search;
mod supplied;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

pub use installable::{Installable, alternatives};
pub use misfit::{binaries, misfit, rpm_features};
pub use primary::attribute;
pub use search::Solver;
pub use supplied::{distro_supplies, glibc_needed};

use crate::base::path::RelativePath;
use crate::model::{Distro, Line, Relation};

/// The packages of one repository, and what their nodes have besides.
pub struct Universe<'a> {
    pub listings: &'a [Installable],
    pub distro: &'a Distro,
    /// `[repository] distro-supplies`.
    pub more: &'a [Line],
}

impl Universe<'_> {
    fn solvers(&self) -> Vec<Solver<'_>> {
        let arches = self.listings.iter().filter(|it| !it.is_for_any_arch()).map(|it| &*it.arch);
        let mut arches = BTreeSet::from_iter(arches);
        if arches.is_empty() {
            arches.insert("");
        }
        let supplies = |it: &Relation| distro_supplies(self.distro, self.more, it);
        arches
            .into_iter()
            .map(|arch| Solver::new(self.listings, self.distro, arch, &supplies))
            .collect()
    }

    /// Each reason, with the packages that it keeps from being installed. One for all architectures needs only one.
    pub fn obstacles(&self) -> BTreeMap<String, Vec<&Installable>> {
        let (solvers, mut obstacles) = (self.solvers(), BTreeMap::<_, Vec<_>>::new());
        for (index, listing) in self.listings.iter().enumerate() {
            let attempts =
                solvers.iter().filter(|it| it.covers(index)).map(|it| it.solve(&[index]).err());
            let reasons: Option<Vec<String>> = attempts.collect();
            if let Some(reason) = reasons.and_then(|it| it.into_iter().next()) {
                obstacles.entry(reason).or_default().push(listing);
            }
        }
        obstacles
    }

    /// The files of those that are `wanted`, and of all that they need, as far as that is here.
    pub fn with_needs(&self, wanted: impl Fn(&Installable) -> bool) -> BTreeSet<RelativePath> {
        let mut files = BTreeSet::new();
        for solver in self.solvers() {
            for root in (0..self.listings.len())
                .filter(|&it| solver.covers(it) && wanted(&self.listings[it]))
            {
                let solution = solver.solve(&[root]).unwrap_or_else(|_| solver.best_effort(root));
                files
                    .extend(solution.packages.into_iter().map(|it| self.listings[it].file.clone()));
            }
        }
        files
    }
}
