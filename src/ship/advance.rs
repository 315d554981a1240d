//! Promotes whatever has soaked, and then prunes. Each channel is a change of its own, so that the
//! gate's refusal of one minor holds up no other.

use std::collections::BTreeSet;

use super::{Run, Step};
use crate::base::error::Result;
use crate::config::Route;
use crate::model::{Channel, ChannelPattern};
use crate::release::channel::{Promotion, Soak, promote, prune};
use crate::release::repo::{Verdict, Workplace};
use crate::release::store::Access;

impl Run<'_> {
    pub(super) fn advance(&mut self, route: &Route) -> Result<()> {
        let soak = Soak { older_than: route.soak, awaits_verify: true };
        for (earlier, later) in route.channels.iter().zip(&route.channels[1..]) {
            for channel in self.channels_like(earlier, route)? {
                let from = &ChannelPattern::from(&channel);
                let to = &ChannelPattern::from(&later.of(earlier.minor_in(&channel)));
                let promotion = Promotion { from, to, only: None, packages: &[], soak };
                self.change(Step::Promote, &channel, route, |it| promote(&promotion, it));
            }
        }
        let Some(keep) = route.keep else {
            return Ok(());
        };
        // With frequent patches, a small `keep` would otherwise let nothing finish its soak.
        let soaking = self.report.soaking();
        for pattern in &route.channels {
            for channel in self.channels_like(pattern, route)? {
                let only = ChannelPattern::from(&channel);
                self.change(Step::Prune, &channel, route, |it| {
                    prune(keep, Some(&only), &soaking, it)
                });
            }
        }
        Ok(())
    }

    fn change(
        &mut self,
        step: Step,
        channel: &Channel,
        route: &Route,
        work: impl FnOnce(Workplace<'_>) -> Result<Verdict>,
    ) {
        let verdict = self.in_store(route, self.access(), work).map_err(step.failed());
        if let Err(stop) = verdict.and_then(|it| self.report.add_verdict(step, it, self.ui)) {
            self.report.stop(Some(format!("channel {channel}")), stop);
        }
    }

    fn channels_like(&self, pattern: &ChannelPattern, route: &Route) -> Result<BTreeSet<Channel>> {
        let mut channels = self.channels_in(route)?;
        channels.retain(|channel| pattern.matches(channel));
        Ok(channels)
    }

    pub(super) fn channels_in(&self, route: &Route) -> Result<BTreeSet<Channel>> {
        let places = self.in_store(route, Access::Read, |workplace| workplace.store.places())?;
        Ok(places.into_iter().map(|place| place.channel).collect())
    }
}
