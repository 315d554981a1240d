//! Labels and taints, checked as kubelet checks them when it starts.

use super::table::Table;
use crate::base::spelling::{checked_string, require};

checked_string!(LabelKey, "a label that kubelet can set", |text| {
    check_key(text)?;
    require(
        !is_reserved(text) || Table::all().rev().any(|table| may_set(table, text)),
        "kubelet refuses to start with a label under kubernetes.io or k8s.io; \
         use node.kubernetes.io or your own domain",
    )
});

fn is_reserved(key: &str) -> bool {
    is_within(key, "kubernetes.io") || is_within(key, "k8s.io")
}

pub(super) fn may_set(table: &Table, key: &str) -> bool {
    !is_reserved(key)
        || table.labels.contains(&key)
        || table.label_domains.iter().any(|domain| is_within(key, domain))
}

fn is_within(key: &str, domain: &str) -> bool {
    let namespace = key.split_once('/').map_or("", |(namespace, _)| namespace);
    namespace.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

checked_string!(LabelValue, "a label value", check_value);

checked_string!(Taint, "a taint", |text| {
    let (pair, effect) = text.split_once(':').ok_or("write key=value:Effect or key:Effect")?;
    check_effect(effect)?;
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    check_key(key).and(check_value(value))
});

pub(super) fn check_effect(effect: &str) -> Result<(), &'static str> {
    let is_effect = matches!(effect, "NoSchedule" | "PreferNoSchedule" | "NoExecute");
    require(is_effect, "the effect must be NoSchedule, PreferNoSchedule or NoExecute")
}

pub(super) fn check_key(text: &str) -> Result<(), &'static str> {
    let (prefix, name) =
        text.split_once('/').map_or((None, text), |(prefix, name)| (Some(prefix), name));
    let is_dns_label = |label: &str| {
        has_plain_ends(label)
            && label.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
    };
    let is_domain = |prefix: &str| prefix.len() <= 253 && prefix.split('.').all(is_dns_label);
    require(prefix.is_none_or(is_domain), "the part before `/` must be a lower-case domain name")?;
    require(
        is_name(name),
        "a name has 1 to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end",
    )
}

pub(super) fn check_value(text: &str) -> Result<(), &'static str> {
    require(
        text.is_empty() || is_name(text),
        "a value has up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end",
    )
}

pub fn is_name(text: &str) -> bool {
    text.len() <= 63
        && has_plain_ends(text)
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

fn has_plain_ends(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(is_plain) && text.ends_with(is_plain)
}
