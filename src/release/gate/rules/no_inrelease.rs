//! apt falls back from `InRelease` to `Release` only on a 404, and S3 answers 403 for a missing file.

use crate::base::error::Result;
use crate::release::gate::finding::{Breach, Rule};
use crate::release::gate::state::Case;

pub fn check(case: &Case<'_>) -> Result<Vec<Breach>> {
    if !case.state.lacks_inrelease {
        return Ok(Vec::new());
    }
    let problem = "apt gets no InRelease, and stops when a bucket answers 403 for a missing file";
    let remedy = "sign with --key, or give --sign-text-command beside --sign-command";
    Ok(vec![Breach::new(Rule::NoInrelease, None, problem.to_owned(), remedy.to_owned())])
}
