//! What kubelet asks of each setting by itself.

use std::collections::BTreeSet;

use super::labels;
use super::settings::{Configuration, number};
use crate::base::error::nearest;
use crate::format::go_value;
use crate::format::yaml::{Data, Item};
use crate::model::Series;
use crate::node::{Finding, Ground};

/// A setting, and what is wrong with a text for it.
type TextCheck = (&'static str, fn(&str, Series) -> Option<String>);
/// A map, the keys that it takes, and what is wrong with a value in it.
type MapCheck = (&'static str, &'static [&'static str], fn(&str) -> Option<&'static str>);

const TEXTS: [TextCheck; 8] = [
    ("--node-ip", node_addresses),
    ("containerLogMaxSize", |text, _| {
        unless(go_value::quantity(text).is_some(), "is not a size such as 10Mi")
    }),
    ("containerRuntimeEndpoint", |text, _| unless(socket_path(text).is_some(), NO_SOCKET)),
    ("imageServiceEndpoint", |text, _| {
        unless(text.is_empty() || socket_path(text).is_some(), NO_SOCKET)
    }),
    ("podLogsDir", |text, _| {
        unless(is_plain_path(text), "must be an absolute path in ASCII, with no `.`, `..` or `//`")
    }),
    ("reservedSystemCPUs", |text, _| {
        unless(go_value::cpu_set(text).is_some(), "is not a set such as 0-3,8")
    }),
    ("showHiddenMetricsForVersion", |text, Series(major, minor)| {
        let previous = format!("{major}.{}", minor - 1);
        unless(text == previous, &format!("can only be {previous}"))
    }),
    ("tracing.endpoint", |text, _| {
        let scheme = text.split_once("://").map_or("dns", |(scheme, _)| scheme);
        unless(
            ["dns", "unix", "unix-abstract"].contains(&scheme),
            "takes host:port, with no scheme such as http://",
        )
    }),
];
const NO_SOCKET: &str = "must be unix:// and a socket's path";

const SIGNALS: &[&str] = &[
    "allocatableMemory.available",
    "containerfs.available",
    "containerfs.inodesFree",
    "imagefs.available",
    "imagefs.inodesFree",
    "memory.available",
    "nodefs.available",
    "nodefs.inodesFree",
    "pid.available",
];
const RESOURCES: &[&str] = &["cpu", "ephemeral-storage", "memory", "pid"];

/// kubelet judges these only once it has reached its runtime.
const MAPS: [MapCheck; 6] = [
    ("evictionHard", SIGNALS, threshold),
    ("evictionSoft", SIGNALS, threshold),
    ("evictionMinimumReclaim", SIGNALS, |text| {
        if text.ends_with('%') { threshold(text) } else { amount(text) }
    }),
    ("evictionSoftGracePeriod", SIGNALS, |text| {
        go_value::duration(text)
            .is_none_or(|it| it < 0.0)
            .then_some("a time with its unit, such as 30s")
    }),
    ("kubeReserved", RESOURCES, amount),
    ("systemReserved", RESOURCES, amount),
];

pub fn check(configuration: &Configuration) -> Vec<Finding> {
    let table = configuration.table;
    let mut findings = Vec::new();
    findings.extend(table.ranges.iter().filter_map(|range| outside(configuration, *range)));
    for (path, choices) in &table.choices {
        findings.extend(not_among(configuration, path, choices));
    }
    for (path, fault) in TEXTS {
        let text = configuration.given(path).and_then(Item::text);
        let fault = text.and_then(|text| fault(text, table.minor));
        findings.extend(fault.and_then(|fault| configuration.refuse_given(path, fault)));
    }
    for check in MAPS {
        findings.extend(entries(configuration, check));
    }
    findings.extend(unknown_driver(configuration));
    findings.extend(skipped_address(configuration));
    findings.extend(node_labels(configuration));
    findings.extend(taints(configuration));
    findings.extend(reserved_memory(configuration));
    findings
}

/// The socket that an endpoint names. kubelet still takes a bare path.
pub fn socket_path(endpoint: &str) -> Option<&str> {
    let path = endpoint.strip_prefix("unix://").or_else(|| endpoint.strip_prefix("unix:"));
    path.or(Some(endpoint).filter(|it| !it.contains(':'))).filter(|it| !it.is_empty())
}

fn unless(holds: bool, fault: &str) -> Option<String> {
    (!holds).then(|| fault.to_owned())
}

fn outside(
    configuration: &Configuration,
    (path, least, most): (&str, &str, &str),
) -> Option<Finding> {
    let value = number(configuration.given(path)?)?;
    let bound = |text: &str| text.parse().ok().or_else(|| go_value::duration(text));
    let fault = match (bound(least), bound(most)) {
        (Some(bound), _) if value < bound => format!("must be at least {least}"),
        (_, Some(bound)) if value > bound => format!("must be at most {most}"),
        _ => return None,
    };
    configuration.refuse_given(path, fault)
}

fn not_among(configuration: &Configuration, path: &str, choices: &[&str]) -> Vec<Finding> {
    let items = configuration.given(path).into_iter();
    let items = items.flat_map(|item| item.items().iter().chain([item]));
    let finding = |item: &Item| {
        let value = match &item.data {
            Data::Text(text) => text.clone(),
            Data::Bool(switch) => switch.to_string(),
            _ => return None,
        };
        let fault = format_args!("cannot be {value:?} in kubelet {}", configuration.table.minor);
        (!choices.contains(&value.as_str()))
            .then(|| configuration.refuse(path, item, fault).remedy(choose(&value, choices)))
    };
    items.filter_map(finding).collect()
}

fn choose(given: &str, choices: &[&str]) -> String {
    match nearest(given, choices) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("choose from: {}", choices.join(", ").trim_start_matches(", ")),
    }
}

fn entries(configuration: &Configuration, (path, keys, fault): MapCheck) -> Vec<Finding> {
    let finding = |(key, item): (&str, &Item)| {
        if !keys.contains(&key) {
            return Some(
                configuration
                    .refuse(path, item, format_args!("cannot name {key}"))
                    .remedy(choose(key, keys)),
            );
        }
        let value = item.text()?;
        fault(value).map(|form| {
            configuration.refuse(path, item, format_args!("takes {form} for {key}, not {value:?}"))
        })
    };
    configuration.given(path).into_iter().flat_map(Item::entries).filter_map(finding).collect()
}

fn amount(text: &str) -> Option<&'static str> {
    go_value::quantity(text).is_none_or(|it| it < 0.0).then_some("an amount such as 500Mi or 200m")
}

fn threshold(text: &str) -> Option<&'static str> {
    let is_sound = match text.strip_suffix('%') {
        Some(share) => share.parse().is_ok_and(|it: f64| (0.0..=100.0).contains(&it)),
        None => go_value::quantity(text).is_some_and(|it| it > 0.0),
    };
    (!is_sound).then_some("a share such as 10%, or an amount above zero such as 100Mi")
}

fn is_plain_path(text: &str) -> bool {
    let mut steps = text.split('/').skip(1);
    text == "/"
        || (text.is_ascii()
            && text.starts_with('/')
            && steps.all(|it| !["", ".", ".."].contains(&it)))
}

fn unknown_driver(configuration: &Configuration) -> Option<Finding> {
    const PATH: &str = "cgroupDriver";
    const DRIVERS: [&str; 2] = ["cgroupfs", "systemd"];
    let item = configuration.given(PATH)?;
    let name = item.text().filter(|it| !DRIVERS.contains(it))?;
    let message = format!("kubelet has no cgroup driver {name:?}, and uses cgroupfs in its place");
    Some(
        Ground::Ignored
            .at(&item.origin, message)
            .remedy(choose(name, &DRIVERS))
            .of_flag(configuration.flag(PATH)),
    )
}

fn skipped_address(configuration: &Configuration) -> Option<Finding> {
    const PATH: &str = "--node-ip";
    let item = configuration.given(PATH)?;
    let mut parts = item.text().filter(|it| !it.is_empty())?.split(',');
    let part = parts.find(|it| go_value::address(it.trim()).is_none())?;
    let finding = Ground::Ignored.at(
        &item.origin,
        format!("kubelet passes over {part:?} in {PATH}, as it is no IP address"),
    );
    Some(finding.remedy("write the address itself").of_flag(configuration.flag(PATH)))
}

fn node_addresses(text: &str, _: Series) -> Option<String> {
    let addresses: Vec<_> = text.split(',').filter_map(|it| go_value::address(it.trim())).collect();
    let is_sound = match addresses[..] {
        [] | [_] => true,
        [a, b] => a.is_ipv4() != b.is_ipv4() && !a.is_unspecified() && !b.is_unspecified(),
        _ => false,
    };
    unless(is_sound, "takes one IP address, or one of IPv4 and one of IPv6")
}

fn node_labels(configuration: &Configuration) -> Vec<Finding> {
    const PATH: &str = "--node-labels";
    let finding = |(key, item): (&str, &Item)| {
        if let Err(rule) = labels::check_key(key).and(labels::check_value(item.text()?)) {
            return Some(configuration.refuse(
                PATH,
                item,
                format_args!("cannot set {key}: {rule}"),
            ));
        }
        let finding =
            Ground::ForbiddenLabel.at(&item.origin, format!("kubelet may not set the label {key}"));
        (!labels::may_set(configuration.table, key))
            .then(|| finding.of_flag(configuration.flag(PATH)))
    };
    configuration.given(PATH).into_iter().flat_map(Item::entries).filter_map(finding).collect()
}

fn taints(configuration: &Configuration) -> Vec<Finding> {
    const PATH: &str = "registerWithTaints";
    let finding = |taint: &Item| {
        let part = |name| taint.get(name).and_then(Item::text).unwrap_or_default();
        let checked = labels::check_key(part("key")).and(labels::check_value(part("value")));
        let rule = match part("effect") {
            _ if !part("timeAdded").is_empty() => "it may not have a timeAdded",
            "" => checked.err()?,
            effect => checked.and(labels::check_effect(effect)).err()?,
        };
        Some(configuration.refuse(PATH, taint, format_args!("has a bad taint: {rule}")))
    };
    configuration.list(PATH).unwrap_or_default().iter().filter_map(finding).collect()
}

fn reserved_memory(configuration: &Configuration) -> Vec<Finding> {
    const PATH: &str = "reservedMemory";
    let (mut findings, mut seen) = (Vec::new(), BTreeSet::new());
    for reservation in configuration.list(PATH).unwrap_or_default() {
        let node = reservation.get("numaNode").and_then(number).unwrap_or_default() as i64;
        for (kind, limit) in reservation.get("limits").into_iter().flat_map(Item::entries) {
            let fault = if kind != "memory" && !kind.starts_with("hugepages-") {
                format!("takes memory and hugepages-SIZE, not {kind}")
            } else if limit
                .text()
                .map_or(number(limit), go_value::quantity)
                .is_none_or(|it| it == 0.0)
            {
                format!("cannot reserve no {kind}")
            } else if !seen.insert((node, kind)) {
                format!("reserves {kind} twice on node {node}")
            } else {
                continue;
            };
            findings.push(configuration.refuse(PATH, limit, fault));
        }
    }
    findings
}
