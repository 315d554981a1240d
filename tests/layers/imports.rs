//! What each module of a crate imports, read from its text so that macros are covered too.

use std::collections::BTreeMap;

/// The names of the modules that lead to it, then perhaps an item's.
pub type ModulePath = Vec<String>;

/// Each module's code, without comments and unit tests.
pub struct Crate(pub BTreeMap<ModulePath, String>);

impl Crate {
    /// From each file's path under src/, and its text.
    pub fn new<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let module = |(path, text): (&str, &str)| {
            let names = path.trim_end_matches(".rs").split('/');
            let names = names.filter(|name| !["mod", "lib"].contains(name)).map(String::from);
            let code = text.split("#[cfg(test)]\nmod tests").next().unwrap();
            let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
            (names.collect(), lines.collect::<Vec<_>>().join("\n"))
        };
        Self(files.into_iter().map(module).collect())
    }

    /// Every module, paired with each module that defines something that it names.
    pub fn imports(&self) -> Vec<(ModulePath, ModulePath)> {
        let mut imports = Vec::new();
        for (module, code) in &self.0 {
            for root in ["crate::", "super::"] {
                let starts = code.match_indices(root).map(|(start, _)| start);
                for start in starts.filter(|&start| !code[..start].ends_with("::")) {
                    let paths = expand(&mut &code[start..]).into_iter();
                    imports
                        .extend(paths.map(|it| (module.clone(), self.home(absolute(module, &it)))));
                }
            }
        }
        imports
    }

    /// The module that defines `path`, past any `pub use`.
    fn home(&self, path: ModulePath) -> ModulePath {
        let depth = (0..=path.len()).rfind(|&depth| self.0.contains_key(&path[..depth])).unwrap();
        let (module, Some(item)) = (&path[..depth], path.get(depth)) else {
            return path;
        };
        let exports = self.0[module].split("pub use ").skip(1).flat_map(|mut it| expand(&mut it));
        for mut export in exports.map(|it| absolute(module, &it)) {
            let last = export.pop().unwrap();
            let defines = |code: &String| definitions(code).any(|name| name == item);
            if last == *item || (last == "*" && self.0.get(&export).is_some_and(defines)) {
                return self.home([export, vec![item.clone()]].concat());
            }
        }
        module.to_vec()
    }
}

/// The names of all that a module's code defines. Those of types start with a capital.
fn definitions(code: &str) -> impl Iterator<Item = &str> {
    let words = code.split(|c: char| !c.is_alphanumeric() && !"_!".contains(c));
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let openers = ["struct", "enum", "trait", "type", "fn", "const", "checked_string!"];
    let pairs = words.clone().into_iter().zip(words.into_iter().skip(1));
    pairs.filter(move |(opener, _)| openers.contains(opener)).map(|(_, name)| name)
}

/// Consumes a path such as `a::{b, c::d}`, and returns each one that it stands for.
fn expand(text: &mut &str) -> Vec<ModulePath> {
    *text = text.trim_start();
    if let Some(rest) = text.strip_prefix('{') {
        *text = rest.trim_start();
        let mut paths = Vec::new();
        while !text.starts_with('}') {
            paths.extend(expand(text));
            *text = text[text.find([',', '}']).unwrap()..].trim_start_matches(',').trim_start();
        }
        *text = &text[1..];
        return paths;
    }
    let end = text.find(|c: char| !c.is_alphanumeric() && !"_*".contains(c)).unwrap_or(text.len());
    let (name, rest) = text.split_at(end);
    *text = rest.strip_prefix("::").unwrap_or(rest);
    let tails = if rest.starts_with("::") { expand(text) } else { vec![Vec::new()] };
    tails.into_iter().map(|tail| [vec![name.to_owned()], tail].concat()).collect()
}

fn absolute(module: &[String], path: &[String]) -> ModulePath {
    let mut whole = module.to_vec();
    for name in path {
        match name.as_str() {
            "crate" => whole.clear(),
            "super" => drop(whole.pop()),
            "self" => {}
            _ => whole.push(name.clone()),
        }
    }
    whole
}
