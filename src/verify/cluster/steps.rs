//! A cluster's life, but for its upgrade.

use std::collections::BTreeSet;

use minijinja::context;

use super::loaded::Loaded;
use super::member::Member;
use super::pairs::upgrade_obstacle;
use super::{Cluster, Images, Note, render, template};
use crate::base::escape::shell_word;
use crate::config::Preset;
use crate::format::image_archives::split_tag;
use crate::model::{KUBELET_CONF, Series};
use crate::verify::outcome::{Check, Stop};

const INIT_FILE: &str = "/kubesmith/init.yaml";

pub fn init(cluster: &mut Cluster) -> Check<Note> {
    cluster.control_plane.install_edition()?;
    cluster.loaded = load_images(cluster.images, &cluster.control_plane, &cluster.control_plane)?;
    let Cluster { control_plane, loaded, .. } = &*cluster;
    control_plane.configure_runtime(loaded)?;
    control_plane.write_pod_network()?;
    let started = kubeadm_init(control_plane, loaded)?;
    control_plane.expect_ready(control_plane, &started)?;
    control_plane.expect_version(control_plane)?;
    Ok(starting_note(cluster))
}

/// Returns when it began.
pub fn kubeadm_init(control_plane: &Member, loaded: &Loaded) -> Check<String> {
    let variables = context! {
        kubeadm_api => if control_plane.edition.version.series < Series(1, 31) { "v1beta3" } else { "v1beta4" },
        in_container => !control_plane.has_own_kernel(),
        slowdown => control_plane.slowdown(),
        address => &control_plane.address,
        version => control_plane.edition.tag(),
        etcd_tag => loaded.has_other_etcd().then(|| split_tag(&loaded.etcd).1),
    };
    control_plane.write(INIT_FILE, &render(template!("init.yaml.j2"), variables)?)?;
    let started = now(control_plane)?;
    control_plane.kubeadm(&format!("init --config {INIT_FILE} {}", control_plane.ignoring(&[])))?;
    Ok(started)
}

/// Imports the images that the control plane's installed kubeadm names.
pub fn load_images(images: &Images, control_plane: &Member, member: &Member) -> Check<Loaded> {
    let version = control_plane.edition.tag();
    let listing =
        control_plane.kubeadm(&format!("config images list --kubernetes-version {version}"))?;
    Ok(images.load(&listing, member)?)
}

fn starting_note(cluster: &Cluster) -> Note {
    let edition = &cluster.control_plane.edition;
    let mut notes = Vec::new();
    if upgrade_obstacle(cluster.members().map(|it| it.target)).is_none() {
        notes.push(format!(
            "the steps before the upgrade run on {}, from --upgrade-from",
            edition.version
        ));
    }
    if edition.kubelet.preset != Preset::Enable {
        notes.push("kubelet was enabled by hand, as `preset` requires".to_owned());
    }
    notes.extend(
        cluster
            .loaded
            .substitutes
            .iter()
            .map(|image| format!("{image} takes the place of the version that kubeadm names")),
    );
    Some(notes.join("; ")).filter(|note| !note.is_empty())
}

pub fn join(cluster: &mut Cluster) -> Check<Note> {
    cluster.worker.install_edition()?;
    let [control_plane, worker] = cluster.members();
    worker.configure_runtime(&load_images(cluster.images, &cluster.control_plane, worker)?)?;
    worker.write_pod_network()?;
    worker.set_extra_args(&worker.edition.kubelet, &[&format!("--node-ip={}", worker.address)])?;
    worker.expect(
        "the worker has no kubelet.conf before it joins",
        &format!("test ! -e {KUBELET_CONF}"),
    )?;

    let invitation = control_plane.kubeadm("token create --print-join-command")?;
    let started = now(worker)?;
    worker.kubeadm(&format!(
        "{} {}",
        invitation.trim().trim_start_matches("kubeadm "),
        worker.ignoring(&[])
    ))?;
    cluster.control_plane.expect_ready(worker, &started)?;
    cluster.control_plane.expect_version(worker)?;
    Ok(None)
}

pub fn node_ip(cluster: &mut Cluster) -> Check<Note> {
    expect_second_address(cluster)?;
    cluster.control_plane.start_pod(&cluster.worker, &cluster.loaded)?;
    cluster.control_plane.expect_pod_answers(&cluster.worker)?;
    Ok(None)
}

fn expect_second_address(cluster: &Cluster) -> Check {
    let Member { address, edition, .. } = &cluster.worker;
    let expected = format!(
        "the worker's Node has the address {address}, from --node-ip in {}",
        edition.kubelet.env_file
    );
    let field = r#"{.status.addresses[?(@.type=="InternalIP")].address}"#;
    cluster.control_plane.expect_field(&cluster.worker, &expected, field, |seen| seen == address)
}

pub fn labels(cluster: &mut Cluster) -> Check<Note> {
    let worker = &cluster.worker;
    let (labels, taints) =
        (worker.edition.listed("--node-labels"), worker.edition.listed("--register-with-taints"));
    if labels.is_empty() && taints.is_empty() {
        return Err(Stop::NotApplicable(
            "the manifest of the packages that joined sets no labels or taints in a stock unit"
                .to_owned(),
        ));
    }
    let list = |items: &BTreeSet<&str>| Vec::from_iter(items.iter().copied()).join(", ");
    let expected = format!("the worker's Node has the labels {}", list(&labels));
    cluster
        .control_plane
        .expect_field(worker, &expected, "{.metadata.labels}", |seen| has_labels(seen, &labels))?;
    let expected = format!("the worker's Node has the taints {}", list(&taints));
    let field = r#"{range .spec.taints[*]}{.key}={.value}:{.effect}{"\n"}{end}"#;
    cluster
        .control_plane
        .expect_field(worker, &expected, field, |seen| has_taints(seen, &taints))?;
    Ok(None)
}

fn has_labels(json: &str, wanted: &BTreeSet<&str>) -> bool {
    let labels: serde_json::Value = serde_json::from_str(json).unwrap_or_default();
    let mut pairs = wanted.iter().map(|label| label.split_once('=').unwrap_or((label, "")));
    pairs.all(|(key, value)| labels[key] == value)
}

fn has_taints(lines: &str, wanted: &BTreeSet<&str>) -> bool {
    // A taint with no value may be written with or without its `=`.
    let plain = |taint: &str| taint.replace("=:", ":");
    wanted.iter().all(|taint| lines.lines().any(|line| plain(line) == plain(taint)))
}

pub fn reboot(cluster: &mut Cluster) -> Check<Note> {
    reboot_both(cluster)?;
    for member in cluster.members() {
        let expected = format!("kubelet starts by itself after a reboot of the {}", member.name);
        member.expect(
            &expected,
            "systemctl is-active kubelet | grep ^activ || systemctl status --lines 0 kubelet",
        )?;
    }
    for member in cluster.members() {
        cluster
            .control_plane
            .expect_ready(member, member.run("cat /run/kubesmith/booted")?.trim())?;
    }
    expect_second_address(cluster)?;
    cluster.control_plane.expect_pod_answers(&cluster.worker)?;
    Ok(None)
}

fn reboot_both(cluster: &Cluster) -> Check {
    let (control_plane, worker) =
        rayon::join(|| cluster.control_plane.reboot(), || cluster.worker.reboot());
    control_plane.and(worker)
}

pub fn reset(cluster: &mut Cluster) -> Check<Note> {
    for member in cluster.members().into_iter().rev() {
        member.kubeadm("reset --force")?;
    }
    reboot_both(cluster)?;
    let mut note = None;
    for member in cluster.members() {
        if member.edition.waits_for_config() {
            let expected = format!(
                "kubelet is never executed on the {} after a reset and a reboot",
                member.name
            );
            member.expect_output(
                &expected,
                "systemctl show -p ExecMainStartTimestamp kubelet",
                "ExecMainStartTimestamp=",
            )?;
        } else {
            note = Some(
                "the build's settings let kubelet start with no configuration, so it need \
                not be quiet"
                    .to_owned(),
            );
        }
        let left = member.purge_edition()?;
        if let Some(first) = left.first() {
            let expected = format!("a purge leaves no links or work files on the {}", member.name);
            return Err(member.fault(
                expected,
                left.join("\n"),
                format!("ls -l {}", shell_word(first)),
            ));
        }
    }
    Ok(note)
}

/// By the host's clock, in a form that sorts with the API server's times.
pub fn now(member: &Member) -> Check<String> {
    Ok(member.run("date -u +%Y-%m-%dT%H:%M:%S.%6NZ")?.trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_must_match_in_key_and_value() {
        let seen = r#"{"a/b": "c", "empty": ""}"#;
        assert!(has_labels(seen, &["a/b=c", "empty=", "empty"].into()));
        for wrong in ["a/b=", "a/b=cd", "absent="] {
            assert!(!has_labels(seen, &[wrong].into()), "{wrong}");
        }
    }

    #[test]
    fn taints_must_match_in_key_value_and_effect() {
        let seen = "a=b:NoSchedule\nbare=:NoExecute";
        assert!(has_taints(seen, &["a=b:NoSchedule", "bare:NoExecute", "bare=:NoExecute"].into()));
        for wrong in ["a:NoSchedule", "a=b:NoExecute", "b:NoSchedule"] {
            assert!(!has_taints(seen, &[wrong].into()), "{wrong}");
        }
    }
}
