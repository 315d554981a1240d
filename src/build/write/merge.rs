//! Merges a new build into what the output folder already holds.

use std::collections::{BTreeMap, BTreeSet};

use super::unchanged::is_whole;
use crate::base::error::Result;
use crate::base::output::{Change, OutputDir, Staged};
use crate::base::path::RelativePath;
use crate::manifest::{
    Artifact, Attachment, AttachmentKind, Build, Manifest, envelope_of, not_ours, subject_of,
};
use crate::model::{DistroId, PackageName};

/// The new build's files, by their final paths.
pub type Files = BTreeMap<RelativePath, Staged>;

pub fn merge(
    out: &OutputDir,
    earlier: Option<Manifest>,
    mut build: Build,
    files: Files,
) -> Result<Vec<Artifact>> {
    let mut manifest = earlier.unwrap_or(Manifest::new(Vec::new()));
    check_replaces_only_ours(out, &manifest, &build)?;
    let wanted = Vec::from_iter(build.artifacts.iter().map(|artifact| artifact.path.clone()));
    // Those that were never written, since the folder has them.
    build.artifacts.retain(|it| files.contains_key(&it.path));

    let before = manifest.checksums();
    let mut merge = Merge { out, built: build.digests().collect(), files };
    let changed = merge.keep_packages(&mut manifest);
    let mut stale = merge.keep_sources(&mut manifest, &changed);
    stale.extend(merge.keep_statements(&mut manifest));
    let files = merge.files;
    build.artifacts.retain(|it| files.contains_key(&it.path));
    build.sboms.retain(|it| files.contains_key(&it.path));
    build.attachments.retain(|it| files.contains_key(&it.path));
    build.reused = wanted.iter().filter(|path| !files.contains_key(*path)).cloned().collect();
    manifest.builds.retain(|old| old.digests().next().is_some());

    // A file leaves the indexes before it is replaced, so that they are true at every moment.
    let replaces_files = manifest.checksums() != before;
    let mut changes = if replaces_files { manifest.stage_changed(out)? } else { Vec::new() };
    for attachment in stale {
        if attachment.kind == AttachmentKind::Provenance {
            changes.push(Change::Remove(envelope_of(&attachment.path).parse()?));
        }
        changes.push(Change::Remove(attachment.path));
    }
    if !files.is_empty() {
        changes.extend(files.into_iter().map(|(path, file)| Change::Put(path, file)));
        manifest.builds.push(build);
    }
    // After that interim state, what is on disk now says nothing of what must be written.
    if replaces_files {
        changes.extend(manifest.stage_all(out)?);
    } else {
        changes.extend(manifest.stage_changed(out)?);
    }
    out.commit(changes)?;

    let listed: BTreeMap<_, _> =
        manifest.artifacts().map(|(_, artifact)| (&artifact.path, artifact)).collect();
    Ok(wanted.iter().filter_map(|path| listed.get(path).copied().cloned()).collect())
}

/// A file that no manifest lists is someone else's, unless it is just what we would write.
fn check_replaces_only_ours(out: &OutputDir, manifest: &Manifest, build: &Build) -> Result<()> {
    let ours: BTreeMap<_, _> = manifest.builds.iter().flat_map(Build::digests).collect();
    for (path, sha256) in build.digests() {
        let file = out.root().join(path);
        let is_taken = file.symlink_metadata().is_ok_and(|it| !it.is_dir());
        if is_taken && !ours.contains_key(path) && !is_whole(out, path, sha256) {
            return Err(not_ours(&file));
        }
    }
    Ok(())
}

/// One version of one package on one distro.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Edition {
    distro: DistroId,
    package: PackageName,
    version: String,
}

impl Edition {
    fn of(attachment: &Attachment) -> Self {
        let Attachment { distro, package, version, .. } = attachment.clone();
        Self { distro, package, version }
    }
}

/// Decides which of the folder's files stay under the builds that first made them.
struct Merge<'a> {
    out: &'a OutputDir,
    /// The digest of each file of the new build.
    built: BTreeMap<&'a RelativePath, &'a str>,
    /// Those that are still to be written.
    files: Files,
}

impl Merge<'_> {
    /// A file stays if it is whole and this build would only write it again. It then leaves `files`.
    fn keep(&mut self, path: &RelativePath, built_sha256: &str, sha256: &str) -> bool {
        match self.built.get(path) {
            None => self.out.root().join(path).exists(),
            Some(new) => {
                *new == built_sha256
                    && is_whole(self.out, path, sha256)
                    && self.files.remove(path).is_some()
            }
        }
    }

    /// Returns the packages that now have other contents under the same version.
    fn keep_packages(&mut self, manifest: &mut Manifest) -> BTreeSet<Edition> {
        let mut changed = BTreeSet::new();
        for old in &mut manifest.builds {
            let gone = old
                .artifacts
                .extract_if(.., |it| !self.keep(&it.path, it.built_sha256(), &it.sha256));
            for artifact in Vec::from_iter(gone) {
                if self.built.get(&artifact.path).is_some_and(|new| *new != artifact.built_sha256())
                {
                    let Artifact { distro, package, version, .. } = artifact;
                    changed.insert(Edition { distro, package, version });
                }
            }
            old.sboms.retain(|it| self.keep(&it.path, &it.sha256, &it.sha256));
        }
        changed
    }

    /// Returns the files of source packages that no longer tell the truth.
    fn keep_sources(
        &mut self,
        manifest: &mut Manifest,
        changed: &BTreeSet<Edition>,
    ) -> Vec<Attachment> {
        let mut gone = Vec::new();
        for old in &mut manifest.builds {
            gone.extend(old.attachments.extract_if(.., |it| {
                it.kind != AttachmentKind::Provenance
                    && (changed.contains(&Edition::of(it))
                        || !self.keep(&it.path, it.built_sha256(), &it.sha256))
            }));
        }
        gone.retain(|it| self.built.contains_key(&it.path) || !self.hand_over(it, manifest));
        gone
    }

    /// Every revision of a Debian source package shares one tarball. Lists it under one that stays.
    fn hand_over(&self, tarball: &Attachment, manifest: &mut Manifest) -> bool {
        let is_heir = |dsc: &&Attachment| {
            let upstream = dsc.version.rsplit_once('-').map_or("", |(upstream, _)| upstream);
            let shared = format!("{}/{}_{upstream}.orig.tar.gz", dsc.distro, dsc.package);
            dsc.kind == AttachmentKind::Dsc && *tarball.path == shared
        };
        if !self.out.root().join(&tarball.path).exists() {
            return false;
        }
        for build in &mut manifest.builds {
            if let Some(heir) = build.attachments.iter().find(is_heir) {
                let version = heir.version.clone();
                build.attachments.push(Attachment { version, ..tarball.clone() });
                return true;
            }
        }
        false
    }

    /// A statement goes with the file that it is about, whatever settings would make that file again.
    /// Returns those that go.
    fn keep_statements(&mut self, manifest: &mut Manifest) -> Vec<Attachment> {
        let listed = manifest.builds.iter().flat_map(Build::digests);
        let kept: BTreeSet<String> = listed.map(|(path, _)| path.to_string()).collect();
        let mut gone = Vec::new();
        for old in &mut manifest.builds {
            gone.extend(old.attachments.extract_if(.., |statement| {
                let Some(subject) = subject_of(&statement.path) else {
                    return false;
                };
                let anything = self.built.get(&statement.path).copied().unwrap_or_default();
                !kept.contains(subject) || !self.keep(&statement.path, anything, &statement.sha256)
            }));
        }
        gone
    }
}
