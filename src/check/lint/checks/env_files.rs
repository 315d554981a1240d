//! Whether the file that an admin would edit is the one that kubelet reads.

use std::collections::BTreeSet;

use crate::check::lint::Case;
use crate::check::lint::finding::Hit;
use crate::model::Origin;
use crate::model::{Format, KUBEADM_FLAGS, ReadContent, ReadEntry, Role};
use crate::node::systemd::{EnvFile, Variable};
use crate::node::{Finding, Ground};

/// Debian's, Red Hat's, and Kubespray's.
const USUAL_FILES: [&str; 3] =
    ["/etc/default/kubelet", "/etc/sysconfig/kubelet", "/etc/kubernetes/kubelet.env"];

pub fn usual_folder(format: Format) -> &'static str {
    match format {
        Format::Deb => "/etc/default",
        Format::Rpm => "/etc/sysconfig",
    }
}

/// The real paths of the files that the service reads.
fn files_read(case: &Case) -> BTreeSet<String> {
    let files = case.service.environment.files.iter();
    files.filter_map(|path| case.tree.resolve(path)).collect()
}

fn what_is_read(case: &Case) -> String {
    let references = case.service.environment.references.iter();
    let patterns: Vec<&str> = references.map(|it| it.pattern.as_str()).collect();
    match patterns.as_slice() {
        [] => "the service reads no environment file".into(),
        _ => format!("the service reads only {}", patterns.join(" and ")),
    }
}

pub fn env_file_unread(case: &Case) -> Vec<Hit> {
    if case.start().is_none() {
        return Vec::new();
    }
    let read = files_read(case);
    let is_unread = |path: &&str| {
        case.tree.exists(path) && case.tree.resolve(path).is_some_and(|real| !read.contains(&real))
    };
    if case.is_node() {
        let paths = USUAL_FILES.into_iter().chain([KUBEADM_FLAGS]);
        return paths.filter(is_unread).filter_map(|path| edited_in_vain(case, path)).collect();
    }
    let paths = case.entries().filter(|entry| looks_like_env_file(entry)).map(|entry| &*entry.path);
    let hit = |path: &str| {
        let message = format!(
            "{path} is shipped but never read: {}{}",
            what_is_read(case),
            kubeadm_hint(case)
        );
        Hit::in_file(path, message).grave_if(case.runs_kubelet_itself())
    };
    paths.filter(is_unread).map(hit).collect()
}

/// Upstream's kubelet package leaves its command line to kubeadm's.
pub fn kubeadm_hint(case: &Case) -> &'static str {
    let is_bare =
        !case.is_node() && case.service.files.drop_ins.is_empty() && case.service.argv.len() == 1;
    if is_bare {
        " (if kubeadm's drop-in sees to that, lint the two packages together)"
    } else {
        ""
    }
}

fn looks_like_env_file(entry: &ReadEntry) -> bool {
    let text = match entry.content() {
        Some(ReadContent::Bytes(bytes)) if entry.path.starts_with("/etc/") => bytes,
        _ => return false,
    };
    USUAL_FILES.contains(&&*entry.path) || text.starts_with(b"KUBELET_EXTRA_ARGS=")
}

fn edited_in_vain(case: &Case, path: &str) -> Option<Hit> {
    let is_in_force = |set: &Variable| {
        case.service
            .environment
            .get(&set.name)
            .is_some_and(|it| it.value.bytes() == set.value.bytes())
    };
    let EnvFile { variables, findings } = EnvFile::read(case.tree, path)?;
    let lost = variables.iter().find(|set| !set.value.is_empty() && !is_in_force(set));
    let message = format!("{path} has settings that are never read: {}", what_is_read(case));
    let hit = match lost {
        Some(lost) => Hit::at(&lost.origin, message),
        None => Hit::at(&findings.iter().find(|it| it.is_grave)?.origin, message),
    };
    // A tool with a unit of its own, such as Kubespray, leaves kubeadm's file unread on purpose.
    Some(hit.grave_if(path != KUBEADM_FLAGS && case.runs_kubelet_itself()))
}

pub fn env_file_wrong_family(case: &Case) -> Option<Hit> {
    let format = case.packages[0].format;
    let other = match format {
        Format::Deb => Format::Rpm,
        Format::Rpm => Format::Deb,
    };
    let [own, others] = [format, other].map(|format| format!("{}/kubelet", usual_folder(format)));
    let reference_to =
        |path: &str| case.service.environment.references.iter().find(|it| it.pattern == path);
    let wrong = reference_to(&others).filter(|_| reference_to(&own).is_none())?;
    Some(Hit::at(
        &wrong.origin,
        format!("the {format} reads {others}, but admins of its distros write {own}"),
    ))
}

pub fn env_file_not_config(case: &Case) -> Vec<Hit> {
    let read = files_read(case);
    let is_for_admins = |entry: &&ReadEntry| {
        entry.path.starts_with("/etc/") && entry.content().is_some() && read.contains(&*entry.path)
    };
    let replaced = case.entries().filter(is_for_admins).filter(|entry| entry.role != Role::Config);
    let hit = |entry: &ReadEntry| {
        Hit::in_file(
            &entry.path,
            format!("{} is not marked as configuration that an upgrade keeps", entry.path),
        )
    };
    replaced.map(hit).collect()
}

pub fn env_file_missing(case: &Case) -> Vec<Hit> {
    let conditions = &case.service.conditions;
    let awaited =
        |pattern: &str| conditions.iter().any(|it| it.subject == pattern && !it.is_triggering);
    let references = &case.service.environment.references;
    let is_excused = |origin: &Origin| {
        if case.is_node() {
            !case.service.unmet_conditions().is_empty()
        } else {
            references.iter().any(|it| it.origin == *origin && awaited(&it.pattern))
        }
    };
    let findings = case.service.findings.iter().filter(|it| it.ground == Ground::MissingEnvFile);
    let hit = |finding: &Finding| match references.iter().find(|it| it.origin == finding.origin) {
        Some(it) if case.comes_at_boot(&it.pattern) => {
            Hit::unchecked(format!("{}, which is written at boot", it.pattern))
        }
        // Something else may write a file that the packages lack.
        _ => Hit::from(finding).grave_if(case.is_node()),
    };
    findings.filter(|it| !is_excused(&it.origin)).map(hit).collect()
}
