//! The report as JUnit XML: a suite for each target, and a testcase for each scenario.

use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Column, Report};
use crate::base::error::{Error, Result};
use crate::base::escape::printable;
use crate::verify::outcome::{LeftOut, Status, Verdict};

impl Report {
    pub fn to_junit(&self) -> Result<String> {
        let mut report = quick_junit::Report::new("kubesmith verify");
        report.add_test_suites(
            self.columns.iter().map(suite).chain(self.left_out.iter().map(empty_suite)),
        );
        report.to_string().map_err(Error::machine)
    }
}

fn suite(column: &Column) -> TestSuite {
    let name = format!("{}{}", column.label, if column.is_stand_in() { " (stand-in)" } else { "" });
    let mut suite = TestSuite::new(xml(&name));
    suite.add_property(("host", &*xml(&column.describe_hosts())));
    suite.add_property(("stand-in", &*column.is_stand_in().to_string()));
    suite.set_time(column.verdicts.iter().map(time).sum());
    suite.add_test_cases(column.verdicts.iter().map(|verdict| case(&name, verdict)));
    suite
}

fn empty_suite(left_out: &LeftOut) -> TestSuite {
    let mut suite = TestSuite::new(xml(&format!("{} (left out)", left_out.what)));
    suite.add_property(("left-out", &*xml(&left_out.reason)));
    suite
}

fn case(suite: &str, verdict: &Verdict) -> TestCase {
    let mut status = match verdict.status {
        Status::Passed => TestCaseStatus::success(),
        Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
        Status::NotApplicable | Status::NotRun => TestCaseStatus::skipped(),
    };
    if let Some(fault) = &verdict.failure {
        status
            .set_message(xml(&format!("expected: {}", fault.expected)))
            .set_description(xml(&fault.details()));
    } else if let Some(note) = &verdict.note {
        status.set_message(xml(note));
    }
    let mut case = TestCase::new(verdict.name, status);
    case.set_classname(xml(suite)).set_time(time(verdict));
    if let (Status::Passed, Some(note)) = (verdict.status, &verdict.note) {
        case.set_system_out(xml(note));
    }
    if let Some(shortcut) = &verdict.shortcut {
        case.add_property(("shortcut", &*xml(shortcut)));
    }
    case
}

fn time(verdict: &Verdict) -> Duration {
    Duration::from_secs_f64(verdict.seconds)
}

/// Without the characters that XML cannot hold, even escaped.
fn xml(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
