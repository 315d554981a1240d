//! Spans of time, as units write them.

/// A span such as `10`, `500ms` or `1min 30s`.
pub fn seconds(span: &str) -> Option<f64> {
    if span == "infinity" {
        return Some(f64::INFINITY);
    }
    let (mut total, mut rest) = (None, span);
    while !rest.is_empty() {
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let number: f64 = rest[..rest.len() - after.len()].parse().ok()?;
        let after = after.trim_start();
        rest = after.trim_start_matches(char::is_alphabetic);
        let unit = match &after[..after.len() - rest.len()] {
            "us" | "usec" | "µs" | "μs" => 1e-6,
            "ms" | "msec" => 1e-3,
            "" | "s" | "sec" | "second" | "seconds" => 1.0,
            "m" | "min" | "minute" | "minutes" => 60.0,
            "h" | "hr" | "hour" | "hours" => 3600.0,
            "d" | "day" | "days" => 86_400.0,
            "w" | "week" | "weeks" => 604_800.0,
            "M" | "month" | "months" => 2_629_800.0,
            "y" | "year" | "years" => 31_557_600.0,
            _ => return None,
        };
        *total.get_or_insert(0.0) += number * unit;
        rest = rest.trim_start();
    }
    total
}

#[cfg(test)]
mod tests {
    use super::seconds;

    #[test]
    fn reads_time_spans() {
        assert_eq!(seconds("10"), Some(10.0));
        assert_eq!(seconds("500ms"), Some(0.5));
        assert_eq!(seconds("1min 30s"), Some(90.0));
        assert_eq!(seconds("1.5 h"), Some(5400.0));
        for bad in ["", "soon", "5 fortnights", "-1"] {
            assert_eq!(seconds(bad), None, "{bad}");
        }
    }
}
