//! A `source` with wildcards.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use crate::base::error::{Error, Result};
use crate::base::walk::{self, Visit};

pub const WILDCARDS: [char; 3] = ['*', '?', '['];

/// As a shell's: a wildcard matches neither a slash nor the dot of a hidden name.
const OPTIONS: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: true,
};

pub struct Glob<'a> {
    /// The folders before the first wildcard, as written.
    pub root: &'a str,
    /// What follows `root`.
    pattern: Pattern,
    /// The same, cut at each slash.
    steps: Vec<Pattern>,
}

impl<'a> Glob<'a> {
    pub fn new(written: &'a str) -> Result<Self> {
        let fixed = &written[..written.find(WILDCARDS).unwrap_or(0)];
        let (root, rest) = written.split_at(fixed.rfind('/').map_or(0, |slash| slash + 1));
        let rest = rest.trim_end_matches('/');
        let compile = |text| {
            Pattern::new(text)
                .map_err(|error| Error::input(format!("`{written}` is not a glob: {}", error.msg)))
        };
        let pattern = compile(rest)?;
        let steps = rest.split('/').map(compile).collect::<Result<_>>()?;
        Ok(Self { root, pattern, steps })
    }

    /// All that matches in `folder`, which is where `root` leads, with whatever a matching folder holds.
    pub fn matches_in(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        if !folder.is_dir() {
            return Ok(Vec::new());
        }
        walk::chosen_below(folder, |path| self.visit(path))
    }

    fn visit(&self, path: &Path) -> Visit {
        let mut with_parents = path.ancestors().filter(|it| *it != Path::new(""));
        if with_parents.any(|it| self.pattern.matches_path_with(it, OPTIONS)) {
            Visit::List
        } else if self.may_match_inside(path) {
            Visit::LookInside
        } else {
            Visit::Skip
        }
    }

    fn may_match_inside(&self, folder: &Path) -> bool {
        let mut steps = self.steps.iter();
        for name in folder {
            match steps.next() {
                Some(step) if step.as_str() == "**" => {
                    let last_name = folder.file_name().unwrap_or_default();
                    let is_hidden = last_name.as_encoded_bytes().starts_with(b".");
                    return !is_hidden || steps.any(|later| later.as_str().starts_with('.'));
                }
                Some(step) if step.matches_path_with(Path::new(name), OPTIONS) => {}
                _ => return false,
            }
        }
        steps.next().is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_enters_only_folders_that_may_hold_a_match() {
        for (glob, folder, enters) in [
            ("*.conf", "target", false),
            ("*/etc/*.conf", "a", true),
            ("*/etc/*.conf", "a/etc", true),
            ("*/etc/*.conf", "a/target", false),
            ("*/etc/*.conf", "a/etc/deeper", false),
            ("*/etc/*.conf", ".git", false),
            ("a*/**/*.conf", "ab/c/d", true),
            ("a*/**/*.conf", "target", false),
            ("**/*.conf", "a/.git", false),
            ("**/.config/*.conf", "a/.config", true),
        ] {
            let visit = Glob::new(glob).unwrap().visit(Path::new(folder));
            assert_eq!(!matches!(visit, Visit::Skip), enters, "{glob} at {folder}");
        }
    }
}
