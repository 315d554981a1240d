//! The `node-ready` scenario: kube-node, and nothing else by hand, makes a bare host a node.

use std::time::Instant;

use super::edition::Edition;
use super::kubectl::POD;
use super::member::{Member, NodeRole};
use super::recruit::Recruit;
use super::runtime::RUNTIME_PACKAGE;
use super::{Images, Note, journals, steps, template};
use crate::model::ReadEntry;
use crate::verify::host::lab::Lab;
use crate::verify::outcome::{Check, Remedy, Stop, Verdict};
use crate::verify::request::NODE_READY;
use crate::verify::select::packages::PackageFile;
use crate::verify::select::target::{Target, with_dependencies};

const REMEDY: &str = "Have kube-node depend on kubelet, kubeadm, kubectl, the CNI plugins and a containerd \
    that starts on install, with its CRI plugin on.";
/// What a boot does, but only for the settings that belong to the host's own network.
const APPLY_SETTINGS: &str = "PATH=$PATH:/usr/lib/systemd:/lib/systemd \
    systemd-sysctl --prefix=/net/ipv4/ip_forward --prefix=/net/bridge";
const SHOW_FORWARDING: &str = "cat /proc/sys/net/ipv4/ip_forward";
const SHOW_RUNTIME: &str = "systemctl show -p MainPID containerd";

pub fn node_ready(lab: &Lab, target: &Target, images: &Images) -> Verdict {
    let started = Instant::now();
    Verdict::new(NODE_READY, boot_and_prove(lab, target, images).remedy(REMEDY), started.elapsed())
}

fn is_runtime(file: &PackageFile) -> bool {
    file.recipe_name() == RUNTIME_PACKAGE
}

fn boot_and_prove(lab: &Lab, target: &Target, images: &Images) -> Check<Note> {
    let brought = with_dependencies(&target.packages, |file| file.recipe_name() == "kube-node");
    if brought.is_empty() {
        return Err(Stop::NotApplicable("no package is kube-node".to_owned()));
    }
    let not_run = |cause: &str| Stop::NotRun(cause.to_owned());
    let runtime = *brought
        .iter()
        .find(|it| is_runtime(it))
        .ok_or_else(|| not_run("kube-containerd is not among the packages"))?;
    let recruit = Recruit::new(lab, target).map_err(|cause| {
        if Recruit::lacks_host(lab, target, &cause) {
            Stop::Machine(cause)
        } else {
            not_run(&cause.to_string())
        }
    })?;
    let earlier =
        target.previous.iter().find(|it| is_runtime(it) && it.version() != runtime.version());
    let first =
        brought.iter().map(|&file| earlier.filter(|_| is_runtime(file)).unwrap_or(file).clone());
    let edition = Edition::of(target, &Vec::from_iter(first))?
        .ok_or_else(|| not_run("kube-node brings no kubelet"))?;

    lab.ui.note(format_args!("running {NODE_READY} on {}", target.label));
    let link = lab.engine.link()?;
    let node = Member::boot(lab, &*link, NodeRole::ControlPlane, &recruit, edition, false)?;
    if node.try_run("command -v containerd")?.success() {
        return Err(not_run("the host has a containerd already; name a bare one with --image"));
    }
    let proof = become_node(&node, images)
        .and_then(|()| upgrade_runtime(&node, runtime, earlier.is_some()));
    journals::saved_on_failure(node.expect_no_denials(&target.packages).and(proof), &[&node])?;
    Ok(Some(match earlier {
        Some(earlier) => format!("upgraded {} from {}", earlier.name(), earlier.version()),
        None => format!("reinstalled {}, as --upgrade-from has no other", runtime.name()),
    }))
}

fn become_node(node: &Member, images: &Images) -> Check {
    node.install(&Vec::from_iter(node.edition.packages.iter().chain(&node.target.offered)))?;
    node.do_what_settings_leave()?;
    expect_kernel_set_up(node, "after the install")?;
    node.expect("containerd runs after the install", "systemctl is-active containerd")?;
    let loaded = steps::load_images(images, node, node)?;
    node.configure_runtime(&loaded)?;

    let started = steps::kubeadm_init(node, &loaded)?;
    expect_systemd_cgroups(node)?;
    node.write_pod_network()?;
    node.expect_ready(node, &started)?;
    node.start_pod(node, &loaded)?;
    node.expect_pod_answers(node)?;

    node.reboot()?;
    expect_kernel_set_up(node, "after a reboot")?;
    node.expect(
        "containerd starts by itself after a reboot",
        "systemctl is-active containerd | grep ^activ",
    )?;
    node.expect_ready(node, node.run("cat /run/kubesmith/booted")?.trim())?;
    node.expect_pod_answers(node)
}

/// In a container, the packages may touch nothing, and only forwarding can be judged.
fn expect_kernel_set_up(node: &Member, when: &str) -> Check {
    let show_forwarding = if node.has_own_kernel() {
        expect_modules_and_settings(node, when)?;
        SHOW_FORWARDING.to_owned()
    } else {
        format!("{APPLY_SETTINGS}; {SHOW_FORWARDING}")
    };
    let expected = format!("the packages' kernel settings turn forwarding on {when}");
    node.expect_output(&expected, &show_forwarding, "1")
        .remedy("Ship a file in /usr/lib/sysctl.d that sets net.ipv4.ip_forward to 1.")
}

fn expect_modules_and_settings(node: &Member, when: &str) -> Check {
    let is_for_kernel = |entry: &&ReadEntry| {
        let is_in = |folder| entry.path.folder().ends_with(folder);
        (is_in("/modules-load.d/") || is_in("/sysctl.d/")) && entry.path.ends_with(".conf")
    };
    let files = node.edition.packages.iter().flat_map(PackageFile::files).filter(is_for_kernel);
    let paths = Vec::from_iter(files.map(|entry| &*entry.path));
    let output = node.exec(template!("kernel-state.sh"), &paths, node.limit)?;
    if output.success() && output.stdout.is_empty() {
        return Ok(());
    }
    let expected =
        format!("the packages' modules are loaded, and their kernel settings hold, {when}");
    Err(node.fault(expected, output.text(), "lsmod; sysctl --all")).remedy(
        "Name only modules that this distro's kernel has, and each one that a setting needs. Apply both \
            files from the script that follows the install.",
    )
}

/// With the other driver, pods may seem well for a while, and are outside the limits that kubelet sets.
fn expect_systemd_cgroups(node: &Member) -> Check {
    let expected =
        "the pods run in the cgroups that kubelet makes for them with the systemd cgroup driver";
    let command = r"cat /proc/[0-9]*/cgroup 2>/dev/null | grep kubepods | cut -d: -f3- | sort -u";
    let cgroups = node.run(command)?;
    // Under cgroup v1, a controller that systemd does not hand on leaves a process in its pod's slice.
    let stray = cgroups.lines().find(|it| !it.ends_with(".scope") && !it.ends_with(".slice"));
    let has_scope = cgroups.lines().any(|it| it.ends_with(".scope"));
    match stray.or((!has_scope).then_some("no container in a scope of systemd's")) {
        Some(stray) => Err(node.fault(expected, stray, command))
            .remedy("Set `SystemdCgroup = true` in the options of containerd's runc."),
        None => Ok(()),
    }
}

fn upgrade_runtime(node: &Member, runtime: &PackageFile, is_newer: bool) -> Check {
    let pod_process = || {
        let output = node.exec(template!("pod-process.sh"), &[POD], node.limit)?;
        node.succeeded("the pod has a process", "ps ax", output)
    };
    let (pod, daemon) = (pod_process()?, node.run(SHOW_RUNTIME)?);
    let regrouped = node.exec(template!("regroup.sh"), &[], node.limit)?;
    node.succeeded("each container is in its own cgroups", "cat /proc/*/cgroup", regrouped)?;
    node.restore_runtime_config()?;
    if is_newer { node.install(&[runtime]) } else { node.reinstall(&[runtime]) }?;
    // Where the package leaves the restart to the admin, that must be harmless too.
    if node.run(SHOW_RUNTIME)? == daemon {
        node.start_runtime()?;
    }
    node.expect_ready(node, &steps::now(node)?)?;
    node.expect_pod_answers(node)?;
    let now = pod_process()?;
    if now == pod {
        return Ok(());
    }
    let expected =
        format!("the pod is still process {} after an upgrade of the runtime", pod.trim());
    Err(node.fault(expected, now.trim(), "ps ax"))
        .remedy("Give containerd's unit `KillMode=process` and `Delegate=yes`.")
}
