//! Asks a SAT solver whether some packages can be installed together, as dnf does.

use std::cell::Cell;
use std::rc::Rc;

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, lbool};

use super::graph::{Ban, Graph};

/// What one wrong guess of the SAT solver counts for, in steps.
const DEAD_END: u64 = 10_000;

pub struct Sat {
    solver: Solver<Budget>,
    budget: Budget,
    /// For each listing, the statement that it is installed.
    installed: Vec<Lit>,
}

/// The steps that are left. No real repository comes near the limit, but a crafted one has no end.
/// Its clones draw on the same steps.
#[derive(Clone)]
pub struct Budget(Rc<Cell<u64>>);

impl Budget {
    pub fn new(steps: u64) -> Self {
        Self(Rc::new(Cell::new(steps)))
    }

    pub fn spend(&self, steps: u64) {
        self.0.set(self.0.get().saturating_sub(steps));
    }

    pub fn is_spent(&self) -> bool {
        self.0.get() == 0
    }
}

impl Callbacks for Budget {
    fn on_new_clause(&mut self, _: &[Lit], _: ClauseKind) {
        self.spend(DEAD_END);
    }

    fn stop(&self) -> bool {
        self.is_spent()
    }
}

impl Sat {
    pub fn new(graph: &Graph<'_>, budget: &Budget) -> Self {
        let solver = Solver::new(SolverOpts::default(), budget.clone());
        let mut sat = Self { solver, budget: budget.clone(), installed: Vec::new() };
        sat.installed = graph.nodes.iter().map(|_| sat.statement()).collect();

        let is_met = Vec::from_iter(graph.needs.iter().map(|_| sat.statement()));
        for (need, &is_met) in graph.needs.iter().zip(&is_met).filter(|(need, _)| !need.is_supplied)
        {
            let mut clause = sat.all_installed(&need.candidates);
            clause.push(!is_met);
            sat.solver.add_clause_reuse(&mut clause);
        }
        for (package, node) in graph.nodes.iter().enumerate() {
            for &need in &node.needs {
                sat.implies(sat.installed[package], is_met[need]);
            }
        }
        graph.bans.iter().for_each(|ban| sat.enforce(ban));
        sat
    }

    /// `None` once the budget is spent.
    pub fn can_install(&mut self, packages: &[usize]) -> Option<bool> {
        if self.budget.is_spent() {
            return None;
        }
        self.budget.spend(self.solver.num_vars().into());
        let answer = self.solver.solve_limited(&self.all_installed(packages));
        (answer != lbool::UNDEF).then_some(answer == lbool::TRUE)
    }

    fn all_installed(&self, packages: &[usize]) -> Vec<Lit> {
        packages.iter().map(|&package| self.installed[package]).collect()
    }

    /// A new one, which the solver first tries as false.
    fn statement(&mut self) -> Lit {
        Lit::new(self.solver.new_var(lbool::FALSE, true), true)
    }

    fn implies(&mut self, cause: Lit, effect: Lit) {
        self.solver.add_clause_reuse(&mut vec![!cause, effect]);
    }

    /// Mere holders get on with each other, and so do mere targets. One that is both gets on with none.
    fn enforce(&mut self, Ban { holders, targets }: &Ban) {
        let mut camps = Vec::from_iter(holders.intersection(targets).map(|&it| self.installed[it]));
        for camp in [holders.difference(targets), targets.difference(holders)] {
            let has_member = self.statement();
            camp.for_each(|&package| self.implies(self.installed[package], has_member));
            camps.push(has_member);
        }
        self.at_most_one(&camps);
    }

    /// As a chain, since a clause for each pair would be a million for a thousand versions.
    fn at_most_one(&mut self, statements: &[Lit]) {
        let mut any_before = self.statement();
        for &statement in statements {
            let any_so_far = self.statement();
            self.implies(any_before, !statement);
            self.implies(any_before, any_so_far);
            self.implies(statement, any_so_far);
            any_before = any_so_far;
        }
    }
}
