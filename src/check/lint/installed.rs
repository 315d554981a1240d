//! Which packages would be installed side by side, and the files that they would leave.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use super::Suspect;
use crate::base::error::{Error, Result};
use crate::model::{EntryKind, KUBELET_UNIT, ReadContent, ReadEntry, ReadPackage, Series, Version};
use crate::node::kubelet::Launch;
use crate::node::runtime::Runtime;
use crate::node::systemd::{self, Inode, Storage};

/// For each package with a service, it and the likeliest package of every other name.
pub fn sets<'a>(suspects: &'a [Suspect<'a>]) -> Vec<Vec<&'a Suspect<'a>>> {
    let seeds = (0..suspects.len()).filter(|&seed| !services(&[suspects[seed].package]).is_empty());
    let sets: BTreeSet<Vec<usize>> = seeds.map(|seed| set_around(seed, suspects)).collect();
    let members = |set: Vec<usize>| set.into_iter().map(|index| &suspects[index]).collect();
    sets.into_iter().map(members).collect()
}

fn set_around(seed: usize, suspects: &[Suspect]) -> Vec<usize> {
    let mut others: Vec<_> = (0..suspects.len())
        .filter_map(|other| Some((distance(&suspects[seed], &suspects[other])?, other)))
        .collect();
    others.sort();
    let (mut set, mut names, mut taken) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for index in [seed].into_iter().chain(others.into_iter().map(|(_, other)| other)) {
        let package = suspects[index].package;
        let files =
            || package.entries.iter().filter(|it| it.content().is_some()).map(|it| &it.path);
        // Two packages that ship the same file are alternatives.
        if !names.contains(&package.name) && !files().any(|path| taken.contains(path)) {
            names.insert(&package.name);
            taken.extend(files());
            set.push(index);
        }
    }
    set.sort();
    set
}

/// Lower for packages that are likelier to have been built together. None if they cannot meet.
fn distance(a: &Suspect, b: &Suspect) -> Option<[bool; 3]> {
    let (first, second) = (a.package, b.package);
    let can_meet = first.format == second.format
        && (first.arch == second.arch || first.is_for_any_arch() || second.is_for_any_arch())
        && a.distro.as_ref().zip(b.distro.as_ref()).is_none_or(|(a, b)| a == b);
    can_meet.then(|| {
        [
            first.version.upstream != second.version.upstream,
            a.path.parent() != b.path.parent(),
            first.version.release != second.version.release,
        ]
    })
}

/// The services that the packages define or amend, each with the package to blame when no file is.
pub fn services<'a>(packages: &[&'a ReadPackage]) -> BTreeMap<&'a str, usize> {
    let mut found = BTreeMap::new();
    for (index, package) in packages.iter().enumerate() {
        for entry in package.entries.iter().filter(|entry| entry.content().is_some()) {
            if is_kubelet(entry) {
                found.insert(KUBELET_UNIT, index);
            } else if let Some(service) = systemd::service_of(&entry.path) {
                found.entry(service).or_insert(index);
            } else if entry.path.starts_with("/etc/containerd/") && entry.path.ends_with(".toml") {
                found.entry(Runtime::Containerd.unit()).or_insert(index);
            }
        }
    }
    found
}

pub fn is_kubelet(entry: &ReadEntry) -> bool {
    let (folder, name) = (entry.path.folder(), entry.path.name());
    let is_program = |content: &ReadContent| {
        folder.ends_with("bin/") || !matches!(content, ReadContent::Bytes(_))
    };
    name == "kubelet" && entry.content().is_some_and(is_program)
}

/// The minor of the kubelet that a command line runs: what its image, its binary or its package says.
pub fn kubelet_minor(packages: &[&ReadPackage], launch: &Launch) -> Result<Series, String> {
    if launch.is_in_container {
        return launch.image_version().map(|it| it.series);
    }
    let holder =
        packages.iter().find_map(|it| Some((*it, it.entries.iter().find(|it| is_kubelet(it))?)));
    let stamped = holder.and_then(|(_, entry)| match entry.content()? {
        ReadContent::Summary { facts, .. } => {
            <&[Version; 1]>::try_from(facts.as_ref()?.versions()).ok()
        }
        ReadContent::Bytes(_) => None,
    });
    let labelled = || {
        let kubeadm = || packages.iter().copied().find(|it| it.name.contains("kubeadm"));
        holder.map(|(package, _)| package).or_else(kubeadm)?.stated_version()
    };
    let version = stamped.map(|[version]| version.clone()).or_else(labelled);
    version
        .map(|it| it.series)
        .ok_or_else(|| "none of these packages says which kubelet it is".into())
}

/// The files of some packages, as a root filesystem.
pub struct Installed<'a> {
    /// Each with the position of its package.
    entries: BTreeMap<&'a str, (&'a ReadEntry, usize)>,
}

impl<'a> Installed<'a> {
    pub fn new(packages: &[&'a ReadPackage]) -> Self {
        let mut entries = BTreeMap::new();
        for (index, package) in packages.iter().enumerate() {
            entries.extend(package.entries.iter().map(|entry| (&*entry.path, (entry, index))));
        }
        Self { entries }
    }

    pub fn owner(&self, path: &str) -> Option<usize> {
        self.entries.get(path).map(|&(_, index)| index)
    }

    /// The first path inside `folder` that does not sort before `folder/from`, without the folder.
    fn first_in(&self, folder: &str, from: &str) -> Option<&'a str> {
        let prefix = format!("{}/", folder.trim_end_matches('/'));
        let start = format!("{prefix}{from}");
        let mut later = self.entries.range::<str, _>((Bound::Included(&*start), Bound::Unbounded));
        later.next()?.0.strip_prefix(&prefix)
    }
}

impl Storage for Installed<'_> {
    fn node(&self, path: &str) -> Result<Option<Inode>> {
        let Some((entry, _)) = self.entries.get(path) else {
            // An rpm does not list the folders that it does not own.
            return Ok(self.first_in(path, "").map(|_| Inode::Folder));
        };
        Ok(match &entry.kind {
            EntryKind::Directory => Some(Inode::Folder),
            EntryKind::Symlink(target) => Some(Inode::Link(target.clone())),
            EntryKind::File(content) => {
                Some(Inode::File { size: content.size(), is_executable: entry.mode & 0o111 != 0 })
            }
            EntryKind::Other(_) => None,
        })
    }

    fn names(&self, folder: &str) -> Result<Vec<String>> {
        let (mut names, mut from) = (BTreeSet::new(), String::new());
        while let Some(rest) = self.first_in(folder, &from) {
            // `0` follows `/`, so this steps over a whole subfolder, however much it holds.
            let (name, successor) =
                rest.split_once('/').map_or((rest, '\0'), |(name, _)| (name, '0'));
            names.insert(name.to_owned());
            from = format!("{name}{successor}");
        }
        Ok(Vec::from_iter(names))
    }

    fn read(&self, path: &str, limit: u64) -> Result<Vec<u8>> {
        match self.entries.get(path).and_then(|(entry, _)| entry.content()) {
            Some(ReadContent::Bytes(bytes)) if bytes.len() as u64 <= limit => Ok(bytes.to_vec()),
            _ => {
                let limit = indicatif::HumanBytes(limit);
                Err(Error::input(format!("{path} is not text within the limit of {limit}")))
            }
        }
    }
}
