//! The commands that the manual shows, so that tests run those very words.

use super::project;

pub fn page(path: &str) -> String {
    std::fs::read_to_string(project(path)).unwrap()
}

pub fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// Every command of a page's `console` blocks. A page that gains one fails until its test runs that too.
#[track_caller]
pub fn commands<const N: usize>(path: &str) -> [String; N] {
    let text = blocks(&page(path), "console").concat();
    let commands: Vec<String> =
        text.lines().filter_map(|it| Some(it.strip_prefix("$ ")?.into())).collect();
    commands.try_into().unwrap_or_else(|found| panic!("{path} shows {found:#?}"))
}
