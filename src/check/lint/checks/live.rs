//! What only a running node can tell.

use crate::check::lint::Case;
use crate::check::lint::finding::Hit;
use crate::node::systemd::{Inode, file_name};

/// A kubelet that is going to exit has nearly always done so by then.
const SECONDS_TO_SETTLE: f64 = 10.0;

pub fn not_running(case: &Case) -> Option<Hit> {
    let status = match case.facts?.live.as_ref()? {
        Ok(status) => status,
        Err(reason) => {
            return Some(Hit::unchecked(format!("whether kubelet is running, as {reason}")));
        }
    };
    let said = status.last_fatal_line.as_ref().map(|it| format!(": {it}")).unwrap_or_default();
    if !case.is_configured() {
        None
    } else if status.is_failing() {
        Some(Hit::new(format!("kubelet keeps exiting{said}")))
    } else if status.state == "inactive" {
        let hit = Hit::new("kubelet is stopped").grave_if(case.has_joined());
        Some(hit.kubelet_still_starts().remedy("run `systemctl start kubelet`"))
    } else if !status.is_running()
        || (status.restarts > Some(0) && status.seconds_up < SECONDS_TO_SETTLE)
    {
        Some(Hit::unchecked("whether kubelet stays up, as systemd has only just started it"))
    } else {
        None
    }
}

pub fn stale_binary(case: &Case) -> Option<Hit> {
    let pid = case.facts?.status()?.pid?;
    let program = case.tree.resolve(case.startup.launch.as_ref()?.program.as_ref()?)?;
    let Inode::Link(link) = case.tree.entry(&format!("/proc/{pid}/exe"))? else {
        return None;
    };
    let running = link.trim_end_matches(" (deleted)");
    let message = match running == program {
        // The main process is a wrapper.
        _ if !file_name(running).starts_with("kubelet") => return None,
        true if running == link => return None,
        true => {
            format!("the running kubelet is an earlier {program}, which has since been replaced")
        }
        false => format!("the running kubelet is {running}, but the next will be {program}"),
    };
    Some(Hit::in_file(&program, message))
}
