//! Values as Go's and Kubernetes' parsers take them. Each gives `None` where they give an error.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv6Addr};

pub fn boolean(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// In the base that its prefix names, so `010` is eight. An underscore may part digits.
pub fn integer(text: &str) -> Option<i128> {
    let (sign, rest) = signed(text);
    let (radix, digits) = match rest.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &rest[2..]),
        [b'0', b'o' | b'O', ..] => (8, &rest[2..]),
        [b'0', b'b' | b'B', ..] => (2, &rest[2..]),
        [b'0', ..] => (8, rest),
        _ => (10, rest),
    };
    let is_sound = !rest.starts_with('_') && !rest.ends_with('_') && !rest.contains("__");
    let digits = Some(digits.replace('_', "")).filter(|it| is_sound && !it.starts_with('+'))?;
    Some(i128::from(sign) * i128::from(u64::from_str_radix(&digits, radix).ok()?))
}

/// In seconds.
pub fn duration(text: &str) -> Option<f64> {
    let (sign, mut rest) = signed(text);
    if rest == "0" {
        return Some(0.0);
    }
    let mut nanoseconds = None;
    while !rest.is_empty() {
        let (number, after) = leading_number(rest)?;
        rest = after.trim_start_matches(|c| !is_in_number(c));
        let unit = match &after[..after.len() - rest.len()] {
            "ns" => 1.0,
            "us" | "µs" | "μs" => 1e3,
            "ms" => 1e6,
            "s" => 1e9,
            "m" => 60e9,
            "h" => 3600e9,
            _ => return None,
        };
        *nanoseconds.get_or_insert(0.0) += number * unit;
    }
    nanoseconds.filter(|&it| it < i64::MAX as f64).map(|it| f64::from(sign) * it / 1e9)
}

/// Such as `500Mi`, `200m` or `1e3`.
pub fn quantity(text: &str) -> Option<f64> {
    let (sign, rest) = signed(text);
    let suffix = rest.trim_start_matches(is_in_number);
    let number = match &rest[..rest.len() - suffix.len()] {
        "" | "." if !text.is_empty() => 0.0,
        digits => digits.parse().ok()?,
    };
    let power = |units: &[&str]| Some(units.iter().position(|it| *it == suffix)? as i32);
    let decimal =
        power(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]).map(|it| 1e3_f64.powi(it - 3));
    let binary = power(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]).map(|it| 1024_f64.powi(it + 1));
    let exponent = || Some(10_f64.powi(suffix.strip_prefix(['e', 'E'])?.parse().ok()?));
    Some(f64::from(sign) * number * decimal.or(binary).or_else(exponent)?)
}

/// Kubernetes allows the leading zeros that Go has come to refuse.
pub fn address(text: &str) -> Option<IpAddr> {
    if text.contains(':') {
        return text.parse::<Ipv6Addr>().ok().map(|it| it.to_canonical());
    }
    let octet = |part: &str| part.parse().ok().filter(|_| !part.starts_with('+'));
    let octets: Vec<u8> = text.split('.').map(octet).collect::<Option<_>>()?;
    <[u8; 4]>::try_from(octets).ok().map(IpAddr::from)
}

/// Items parted by commas. Quotes may stand only around a whole item.
pub fn list(text: &str) -> Option<Vec<String>> {
    let (mut items, mut rest) = (Vec::new(), Some(text).filter(|it| !it.is_empty()));
    while let Some(text) = rest {
        let (item, after) = match text.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => text.split_at(text.find([',', '"']).unwrap_or(text.len())),
        };
        items.push(item.to_owned());
        rest = if after.is_empty() { None } else { Some(after.strip_prefix(',')?) };
    }
    Some(items)
}

/// Such as `0-3,8`. Go would take a higher number than any kernel has CPUs.
pub fn cpu_set(text: &str) -> Option<BTreeSet<u32>> {
    const MOST_CPUS: u32 = 8192;
    let mut ranges = Vec::new();
    for part in text.split(',').filter(|_| !text.is_empty()) {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        let (first, last): (u32, u32) = (first.parse().ok()?, last.parse().ok()?);
        if first > last || last >= MOST_CPUS {
            return None;
        }
        ranges.push(first..=last);
    }
    ranges.sort_by_key(|range| *range.start());
    let mut cpus = BTreeSet::new();
    for range in ranges {
        let first_new = cpus.last().map_or(0, |last| last + 1).max(*range.start());
        cpus.extend(first_new..=*range.end());
    }
    Some(cpus)
}

fn signed(text: &str) -> (i8, &str) {
    let rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    (if text.starts_with('-') { -1 } else { 1 }, rest)
}

fn is_in_number(c: char) -> bool {
    c.is_ascii_digit() || c == '.'
}

fn leading_number(text: &str) -> Option<(f64, &str)> {
    let rest = text.trim_start_matches(is_in_number);
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}
