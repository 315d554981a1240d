//! Everything that reaches the terminal: results on stdout, progress and problems on stderr.

use std::borrow::Cow;
use std::fmt::{Display, Write as _};
use std::io::{self, Write as _};

use console::style;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::error::{Error, Location, Result};
use crate::escape::{printable, printable_json};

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
    print(printable_json(&json.map_err(Error::machine)?))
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
