//! Where containerd's TOML parsers part from ours, which follows TOML 1.1.
//!
//! containerd 2's holds to TOML 1.0, unless a distro has built it with a newer one. containerd 1's is
//! older, and takes some texts that are no TOML.

use toml::de::DeTable;
use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use super::config::Edition;
use crate::format::yaml::Item;
use crate::node::runtime::toml_file::TomlFile;
use crate::node::{Finding, Ground};

pub fn parse(file: &TomlFile, edition: Edition) -> Result<Item, Finding> {
    if !edition.is_first() {
        let mark = file.text.starts_with('\u{feff}').then_some(0);
        if let Some(offset) = mark.or(file.damage) {
            let refusal = file.refusal(offset, "it has a byte-order mark, or is not UTF-8");
            return Err(
                edition.if_known(refusal.remedy("save it as UTF-8 with no byte-order mark"))
            );
        }
    }
    let table = file.parse().map_err(|refusal| {
        let line = refusal.origin.line.unwrap_or(1) as usize;
        if edition.is_first() && may_pass_in_first(&file.text, line) {
            let what = format!("{}, which is no TOML that containerd 2 reads", refusal.origin.file);
            return Ground::Unchecked.at(&refusal.origin, what);
        }
        refusal
    })?;
    match later_form(&file.text, edition) {
        Some((offset, form)) => {
            let refusal = file.refusal(offset, &format!("{form} is TOML 1.1, and it reads 1.0"));
            if edition.has_other_libraries && !edition.is_first() {
                let what =
                    format!("whether this build of containerd takes {form}, which is TOML 1.1");
                return Err(Ground::Unchecked.at(&refusal.origin, what));
            }
            Err(edition.if_known(refusal))
        }
        None => Ok(table),
    }
}

/// The first form of TOML 1.1 that this containerd refuses, with its offset.
fn later_form(text: &str, edition: Edition) -> Option<(usize, &'static str)> {
    let mut open_brackets = Vec::new();
    let mut follows_comma = false;
    for token in Source::new(text).lex() {
        let start = token.span().start();
        let written = &text[start..token.span().end()];
        let is_in_braces = open_brackets.last() == Some(&TokenKind::LeftCurlyBracket);
        let form = match token.kind() {
            TokenKind::Newline if is_in_braces && !edition.is_first() => {
                Some("a line break inside braces")
            }
            TokenKind::Whitespace | TokenKind::Newline | TokenKind::Comment => continue,
            TokenKind::RightCurlyBracket if follows_comma => Some("a comma before `}`"),
            TokenKind::BasicString | TokenKind::MlBasicString => later_escape(written, edition),
            TokenKind::Atom if lacks_seconds(written) => Some("a time with no seconds"),
            _ => None,
        };
        if let Some(form) = form {
            return Some((start, form));
        }
        match token.kind() {
            kind @ (TokenKind::LeftCurlyBracket | TokenKind::LeftSquareBracket) => {
                open_brackets.push(kind);
            }
            TokenKind::RightCurlyBracket | TokenKind::RightSquareBracket => {
                open_brackets.pop();
            }
            _ => {}
        }
        follows_comma = token.kind() == TokenKind::Comma;
    }
    None
}

fn later_escape(string: &str, edition: Edition) -> Option<&'static str> {
    let string = string.replace(r"\\", "");
    if string.contains(r"\x") {
        Some(r"the escape `\x`")
    } else if string.contains(r"\e") && edition.is_first() {
        Some(r"the escape `\e`")
    } else {
        None
    }
}

fn lacks_seconds(atom: &str) -> bool {
    let mut parts = atom.split(['+', '-']).filter(|part| part.contains(':'));
    // A fraction of a second is an atom of its own, which only the time zone follows.
    let is_time = atom.split(':').next().is_some_and(|hour| hour.len() == 2 || hour.contains('T'));
    is_time && parts.next().is_some_and(|time| time.matches(':').count() == 1)
}

/// Whether containerd 1 may take a text that our parser refuses at this line.
fn may_pass_in_first(text: &str, number: usize) -> bool {
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let line = lines.get(number - 1).copied().unwrap_or_default();
    let has_odd_breaks = lines.iter().any(|line| line.starts_with('=') || line.contains('\r'));
    if has_odd_breaks || line.is_empty() {
        return true;
    }
    if DeTable::parse(line).is_ok() {
        // The line is sound by itself. A repeated table or key is refused, but other clashes may pass.
        let name = name_in(line);
        return !lines[..number - 1].iter().any(|earlier| name_in(earlier) == name);
    }
    let value = line.split_once('=').map_or("", |(_, value)| value.trim_start());
    let is_plain = line.chars().all(|c| c == '\t' || c == ' ' || c.is_ascii_graphic());
    let may_hide_odd_character = line.contains(['#', '"']) || !line.is_ascii();
    line.matches('\'').count() % 2 == 1
        || line.contains('{')
        || line.contains("\"\"\"")
        || (!is_plain && may_hide_odd_character)
        || (line.starts_with('[') && line.contains(']') && !line.ends_with(']'))
        || value.starts_with(['0', '+', '-'])
}

/// A table's header, or what stands before `=`.
fn name_in(line: &str) -> &str {
    line.split(['=', '#']).next().unwrap_or_default().trim_end()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Series;

    #[test]
    fn each_parser_refuses_its_own_part_of_toml_1_1() {
        for (text, by_first, by_second) in [
            ("a = { b = 1, }", true, true),
            ("a = {\n b = 1\n}", false, true),
            ("a = { b = [\n1,\n] }", false, false),
            (r#"a = "\x41""#, true, true),
            (r#"a = "\e""#, true, false),
            (r#"a = "\\x" # \x"#, false, false),
            ("a = 07:32", true, true),
            ("a = 1979-05-27T07:32:00.5-07:00", false, false),
        ] {
            let refuses = |series| later_form(text, Edition::any_of(series)).is_some();
            assert_eq!(
                (refuses(Series(1, 7)), refuses(Series(2, 1))),
                (by_first, by_second),
                "{text}"
            );
        }
    }
}
