//! A recipe's `files` as entries.

use std::mem::discriminant;

use super::templates::Templates;
use crate::base::error::{Error, Result};
use crate::base::path::link_escapes;
use crate::config::{FileContent, FileSpec};
use crate::format::private_key;
use crate::model::{Body, Content, Entry, InstallPath, Role, Source};

/// As long as a path may be.
const LONGEST_TARGET: usize = 1024;

/// The built-in entries, with the user's merged in by path. Clashes are left for the plan to report.
pub fn entries(templates: &Templates<'_>, source: &Source) -> Result<Vec<Entry>> {
    let definition = templates.definition;
    let is_wanted = |spec: &&FileSpec| spec.is_for(templates.distro.format);
    let mut stock = Vec::new();
    for spec in definition.stock_files.iter().filter(is_wanted) {
        if !templates.settings.is_shipped_by_another(spec, templates.package) {
            let entries = expand(spec, templates, source)?;
            stock.extend(entries.into_iter().map(|entry| guarded(entry, spec, templates)));
        }
    }
    let take = |entries: &mut Vec<Entry>, path: &InstallPath| {
        Some(entries.remove(entries.iter().position(|it| it.path == *path)?))
    };
    let mut own = Vec::new();
    for spec in definition.recipe.files.iter().filter(is_wanted) {
        if spec.content()?.is_none() {
            let problem = "matches no built-in file or earlier entry, so it needs a binary, source, \
                content, template, symlink or directory";
            let path = path(spec, templates)?;
            let earlier = take(&mut stock, &path).or_else(|| take(&mut own, &path));
            own.push(styled(earlier.ok_or_else(|| spec.error(problem))?, spec)?);
        }
        for mut entry in expand(spec, templates, source)? {
            if let Some(replaced) = take(&mut stock, &entry.path)
                && discriminant(&replaced.body) == discriminant(&entry.body)
            {
                entry.mode = replaced.mode;
                entry.role = replaced.role;
            }
            own.push(guarded(styled(entry, spec)?, spec, templates));
        }
    }
    stock.extend(own);
    Ok(stock)
}

/// Closes a private key to other users. That of a `source` got its mode when the file was read.
fn guarded(mut entry: Entry, spec: &FileSpec, templates: &Templates<'_>) -> Entry {
    if spec.mode.is_none()
        && spec.source.is_none()
        && templates.settings.conventions.guards_private_keys()
        && let Some(Content::Bytes(bytes)) = entry.content()
        && private_key::is_in(bytes)
    {
        entry.mode = spec.mode_for_private_key().0;
    }
    entry
}

pub fn text_file(path: &str, content: impl Into<Vec<u8>>) -> Result<Entry> {
    Ok(Entry::file(path.parse()?, Content::Bytes(content.into().into()), 0o644))
}

fn expand(spec: &FileSpec, templates: &Templates<'_>, source: &Source) -> Result<Vec<Entry>> {
    let Some(content) = spec.content()? else {
        return Ok(Vec::new());
    };
    let path = path(spec, templates)?;
    let binary = |path, name: &str| -> Result<Entry> {
        let blob = source.binaries.get(name).ok_or_else(|| spec.error("has no input"))?;
        Ok(Entry::file(path, Content::Blob(blob.clone()), 0o755))
    };
    let entries = match content {
        FileContent::Binary(name) => vec![binary(path, name)?],
        FileContent::Plugins => {
            let is_plugin = |name: &&String| !templates.definition.binaries().any(|it| it == *name);
            let plugins = source.binaries.keys().filter(is_plugin);
            plugins
                .map(|name| binary(format!("{path}/{name}").parse()?, name))
                .collect::<Result<_>>()?
        }
        FileContent::Source(key) => {
            let settings = templates.settings;
            let small = settings.files.get(key).map(|it| Content::Bytes(it.0.clone()));
            let content =
                small.or_else(|| Some(Content::Blob(settings.large_files.get(key)?.blob.clone())));
            vec![Entry::file(path, content.ok_or_else(|| spec.error("has no content"))?, 0o644)]
        }
        FileContent::Inline(text) => vec![text_file(&path, text)?],
        FileContent::Symlink(written) => {
            let target = if spec.below.is_some() {
                written.to_string()
            } else {
                templates.expand(written)?
            };
            if target.is_empty() || target.len() > LONGEST_TARGET || link_escapes(&path, &target) {
                return Err(
                    spec.error("is a link whose target is empty, too long, or above the root")
                );
            }
            vec![Entry::link(path, target)]
        }
        FileContent::Template(name) => vec![text_file(&path, templates.render(name)?)?],
        FileContent::Directory => vec![Entry::folder(path)],
    };
    entries.into_iter().map(|entry| styled(entry, spec)).collect()
}

fn path(spec: &FileSpec, templates: &Templates<'_>) -> Result<InstallPath> {
    match (&spec.path, &spec.binary) {
        (Some(written), _) => {
            let mut path = templates.expand(written)?;
            if let Some(below) = &spec.below {
                path = format!("{}/{below}", path.trim_end().trim_end_matches('/'));
            }
            path.parse().map_err(|error: Error| error.about(written.span))
        }
        (None, Some(name)) => format!("{}/{name}", templates.settings.bin_dir).parse(),
        (None, None) => Err(spec.error("needs a `path`")),
    }
}

fn styled(entry: Entry, spec: &FileSpec) -> Result<Entry> {
    let role = match spec.config {
        Some(true) if entry.content().is_none() => {
            return Err(spec.error("is a folder or a link, so it cannot be `config`"));
        }
        Some(true) => Role::Config,
        Some(false) => Role::Plain,
        None => entry.role,
    };
    Ok(Entry {
        mode: spec
            .mode
            .filter(|_| !matches!(entry.body, Body::Link(_)))
            .map_or(entry.mode, |mode| mode.0),
        user: spec.owner.as_deref().cloned().or(entry.user),
        group: spec.group.as_deref().cloned().or(entry.group),
        role,
        span: spec.label().span,
        ..entry
    })
}
