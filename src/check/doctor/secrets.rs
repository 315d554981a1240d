//! Keeps keys, tokens and passwords out of a diagnosis, which people paste into bug reports.

use std::collections::BTreeSet;

use crate::node::systemd::Service;

const HIDDEN: &str = "<hidden>";
/// The value of a flag or a variable whose name ends like this is a secret.
const ENDINGS: [&str; 6] = ["header", "password", "secret", "token", "access_key", "api_key"];
/// Hiding anything shorter would garble the words that happen to contain it.
const SHORTEST: usize = 4;

/// Longest first, so that no part of one is left by hiding another.
pub struct Secrets(Vec<String>);

impl Secrets {
    /// Those in the service's words and variables, and in `more`.
    pub fn of(service: &Service, more: &str) -> Self {
        let variables =
            service.environment.history.iter().map(|it| format!("{}={}", it.name, it.value));
        let argv = Vec::from_iter(service.argv.iter().map(|it| it.text.as_str())).join(" ");
        let mut found = BTreeSet::new();
        for text in variables.chain([argv, more.to_owned()]) {
            let words: Vec<&str> =
                text.split([' ', '"', '\'', '`', '\\']).filter(|it| !it.is_empty()).collect();
            let earlier = [""].into_iter().chain(words.iter().copied());
            found.extend(
                earlier
                    .zip(&words)
                    .flat_map(|(earlier, word)| in_word(earlier, word))
                    .map(str::to_owned),
            );
        }
        let mut secrets = Vec::from_iter(found.into_iter().filter(|it| it.len() >= SHORTEST));
        secrets.sort_by_key(|it| std::cmp::Reverse(it.len()));
        Self(secrets)
    }

    pub fn hide(&self, text: &mut String) {
        *text = text.split_inclusive([' ', '"', '\'', '`']).map(without_query).collect();
        for secret in &self.0 {
            if text.contains(secret) {
                *text = text.replace(secret, HIDDEN);
            }
        }
    }
}

/// A URL's query is where a token goes, under any name.
fn without_query(word: &str) -> String {
    let query = word.find("://").and_then(|start| Some(start + word[start..].find('?')?));
    let Some(query) = query else {
        return word.to_owned();
    };
    let end = word.trim_end_matches([' ', '"', '\'', '`', ':', ',']).len();
    format!("{}?{HIDDEN}{}", &word[..query], &word[end..])
}

fn is_secret_name(name: &str) -> bool {
    ENDINGS.iter().any(|it| name.to_lowercase().ends_with(it))
}

fn in_word<'a>(earlier: &str, word: &'a str) -> impl Iterator<Item = &'a str> {
    let is_announced = (earlier.starts_with("--") && is_secret_name(earlier))
        || ["Bearer", "Basic"].iter().any(|it| earlier.ends_with(it));
    let assigned = word
        .match_indices('=')
        .find(|(at, _)| is_secret_name(&word[..*at]))
        .map(|(at, _)| &word[at + 1..]);
    let in_url = word
        .split_once("://")
        .and_then(|(_, rest)| Some(rest.split('/').next()?.rsplit_once('@')?.0));
    let tokens = word
        .split(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c))
        .filter(|it| is_token(it));
    let query = word.split_once("://").and_then(|(_, rest)| Some(rest.split_once('?')?.1));
    [is_announced.then_some(word), assigned, in_url, query].into_iter().flatten().chain(tokens)
}

/// A bootstrap token, or a JSON web token.
fn is_token(word: &str) -> bool {
    let is_plain = word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '.');
    (is_plain && word.split('.').map(str::len).eq([6, 16]))
        || (word.starts_with("eyJ") && word.contains('.'))
}
