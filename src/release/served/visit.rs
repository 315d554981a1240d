//! One check of one address, and the findings that both formats share.

use indicatif::HumanBytes;
use tempfile::NamedTempFile;
use ureq::http::StatusCode;

use super::limits;
use super::listed::Listed;
use super::server::{Fetched, Server};
use crate::base::error::Result;
use crate::base::escape::one_line;
use crate::base::ui::Ui;
use crate::model::Distro;
use crate::release::channel::Checkup;
use crate::release::gate::{Finding, Gate, Rule, Unchecked};
use crate::release::store::side_by_side;

pub const REFRESH: &str =
    "if the store has the right file, purge the cache in front of it; if not, publish it again";
/// Larger files are fetched one at a time, so that little is on the disk at once.
const LARGE_FILE: u64 = 128 << 20;

pub struct Visit<'a> {
    pub server: &'a Server,
    pub distro: &'a Distro,
    pub gate: &'a Gate,
    pub ui: &'a Ui,
    pub checkup: Checkup,
}

impl Visit<'_> {
    pub fn report(&mut self, finding: Finding) {
        self.checkup.findings.push(finding);
    }

    pub fn leave_unchecked(&mut self, rule: Rule, reason: String) {
        self.checkup.unchecked.push(Unchecked { rule, reason });
    }

    /// Fetches each file, and gives the whole ones to `inspect`. The others are reported, and come as `None`.
    pub fn fetch_all<T: Send>(
        &mut self,
        files: &[Listed],
        inspect: impl Fn(&Listed, NamedTempFile) -> Result<T> + Send + Sync,
    ) -> Result<Vec<Option<T>>> {
        let total = check_sizes(files)?;
        self.ui.detail(format_args!("fetching {} files, {}", files.len(), HumanBytes(total)));
        let progress = self.ui.byte_progress("checking", total);
        let server = self.server;
        let fetch = |file: &Listed| {
            if file.is_elsewhere {
                return Ok(Ok(None));
            }
            let fetched = server.listed_file(&file.path, file)?;
            progress.inc(file.most_bytes());
            match whole(&file.name()?, fetched) {
                Ok(copy) => Ok(Ok(Some(inspect(file, copy)?))),
                Err(finding) => Ok(Err(finding)),
            }
        };
        let is_small = |file: &Listed| file.most_bytes() <= LARGE_FILE;
        let mut results = Vec::new();
        for run in files.chunk_by(|a, b| is_small(a) && is_small(b)) {
            for outcome in side_by_side(run, fetch)? {
                results.push(outcome.map_err(|finding| self.report(finding)).ok().flatten());
            }
        }
        Ok(results)
    }
}

/// Returns their sum.
fn check_sizes(files: &[Listed]) -> Result<u64> {
    for file in files {
        limits::check_size(&one_line(&file.path), file.most_bytes(), limits::FILE)?;
    }
    let total = files.iter().map(Listed::most_bytes).sum();
    limits::check_size("the repository", total, limits::ALL_FILES)?;
    Ok(total)
}

/// The file, or what is wrong with it.
pub fn whole(name: &str, fetched: Fetched) -> Result<NamedTempFile, Finding> {
    match fetched {
        Fetched::Whole(copy) => Ok(copy),
        Fetched::Different => Err(damage(name, "is not the file that its index lists", REFRESH)),
        Fetched::Refused(status) => Err(missing(name, status, REFRESH)),
    }
}

pub fn missing(file: &str, status: StatusCode, remedy: &str) -> Finding {
    damage(file, &format!("is missing: the server answered {status}"), remedy)
}

/// A finding that no `--allow` lets pass.
pub fn damage(file: &str, problem: &str, remedy: &str) -> Finding {
    Finding {
        rule: None,
        message: format!("{file} {problem}"),
        remedy: Some(remedy.to_owned()),
        files: vec![file.to_owned()],
    }
}
