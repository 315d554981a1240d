//! The syntax of the files that `EnvironmentFile=` names. It resembles a shell's, and is not.

use super::Tree;
use super::traced::{Traced, is_newline, is_space, starts_comment};
use super::unit_file::BYTE_ORDER_MARK;
use super::variable::{Variable, is_variable_name};
use crate::model::Origin;
use crate::node::{Finding, Ground};

/// Before this release, a backslash at the end of a comment made a comment of the next line too.
const COMMENTS_END_AT_NEWLINE: u32 = 254;

#[derive(Default)]
pub struct EnvFile {
    pub variables: Vec<Variable>,
    pub findings: Vec<Finding>,
}

impl EnvFile {
    /// What the file at `path` would set, if a service read it.
    pub fn read(tree: &Tree, path: &str) -> Option<Self> {
        Some(
            parse(&tree.read(path)?, tree)
                .unwrap_or_else(|finding| Self { variables: Vec::new(), findings: vec![finding] }),
        )
    }
}

/// An error is the reason why systemd takes nothing at all from the file.
pub fn parse(text: &Traced, tree: &Tree) -> Result<EnvFile, Finding> {
    if text.bytes().contains(&0) {
        let message = "the whole file is skipped, as it holds NUL bytes; it may be UTF-16";
        return Err(Ground::EnvSyntax.at(&Origin::whole(&text.origin().file), message));
    }
    let mut parser = EnvParser { text, tree, at: 0, file: EnvFile::default() };
    loop {
        parser.at = text.skip(parser.at, is_space);
        match parser.peek().filter(|_| tree.spend(0)) {
            None => return Ok(parser.file),
            Some(byte) if starts_comment(byte) => parser.comment(),
            Some(_) => parser.assignment()?,
        }
    }
}

struct EnvParser<'a> {
    text: &'a Traced,
    tree: &'a Tree<'a>,
    at: usize,
    file: EnvFile,
}

impl EnvParser<'_> {
    fn peek(&self) -> Option<u8> {
        self.text.bytes().get(self.at).copied()
    }

    fn origin(&self) -> Origin {
        self.text.slice(self.at..self.at).origin()
    }

    fn take(&mut self) -> Option<u8> {
        self.peek().inspect(|_| self.at += 1)
    }

    fn keep(&self, bytes: &[u8], value: &mut Traced) {
        value.push(bytes, self.text, self.at - 1);
    }

    fn comment(&mut self) {
        let mut swallowed = None;
        while let Some(byte) = self.take().filter(|&byte| !is_newline(byte)) {
            if byte == b'\\' && self.take().is_some_and(is_newline) {
                if self.tree.systemd_version().is_none_or(|it| it >= COMMENTS_END_AT_NEWLINE) {
                    break;
                }
                swallowed.get_or_insert(self.at);
            }
        }
        let swallowed = swallowed.map(|start| self.text.slice(start..self.at).trimmed());
        if let Some(line) = swallowed
            && line.bytes().first().is_some_and(|&byte| !starts_comment(byte))
        {
            let reason = "this systemd continues a comment that ends in a backslash";
            self.skip(&line, Ground::EnvSyntax, reason);
        }
    }

    fn assignment(&mut self) -> Result<(), Finding> {
        let start = self.at;
        self.at = self.text.skip(start + 1, |byte| byte != b'=' && !is_newline(byte));
        let key = self.text.slice(start..self.at).trimmed();
        let value = (self.take() == Some(b'=')).then(|| self.value());
        let line = self.text.slice(start..self.at).trimmed();
        let name = key.to_string();
        match value {
            Some(value) if !key.is_utf8() || !value.is_utf8() => {
                let message = "the whole file is skipped, as this line is not UTF-8; \
                               it may be Windows-1252 or Latin-1";
                return Err(Ground::EnvSyntax.at(&line.origin(), message));
            }
            Some(_) if name == "Environment" => {
                self.skip(&line, Ground::EnvSyntax, "that is how a unit sets a variable");
            }
            Some(value) if is_variable_name(&name) => self.file.variables.push(Variable {
                name,
                value,
                origin: line.origin(),
                is_from_file: true,
            }),
            Some(_) if name.split_whitespace().next() == Some("export") => {
                self.skip(&line, Ground::Export, "systemd does not know `export`");
            }
            // It is of use to a shell that reads the same file, and sets nothing.
            None if name.starts_with("export ") => {}
            _ => self.skip(&line, Ground::EnvSyntax, self.fault_of(&name, start)),
        }
        Ok(())
    }

    /// Why the line that begins at `start` with `name` assigns nothing.
    fn fault_of(&self, name: &str, start: usize) -> &'static str {
        let before = &self.text.bytes()[..start];
        let gap = &before[before.trim_ascii_end().len()..];
        match (before.trim_ascii_end().ends_with(b"\\"), gap) {
            _ if name.starts_with(BYTE_ORDER_MARK) => "it starts with a byte-order mark",
            (true, [b'\r', b'\n', ..]) => "a backslash does not continue a line that ends in CRLF",
            (true, [b' ' | b'\t', ..]) => "a space follows the backslash on the line before",
            _ if name.starts_with('-') => "it is part of no variable's value",
            _ => "it is not of the form NAME=value",
        }
    }

    fn skip(&mut self, line: &Traced, ground: Ground, reason: &str) {
        let text = line.to_string();
        let text = text.trim_start_matches(BYTE_ORDER_MARK);
        let holds_flag = text.split([' ', '\t', '=', '"', '\'']).any(|word| {
            word.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_alphabetic))
        });
        let is_grave = (holds_flag || text.contains("_ARGS")) && !text.starts_with(['#', ';']);
        // The line is not quoted, as it may hold a password in any form.
        let finding = ground.at(&line.origin(), format!("a line is skipped, as {reason}"));
        self.file.findings.push(finding.grave_if(is_grave));
    }

    /// Quoted parts, with the spaces between them dropped, then a bare part in which quotes are ordinary.
    fn value(&mut self) -> Traced {
        let mut value = self.text.slice(self.at..self.at);
        loop {
            self.at = self.text.skip(self.at, |byte| matches!(byte, b' ' | b'\t'));
            match self.peek() {
                Some(quote @ (b'"' | b'\'')) => self.quoted(quote, &mut value),
                _ => break,
            }
        }
        if self.peek() == Some(b'#') && !value.is_empty() {
            let message =
                "a comment cannot follow a value on its line: it becomes part of the value";
            let finding = Ground::EnvSyntax.at(&self.origin(), message);
            self.file.findings.push(finding.grave_if(value.bytes().starts_with(b"-")));
        }
        self.bare(&mut value);
        value
    }

    fn quoted(&mut self, quote: u8, value: &mut Traced) {
        let (start, origin) = (self.at, self.origin());
        self.at += 1;
        while let Some(byte) = self.take() {
            match byte {
                _ if byte == quote => return,
                b'\\' if quote == b'"' => match self.take() {
                    None | Some(b'\n') => {}
                    Some(next @ (b'"' | b'\\' | b'`' | b'$')) => self.keep(&[next], value),
                    Some(next) => self.keep(&[b'\\', next], value),
                },
                _ => self.keep(&[byte], value),
            }
        }
        let takes_more_lines = self.text.bytes()[start..].trim_ascii_end().contains(&b'\n');
        let message = "a quote is not closed, so the value runs to the end of the file";
        let finding = Ground::EnvSyntax.at(&origin, message);
        self.file.findings.push(finding.grave_if(takes_more_lines));
    }

    fn bare(&mut self, value: &mut Traced) {
        let mut length_without_spaces = value.len();
        while let Some(byte) = self.take().filter(|&byte| !is_newline(byte)) {
            if byte != b'\\' {
                self.keep(&[byte], value);
            } else if let Some(next) = self.take().filter(|&next| !is_newline(next)) {
                self.keep(&[next], value);
            }
            if !is_space(byte) {
                length_without_spaces = value.len();
            }
        }
        value.truncate(length_without_spaces);
    }
}
