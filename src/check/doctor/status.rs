//! Asks the running systemd and its journal about kubelet.

use std::process::{Command, Stdio};

use crate::base::escape::command_line;
use crate::base::ui::Ui;
use crate::check::lint::UnitStatus;
use crate::model::KUBELET_UNIT;
use crate::node::kubelet::log;

const PROPERTIES: &str =
    "--property=ActiveState,SubState,NRestarts,MainPID,ExecMainStartTimestampMonotonic";

pub fn ask(ui: &Ui) -> Result<UnitStatus, String> {
    let shown = output(Command::new("systemctl").args(["show", PROPERTIES, KUBELET_UNIT]), ui)?;
    let value = |name: &str| shown.lines().find_map(|it| it.strip_prefix(name)?.strip_prefix('='));
    let started = value("ExecMainStartTimestampMonotonic").and_then(|it| it.parse::<f64>().ok());
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic).tv_sec as f64;
    let mut status = UnitStatus {
        state: value("ActiveState").ok_or("systemctl did not give its state")?.to_owned(),
        sub_state: value("SubState").unwrap_or_default().to_owned(),
        restarts: value("NRestarts").and_then(|it| it.parse().ok()),
        pid: value("MainPID").and_then(|it| it.parse().ok()).filter(|&pid| pid != 0),
        last_fatal_line: None,
        seconds_up: now - started.unwrap_or_default() / 1e6,
    };
    if status.is_failing() || status.restarts > Some(0) {
        let flags = ["--boot", "--lines=500", "--output=cat", "--no-pager", "--unit", KUBELET_UNIT];
        let journal = output(Command::new("journalctl").args(flags), ui).unwrap_or_default();
        status.last_fatal_line = log::last_fatal_line(&journal);
    }
    Ok(status)
}

fn output(command: &mut Command, ui: &Ui) -> Result<String, String> {
    ui.detail(command_line(command));
    let program = command.get_program().display().to_string();
    let output = command
        .stdin(Stdio::null())
        .output()
        .map_err(|error| format!("{program} cannot be run: {error}"))?;
    if !output.status.success() {
        return Err(format!(
            "{program} failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        ));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
