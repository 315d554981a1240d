//! What every host of one run shares.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::engine::Engine;
use crate::base::error::Result;
use crate::base::sync::locked;
use crate::base::ui::Ui;
use crate::model::DistroId;

pub struct Lab {
    pub engine: Engine,
    /// From `--image`.
    pub images: BTreeMap<DistroId, String>,
    pub offline: bool,
    pub keep: bool,
    pub ui: Ui,
    /// Sets this run apart from those of other machines on the same engine.
    token: u16,
    named: AtomicUsize,
    kept: Mutex<Vec<String>>,
    /// By image, how the control package fared, once a package manager has failed on it.
    pub(super) controls: Mutex<BTreeMap<String, Result<()>>>,
}

impl Lab {
    pub fn new(
        engine: Engine,
        images: BTreeMap<DistroId, String>,
        offline: bool,
        keep: bool,
        ui: &Ui,
    ) -> Self {
        Self {
            engine,
            images,
            offline,
            keep,
            ui: ui.clone(),
            token: RandomState::new().hash_one(()) as u16,
            named: AtomicUsize::new(0),
            kept: Mutex::default(),
            controls: Mutex::default(),
        }
    }

    /// A name for a container or a network that nothing else has.
    pub fn unique_name(&self, purpose: &str) -> String {
        let number = self.named.fetch_add(1, Ordering::Relaxed);
        format!("kubesmith-{}-{:04x}-{number}-{purpose}", std::process::id(), self.token)
    }

    pub fn remove(&self, container: &str) {
        let removal = self.engine.call_to_end(&["rm", "--force", "--volumes", container]);
        if let Err(error) = removal
            && !error.message.to_lowercase().contains("no such container")
        {
            self.ui.warn(format_args!("the container {container} may be left behind: {error}"));
        }
    }

    pub fn leave_running(&self, container: String) {
        locked(&self.kept).push(container);
    }

    /// Hands the kept hosts to the user. Any that are not taken go when the lab is dropped.
    pub fn take_kept(&self) -> Vec<String> {
        std::mem::take(&mut locked(&self.kept))
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        for container in self.take_kept() {
            self.remove(&container);
        }
    }
}
