//! Whether the container runtime will answer kubelet, and agree with it.

use crate::check::lint::finding::{Hit, Severity};
use crate::check::lint::surroundings::{ENDPOINT, InstalledRuntime, Surroundings};
use crate::model::{KUBELET_UNIT, Series};
use crate::node::runtime::Runtime;
use crate::node::systemd::{self, Enablement, file_name};
use crate::node::{Finding, Ground};

/// The first containerd with the version of CRI that kubelet speaks.
const FIRST_WITH_CRI_V1: Series = Series(1, 6);
/// The first containerd that tells kubelet its cgroup driver.
const FIRST_TO_NEGOTIATE: Series = Series(2, 0);

pub fn no_runtime(node: &Surroundings) -> Vec<Hit> {
    let Some(socket) = node.socket() else {
        return Vec::new();
    };
    let is_listening = node.case.is_live().then(|| is_listening(node));
    let Some(installed) = node.runtime() else {
        return Vec::from_iter(absent(node, socket, is_listening));
    };
    let name = installed.runtime.name();
    let mut hits = refusals(node, &installed);
    hits.extend(will_not_start(node, &installed));
    let is_explained = hits.iter().any(|hit| hit.severity == Severity::Error);
    if is_listening == Some(false) && !is_explained {
        let hit = node.hit(ENDPOINT, format!("{name} is not running: nothing listens on {socket}"));
        let remedy =
            format!("run `systemctl restart {name}`; `journalctl -u {name}` says why it stopped");
        hits.push(hit.remedy(remedy));
    }
    hits
}

/// What the runtime refuses in its config, and what we cannot tell of it.
fn refusals(node: &Surroundings, installed: &InstalledRuntime) -> Vec<Hit> {
    let findings = installed.reading.iter().flat_map(|reading| &reading.findings);
    let usual = format!("correct it, then run `systemctl restart {}`", installed.runtime.name());
    let hit = |finding: &Finding| {
        let hit = Hit::from(finding).remedy(finding.remedy.as_ref().unwrap_or(&usual));
        let mut before = installed.service.commands("ExecStartPre").iter();
        let may_write = before.any(|command| file_name(&command.program) != "modprobe");
        if finding.ground == Ground::MissingFile && may_write && !node.case.is_live() {
            return Hit::unchecked(format!(
                "whether the boot writes this in time: {}",
                hit.message
            ));
        }
        hit
    };
    findings.filter(|finding| finding.ground != Ground::Ignored).map(hit).collect()
}

pub fn unread_runtime_config(node: &Surroundings) -> Vec<Hit> {
    let reading = node.runtime().and_then(|installed| installed.reading);
    let findings = reading.iter().flat_map(|reading| &reading.findings);
    findings.filter(|finding| finding.ground == Ground::Ignored).map(Hit::from).collect()
}

fn is_listening(node: &Surroundings) -> bool {
    let sockets = node.case.tree.text("/proc/net/unix").unwrap_or_default();
    let real = node.socket().and_then(|it| node.case.tree.resolve(it)).unwrap_or_default();
    let mut paths = sockets.lines().filter_map(|line| line.split_whitespace().nth(7));
    paths.any(|it| file_name(it) == file_name(&real) && node.is_same_socket(it))
}

/// No runtime that we know is set up to serve the socket.
fn absent(node: &Surroundings, socket: &str, is_listening: Option<bool>) -> Option<Hit> {
    let is_usual = Runtime::ALL.iter().any(|it| node.is_same_socket(it.usual_socket()));
    let is_certain = is_listening.map_or(is_usual && node.case.has_base_system(), |it| !it);
    if !is_certain {
        return Some(Hit::unchecked(format!(
            "the runtime at {socket}, as no unit that we know serves it"
        )));
    }
    let hit = node.hit(ENDPOINT, format!("no container runtime serves {socket}"));
    Some(match node.runtimes().next() {
        Some(other) => {
            let advice = node.settings.advice(ENDPOINT, &format!("unix://{}", other.socket()));
            hit.remedy(format!("to use {}, {advice}", other.runtime.name()))
        }
        None => hit,
    })
}

fn will_not_start(node: &Surroundings, installed: &InstalledRuntime) -> Option<Hit> {
    let InstalledRuntime { runtime, service, version, .. } = installed;
    let (tree, name, unit) = (node.case.tree, runtime.name(), service.files.unit.as_deref()?);
    if service.files.is_masked {
        let remedy = format!("run `systemctl unmask {name}`, then `systemctl enable --now {name}`");
        return Some(Hit::in_file(unit, format!("{name} is masked")).remedy(remedy));
    }
    let then_restart =
        format!("correct it, then run `systemctl daemon-reload` and `systemctl restart {name}`");
    if let Some(finding) = service.finding(Ground::Refused) {
        return Some(
            Hit::at(&finding.origin, format!("{name} will not start: {}", finding.message))
                .remedy(then_restart),
        );
    }
    if let Some(start) = service.start().filter(|it| it.executable(tree).is_none()) {
        let hit =
            Hit::at(&start.origin, format!("{name} will not start: {} is missing", start.program));
        return Some(hit.remedy(format!("install {name} again")));
    }
    if let Some(old) = version
        .as_ref()
        .filter(|it| *runtime == Runtime::Containerd && it.series < FIRST_WITH_CRI_V1)
    {
        let hit = Hit::in_file(
            unit,
            format!("containerd {old} does not speak this kubelet's version of CRI"),
        );
        return Some(hit.remedy(format!("install containerd {FIRST_WITH_CRI_V1} or later")));
    }
    (!comes_up(node, *runtime)).then(|| {
        Hit::in_file(unit, format!("{name} is disabled, and no unit of the boot starts it"))
            .remedy(format!("run `systemctl enable --now {name}`"))
    })
}

fn comes_up(node: &Surroundings, runtime: Runtime) -> bool {
    let (tree, unit) = (node.case.tree, runtime.unit());
    let pulled_in =
        ["Wants", "Requires", "BindsTo"].map(|key| node.case.service.units_named_by(key));
    let is_enabled = |unit| matches!(systemd::enablement(tree, unit), Enablement::Enabled(_));
    // Where a script starts kubelet, it starts the runtime too; `disabled` has said what it can.
    let is_scripted =
        || !is_enabled(KUBELET_UNIT) && systemd::boot_caller(tree, KUBELET_UNIT).is_none();
    is_enabled(unit)
        || pulled_in.iter().flatten().any(|(name, _)| name == unit)
        || systemd::boot_caller(tree, unit).is_some()
        || is_scripted()
}

pub fn no_runc(node: &Surroundings) -> Vec<Hit> {
    let Some(installed) = node.runtime() else {
        return Vec::new();
    };
    let setup = installed.sound_setup().filter(|setup| setup.disables_cri.is_none());
    let findings = setup.iter().flat_map(|setup| &setup.pod_findings);
    // Unpacked packages lack what the distro would bring.
    let is_certain =
        |it: &&Finding| it.ground != Ground::MissingFile || node.case.has_base_system();
    findings.filter(is_certain).map(|it| Hit::from(it).grave_if(node.case.has_joined())).collect()
}

pub fn cri_disabled(node: &Surroundings) -> Option<Hit> {
    let installed = node.runtime()?;
    Some(Hit::at(
        installed.sound_setup()?.disables_cri.as_ref()?,
        "containerd's CRI plugin is disabled",
    ))
}

pub fn cgroup_driver(node: &Surroundings) -> Option<Hit> {
    const DRIVER: &str = "cgroupDriver";
    let installed = node.runtime()?;
    let name = installed.runtime.name();
    if installed.reading.is_none() {
        return Some(Hit::unchecked(format!(
            "the cgroup driver and the pod network, as we do not read {name}'s settings"
        )));
    }
    let theirs = &installed.sound_setup().filter(|it| it.disables_cri.is_none())?.uses_systemd;
    let ours = node.settings.text(DRIVER).filter(|it| ["cgroupfs", "systemd"].contains(it))?;
    if (ours == "systemd") == theirs.value {
        return None;
    }
    // A minor that lacks the gate has made it standard.
    if node.settings.is_enabled("KubeletCgroupDriverFromCRI") != Some(false) {
        match (installed.runtime, &installed.version) {
            (Runtime::Containerd, Some(version)) if version.series < FIRST_TO_NEGOTIATE => {}
            (Runtime::Containerd, None) => {
                return Some(Hit::unchecked(
                    "the cgroup drivers, which differ, as containerd's version is unknown",
                ));
            }
            _ => return None,
        }
    }
    // With kubelet on systemd and the runtime on cgroupfs, pods run well enough on cgroup v1.
    let stops_pods = theirs.value || node.case.tree.exists("/sys/fs/cgroup/cgroup.controllers");
    // systemd is the right one of the two on a system that it runs.
    let hit = if theirs.value {
        node.hit(
            DRIVER,
            format!("kubelet uses the cgroup driver cgroupfs, and {name} uses systemd"),
        )
        .remedy(format!("drain the node, {}, and reboot", node.settings.advice(DRIVER, "systemd")))
    } else {
        let value = if installed.runtime == Runtime::Crio { "\"systemd\"" } else { "true" };
        Hit::at(
            &theirs.origin,
            format!("kubelet uses the cgroup driver systemd, and {name} uses cgroupfs"),
        )
        .remedy(format!(
            "drain the node, set {} to {value}{}, and reboot",
            theirs.name, theirs.needs
        ))
    };
    Some(hit.grave_if(stops_pods && node.case.has_joined()))
}
