//! A package's changelog.

use super::version;
use crate::base::error::{Error, Result};
use crate::config::{Changelog, ChangelogEntry, Recipe, Settings};
use crate::model::{Distro, HistoryEntry, Source};

/// `time` is for an entry that has no date.
pub fn of(
    settings: &Settings,
    recipe: &Recipe,
    source: &Source,
    distro: &Distro,
    time: u32,
) -> Result<Vec<HistoryEntry>> {
    let (name, version) =
        (settings.published_name(&source.package), version::of(settings, source, distro));
    let shared = settings.changelog.as_ref().filter(|_| settings.shares_changelog(&source.package));
    let text = match recipe.changelog.as_ref().or(shared) {
        Some(Changelog::History(entries)) if !entries.is_empty() => {
            check_newest(&entries[0], settings, source)?;
            let mut history = dated(entries, distro);
            history[0].version = version;
            return Ok(history);
        }
        Some(Changelog::Text(text)) => text,
        _ => "",
    };
    let lines =
        text.lines().map(|line| line.trim().trim_start_matches("- ").trim_start_matches("* "));
    let mut changes = Vec::from_iter(lines.filter(|line| !line.is_empty()).map(str::to_owned));
    if changes.is_empty() {
        changes.push(format!("Package {name} {}.", source.version));
    }
    Ok(vec![HistoryEntry { version, time, changes, fixes: Vec::new() }])
}

fn dated(entries: &[ChangelogEntry], distro: &Distro) -> Vec<HistoryEntry> {
    let (mut history, mut time) = (Vec::new(), 0);
    for entry in entries.iter().rev() {
        // Debian's tools want each entry later than the one below it.
        time = entry.date.noon().max(time + 1);
        let mut version = entry.version.in_package(distro.format);
        version.release = distro.release_field(&version.release);
        let changes = entry.changes.iter().map(ToString::to_string).collect();
        history.push(HistoryEntry { version, time, changes, fixes: entry.fixes.clone() });
    }
    history.reverse();
    history
}

fn check_newest(entry: &ChangelogEntry, settings: &Settings, source: &Source) -> Result<()> {
    let (written, revision) =
        (&entry.version, settings.revision_of(&source.package).map_or("1", |it| it));
    let is_its = written.version.in_package() == source.version.in_package()
        && written.revision.as_deref().is_none_or(|it| it == revision);
    if is_its || written.to_string() == source.version.to_string() {
        return Ok(());
    }
    let (package, version) = (&source.package, &source.version);
    Err(Error::input(format!("the changelog's newest entry is {written}, but {package} is {version}-{revision}"))
        .help(format!("add an entry for that, or give [package.{package}] a `changelog` and a `revision` of its own"))
        .about(written.span))
}
