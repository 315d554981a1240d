//! Seeded sequences of every verb that writes, with good and bad arguments. After each step, either it
//! was refused and nothing has changed, or `channel check` passes. apt and dnf judge a sample.

mod clients;
mod steps;

use std::collections::{BTreeMap, BTreeSet};

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::common::Ran;
use crate::publisher::Publisher;
use steps::Step;

const DAY: u64 = 24 * 60 * 60;
/// Of the steps that are accepted, one in this many is shown to the clients.
const SAMPLING: usize = 12;

struct Sequence<'a> {
    publisher: &'a Publisher,
    random: StdRng,
    /// The one that has signed the store.
    key: &'static str,
    /// How far the clock is behind, in seconds. apt refuses an index from the future.
    lag: u64,
    /// Each `PACKAGE=VERSION` that no channel may offer.
    withdrawn: BTreeSet<&'static str>,
    /// The commands so far, for a failure's message.
    history: String,
    results: &'a mut Results,
}

#[derive(Default)]
struct Results {
    /// How often each verb was accepted, and each rule refused.
    tally: BTreeMap<String, usize>,
    accepted: usize,
    samples: usize,
    /// The files in samples/ that the gate said could not be installed.
    uninstallable: BTreeSet<String>,
}

impl Sequence<'_> {
    fn step(&mut self) {
        let step = Step::random(&mut self.random, self.key);
        self.lag -= if self.random.gen_ratio(1, 12) { 2 * DAY } else { 10 };
        let key = step.key.map(|key| format!("--key {key}.asc")).unwrap_or_default();
        let before = self.publisher.files("repo");

        let is_rehearsed = step.key == Some(self.key) && self.random.gen_ratio(1, 5);
        let rehearsal = (is_rehearsed && !before.is_empty())
            .then(|| self.run("repo", &format!("{} --dry-run", step.args)));
        assert!(self.publisher.files("repo") == before, "{}", self.history);
        let ran = self.run("repo", &format!("{} {key} --json", step.args));
        if let Some(rehearsal) = rehearsal {
            assert_eq!(rehearsal.code, ran.code, "{}{rehearsal:#?}{ran:#?}", self.history);
        }

        match ran.code {
            Some(0) => return self.accepted(&step),
            Some(1) => self.refused(&ran, &format!("{} {key}", step.args)),
            Some(2) => self.count("bad input"),
            _ => panic!("{}{ran:#?}", self.history),
        }
        assert!(self.publisher.files("repo") == before, "{}", self.history);
    }

    fn run(&mut self, store: &str, args: &str) -> Ran {
        let command =
            format!("faketime -f -{} kubesmith {}", self.lag, args.replace("REPO", store));
        self.history += &format!("{command}\n");
        self.publisher.sh(&command)
    }

    fn accepted(&mut self, step: &Step) {
        self.count(step.verb);
        self.key = step.key.unwrap();
        // With its last repository, a store forgets its key and its withdrawals.
        if !self.publisher.files("repo").keys().any(|path| path.ends_with("/Packages")) {
            self.withdrawn.clear();
        }
        if self.publisher.files("repo").is_empty() {
            return;
        }
        let check = format!("channel check repo --strict --public-key {}.pub", self.key);
        let checked = self.publisher.kubesmith(&check);
        assert_eq!(checked.code, Some(0), "{}{}", self.history, checked.stdout);

        self.withdrawn.extend(step.withdraws.iter().flat_map(|list| list.split(',')));
        self.withdrawn.retain(|it| step.restores.is_none_or(|list| !list.contains(it)));
        self.assert_offers_only_what_belongs();
        self.results.accepted += 1;
        if self.results.accepted.is_multiple_of(SAMPLING) {
            self.take_sample();
        }
    }

    /// Judged from apt's own index, and so not by the gate's rules.
    fn assert_offers_only_what_belongs(&mut self) {
        let files = self.publisher.files("repo");
        for (path, index) in files.iter().filter(|(path, _)| path.ends_with("/Packages")) {
            let index = String::from_utf8_lossy(index);
            for (own, other) in [("v1.34/", "kubelet_1.35"), ("v1.35/", "kubelet_1.34")] {
                assert!(!(path.contains(own) && index.contains(other)), "{}{path}", self.history);
            }
            if path.starts_with("snapshots/") {
                continue;
            }
            // Other bytes may take a withdrawn name, and two folders have this one.
            for version in self.withdrawn.iter().filter(|it| **it != "kubelet=1.34.3") {
                let name = version.replace('=', "_");
                assert!(!index.contains(&name), "{}{path} has {name}", self.history);
            }
        }
    }

    /// The clients also get some of the states that `uninstallable` has refused.
    fn refused(&mut self, ran: &Ran, args: &str) {
        let report = ran.json();
        let refusals = report["refusals"].as_array().unwrap();
        let rules = BTreeSet::from_iter(refusals.iter().map(|it| it["rule"].as_str().unwrap()));
        rules.iter().for_each(|rule| self.count(rule));
        let is_wanted = self.results.tally.get("uninstallable").is_some_and(|count| count % 4 == 1);
        if rules != ["uninstallable"].into()
            || !is_wanted
            || !args.contains(&format!("--key {}", self.key))
        {
            return;
        }
        let sample = self.take_sample();
        self.run(&format!("samples/{sample}"), &format!("{args} --allow uninstallable")).ok();
        for refusal in refusals {
            let folder = refusal["path"].as_str().unwrap();
            for file in refusal["files"].as_array().unwrap() {
                let file = file.as_str().unwrap();
                self.results.uninstallable.insert(format!("{sample}/{folder}/{file}"));
            }
        }
    }

    fn take_sample(&mut self) -> usize {
        self.results.samples += 1;
        let sample = self.results.samples;
        let script = format!(
            "mkdir -p samples repo; cp -r repo samples/{sample}; cp {}.pub samples/{sample}.asc",
            self.key
        );
        self.publisher.sh(&script).ok();
        sample
    }

    fn count(&mut self, outcome: &str) {
        *self.results.tally.entry(outcome.to_owned()).or_default() += 1;
    }
}

fn holds(seeds: std::ops::Range<u64>, steps: u64) {
    let publisher = steps::publisher();
    let mut results = Results::default();
    for seed in seeds {
        publisher.sh("rm -rf repo").ok();
        let mut sequence = Sequence {
            publisher: &publisher,
            random: StdRng::seed_from_u64(seed),
            key: "first",
            lag: 2 * DAY * steps + DAY,
            withdrawn: BTreeSet::new(),
            history: format!("seed {seed}:\n"),
            results: &mut results,
        };
        (0..steps).for_each(|_| sequence.step());
    }

    let verbs = "publish promote prune withdraw restore import snapshot rollback remove resign";
    let rules = "unsigned untrusted-key uninstallable wrong-minor strands-nodes";
    for outcome in verbs.split(' ').chain(rules.split(' ')) {
        assert!(results.tally.contains_key(outcome), "no {outcome} in {:?}", results.tally);
    }
    assert!(!results.uninstallable.is_empty());
    assert_eq!(clients::refused(&publisher), results.uninstallable);
}

#[test]
fn every_step_is_refused_or_leaves_a_sound_store() {
    holds(0..1, 100);
}

mod sweep {
    #[test]
    fn on_longer_sequences() {
        super::holds(1..5, 200);
    }
}
