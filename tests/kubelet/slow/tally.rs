//! Counts how often `doctor` and a real program agree.

use std::fmt::Display;

use serde_json::Value;

pub enum Opinion {
    Accepts,
    Refuses(String),
    CannotTell,
}

impl Opinion {
    pub fn of(report: &Value) -> Self {
        match report["verdict"].as_str().unwrap() {
            "fails" => Self::Refuses(report["reason"].to_string()),
            "starts" if report["unchecked"].as_array().unwrap().is_empty() => Self::Accepts,
            "starts" => Self::CannotTell,
            _ => panic!("{report:#}"),
        }
    }
}

#[derive(Default)]
pub struct Tally {
    accepted: usize,
    refused: usize,
    unchecked: usize,
    pub wrong: Vec<String>,
}

impl Tally {
    /// `refusal` is what the real program said, if it did not take the case.
    pub fn add(&mut self, case: &impl Display, opinion: Opinion, refusal: Option<String>) {
        match (opinion, refusal) {
            (Opinion::Accepts, None) => self.accepted += 1,
            (Opinion::Refuses(_), Some(_)) => self.refused += 1,
            (Opinion::CannotTell, _) => self.unchecked += 1,
            (Opinion::Accepts, Some(words)) => self.wrong.push(format!("{case}  missed: {words}")),
            (Opinion::Refuses(why), None) => self.wrong.push(format!("{case}  false alarm: {why}")),
        }
    }

    /// We are never wrong, both answers are common, and at most one case in `unchecked_among` is unchecked.
    #[track_caller]
    pub fn assert_agreement(&self, label: &str, unchecked_among: usize) {
        let Self { accepted, refused, unchecked, wrong } = self;
        eprintln!(
            "{label}: {accepted} accepted, {refused} refused, {unchecked} unchecked, {} wrong",
            wrong.len()
        );
        assert!(wrong.is_empty(), "{label}:\n{}", wrong.join("\n"));
        let all = accepted + refused + unchecked;
        assert!(*accepted.min(refused) > all / 12 && *unchecked <= all.div_ceil(unchecked_among));
    }
}

/// Each minor gets cases of its own, and `KUBESMITH_FIRST_SEED=N` gives others.
pub fn seeds(version: &str, count: u64) -> std::ops::Range<u64> {
    let first: u64 = std::env::var("KUBESMITH_FIRST_SEED").map_or(0, |it| it.parse().unwrap());
    let first = first + 1_000_000 * version.split('.').nth(1).unwrap().parse::<u64>().unwrap();
    first..first + count
}
