//! The tables and the chart of docs/performance.md.

use std::fs;
use std::path::Path;

use super::{Measure, Result};

type Results<'a> = [(&'a str, Measure)];

/// Ours, the yardstick, and the most that ours may take of its time, bytes and memory.
const RACES: [(&str, &str, [Option<f64>; 3]); 8] = [
    ("kubesmith", "nfpm", [Some(1.0 / 3.0), Some(0.8), None]),
    ("kubesmith gzip:6", "nfpm gzip:6", [Some(0.5), Some(1.0), None]),
    ("kubesmith xz:6, deb", "dpkg-deb, deb", [Some(1.0), Some(1.0), None]),
    ("kubesmith, deb", "cargo-deb, deb", [None; 3]),
    ("kubesmith, rpm", "rpmbuild, rpm", [None; 3]),
    ("kubesmith, 15 distros", "kubesmith, deb", [Some(1.5), None, None]),
    ("kubesmith", "bare xz", [Some(1.2), None, None]),
    // "The same memory", to within what the allocator varies by.
    ("kubesmith, tenfold input", "kubesmith", [Some(10.0), None, Some(1.1)]),
];
const MEMORY_GOAL_MIB: f64 = 100.0;
const MISSED: &str = "**missed**";

/// The terminal shows the goals, and the manual only the figures.
#[derive(Clone, Copy)]
enum Goals {
    Shown,
    Hidden,
}

/// Prints the tables, and says whether every goal was met.
pub fn publish(results: &Results) -> Result<bool> {
    let judged = tables(results, Goals::Shown)?;
    println!("{judged}");
    if std::env::var_os("KUBESMITH_UPDATE_DOCS").is_some() {
        const MARK: &str = "<!-- make bench -->\n";
        let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
        let page = fs::read_to_string(docs.join("performance.md"))?;
        let [before, _, after] = page.split(MARK).collect::<Vec<_>>()[..] else {
            return Err("docs/performance.md has lost its marks".into());
        };
        let plain = tables(results, Goals::Hidden)?;
        fs::write(docs.join("performance.md"), format!("{before}{MARK}\n{plain}\n{MARK}{after}"))?;
        fs::write(docs.join("performance.svg"), chart(results))?;
    }
    Ok(!judged.contains(MISSED))
}

fn tables(results: &Results, goals: Goals) -> Result<String> {
    Ok(format!("{}\n{}", ratios(results, goals)?, figures(results, goals)))
}

fn against(value: f64, goal: Option<f64>, goals: Goals) -> String {
    if matches!(goals, Goals::Hidden) {
        return String::new();
    }
    match goal {
        Some(goal) if value > goal => {
            format!(" (goal {}, {MISSED})", (goal * 100.0).round() / 100.0)
        }
        Some(goal) => format!(" (goal {})", (goal * 100.0).round() / 100.0),
        None => String::new(),
    }
}

fn ratios(results: &Results, goals: Goals) -> Result<String> {
    let fields = |name: &str| {
        let (_, it) = results.iter().find(|(it, _)| *it == name).ok_or("no such entrant")?;
        Result::Ok([it.seconds, it.bytes, it.peak_mib])
    };
    let mut table =
        "| ours | against | time | bytes | peak memory |\n|---|---|---|---|---|\n".to_owned();
    for (ours, theirs, limits) in RACES {
        let cells = fields(ours)?.into_iter().zip(fields(theirs)?).zip(limits);
        let cells: Vec<String> = cells
            .map(|((a, b), goal)| format!("{:.2}{}", a / b, against(a / b, goal, goals)))
            .collect();
        table += &format!("| {ours} | {theirs} | {} |\n", cells.join(" | "));
    }
    Ok(table)
}

fn figures(results: &Results, goals: Goals) -> String {
    let row = |(name, it): &(&str, Measure)| {
        let goal = against(it.peak_mib, (*name == "kubesmith").then_some(MEMORY_GOAL_MIB), goals);
        format!(
            "| {name} | {:.2} | {:.1} | {:.0}{goal} |\n",
            it.seconds,
            it.bytes / 1e6,
            it.peak_mib
        )
    };
    format!(
        "| run | seconds | MB written | peak MiB |\n|---|---|---|---|\n{}",
        results.iter().map(row).collect::<String>()
    )
}

fn chart(results: &Results) -> String {
    const ROW: usize = 24;
    let slowest = results.iter().map(|(_, it)| it.seconds).fold(0.0, f64::max);
    let bar = |(index, (name, it)): (usize, &(&str, Measure))| {
        let (top, width) = (10 + index * ROW, it.seconds / slowest * 400.0);
        let (baseline, colour) =
            (top + 13, if name.starts_with("kubesmith") { "#326ce5" } else { "#9aa3ad" });
        format!(
            "<text x='190' y='{baseline}' text-anchor='end'>{name}</text>\
             <rect x='200' y='{top}' width='{width:.0}' height='17' fill='{colour}'/>\
             <text x='{:.0}' y='{baseline}'>{:.1} s, {:.1} MB</text>\n",
            206.0 + width,
            it.seconds,
            it.bytes / 1e6
        )
    };
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='740' height='{}' font-family='sans-serif' font-size='13'>\n\
         <rect width='100%' height='100%' fill='white'/>\n{}</svg>\n",
        14 + results.len() * ROW,
        results.iter().enumerate().map(bar).collect::<String>()
    )
}
