//! Everything that reaches the terminal: results on stdout, progress and problems on stderr.

use std::borrow::Cow;
use std::fmt::{Display, Write as _};
use std::io::{self, Write as _};

use console::style;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::error::{Error, Location, Result};

/// Escapes control characters other than newline and tab, so that a name cannot drive the terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape_unsafe(text, |c| c.escape_default().to_string())
}

fn escape_unsafe(text: &str, escape: fn(char) -> String) -> Cow<'_, str> {
    let is_unsafe = |c: char| {
        let reorders_text = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        reorders_text || (c.is_control() && c != '\n' && c != '\t')
    };
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let escape = |c: char| {
        if is_unsafe(c) { escape(c) } else { c.to_string() }
    };
    text.chars().map(escape).collect::<String>().into()
}

/// Writes a result and a newline. It may be styled, so pass outside text through [`printable`] first.
pub fn print(text: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        // The reader has what it wanted, as with `| head`; the exit code still tells the outcome.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.map_err(|error| Error::from(error).context("cannot write to stdout")),
    }
}

/// Writes a report's fields after `"schema": 1`.
pub fn print_json(report: &impl Serialize) -> Result<()> {
    #[derive(Serialize)]
    struct Versioned<T> {
        schema: u32,
        #[serde(flatten)]
        report: T,
    }
    let json = serde_json::to_string_pretty(&Versioned { schema: 1, report });
    // serde_json escapes only the controls below the space.
    print(escape_unsafe(&json.map_err(Error::machine)?, |c| format!("\\u{:04x}", u32::from(c))))
}

pub fn note(message: impl Display) {
    to_stderr(printable(&message.to_string()));
}

pub fn warn(message: impl Display) {
    let label = style("warning:").yellow().bold().for_stderr();
    to_stderr(format_args!("{label} {}", printable(&message.to_string())));
}

pub fn report(error: &Error) {
    let label = style("error:").red().bold().for_stderr();
    let mut text = format!("{label} {}", printable(&error.message));
    if let Some(location) = &error.location {
        text += &printable(&excerpt(location));
    }
    if let Some(help) = &error.help {
        let _ = write!(text, "\n{} {}", style("help:").cyan().for_stderr(), printable(help));
    }
    to_stderr(mask_credentials(&text));
}

/// An error may quote a line with a mirror's password. The stars keep the columns as they were.
fn mask_credentials(text: &str) -> String {
    let mask = |word: &str| {
        let masked = word.split_once("://").and_then(|(scheme, rest)| {
            let (secret, host) = rest.rsplit_once('@')?;
            Some(format!("{scheme}://{}@{host}", "*".repeat(secret.chars().count())))
        });
        masked.unwrap_or_else(|| word.to_owned())
    };
    text.split_inclusive(char::is_whitespace).map(mask).collect()
}

fn excerpt(Location { file, line, text, columns }: &Location) -> String {
    const WIDTH: usize = 160;
    let skipped = columns.start.saturating_sub(WIDTH / 2);
    let text: String =
        mask_credentials(text).replace('\t', " ").chars().skip(skipped).take(WIDTH).collect();
    let margin = " ".repeat(line.to_string().len());
    let marker = " ".repeat(columns.start - skipped) + &"^".repeat(columns.len().min(WIDTH / 2));
    let column = columns.start + 1;
    format!("\n{margin}--> {file}:{line}:{column}\n{line} | {text}\n{margin} | {marker}")
}

fn to_stderr(text: impl Display) {
    // With stderr gone there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{text}");
}

/// A bar that counts bytes. It draws on a terminal only, and clears itself when dropped.
pub fn byte_progress(label: impl Into<Cow<'static, str>>, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:12} {wide_bar} {bytes}/{total_bytes}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(total).with_style(style).with_message(label)
}

/// Lines up the cells of each column. Cells may be styled.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell| console::measure_text_width(cell)).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let line = |row: &Vec<String>| {
        let pad = |(cell, &width): (&String, &usize)| {
            console::pad_str(cell, width, console::Alignment::Left, None).into_owned()
        };
        row.iter().zip(&widths).map(pad).collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// `1 package`, `2 packages`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A path or word as it must be typed in a POSIX shell.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-+:,@=".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''")).into()
    }
}
