//! The text that a config was read from, so that an error can quote the line that it blames.

use std::path::{Path, PathBuf};

use super::assignment::Assignment;
use crate::base::error::{Error, Location, Result};
use crate::base::span::Span;

/// Spans count through the file, and then on through each `--set`.
#[derive(Default)]
pub struct ConfigText {
    pub path: PathBuf,
    pub text: String,
    pub assignments: Vec<String>,
}

impl ConfigText {
    pub fn of_file(path: &Path, text: String) -> Self {
        Self { path: path.to_owned(), text, assignments: Vec::new() }
    }

    pub(super) fn parse_assignments(&self) -> Result<Vec<Assignment>> {
        self.assignments_by_offset().map(|(offset, text)| Assignment::parse(text, offset)).collect()
    }

    fn assignments_by_offset(&self) -> impl Iterator<Item = (usize, &str)> {
        let mut end = self.text.len();
        self.assignments.iter().map(move |text| {
            let start = end + 1;
            end = start + text.len();
            (start, text.as_str())
        })
    }

    pub fn location(&self, span: Span) -> Option<Location> {
        let range = span.range()?;
        let started = self.assignments_by_offset().take_while(|(offset, _)| *offset <= range.start);
        Some(match started.enumerate().last() {
            None => Location::new(self.path.display(), &self.text, range),
            Some((index, (offset, text))) => {
                let range = range.start - offset..range.end - offset;
                Location { line: index + 1, ..Location::new("--set", text, range) }
            }
        })
    }

    /// Points an error at the value that it blames.
    pub fn locate(&self, error: Error) -> Error {
        match self.location(error.span) {
            Some(location) if error.location.is_none() => error.at(location),
            _ => error,
        }
    }

    /// The same for an error in reading the text, whose cause may be a character that only looks right.
    pub fn locate_misreading(&self, error: Error) -> Error {
        let mut error = self.locate(error);
        match &error.location {
            None => error.context(self.path.display()),
            Some(location) => {
                error.help = error.help.or(look_alike(&location.text).map(str::to_owned));
                error
            }
        }
    }
}

/// What a line picks up when it is pasted from a web page or a word processor.
fn look_alike(line: &str) -> Option<&'static str> {
    line.chars().find_map(|c| match c {
        '\u{a0}' | '\u{200b}' | '\u{202f}' | '\u{3000}' => {
            Some("this line has a non-breaking or invisible space; retype it")
        }
        '‘' | '’' | '“' | '”' => Some("this line has curly quotes; use straight ones"),
        '`' if line.starts_with("```") => Some("remove the Markdown fence"),
        _ => None,
    })
}
