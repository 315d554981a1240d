//! A snapshot is a channel whose list of packages never changes. It lies at `snapshots/NAME/CHANNEL`.

use super::{Channel, is_word};
use crate::base::error::Result;
use crate::base::spelling::{checked_string, require};

const FOLDER: &str = "snapshots/";

checked_string!(
    /// One folder's name, safe in a URL as it stands.
    SnapshotName,
    "a snapshot's name",
    |text| {
        require(
            is_word(text, "._-:"),
            "it is part of a URL, so start it with a letter or a digit, and use only those, `.`, `_`, `-` and `:`",
        )?;
        require(text.len() <= 100, "it may have 100 characters")
    }
);

/// The two parts of a snapshot's path.
pub struct Snapshot {
    pub name: SnapshotName,
    /// The channel that it is a copy of.
    pub of: Channel,
}

impl SnapshotName {
    /// The name in `snapshots/NAME`.
    pub fn in_path(path: &str) -> Option<Self> {
        path.strip_prefix(FOLDER)?.parse().ok()
    }

    pub fn copy_of(&self, channel: &Channel) -> Result<Channel> {
        format!("{FOLDER}{self}/{channel}").parse()
    }
}

impl Channel {
    pub fn snapshot(&self) -> Option<Snapshot> {
        let (name, of) = self.strip_prefix(FOLDER)?.split_once('/')?;
        Some(Snapshot { name: name.parse().ok()?, of: of.parse().ok()? })
    }

    pub fn is_snapshot(&self) -> bool {
        self.snapshot().is_some()
    }
}
