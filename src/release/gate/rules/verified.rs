//! `failed-verify` and `unverified`: what the packages' records say.

use crate::base::error::Result;
use crate::manifest::test_record::Standing;
use crate::release::gate::finding::{Breach, Rule};
use crate::release::gate::state::Case;

pub fn check(case: &Case<'_>) -> Result<Vec<Breach>> {
    let catalog = case.state.catalog;
    let channel = &case.state.place.channel;
    let mut breaches = Vec::new();
    for (name, published) in catalog.packages.iter().filter(|(_, it)| !it.is_source) {
        let standing = published.verified.standing(&catalog.distro.id);
        if let Standing::Failed(scenarios) = &standing {
            let scenarios = Vec::from_iter(scenarios.iter().map(String::as_str)).join(", ");
            let problem = format!("failed {scenarios} in `verify`");
            let is_published = case.before.is_some_and(|it| it.catalog.packages.contains_key(name));
            let remedy = if is_published {
                "withdraw that version with `repo --remove`, or add --allow failed-verify to record the failure, which keeps it out of other channels"
            } else {
                "fix the fault and build again; if the packages were not its cause, run `verify` \
                 until those scenarios pass, and publish that folder"
            };
            breaches.push(Breach::new(Rule::FailedVerify, Some(name), problem, remedy.into()));
        }
        if case.requires_verified && standing != Standing::Passed {
            let problem = format!("must have passed `verify` to be in {channel}");
            let remedy = "run `verify` on the build folder or the file, with the scenario install, \
                and give it to `repo` again, which publishes the record";
            breaches.push(Breach::new(Rule::Unverified, Some(name), problem, remedy.into()));
        }
    }
    Ok(breaches)
}
