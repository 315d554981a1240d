//! Generates docs/rules.md from the table, and fails when the file has fallen behind.

use std::fmt::Write;

use super::rule::{Rule, Scope};
use super::rules;

const UPDATE: &str = "KUBESMITH_UPDATE_DOCS=1 cargo test --lib lint::docs";

fn commands(rule: &Rule) -> &'static str {
    match rule.check {
        Scope::Package(_) | Scope::Shipped(_) | Scope::OtherShipped(_) => "build, lint",
        Scope::Syntax(_) | Scope::Setting(_) | Scope::Kubelet(_) => "build, lint, doctor",
        Scope::Node(_) | Scope::Surroundings(_) => "doctor",
    }
}

fn page() -> Result<String, std::fmt::Error> {
    let mut page = format!(
        "# Rules\n\n\
         <!-- Generated from src/check/lint/rules/ by: {UPDATE} -->\n\n\
         A finding is an error if it leaves kubelet down, a joined node unable to run pods, or a flag unread.\n\
         Where the same thing does no such harm, it is a warning. [lint.md](lint.md#silencing-a-rule)\n\
         shows how to silence a rule.\n\n\
         | rule | severity | applied by |\n|---|---|---|\n"
    );
    for rule in rules::all() {
        let (id, severity) = (rule.id, rule.severity.name());
        writeln!(page, "| [`{id}`](#{id}) | {severity} | {} |", commands(rule))?;
    }
    for Rule { id, explanation, remedy, .. } in rules::all() {
        write!(page, "\n## {id}\n\n{explanation}\n\nRemedy: {remedy}.\n")?;
    }
    Ok(page)
}

#[test]
fn the_page_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rules.md");
    if std::env::var_os("KUBESMITH_UPDATE_DOCS").is_some() {
        std::fs::write(path, page().unwrap()).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap() == page().unwrap();
    assert!(is_current, "docs/rules.md is out of date; run: {UPDATE}");
}
