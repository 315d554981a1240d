//! What `verify` has found out about one package's bytes, and the in-toto statement that says so.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

use crate::base::digest;
use crate::base::error::{Error, Result};
use crate::format::in_toto;
use crate::model::{Arch, DistroId, Time};

/// A package that has not passed this scenario is not verified, whatever else it has passed.
const INSTALL: &str = "install";
const VIRTUAL_MACHINE: &str = "qemu";

/// For each scenario on each distro and architecture: its latest pass, and a failure that still stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TestRecord {
    /// Oldest first.
    runs: Vec<TestRun>,
}

/// The scenarios that ran on one kind of host, in one run of `verify`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct TestRun {
    pub time: Time,
    pub distro: DistroId,
    pub arch: Arch,
    /// The `PRETTY_NAME` of the host's os-release.
    pub os: String,
    pub image: String,
    pub stand_in: bool,
    pub engine: String,
    pub kubesmith: String,
    /// Stands for the bytes of all the packages that were installed together.
    pub set_sha256: String,
    /// Whether the others were chosen to go with this package, as they are for kubelet.
    pub leads: bool,
    pub passed: BTreeSet<String>,
    pub failed: BTreeSet<String>,
}

/// What a record says of publishing its package for one distro.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    /// It passed `install`, and failed nothing.
    Passed,
    /// The scenarios whose failures stand.
    Failed(BTreeSet<String>),
    Unverified,
}

/// As one word.
impl Serialize for Standing {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(match self {
            Self::Passed => "passed",
            Self::Failed(_) => "failed",
            Self::Unverified => "unverified",
        })
    }
}

impl TestRun {
    /// Whether this run could see all that `other` could. A stand-in cannot show what only the distro
    /// does, nor a container what takes a kernel of its own.
    fn covers(&self, other: &Self) -> bool {
        self.distro == other.distro
            && self.arch == other.arch
            && (!self.stand_in || other.stand_in)
            && (self.engine == VIRTUAL_MACHINE || other.engine != VIRTUAL_MACHINE)
    }

    /// A scenario judges a whole set. So a package that only came along, as the CNI plugins do with
    /// each kubelet, is not to blame for one set's failure if it has passed in another.
    fn is_cleared_by(&self, pass: &Self) -> bool {
        let came_along = !self.leads && self.set_sha256 != pass.set_sha256;
        pass.covers(self) && (pass.time > self.time || came_along)
    }
}

impl TestRecord {
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub fn runs(&self) -> &[TestRun] {
        &self.runs
    }

    /// The runs that passed `install`, which tell where the package is known to work.
    pub fn installs(&self) -> impl Iterator<Item = &TestRun> {
        self.runs.iter().filter(|run| run.passed.contains(INSTALL))
    }

    /// Takes in more runs on the same bytes, and forgets the results that others have superseded.
    pub fn add(&mut self, more: impl IntoIterator<Item = TestRun>) {
        let mut all = Vec::from_iter(self.runs.drain(..).chain(more));
        all.sort();
        for (index, run) in all.iter().enumerate() {
            let later = || all[index + 1..].iter().filter(|other| other.covers(run));
            let mut kept = run.clone();
            kept.passed.retain(|scenario| !later().any(|it| it.passed.contains(scenario)));
            kept.failed.retain(|scenario| {
                let mut passes = all.iter().filter(|it| it.passed.contains(scenario));
                let is_repeated =
                    |it: &TestRun| it.leads == run.leads && it.failed.contains(scenario);
                !passes.any(|pass| run.is_cleared_by(pass)) && !later().any(is_repeated)
            });
            if !kept.passed.is_empty() || !kept.failed.is_empty() {
                self.runs.push(kept);
            }
        }
    }

    /// A failure on another distro counts too, unless that scenario has passed on this one.
    pub fn standing(&self, distro: &DistroId) -> Standing {
        let has_passed_here = |scenario: &String| {
            self.runs.iter().any(|run| run.distro == *distro && run.passed.contains(scenario))
        };
        let mut failed = BTreeSet::new();
        for run in &self.runs {
            let counts = |scenario: &&String| run.distro == *distro || !has_passed_here(scenario);
            failed.extend(run.failed.iter().filter(counts).cloned());
        }
        if !failed.is_empty() {
            Standing::Failed(failed)
        } else if self.installs().next().is_some() {
            Standing::Passed
        } else {
            Standing::Unverified
        }
    }

    /// `built_sha256` is the package's digest without any signature.
    pub fn statement(&self, name: &str, built_sha256: &str) -> Vec<u8> {
        let failed = BTreeSet::from_iter(self.runs.iter().flat_map(|run| &run.failed));
        let passed = BTreeSet::from_iter(self.runs.iter().flat_map(|run| &run.passed));
        let describe = |run: &TestRun| {
            // It is no signature. It shows an edit, and a record that was moved to other bytes.
            let covered = serde_json::to_vec(&(built_sha256, run)).unwrap_or_default();
            json!({
                "name": format!("{}/{}", run.distro, run.arch),
                "digest": { "sha256": digest::sha256(&covered) },
                "annotations": run,
            })
        };
        let predicate = json!({
            "result": if failed.is_empty() { "PASSED" } else { "FAILED" },
            "configuration": Vec::from_iter(self.runs.iter().map(describe)),
            "passedTests": Vec::from_iter(passed.difference(&failed)),
            "failedTests": failed,
        });
        in_toto::test_result(name, built_sha256, predicate)
    }

    /// Takes only a statement that we would write ourselves about those bytes, however it is indented.
    pub fn from_statement(text: &str, built_sha256: &str) -> Result<Self> {
        let found: Value = serde_json::from_str(text)
            .map_err(|error| Error::input(format!("it is not JSON: {error}")))?;
        let subject = &found["subject"][0];
        if subject["digest"]["sha256"] != built_sha256 {
            return Err(Error::input("it is about other bytes"));
        }
        let edited = || Error::input("it has been changed since `verify` wrote it");
        let mut record = Self::default();
        for described in found["predicate"]["configuration"].as_array().ok_or_else(edited)? {
            record
                .runs
                .push(TestRun::deserialize(&described["annotations"]).map_err(|_| edited())?);
        }
        let ours = record.statement(subject["name"].as_str().unwrap_or_default(), built_sha256);
        if serde_json::from_slice::<Value>(&ours).is_ok_and(|ours| ours == found) {
            Ok(record)
        } else {
            Err(edited())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each word of `results` is a scenario, with a `!` before it if it failed.
    fn run(time: u32, results: &str) -> TestRun {
        let words = || results.split(' ');
        TestRun {
            time: Time(time),
            distro: "el9".parse().unwrap(),
            arch: Arch::Amd64,
            os: "AlmaLinux 9".into(),
            image: "almalinux:9".into(),
            stand_in: false,
            engine: "podman".into(),
            kubesmith: "0.3.0".into(),
            set_sha256: "one".into(),
            leads: true,
            passed: words().filter(|it| !it.starts_with('!')).map(Into::into).collect(),
            failed: words().filter_map(|it| it.strip_prefix('!')).map(Into::into).collect(),
        }
    }

    fn record(runs: impl IntoIterator<Item = TestRun>) -> TestRecord {
        let mut record = TestRecord::default();
        runs.into_iter().for_each(|run| record.add([run]));
        record
    }

    fn standing(runs: impl IntoIterator<Item = TestRun>) -> Standing {
        record(runs).standing(&"el9".parse().unwrap())
    }

    fn failed(scenario: &str) -> Standing {
        Standing::Failed([scenario.to_owned()].into())
    }

    #[test]
    fn only_a_pass_of_install_verifies() {
        assert_eq!(standing([]), Standing::Unverified);
        assert_eq!(standing([run(1, "remove")]), Standing::Unverified);
        assert_eq!(standing([run(1, "install"), run(2, "remove")]), Standing::Passed);
    }

    #[test]
    fn a_failure_stands_until_that_scenario_passes() {
        assert_eq!(standing([run(1, "install !remove"), run(2, "install")]), failed("remove"));
        assert_eq!(standing([run(1, "install !remove"), run(2, "remove")]), Standing::Passed);
        assert_eq!(standing([run(2, "!remove"), run(1, "install remove")]), failed("remove"));
        let on_arm = TestRun { arch: Arch::Arm64, ..run(2, "install") };
        assert_eq!(standing([run(1, "!install"), on_arm]), failed("install"));
    }

    #[test]
    fn a_host_that_sees_less_clears_nothing() {
        let in_qemu = |run| TestRun { engine: "qemu".into(), ..run };
        let on_stand_in = |run| TestRun { stand_in: true, ..run };
        assert_eq!(standing([in_qemu(run(1, "!install")), run(2, "install")]), failed("install"));
        assert_eq!(
            standing([run(1, "!install"), on_stand_in(run(2, "install"))]),
            failed("install")
        );
        assert_eq!(
            standing([on_stand_in(run(1, "!install")), in_qemu(run(2, "install"))]),
            Standing::Passed
        );
    }

    #[test]
    fn a_package_that_came_along_is_cleared_by_a_pass_in_another_set() {
        let beside = |set: &str, run| TestRun { leads: false, set_sha256: set.into(), ..run };
        let pass = beside("good", run(1, "install"));
        let failure = beside("bad", run(2, "!install"));
        assert_eq!(standing([pass.clone(), failure.clone()]), Standing::Passed);
        assert_eq!(standing([failure.clone(), pass.clone()]), Standing::Passed);
        assert_eq!(standing([failure]), failed("install"));
        assert_eq!(standing([pass.clone(), beside("good", run(2, "!install"))]), failed("install"));
        assert_eq!(standing([pass, run(2, "!install")]), failed("install"));
    }

    #[test]
    fn a_failure_on_another_distro_counts_until_this_one_passes() {
        let elsewhere = TestRun { distro: "el8".parse().unwrap(), ..run(1, "!install") };
        assert_eq!(standing([elsewhere.clone()]), failed("install"));
        let both = record([elsewhere.clone(), run(2, "install")]);
        assert_eq!(both.standing(&"el9".parse().unwrap()), Standing::Passed);
        assert_eq!(both.standing(&elsewhere.distro), failed("install"));
    }

    #[test]
    fn it_does_not_grow_with_repeated_runs() {
        let mut record = record((1..100).map(|time| run(time, "install !remove")));
        assert_eq!(record.runs(), [run(99, "install !remove")]);
        record.add(record.runs.clone());
        assert_eq!(record.runs(), [run(99, "install !remove")]);
    }

    #[test]
    fn a_statement_is_read_back_only_as_it_was_written() {
        let record = record([run(1, "install !remove")]);
        let text = String::from_utf8(record.statement("a.rpm", "abc")).unwrap();
        assert_eq!(TestRecord::from_statement(&text.replace('\n', "\r\n"), "abc").unwrap(), record);
        assert!(TestRecord::from_statement(&text, "def").is_err());
        assert!(TestRecord::from_statement(&text.replace("\"abc\"", "\"def\""), "def").is_err());
        for (old, new) in [("FAILED", "PASSED"), ("remove", "upgrade"), ("AlmaLinux", "RHEL")] {
            assert!(TestRecord::from_statement(&text.replace(old, new), "abc").is_err(), "{old}");
        }
    }
}
