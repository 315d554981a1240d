//! Lets one run at a time write to a bucket, even one that ignores conditions.
//!
//! A run puts a marker, and then lists the markers. If no other one is live, the turn is its own:
//! of two runs, at least one sees the other. A marker lives for a few seconds after it was last
//! put, so a killed run blocks nobody for long. A write that could harm a later run is signed to
//! expire with the turn, so the store refuses it if a stalled run delivers it late.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::clock::Deadline;
use super::objects::{Caching, Condition, Etag, Put, Upload};
use super::s3::{Payload, S3};
use crate::base::error::{Error, Result};
use crate::release::store::side_by_side;

pub const FOLDER: &str = ".kubesmith-turns/";
/// How long a turn lasts after its marker was put, in seconds.
const LENGTH: i64 = 10;
/// Others wait this much longer, as a store's times are whole seconds and a request takes a moment.
const MARGIN: i64 = 2;
const RENEWAL: Duration = Duration::from_secs(2);

/// Ends when it is dropped.
pub struct Turn {
    marker: Arc<Marker>,
    /// Dropping the sender stops the thread.
    renewing: Option<(Sender<()>, JoinHandle<()>)>,
}

struct Marker {
    s3: Arc<S3>,
    path: String,
    deadline: Deadline,
}

impl Turn {
    /// Waits for as long as another run keeps its turn.
    pub fn take(s3: &Arc<S3>) -> Result<Self> {
        let mut has_waited = false;
        loop {
            let turn = Self::ask(s3)?;
            let live = live_markers(s3)?;
            if turn.is_held() && !live.contains(&turn.marker.path) {
                return Err(Error::machine(
                    "the store does not list a file that it has just taken",
                )
                .help("kubesmith needs a store whose listings are up to date"));
            }
            if turn.is_held() && live.len() == 1 {
                return Ok(turn);
            }
            drop(turn);
            if !has_waited {
                let note = format!("waiting for another kubesmith to finish with {}", s3.label(""));
                s3.client.ui.note(note);
                has_waited = true;
            }
            wait_until_free(s3)?;
        }
    }

    fn ask(s3: &Arc<S3>) -> Result<Self> {
        let marker = Arc::new(Marker {
            s3: s3.clone(),
            path: format!("{FOLDER}{:016x}", random()),
            deadline: Deadline::new(s3.clock.now() + LENGTH),
        });
        marker.put(None, None)?;
        let (sender, receiver) = mpsc::channel();
        let renewed = marker.clone();
        let thread = thread::Builder::new().spawn(move || renewed.renew_until(&receiver))?;
        Ok(Self { marker, renewing: Some((sender, thread)) })
    }

    pub fn is_held(&self) -> bool {
        self.marker.is_live()
    }

    pub fn deadline(&self) -> &Deadline {
        &self.marker.deadline
    }

    pub fn marker(&self) -> &str {
        &self.marker.path
    }

    /// Tries two conditions that must fail, since some stores accept them and check nothing.
    pub fn store_honours_conditions(&self) -> Result<bool> {
        let other_bytes = Etag::new("0");
        let conditions = [Condition::Absent, Condition::Unchanged(&other_bytes)];
        let put =
            |condition: &Condition<'_>| self.marker.put(Some(*condition), Some(self.deadline()));
        Ok(side_by_side(&conditions, put)?.iter().all(|put| *put == Put::ConditionFailed))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        // First, or a last renewal could bring the marker back.
        if let Some((sender, thread)) = self.renewing.take() {
            drop(sender);
            let _ = thread.join();
        }
        let Marker { s3, path, .. } = &*self.marker;
        if let Err(error) = s3.delete_one(path, None) {
            s3.client.ui.warn(format_args!("{}; the next run deletes it", error.message));
        }
    }
}

impl Marker {
    fn is_live(&self) -> bool {
        self.s3.clock.now() < self.deadline.get()
    }

    fn put(&self, condition: Option<Condition<'_>>, deadline: Option<&Deadline>) -> Result<Put> {
        let text = Payload::Bytes(b"A run of kubesmith is writing here.\n");
        self.s3.put(&self.path, &Upload::new(text, Caching::Revalidate)?, condition, deadline)
    }

    /// A turn that has once ended stays so.
    fn renew_until(&self, stop: &Receiver<()>) {
        while stop.recv_timeout(RENEWAL) == Err(RecvTimeoutError::Timeout) && self.is_live() {
            let later = self.s3.clock.now() + LENGTH;
            if self.put(None, Some(&self.deadline)).is_ok() && self.is_live() {
                self.deadline.set(later);
            }
        }
    }
}

fn live_markers(s3: &S3) -> Result<Vec<String>> {
    // Before the listing, so that a marker which had expired by now cannot be renewed unseen.
    let now = s3.clock.now();
    let mut markers = s3.list(FOLDER)?;
    markers.retain(|_, marker| now <= marker.modified + LENGTH + MARGIN);
    Ok(markers.into_keys().collect())
}

fn wait_until_free(s3: &S3) -> Result<()> {
    loop {
        // At random, so that the runs which wait fall out of step.
        thread::sleep(Duration::from_millis(100 + random() % 900));
        if live_markers(s3)?.is_empty() {
            return Ok(());
        }
    }
}

fn random() -> u64 {
    RandomState::new().hash_one(std::process::id())
}
