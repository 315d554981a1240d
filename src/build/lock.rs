//! The whole of `lock`: pins what the config means today, and tells what that changes.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use super::download::{DownloadRequest, Survey};
use super::input::{Choices, Gathering};
use crate::base::error::{Error, Result};
use crate::base::ui::Ui;
use crate::config::{Config, Overrides, Product, Settings};
use crate::manifest::lock::{LOCK_FILE, Lock, Pin, Sha256};
use crate::model::{Arch, PackageName, ReleaseName, Version, VersionRequest};

#[derive(Default)]
pub struct LockRequest {
    /// With `locked`, the lock is only checked.
    pub choices: Choices,
    /// Empty for all. The pins of the config's other releases stay.
    pub releases: Vec<ReleaseName>,
    /// Accept a new digest for a version that is already pinned.
    pub repin: bool,
    /// Ask for the versions and checksums, but download and write nothing.
    pub dry_run: bool,
}

#[derive(Serialize)]
pub struct LockReport {
    #[serde(skip)]
    pub path: PathBuf,
    /// What the requested releases mean today.
    pub downloads: Vec<ReleasePin>,
    pub changes: Vec<PinChange>,
    /// Some change is [`ChangeKind::Replaced`] and `repin` was not given, so the lock is as it was.
    pub refused: bool,
}

#[derive(Serialize)]
pub struct ReleasePin {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<ReleaseName>,
    #[serde(flatten)]
    pub pin: Pin,
}

/// What becomes of the pin of one package for one architecture.
#[derive(Serialize)]
pub struct PinChange {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<ReleaseName>,
    pub package: PackageName,
    pub arch: Arch,
    pub kind: ChangeKind,
    pub from: Option<Pinned>,
    pub to: Option<Pinned>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeKind {
    Added,
    Removed,
    /// To another version.
    Updated,
    /// The same version has other bytes, which should never happen to a published release.
    Replaced,
}

#[derive(Serialize)]
pub struct Pinned {
    pub version: Version,
    pub sha256: Sha256,
}

pub fn lock(config: &Config, request: &LockRequest, ui: &Ui) -> Result<LockReport> {
    let path = request.choices.lock_file.clone().unwrap_or_else(|| config.resolve(LOCK_FILE));
    let only_checks = request.choices.locked;
    let mut wanted = download_requests(config, request, ui)?;
    if wanted.iter().all(|wanted| wanted.packages.is_empty()) {
        return Ok(LockReport { path, downloads: Vec::new(), changes: Vec::new(), refused: false });
    }
    let earlier = Lock::read(&path, only_checks)?.unwrap_or_default();
    wanted.iter_mut().for_each(|wanted| stay_on_pinned_minor(wanted, &earlier));

    let mut renewed = earlier.keeping(config.release_names());
    let mut surveys = Vec::new();
    let mut downloads = Vec::new();
    for wanted in &wanted {
        let survey = Survey::take(wanted, only_checks.then_some(&earlier), ui)?;
        let pins = survey.pins();
        let release = &wanted.release;
        renewed.set(release.as_ref(), pins.clone());
        downloads.extend(pins.into_iter().map(|pin| ReleasePin { release: release.clone(), pin }));
        surveys.push(survey);
    }
    let changes = if only_checks { Vec::new() } else { changes(&earlier, &renewed) };
    let refused = !request.repin && changes.iter().any(|it| it.kind == ChangeKind::Replaced);

    if !refused && !request.dry_run {
        // No digest is pinned until a file has been seen to have it.
        surveys.iter().try_for_each(Survey::download)?;
        if !changes.is_empty() {
            renewed.write(&path, ui)?;
        }
    }
    Ok(LockReport { path, downloads, changes, refused })
}

impl LockReport {
    /// What to say if it was `refused`.
    pub fn refusal(&self) -> Error {
        let replaced = self.changes.iter().filter(|change| change.kind == ChangeKind::Replaced);
        let lines: String = replaced.map(|change| format!("\n  {change}")).collect();
        let path = self.path.display();
        Error::input(format!("a pinned version now has other bytes, so {path} is left as it was{lines}"))
            .help("a published file should never change; if you trust the new file, run `kubesmith lock --repin`")
    }
}

fn download_requests(
    config: &Config,
    request: &LockRequest,
    ui: &Ui,
) -> Result<Vec<DownloadRequest>> {
    let scratch = tempfile::tempdir()?;
    let mut requests = Vec::new();
    for release in config.releases(&request.releases)? {
        let mut settings = Settings::resolve(release, Overrides::default())?;
        let wanted = request.choices.clone().resolve(release, &mut settings)?;
        requests.push(Gathering::start(wanted, &settings, scratch.path(), ui)?.download_request());
    }
    Ok(requests)
}

/// Where nothing else names a Kubernetes version, the lock moves within the minor that it has.
fn stay_on_pinned_minor(wanted: &mut DownloadRequest, earlier: &Lock) {
    let pins = earlier.pins_of(wanted.release.as_ref());
    if let Some(pin) =
        pins.iter().find(|pin| Product::of(&pin.item.package) == Some(Product::KUBERNETES))
    {
        let minor = VersionRequest::Minor(pin.item.version.series);
        wanted.versions.entry(Product::KUBERNETES).or_insert(minor);
    }
}

fn changes(earlier: &Lock, renewed: &Lock) -> Vec<PinChange> {
    let releases: BTreeSet<_> = earlier.releases().chain(renewed.releases()).collect();
    let mut changes = Vec::new();
    for release in releases {
        let old_pins = earlier.pins_of(release);
        let new_pins = renewed.pins_of(release);
        for new in new_pins.iter().filter(|new| !old_pins.contains(new)) {
            let old = old_pins.iter().find(|old| old.is_for_same_place(new));
            let (kind, from) = match (earlier.contradicting(new, release), old) {
                (Some(contradicted), _) => (ChangeKind::Replaced, Some(contradicted)),
                (None, Some(old)) => (ChangeKind::Updated, Some(old)),
                (None, None) => (ChangeKind::Added, None),
            };
            changes.push(PinChange::new(release, new, kind, from, Some(new)));
        }
        for old in old_pins {
            if !new_pins.iter().any(|new| new.is_for_same_place(old)) {
                changes.push(PinChange::new(release, old, ChangeKind::Removed, Some(old), None));
            }
        }
    }
    changes
}

impl PinChange {
    fn new(
        release: Option<&ReleaseName>,
        subject: &Pin,
        kind: ChangeKind,
        from: Option<&Pin>,
        to: Option<&Pin>,
    ) -> Self {
        let pinned =
            |pin: &Pin| Pinned { version: pin.item.version.clone(), sha256: pin.sha256.clone() };
        Self {
            release: release.cloned(),
            package: subject.item.package.clone(),
            arch: subject.item.arch,
            kind,
            from: from.map(pinned),
            to: to.map(pinned),
        }
    }
}

/// One line, such as `kubelet for amd64: 1.34.3 -> 1.34.4`.
impl fmt::Display for PinChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(release) = &self.release {
            write!(f, "release {release}: ")?;
        }
        write!(f, "{} for {}: ", self.package, self.arch)?;
        match (&self.from, &self.to) {
            (Some(from), Some(to)) if self.kind == ChangeKind::Replaced => {
                write!(f, "{} was pinned as {}, and is now {}", to.version, from.sha256, to.sha256)
            }
            (Some(from), Some(to)) => write!(f, "{} -> {}", from.version, to.version),
            (None, Some(to)) => write!(f, "added {}", to.version),
            (Some(from), None) => write!(f, "removed {}", from.version),
            (None, None) => Ok(()),
        }
    }
}
