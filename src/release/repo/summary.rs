//! What became of one repository.

use serde::Serialize;

use crate::base::path::RelativePath;
use crate::model::{Channel, DistroId, Format, Subscription, Time};
use crate::release::store::Place;

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Summary {
    pub path: String,
    pub channel: Channel,
    pub distro: DistroId,
    pub format: Format,
    pub is_new: bool,
    /// Whether `channel remove` has retired it.
    pub is_removed: bool,
    /// How many it holds now.
    pub packages: usize,
    #[serde(flatten)]
    pub files: FileLists,
    pub subscription: Option<Subscription>,
    pub warnings: Vec<String>,
    /// What a promotion has held back from it.
    pub waiting: Vec<Waiting>,
    /// After a rollback: what a node that has upgraded must run, for each package manager that it may have.
    pub downgrade: Vec<String>,
}

#[derive(Serialize)]
pub struct Waiting {
    pub file: RelativePath,
    pub package: String,
    pub version: String,
    /// `None` if it waits until it, or a package that it needs, has passed `verify`.
    pub until: Option<Time>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct FileLists {
    pub added: Vec<RelativePath>,
    pub unchanged: Vec<RelativePath>,
    /// Left out, since another file of that name stays.
    pub skipped: Vec<RelativePath>,
    /// Left out, since they were withdrawn, pruned or rolled back.
    pub kept_out: Vec<RelativePath>,
    pub removed: Vec<RelativePath>,
    pub pruned: Vec<RelativePath>,
    pub rolled_back: Vec<RelativePath>,
    /// Those that a rollback could not bring back.
    pub left_out: Vec<RelativePath>,
    /// Already there, and given a new record of `verify`'s.
    pub newly_recorded: Vec<RelativePath>,
    /// Pruned a day or more ago.
    pub deleted: Vec<RelativePath>,
    pub restored: Vec<RelativePath>,
    pub resigned: Vec<RelativePath>,
    /// Indexes and keys.
    pub repaired: Vec<String>,
}

impl Summary {
    pub fn new(place: &Place, is_new: bool) -> Self {
        Self {
            path: place.to_string(),
            channel: place.channel.clone(),
            distro: place.distro.clone(),
            format: place.format,
            is_new,
            is_removed: false,
            packages: 0,
            files: FileLists::default(),
            subscription: None,
            warnings: Vec::new(),
            waiting: Vec::new(),
            downgrade: Vec::new(),
        }
    }
}
