//! The syntax of units and drop-ins: sections, assignments, comments and continued lines.

use super::traced::{Traced, is_newline, is_space, starts_comment};
use crate::model::Origin;
use crate::node::{Finding, Ground};

pub const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Clone, Debug)]
pub struct Directive {
    pub section: String,
    pub key: String,
    pub value: Traced,
    pub origin: Origin,
}

/// Each assignment, or what is wrong with its line. systemd reads nothing after a `Refused` line.
pub fn parse(file: &Traced) -> impl Iterator<Item = Result<Directive, Finding>> {
    let mut section = None;
    let lines = joined_lines(file).into_iter();
    lines.filter_map(move |line| parse_line(&line.trimmed(), &mut section).transpose())
}

fn parse_line(line: &Traced, section: &mut Option<String>) -> Result<Option<Directive>, Finding> {
    let (text, origin) = (line.to_string(), line.origin());
    if text.is_empty() {
        return Ok(None);
    }
    if !line.is_utf8() {
        let message = "the line is not UTF-8; it may be Windows-1252 or UTF-16";
        return Err(Ground::Refused.at(&origin, message));
    }
    if let Some(header) = text.strip_prefix('[') {
        let name = header.strip_suffix(']').filter(|name| is_plain(name));
        let message = "a line starts with `[`, and is not a section header";
        let name = name.ok_or_else(|| Ground::Refused.at(&origin, message))?;
        // No real section comes near this length, and each directive holds a copy of the name.
        *section = Some(name.chars().take(100).collect());
        return Ok(None);
    }
    let skipped = |reason: &str| {
        // The line is not quoted, as it may hold a password in any form.
        let message = format!("a line is skipped, as {reason}");
        let is_comment = text.starts_with(['#', ';']);
        Err(Ground::IgnoredLine.at(&line.origin(), message).grave_if(!is_comment))
    };
    match (section.as_ref(), line.split_once(b'=')) {
        (Some(section), _) if section.starts_with("X-") => Ok(None),
        (None, _) => skipped("no section header such as [Service] comes before it"),
        (Some(_), _) if text.starts_with(['-', '$']) => {
            skipped("the line before it does not end in a backslash")
        }
        (Some(section), Some((key, value))) if !key.is_empty() => Ok(Some(Directive {
            section: section.clone(),
            key: key.trimmed().to_string(),
            value: value.trimmed(),
            origin,
        })),
        (Some(_), _) => skipped("it is not of the form Name=value"),
    }
}

/// Has no quote, backslash or control character.
pub fn is_plain(text: &str) -> bool {
    !text.contains(|c: char| c.is_ascii_control() || "\"'\\".contains(c))
}

/// A backslash at the end of a line becomes a space, and joins the next line that is no comment.
fn joined_lines(file: &Traced) -> Vec<Traced> {
    let mut joined = Vec::new();
    let mut pending: Option<Traced> = None;
    let mut seen_mark = false;
    for mut line in lines(file) {
        let first = line.bytes().get(line.skip(0, is_space));
        if first.is_some_and(|&byte| starts_comment(byte)) {
            continue;
        }
        if !seen_mark && line.bytes().starts_with(BYTE_ORDER_MARK.as_bytes()) {
            (line, seen_mark) = (line.after(BYTE_ORDER_MARK.len()), true);
        }
        let backslashes = line.bytes().iter().rev().take_while(|&&byte| byte == b'\\');
        let continues = backslashes.count() % 2 == 1;
        let whole = pending.get_or_insert_with(|| line.slice(0..0));
        whole.append(&line);
        if continues {
            whole.truncate(whole.len() - 1);
            whole.push(b" ", &line, line.len());
        } else {
            joined.extend(pending.take().filter(|whole| !whole.is_empty()));
        }
    }
    joined.extend(pending);
    joined
}

/// A line ends with LF, CR or both in either order, then perhaps NUL; or with NUL alone.
pub fn lines(file: &Traced) -> impl Iterator<Item = Traced> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let bytes = file.bytes();
        bytes.get(start)?;
        let end = file.skip(start, |byte| byte != 0 && !is_newline(byte));
        let line = file.slice(start..end);
        start = match bytes[end..] {
            [b'\r', b'\n', ..] | [b'\n', b'\r', ..] => end + 2,
            [b'\r' | b'\n', ..] => end + 1,
            _ => end,
        };
        start += usize::from(bytes.get(start) == Some(&0));
        Some(line)
    })
}
