//! kubelet's last words.

/// Why it last exited, from the messages of its journal.
pub fn last_fatal_line(log: &str) -> Option<String> {
    let is_fatal = |line: &&str| {
        let is_klog =
            line.starts_with('F') && line.bytes().skip(1).take(4).all(|it| it.is_ascii_digit());
        (is_klog && line.len() > 5)
            || line.starts_with("Error: ")
            || line.starts_with("panic: ")
            || [
                "\"command failed\"",
                "\"Failed to start ContainerManager\"",
                "\"Failed to listen and serve\"",
            ]
            .iter()
            .any(|it| line.contains(it))
    };
    let lines = Vec::from_iter(log.lines());
    let at = lines.iter().rposition(is_fatal)?;
    // A reason of several lines starts on the next.
    let line = match (lines[at].strip_suffix("err=<"), lines.get(at + 1)) {
        (Some(start), Some(reason)) => format!("{start}err={}", reason.trim()),
        _ => lines[at].to_owned(),
    };
    // After either of these, kubelet prints every setting, the secret ones too.
    let end = [", path: &", " in '"].iter().filter_map(|it| line.find(it)).min();
    Some(line[..end.unwrap_or(line.len())].to_owned())
}

#[cfg(test)]
mod tests {
    use super::last_fatal_line;

    #[test]
    fn gives_the_last_reason_and_none_of_the_settings() {
        let log = "Error: old\nE1 \"command failed\" err=<\n\tKind is missing in '{token: a\n >\nStopped.";
        assert_eq!(last_fatal_line(log).unwrap(), "E1 \"command failed\" err=Kind is missing");
        assert_eq!(last_fatal_line("Error: bad, path: &Type{token}").unwrap(), "Error: bad");
        assert_eq!(last_fatal_line("Failed to list nodes"), None);
    }
}
