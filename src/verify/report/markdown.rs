//! The report as GitHub-flavoured Markdown, for a job summary or a pull request.

use super::{Column, Report};
use crate::base::escape::printable;
use crate::verify::outcome::Status;

impl Report {
    pub fn to_markdown(&self) -> String {
        let hosts = self.columns.iter().map(|it| format!("{}: {}", it.label, it.describe_hosts()));
        let failures = self.failures().map(|(title, fault)| {
            format!("### Failed: {}\n\n{}\n", escape(&title), fenced(&fault.details()))
        });
        let mut blocks = vec![format!("## kubesmith verify\n\n{}.\n", self.totals()), self.table()];
        blocks.extend([
            list("Hosts", hosts),
            list("Notes", self.notes()),
            list("Shortcuts", self.shortcuts()),
            list("Left out", self.gaps()),
        ]);
        blocks.extend(failures);
        blocks.retain(|block| !block.is_empty());
        blocks.join("\n")
    }

    fn table(&self) -> String {
        let row = |first: &str, cell: &dyn Fn(&Column) -> String| {
            let cells: String =
                self.columns.iter().map(|column| format!(" {} |", cell(column))).collect();
            format!("| {first} |{cells}\n")
        };
        if self.columns.is_empty() {
            return String::new();
        }
        let mut table = row("scenario", &|it| {
            escape(&it.label) + if it.is_stand_in() { " (stand-in)" } else { "" }
        });
        table += &row("---", &|_| "---".to_owned());
        for name in self.scenarios() {
            table += &row(&format!("`{name}`"), &|column| match column
                .verdict(name)
                .map(|it| it.status)
            {
                Some(status @ (Status::Failed | Status::Error)) => format!("**{}**", status.word()),
                status => status.map_or("", Status::word).to_owned(),
            });
        }
        table
    }
}

fn list(title: &str, items: impl Iterator<Item = String>) -> String {
    let items: String = items.map(|item| format!("- {}\n", escape(&item))).collect();
    if items.is_empty() { items } else { format!("### {title}\n\n{items}") }
}

/// One line, in which nothing is markup.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in printable(text).replace('\n', " ").chars() {
        escaped.extend(r"\`*_[]<>|&~#$".contains(c).then_some('\\'));
        escaped.push(c);
    }
    escaped
}

/// A code block whose fence is longer than any in `text`.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{}\n{fence}", printable(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_packages_output_stays_text() {
        assert_eq!(escape("a|b\n<img> [x](y)"), r"a\|b \<img\> \[x\](y)");
        assert_eq!(fenced("```\n# x\x1b"), "````text\n```\n# x\\u{1b}\n````");
    }
}
