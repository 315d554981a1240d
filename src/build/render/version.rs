//! A package's version and release fields.

use crate::base::error::{Error, Result};
use crate::config::Settings;
use crate::model::{Distro, PackageVersion, Source, release_stem};

pub fn of(settings: &Settings, source: &Source, distro: &Distro) -> PackageVersion {
    let stem = if settings.conventions.orders_releases() {
        let suffix = suffix(settings, source);
        release_stem(
            settings.revision_of(&source.package).map_or("1", |it| it),
            suffix.iter().map(String::as_str),
            distro.format,
        )
    } else {
        revision(settings, source)
    };
    let release = distro.release_field(&stem);
    PackageVersion { epoch: None, upstream: source.version.in_package(), release }
}

/// The revision as written, then its suffix.
pub fn revision(settings: &Settings, source: &Source) -> String {
    let revision = settings.revision_of(&source.package).map_or("1", |it| it).to_owned();
    Vec::from_iter([revision].into_iter().chain(suffix(settings, source))).join(".")
}

/// Any vendor's words, and then the channel or the Kubernetes minor if the contents depend on it.
fn suffix(settings: &Settings, source: &Source) -> Vec<String> {
    let mut words = Vec::from_iter(source.version.suffix_words().map(str::to_owned));
    let mut minor = source.kubernetes_minor.filter(|_| settings.is_per_minor(&source.package));
    if let Some((publication, channel)) = settings.publication_of(&source.package, minor) {
        words.extend(channel.words());
        minor.take_if(|_| publication.channel.has_minor());
    }
    words.extend(minor.map(|it| format!("kube{it}")));
    words
}

pub fn check_clean(settings: &Settings, source: &Source) -> Result<()> {
    let mut stamps = source.binaries.values().flat_map(|blob| {
        blob.versions_under(settings.conventions).iter().map(move |it| (blob, it))
    });
    match stamps
        .find(|(_, version)| version.is_dirty())
        .filter(|_| settings.revision_of(&source.package).is_none())
    {
        Some((blob, version)) => Err(Error::input(format!(
            "{} is version {version}, built with uncommitted changes",
            blob.label
        ))
        .help("two such builds can differ, so give each its own --revision")),
        None => Ok(()),
    }
}
