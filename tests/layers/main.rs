//! The rules of docs/architecture.md, each also shown failing on a crate that breaks it.
#![allow(clippy::unwrap_used)]

mod imports;

use std::collections::{BTreeMap, BTreeSet};

use imports::{Crate, ModulePath};

const LAYERS: [&str; 12] = [
    "base", "model", "format", "node", "config", "manifest", "check", "build", "release", "verify",
    "ship", "cli",
];
const NONE: [&str; 0] = [];

fn ours() -> Crate {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/src/");
    let paths = glob::glob(&format!("{}**/*.rs", glob::Pattern::escape(root))).unwrap();
    let paths: Vec<String> = paths.map(|path| path.unwrap().display().to_string()).collect();
    let texts: Vec<String> = paths.iter().map(|it| std::fs::read_to_string(it).unwrap()).collect();
    Crate::new(paths.iter().zip(&texts).map(|(path, text)| (&path[root.len()..], text.as_str())))
}

fn broken(files: &[(&str, &str)]) -> Crate {
    Crate::new([("lib.rs", "")].iter().chain(files).copied())
}

fn wrong_way(code: &Crate) -> Vec<String> {
    let layer = |module: &ModulePath| {
        LAYERS.iter().position(|it| module.first().is_some_and(|top| top == it))
    };
    let wrong = code.imports().into_iter().filter(|(user, used)| layer(used) > layer(user));
    wrong.map(|(user, used)| format!("{} uses {}", user.join("::"), used.join("::"))).collect()
}

/// Those of a folder's members that lead back to themselves. A member may use its own folder's mod.rs.
fn in_cycles(code: &Crate) -> Vec<String> {
    let mut reached = BTreeMap::<String, BTreeSet<String>>::new();
    for (user, used) in code.imports() {
        if let Some(fork) = user.iter().zip(&used).position(|(a, b)| a != b) {
            reached.entry(user[..=fork].join("::")).or_default().insert(used[..=fork].join("::"));
        }
    }
    for through in Vec::from_iter(reached.keys().cloned()) {
        let further = reached[&through].clone();
        reached
            .values_mut()
            .filter(|it| it.contains(&through))
            .for_each(|it| it.extend(further.clone()));
    }
    reached
        .into_iter()
        .filter(|(member, all)| all.contains(member))
        .map(|(member, _)| member)
        .collect()
}

fn modules_with(code: &Crate, phrases: &[&str]) -> Vec<String> {
    let has_one = |text: &str| phrases.iter().any(|phrase| text.contains(phrase));
    code.0.iter().filter(|(_, text)| has_one(text)).map(|(module, _)| module.join("::")).collect()
}

#[test]
fn src_holds_the_layers_and_nothing_else() {
    let code = ours();
    let tops: BTreeSet<&str> = code.0.keys().filter_map(|it| Some(it.first()?.as_str())).collect();
    assert_eq!(tops, LAYERS.into_iter().chain(["main"]).collect());
}

#[test]
fn a_layer_uses_only_those_before_it() {
    assert_eq!(wrong_way(&ours()), NONE);
    for import in
        ["use crate::{base, cli::Args};", "f!(crate::cli::run())", "use super::super::cli;"]
    {
        let code = broken(&[("base/mod.rs", ""), ("base/a.rs", import), ("cli/mod.rs", "")]);
        assert_eq!(wrong_way(&code), ["base::a uses cli"]);
    }
}

#[test]
fn no_modules_import_each_other() {
    assert_eq!(in_cycles(&ours()), NONE);
    let code = broken(&[
        ("base/mod.rs", "pub use a::*;\npub use c::{deep::C};"),
        ("base/a.rs", "use super::b::B;\npub struct A;"),
        ("base/b.rs", "use crate::base::C;"),
        ("base/c/mod.rs", ""),
        ("base/c/deep.rs", "use crate::base::{self, A};"),
        ("base/d.rs", "use super::A;"),
    ]);
    assert_eq!(in_cycles(&code), ["base::a", "base::b", "base::c"]);
}

#[test]
fn only_cli_prints() {
    let printing =
        ["io::stdout", "io::stderr", "print!", "println!", "ProgressBar::new", "no_length"];
    assert_eq!(modules_with(&ours(), &printing), ["cli::terminal"]);
}

#[test]
fn only_a_build_and_reproduce_render_or_know_what_earlier_versions_did() {
    let code = ours();
    let outside_build = |phrases: &[&str]| {
        let mut modules = modules_with(&code, phrases);
        modules.retain(|it| !it.starts_with("build") && !it.starts_with("model"));
        modules
    };
    assert_eq!(outside_build(&["render::", "Plan::new"]), ["release::reproduce"]);
    assert_eq!(outside_build(&["Conventions"]), ["config::settings", "release::reproduce"]);
}

#[test]
fn no_code_compares_with_one_format() {
    let comparisons =
        ["== Format::", "!= Format::", "format, Format::Deb)", "format, Format::Rpm)"];
    assert_eq!(modules_with(&ours(), &comparisons), NONE);
    assert_eq!(modules_with(&broken(&[("a.rs", "it == Format::Deb")]), &comparisons), ["a"]);
}
