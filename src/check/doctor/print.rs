//! The diagnosis as people read it: the verdict, the evidence, then the faults.

use std::fmt;

use console::style;

use super::{Diagnosis, Outlook, TestedCondition, TracedArgument};
use crate::base::escape::{one_line, shell_word};
use crate::base::ui;
use crate::check::lint::UnitStatus;

/// A longer word gets a line to itself, so that it does not push every origin off the screen.
const WIDEST_CELL: usize = 72;

impl Diagnosis {
    /// The verdict and the errors alone.
    pub fn brief(&self) -> String {
        format!("{}\n\n{}", self.headline(), self.report.errors_text()).trim_end().to_owned()
    }

    fn headline(&self) -> String {
        let kubelet = self.upgrade.map_or("kubelet".into(), |it| format!("kubelet {}", it.to));
        let outlook = match self.verdict {
            Outlook::Starts if self.report.errors > 0 => {
                style("will start at boot, but the node has an error").red()
            }
            Outlook::Starts if self.report.unchecked.is_empty() => {
                style("will start at boot").green()
            }
            Outlook::Starts => style("will start at boot, as far as could be checked").yellow(),
            Outlook::NotConfigured => {
                style("is not configured yet, so it will not start at boot").yellow()
            }
            Outlook::Unknown => style("could not be judged").red(),
            _ => style("will not start at boot").red(),
        };
        format!("{} {}: {}", style(kubelet).bold(), outlook.bold(), one_line(&self.reason))
    }

    fn summary(&self) -> String {
        let summary = self.report.summary();
        match self.allowed {
            0 => summary,
            count => format!("{} allowed; apart from that, {summary}", ui::count(count, "finding")),
        }
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", self.headline())?;
        write!(f, "{}", self.report.gaps())?;
        section(f, "Now", self.status.iter().flat_map(status_rows))?;
        let files = self.unit.iter().chain(&self.drop_ins).chain(&self.environment_files);
        section(f, "Files, in the order read", files.map(|path| vec![one_line(path)]))?;
        section(f, "Start conditions", self.conditions.iter().map(condition_row))?;
        section(f, "Command line", self.arguments.iter().flat_map(argument_rows))?;
        write!(f, "{}{}", self.report, self.summary())
    }
}

fn section(
    f: &mut fmt::Formatter<'_>,
    title: &str,
    rows: impl Iterator<Item = Vec<String>>,
) -> fmt::Result {
    let rows: Vec<_> = rows.collect();
    if rows.is_empty() {
        return Ok(());
    }
    writeln!(f, "{}", style(title).bold())?;
    let columns: Vec<_> = rows.iter().filter(|row| row.len() > 1).cloned().collect();
    let table = ui::table(&columns);
    let mut aligned = table.lines();
    for row in &rows {
        let line = if row.len() > 1 { aligned.next() } else { row.first().map(String::as_str) };
        writeln!(f, "  {}", line.unwrap_or_default())?;
    }
    writeln!(f)
}

fn status_rows(status: &UnitStatus) -> Vec<Vec<String>> {
    let restarts = status.restarts.map(|it| format!(", {}", ui::count(it as usize, "restart")));
    let state = format!("{} ({}){}", status.state, status.sub_state, restarts.unwrap_or_default());
    let last_words = status.last_fatal_line.iter().map(|it| format!("it last exited with: {it}"));
    [state].into_iter().chain(last_words).map(|line| vec![one_line(&line)]).collect()
}

fn condition_row(tested: &TestedCondition) -> Vec<String> {
    let result = match tested.holds {
        Some(true) => "holds",
        Some(false) => "does not hold",
        None => "not tested",
    };
    vec![one_line(&tested.condition), result.into()]
}

fn argument_rows(argument: &TracedArgument) -> Vec<Vec<String>> {
    let word = one_line(&shell_word(&argument.value));
    let origin = style(one_line(&argument.origin.to_string())).dim().to_string();
    if word.len() > WIDEST_CELL {
        vec![vec![word], vec![String::new(), origin]]
    } else {
        vec![vec![word, origin]]
    }
}
