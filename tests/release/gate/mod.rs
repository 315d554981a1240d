//! Each rule of the gate refuses, passes under `--allow`, and lets a broken repository be repaired.

mod contents;
mod restoring;
mod signers;
mod subscribers;

use crate::publisher::Publisher;

const REPO: &str = "repo --out repo --key key.asc";
const PROMOTE: &str = "channel promote repo --key key.asc";
const PRUNE: &str = "channel prune repo --key key.asc --keep 1";
const CHECK: &str = "channel check repo --public-key key.pub --strict";

/// `dist` holds these versions of kubelet, and the plugins.
fn with_builds(versions: &[&str]) -> Publisher {
    let publisher = Publisher::new();
    for version in versions {
        publisher.build_whole(version, "");
    }
    publisher
}

impl Publisher {
    /// The gate refuses `args`, in a dry run too. They pass under `--allow`, and `channel check` then
    /// finds the same rule broken. `repo` is put back as it was.
    #[track_caller]
    fn needs_allow(&self, rule: &str, args: &str, phrases: &[&str]) {
        self.gate_refuses(rule, args, phrases);
        self.gate_refuses(rule, &format!("{args} --dry-run"), phrases);
        self.sh("mkdir -p repo; cp -a repo before").ok();
        self.kubesmith(&format!("{args} --allow {rule}")).says(0, &["warning", rule]);
        // With no config, so that whichever key has signed will do.
        self.write("empty.toml", "");
        let check = "channel check repo --config empty.toml";
        self.kubesmith(check).says(1, &[&format!(": {rule}: ")]);
        self.kubesmith(&format!("{check} --allow {rule}")).ok();
        self.sh("rm -r repo; mv before repo").ok();
    }
}
