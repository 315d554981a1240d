//! The tables and the chart of docs/performance.md.

use std::fs;
use std::path::Path;

use super::{Measure, Result};

type Results<'a> = [(&'a str, Measure)];

/// Ours, the yardstick, and the most that ours may take of its time, bytes and memory.
/// A ratio of times varies by a quarter between machines and between runs, so its limit leaves that much room.
const RACES: [(&str, &str, [Option<f64>; 3]); 8] = [
    ("kubesmith", "nfpm", [Some(0.4), Some(0.8), None]),
    ("kubesmith gzip:6", "nfpm gzip:6", [Some(0.55), Some(1.0), None]),
    ("kubesmith xz:6, deb", "dpkg-deb, deb", [Some(1.0), Some(1.0), None]),
    ("kubesmith, deb", "cargo-deb, deb", [None; 3]),
    ("kubesmith, rpm", "rpmbuild, rpm", [None; 3]),
    ("kubesmith, 15 distros", "kubesmith, deb", [Some(1.5), None, None]),
    ("kubesmith", "bare xz", [Some(1.5), None, None]),
    // "The same memory", to within what the allocator varies by.
    ("kubesmith, tenfold input", "kubesmith", [Some(12.0), None, Some(1.1)]),
];
const MEMORY_LIMIT_MIB: f64 = 100.0;
const EXCEEDED: &str = "**exceeded**";

/// The terminal shows the limits, and the manual only the figures.
#[derive(Clone, Copy)]
enum Limits {
    Shown,
    Hidden,
}

/// Prints the tables, and says whether every figure is within its limit.
pub fn publish(results: &Results) -> Result<bool> {
    let judged = tables(results, Limits::Shown)?;
    println!("{judged}");
    if std::env::var_os("KUBESMITH_UPDATE_DOCS").is_some() {
        const MARK: &str = "<!-- make bench -->\n";
        let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
        let page = fs::read_to_string(docs.join("performance.md"))?;
        let [before, _, after] = page.split(MARK).collect::<Vec<_>>()[..] else {
            return Err("docs/performance.md has lost its marks".into());
        };
        let plain = tables(results, Limits::Hidden)?;
        fs::write(docs.join("performance.md"), format!("{before}{MARK}\n{plain}\n{MARK}{after}"))?;
        fs::write(docs.join("performance.svg"), chart(results))?;
    }
    Ok(!judged.contains(EXCEEDED))
}

fn tables(results: &Results, limits: Limits) -> Result<String> {
    Ok(format!("{}\n{}", ratios(results, limits)?, figures(results, limits)))
}

fn against(value: f64, limit: Option<f64>, limits: Limits) -> String {
    if matches!(limits, Limits::Hidden) {
        return String::new();
    }
    match limit {
        Some(limit) if value > limit => {
            format!(" (limit {}, {EXCEEDED})", (limit * 100.0).round() / 100.0)
        }
        Some(limit) => format!(" (limit {})", (limit * 100.0).round() / 100.0),
        None => String::new(),
    }
}

fn ratios(results: &Results, limits: Limits) -> Result<String> {
    let fields = |name: &str| {
        let (_, it) = results.iter().find(|(it, _)| *it == name).ok_or("no such entrant")?;
        Result::Ok([it.seconds, it.bytes, it.peak_mib])
    };
    let mut table =
        "| ours | against | time | bytes | peak memory |\n|---|---|---|---|---|\n".to_owned();
    for (ours, theirs, most) in RACES {
        let cells = fields(ours)?.into_iter().zip(fields(theirs)?).zip(most);
        let cells: Vec<String> = cells
            .map(|((a, b), limit)| format!("{:.2}{}", a / b, against(a / b, limit, limits)))
            .collect();
        table += &format!("| {ours} | {theirs} | {} |\n", cells.join(" | "));
    }
    Ok(table)
}

fn figures(results: &Results, limits: Limits) -> String {
    let row = |(name, it): &(&str, Measure)| {
        let limit =
            against(it.peak_mib, (*name == "kubesmith").then_some(MEMORY_LIMIT_MIB), limits);
        format!(
            "| {name} | {:.2} | {:.1} | {:.0}{limit} |\n",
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
