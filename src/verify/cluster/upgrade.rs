//! The upgrade, in kubeadm's documented order: on each node kubeadm first, and kubelet after a drain.

use super::edition::Edition;
use super::member::{Member, NodeRole};
use super::pairs::upgrade_obstacle;
use super::steps::{self, load_images, now};
use super::{Cluster, Note};
use crate::base::error::Error;
use crate::verify::outcome::{Check, Remedy, Stop};
use crate::verify::select::packages::PackageFile;
use crate::verify::select::target::with_dependencies;

/// The cluster has no CoreDNS and no registry, and the health check's 15 s are too few on a busy machine.
const ADDON_CHECKS: [&str; 4] =
    ["CoreDNSUnsupportedPlugins", "CoreDNSMigration", "ImagePull", "CreateJob"];
const SHOW_PROCESS: &str = "systemctl show -p MainPID -p ExecMainStartTimestampMonotonic kubelet";

pub fn upgrade(cluster: &mut Cluster) -> Check<Note> {
    if let Some(obstacle) = upgrade_obstacle(cluster.members().map(|it| it.target)) {
        return Err(Stop::NotApplicable(obstacle));
    }
    let from = cluster.control_plane.edition.version.clone();

    upgrade_kubeadm(&mut cluster.control_plane)?;
    upgrade_control_plane(cluster)?;
    upgrade_kubelet(cluster, NodeRole::ControlPlane)?;

    upgrade_kubeadm(&mut cluster.worker)?;
    let upgrade_node = format!("upgrade node {}", cluster.worker.ignoring(&[]));
    kubeadm_patiently(cluster, &cluster.worker, &upgrade_node)?;
    upgrade_kubelet(cluster, NodeRole::Worker)?;

    // The drain took the pod, and so far only the old packages have been through a reboot.
    cluster.control_plane.start_pod(&cluster.worker, &cluster.loaded)?;
    cluster.control_plane.expect_pod_answers(&cluster.worker)?;
    steps::reboot(cluster)?;

    let edition = &cluster.control_plane.edition;
    let restarts = if edition.kubelet.restart_on_upgrade {
        "; `restart-on-upgrade` let the install restart kubelet"
    } else {
        ""
    };
    Ok(Some(format!("from {from} to {}{restarts}", edition.version)))
}

fn upgrade_kubeadm(member: &mut Member) -> Check {
    let edition = Edition::of(member.target, &member.target.packages)?;
    member.edition = edition.ok_or_else(|| Error::input("no package holds kubelet"))?;
    let needed =
        with_dependencies(&member.target.packages, |file| file.program("kubeadm").is_some());
    // Before 1.30 kubeadm depends on kubelet, and the installed one satisfies it.
    let files = needed
        .into_iter()
        .filter(|file| file.program("kubeadm").is_some() || file.program("kubelet").is_none());
    install_without_restart(member, "kubeadm", &files.cloned().collect::<Vec<_>>())
}

fn upgrade_control_plane(cluster: &Cluster) -> Check {
    // kubeadm's health check may run its pod on either.
    load_images(cluster.images, &cluster.control_plane, &cluster.worker)?;
    let loaded = load_images(cluster.images, &cluster.control_plane, &cluster.control_plane)?;
    let has_new_etcd = !cluster.loaded.has_other_etcd() && !loaded.has_other_etcd();
    let version = cluster.control_plane.edition.tag();
    let flags =
        format!("--allow-experimental-upgrades {}", cluster.control_plane.ignoring(&ADDON_CHECKS));
    kubeadm_patiently(cluster, &cluster.control_plane, &format!("upgrade plan {version} {flags}"))?;
    cluster
        .control_plane
        .kubeadm(&format!("upgrade apply {version} --yes --etcd-upgrade={has_new_etcd} {flags}"))
        .map(drop)
}

/// For commands that are safe to repeat. Seconds after it starts, a new kubelet may replace the API
/// server's pod, which for a moment then refuses even what its roles allow.
fn kubeadm_patiently(cluster: &Cluster, member: &Member, arguments: &str) -> Check {
    let mut retries = 2;
    loop {
        cluster.control_plane.apply(
            &cluster.control_plane,
            "the API server is ready",
            "get --raw /readyz",
        )?;
        match member.kubeadm(arguments) {
            Err(Stop::Fault(_) | Stop::Machine(_)) if retries > 0 => retries -= 1,
            result => return result.map(drop),
        }
    }
}

fn upgrade_kubelet(cluster: &mut Cluster, role: NodeRole) -> Check {
    let member = cluster.member(role);
    let name = member.name;
    cluster.control_plane.apply(
        member,
        &format!("the {name} can be drained"),
        &format!("drain {name} --force --ignore-daemonsets --delete-emptydir-data --timeout 60s"),
    )?;

    let member = cluster.member_mut(role);
    let files = member
        .target
        .packages
        .iter()
        .filter(|file| file.program("kubeadm").is_none() || file.program("kubelet").is_some());
    member.restore_runtime_config()?;
    install_without_restart(member, "kubelet", &files.cloned().collect::<Vec<_>>())?;

    let member = cluster.member(role);
    if member.has_packaged_runtime() {
        member.configure_runtime(&cluster.loaded)?;
    }
    member.expect(
        &format!("the new kubelet starts on the {name}"),
        "systemctl daemon-reload; systemctl restart kubelet",
    )?;
    cluster.control_plane.expect_ready(member, &now(member)?)?;
    cluster.control_plane.expect_version(member)?;
    cluster.control_plane.apply(
        member,
        &format!("the {name} can be uncordoned"),
        &format!("uncordon {name}"),
    )
}

fn install_without_restart(member: &mut Member, what: &str, files: &[PackageFile]) -> Check {
    let process = member.run(SHOW_PROCESS)?;
    member.install_recording(files)?;
    if member.edition.kubelet.restart_on_upgrade
        && files.iter().any(|file| file.program("kubelet").is_some())
    {
        return Ok(());
    }
    let expected = format!(
        "installing the new {what} leaves the {}'s kubelet running as it was:\n{}",
        member.name,
        process.trim()
    );
    member.expect_output(&expected, SHOW_PROCESS, &process).remedy(
        "On an upgrade, scripts should reload systemd and do no more: the admin restarts \
            kubelet after a drain.",
    )
}

impl<'a> Cluster<'a> {
    fn member(&self, role: NodeRole) -> &Member<'a> {
        match role {
            NodeRole::ControlPlane => &self.control_plane,
            NodeRole::Worker => &self.worker,
        }
    }

    fn member_mut(&mut self, role: NodeRole) -> &mut Member<'a> {
        match role {
            NodeRole::ControlPlane => &mut self.control_plane,
            NodeRole::Worker => &mut self.worker,
        }
    }
}
