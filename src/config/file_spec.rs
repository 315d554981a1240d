//! One entry of a recipe's `files`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::values::{BinaryName, Mode};
use crate::base::error::{Error, Result};
use crate::base::path::RelativePath;
use crate::base::span::Spanned;
use crate::model::{AccountName, Format, Line};

/// One of binary, plugins, source, content, template, symlink and directory, and where it goes.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FileSpec {
    /// An executable of this name among the inputs.
    pub binary: Option<Spanned<BinaryName>>,
    /// Whichever of these are among the inputs, with any others in their folder; path is a folder.
    pub plugins: Option<Vec<BinaryName>>,
    /// A file, a folder or a glob to copy. Text saved on Windows gets Unix line ends.
    pub source: Option<Spanned<String>>,
    /// Copies the source's bytes as they are, even if it is text.
    pub verbatim: bool,
    /// The text of the file.
    #[serde(rename = "content")]
    pub inline: Option<String>,
    /// The target of a symbolic link.
    pub symlink: Option<Spanned<Line>>,
    /// A Jinja template.
    pub template: Option<Spanned<String>>,
    /// A folder that the package owns. An admin's symlink in its place is kept.
    pub directory: bool,
    /// Where it is installed. A binary's default is in bin-dir.
    pub path: Option<Spanned<Line>>,
    /// Default: "0755" for binaries and folders; "0600" for a private key, or "0640" with a group; else "0644".
    pub mode: Option<Mode>,
    /// Keeps the admin's edits through upgrades.
    pub config: Option<bool>,
    /// One of the package's users. Default: root.
    pub owner: Option<Spanned<AccountName>>,
    /// The group of one of the package's users. Default: root.
    pub group: Option<Spanned<AccountName>>,
    /// Default: both.
    pub formats: Option<Vec<Format>>,
    /// For what was found in a folder or by a glob: its place under `path`, which is no template.
    #[serde(skip)]
    pub below: Option<RelativePath>,
}

#[derive(Clone, Copy)]
pub enum FileContent<'a> {
    Binary(&'a BinaryName),
    Plugins,
    Source(&'a str),
    Inline(&'a str),
    Template(&'a str),
    Symlink(&'a Spanned<Line>),
    Directory,
}

impl FileSpec {
    /// `None` for an entry that only changes the mode, owner or role of another.
    pub fn content(&self) -> Result<Option<FileContent<'_>>> {
        let given = [
            self.binary.as_deref().map(FileContent::Binary),
            self.plugins.as_ref().map(|_| FileContent::Plugins),
            self.source.as_deref().map(|key| FileContent::Source(key)),
            self.template.as_deref().map(|key| FileContent::Template(key)),
            self.inline.as_deref().map(FileContent::Inline),
            self.symlink.as_ref().map(FileContent::Symlink),
            self.directory.then_some(FileContent::Directory),
        ];
        let mut given = given.into_iter().flatten();
        match (given.next(), given.next()) {
            (content, None) => Ok(content),
            _ => {
                Err(self
                    .error("has more than one of binary, plugins, source, content, template, symlink and directory"))
            }
        }
    }

    /// For a file that holds a private key and has no `mode`.
    pub fn mode_for_private_key(&self) -> Mode {
        if self.group.is_some() { Mode(0o640) } else { Mode(0o600) }
    }

    pub fn is_for(&self, format: Format) -> bool {
        self.formats.as_ref().is_none_or(|formats| formats.contains(&format))
    }

    /// Refuses keys that would do nothing.
    pub(super) fn check(&self) -> Result<()> {
        self.content()?;
        let problem = if self.path.is_none() && self.binary.is_none() {
            "needs a `path`"
        } else if self.verbatim && self.source.is_none() {
            "has `verbatim`, which is only for a `source`"
        } else if self.symlink.is_some() && self.mode.is_some() {
            "is a link, which has no `mode`"
        } else if self.formats.as_ref().is_some_and(Vec::is_empty) {
            "is for no format"
        } else {
            return Ok(());
        };
        Err(self.error(problem))
    }

    /// The value that best tells it from the other entries.
    pub fn label(&self) -> Spanned<String> {
        let path = self.path.as_ref().map(|it| it.map(Line::to_string));
        let binary = self.binary.as_ref().map(|it| it.map(BinaryName::to_string));
        let label = path.or(binary).or(self.source.clone()).or(self.template.clone());
        label.unwrap_or_else(|| "files".to_owned().into())
    }

    pub fn error(&self, problem: &str) -> Error {
        let label = self.label();
        Error::input(format!("the `files` entry for {label} {problem}")).about(label.span)
    }
}
