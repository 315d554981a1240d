//! Chooses packages that can be installed together, on one architecture.
//!
//! Taking the best candidate for each dependency nearly always works. Where it does not, the
//! same walk is made again, and a SAT solver rules out each candidate that would lead nowhere.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::graph::{Graph, Need};
use super::installable::Installable;
use super::sat::{Budget, Sat};
use super::supplied::glibc_needed;
use crate::config::is_built_in;
use crate::model::{Distro, Relation};

const STEP_LIMIT: u64 = 1_000_000_000;

/// Packages go by their place among the listings.
pub struct Solver<'a> {
    listings: &'a [Installable],
    distro: &'a Distro,
    arch: &'a str,
    graph: Graph<'a>,
    /// False where something that it needs is missing, however far down.
    is_viable: Vec<bool>,
    /// Made when it is first needed.
    sat: RefCell<Option<Sat>>,
    budget: Budget,
}

#[derive(Default)]
pub struct Solution {
    pub packages: Vec<usize>,
    /// The dependencies that are left to the distro.
    pub from_distro: BTreeSet<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Manner {
    Greedy,
    /// Asks the SAT solver before each choice.
    Careful,
    /// Passes over what cannot be had.
    Lenient,
}

/// What a walk has chosen so far.
#[derive(Default)]
struct Selection {
    solution: Solution,
    packages: BTreeSet<usize>,
    /// The bans of which a holder is chosen, and those of which a target is.
    held: BTreeSet<usize>,
    targeted: BTreeSet<usize>,
}

impl<'a> Solver<'a> {
    pub fn new(
        listings: &'a [Installable],
        distro: &'a Distro,
        arch: &'a str,
        supplies: &dyn Fn(&Relation) -> bool,
    ) -> Self {
        let packages = Vec::from_iter((0..listings.len()).filter(|&it| listings[it].runs_on(arch)));
        let mut solver = Self {
            listings,
            distro,
            arch,
            graph: Graph::new(listings, &packages, distro.format, supplies),
            is_viable: vec![true; listings.len()],
            sat: RefCell::new(None),
            budget: Budget::new(STEP_LIMIT),
        };
        let mut has_changed = true;
        while has_changed && !solver.budget.is_spent() {
            has_changed = false;
            for &package in &packages {
                if solver.is_viable[package] && solver.unmet(package).is_some() {
                    solver.is_viable[package] = false;
                    has_changed = true;
                }
            }
        }
        solver
    }

    pub fn covers(&self, package: usize) -> bool {
        self.listings[package].runs_on(self.arch)
    }

    /// The error goes on from "it cannot be installed:".
    pub fn solve(&self, roots: &[usize]) -> Result<Solution, String> {
        let too_hard =
            || format!("solving its dependencies passes the limit of {STEP_LIMIT} steps");
        if self.budget.is_spent() {
            return Err(too_hard());
        }
        if let Some(need) = roots.iter().find_map(|&root| self.unmet(root)) {
            return Err(self.explain(need));
        }
        if let Some(solution) = self.walk(roots, Manner::Greedy) {
            return Ok(solution);
        }
        if self.can_install(roots) == Some(false) {
            return Err(
                "the packages that it needs conflict with it, or with each other".to_owned()
            );
        }
        self.walk(roots, Manner::Careful).ok_or_else(too_hard)
    }

    pub fn best_effort(&self, root: usize) -> Solution {
        self.walk(&[root], Manner::Lenient).unwrap_or_default()
    }

    /// What is missing outright comes before what is only broken.
    fn unmet(&self, package: usize) -> Option<&Need<'a>> {
        let is_unmet = |need: &&Need<'_>| {
            self.count_steps(need);
            !need.is_supplied && !need.candidates.iter().any(|&it| self.is_viable[it])
        };
        self.graph.needs_of(package).filter(is_unmet).min_by_key(|need| need.candidates.len())
    }

    fn count_steps(&self, need: &Need<'_>) {
        self.budget.spend(need.candidates.len() as u64 + 1);
    }

    fn explain(&self, Need { written, candidates, .. }: &Need<'_>) -> String {
        let Distro { id, glibc, .. } = self.distro;
        let is_ours =
            is_built_in(&written.name) || self.listings.iter().any(|it| it.name == written.name);
        let why = match glibc_needed(written) {
            _ if !candidates.is_empty() => "which cannot be installed either".to_owned(),
            Some(needed) if needed > *glibc => format!("and {id} has glibc {glibc}"),
            _ if is_ours => "which is missing".to_owned(),
            _ => format!(
                "which is missing, unless {id} supplies it; if so, list it in `distro-supplies` under [repository]"
            ),
        };
        format!("it needs {written}, {why}")
    }

    fn can_install(&self, packages: &[usize]) -> Option<bool> {
        let mut sat = self.sat.borrow_mut();
        sat.get_or_insert_with(|| Sat::new(&self.graph, &self.budget)).can_install(packages)
    }

    /// Meets the needs of each chosen package in turn, and never takes a choice back.
    fn walk(&self, roots: &[usize], manner: Manner) -> Option<Solution> {
        let mut selection = Selection::default();
        for &root in roots {
            if !selection.admits(root, &self.graph) {
                return None;
            }
            selection.add(root, &self.graph);
        }
        let mut next = 0;
        while let Some(&package) = selection.solution.packages.get(next) {
            for need in self.graph.needs_of(package) {
                self.count_steps(need);
                if need.candidates.iter().any(|it| selection.packages.contains(it)) {
                    continue;
                }
                if let Some(candidate) = self.best_candidate(need, &selection, manner) {
                    selection.add(candidate, &self.graph);
                } else if need.is_supplied || manner == Manner::Lenient {
                    selection.solution.from_distro.insert(need.written.to_string());
                } else {
                    return None;
                }
            }
            next += 1;
        }
        Some(selection.solution)
    }

    fn best_candidate(
        &self,
        need: &Need<'_>,
        selection: &Selection,
        manner: Manner,
    ) -> Option<usize> {
        let chosen = &selection.solution.packages;
        // kube-node 1.34.3 should bring kubelet 1.34.3, though a later one would do.
        let version = &self.listings[chosen[0]].version.upstream;
        let mut candidates = need.candidates.clone();
        candidates.sort_by_key(|&candidate| {
            let listing = &self.listings[candidate];
            (!listing.is_preferred, listing.version.upstream != *version)
        });
        candidates.into_iter().filter(|&it| selection.admits(it, &self.graph)).find(|&candidate| {
            match manner {
                Manner::Greedy => self.is_viable[candidate],
                Manner::Careful => {
                    self.can_install(&[chosen, &[candidate][..]].concat()) == Some(true)
                }
                Manner::Lenient => true,
            }
        })
    }
}

impl Selection {
    fn admits(&self, package: usize, graph: &Graph<'_>) -> bool {
        let node = &graph.nodes[package];
        !node.is_target_of.iter().any(|ban| self.held.contains(ban))
            && !node.holds.iter().any(|ban| self.targeted.contains(ban))
    }

    fn add(&mut self, package: usize, graph: &Graph<'_>) {
        self.solution.packages.push(package);
        self.packages.insert(package);
        self.held.extend(&graph.nodes[package].holds);
        self.targeted.extend(&graph.nodes[package].is_target_of);
    }
}
