//! The report for a terminal.

use std::fmt;

use console::{StyledObject, style};

use super::{Column, Report};
use crate::base::escape::printable;
use crate::base::ui;
use crate::verify::outcome::Status;

pub fn styled(status: Status) -> StyledObject<&'static str> {
    let word = style(status.word());
    match status {
        Status::Passed => word.green(),
        Status::Failed | Status::Error => word.red().bold(),
        Status::NotApplicable => word.dim(),
        Status::NotRun => word.yellow(),
    }
}

pub fn heading(label: &str, stand_in: bool) -> String {
    format!("{}{}", printable(label), if stand_in { "*" } else { "" })
}

/// Lays out columns beside their scenarios' names, in as many tables as it takes to fit `width`.
pub fn grid(scenarios: &[&str], columns: &[Vec<String>], width: usize) -> String {
    let table = |columns: &[Vec<String>]| {
        let names = [""].iter().chain(scenarios).map(ToString::to_string);
        let row = |(row, name)| {
            [name]
                .into_iter()
                .chain(columns.iter().map(|cells| String::clone(&cells[row])))
                .collect()
        };
        ui::table(&names.enumerate().map(row).collect::<Vec<_>>())
    };
    let fits = |text: &str| text.lines().all(|line| console::measure_text_width(line) <= width);
    let (mut tables, mut rest) = (Vec::new(), columns);
    while !rest.is_empty() {
        let count =
            (2..=rest.len()).take_while(|&count| fits(&table(&rest[..count]))).last().unwrap_or(1);
        tables.push(table(&rest[..count]));
        rest = &rest[count..];
    }
    tables.join("\n\n")
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (title, fault) in self.failures() {
            writeln!(f, "{} {}", styled(Status::Failed), style(printable(&title)).bold())?;
            writeln!(f, "{}\n", printable(&fault.details()))?;
        }
        let scenarios = self.scenarios();
        let cells = |column: &Column| {
            let cell = |name: &&str| {
                column.verdict(name).map(|it| styled(it.status).to_string()).unwrap_or_default()
            };
            [heading(&column.label, column.is_stand_in())]
                .into_iter()
                .chain(scenarios.iter().map(cell))
                .collect()
        };
        if !self.columns.is_empty() {
            let width =
                console::Term::stdout().size_checked().map_or(120, |(_, width)| width.into());
            writeln!(
                f,
                "{}\n",
                grid(&scenarios, &self.columns.iter().map(cells).collect::<Vec<_>>(), width)
            )?;
        }
        let hosts = self
            .columns
            .iter()
            .map(|it| format!("{}: {}", heading(&it.label, it.is_stand_in()), it.describe_hosts()));
        section(f, "Hosts", hosts)?;
        section(f, "Notes", self.notes())?;
        section(f, "Shortcuts", self.shortcuts())?;
        section(f, "Left out", self.gaps())?;
        let names: Vec<&str> = self.kept.iter().map(|host| host.name.as_str()).collect();
        section(f, "Kept hosts; enter one with", self.kept.iter().map(|host| host.enter.clone()))?;
        section(
            f,
            "Remove them with",
            names
                .first()
                .map(|_| format!("{} rm --force --volumes {}", self.engine, names.join(" "))),
        )?;
        write!(f, "{}", style(self.totals()).bold())
    }
}

fn section(
    f: &mut fmt::Formatter<'_>,
    title: &str,
    items: impl IntoIterator<Item = String>,
) -> fmt::Result {
    let items: String = items
        .into_iter()
        .map(|item| format!("  {}\n", printable(&item).replace('\n', "\n    ")))
        .collect();
    if items.is_empty() { Ok(()) } else { writeln!(f, "{title}:\n{items}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_grid_is_split_between_columns() {
        let columns = ["el8", "el9", "el10"].map(|label| vec![label.to_owned(), "pass".to_owned()]);
        assert_eq!(
            grid(&["remove"], &columns, 18),
            "        el8   el9\nremove  pass  pass\n\n        el10\nremove  pass"
        );
    }
}
