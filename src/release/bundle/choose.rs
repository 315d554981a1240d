//! Which of a build folder's or a channel's packages go in a bundle.

use std::collections::BTreeSet;
use std::fmt::Display;

use crate::base::error::{Error, Result};
use crate::config::is_built_in;
use crate::format::package_file;
use crate::manifest::Made;
use crate::model::{Arch, Distro, Relation, RelationKind, Version, VersionRequest};
use crate::release::repo::{Offer, Supplier, offers_by_minor};
use crate::release::sign::BuildFolder;
use crate::release::solve::{Installable, Solver, glibc_needed};

/// A bundle has those of these that were built.
const USUAL: [&str; 4] = ["kubelet", "kubeadm", "kubectl", "cri-tools"];

pub struct Wish<'a> {
    pub distro: &'a str,
    pub arch: Option<Arch>,
    pub version: Option<&'a VersionRequest>,
    pub with: &'a [String],
}

pub struct Chosen<'a> {
    pub distro: &'a Distro,
    pub arch: Arch,
    pub packages: Vec<(Offer<'a>, Installable)>,
    pub from_distro: BTreeSet<String>,
    /// Why they cannot be installed together, if they cannot.
    pub obstacle: Option<String>,
}

/// All that a source has for the node's distro, architecture and minor.
pub struct Candidates<'a> {
    pub distro: &'a Distro,
    pub arch: Arch,
    pub offers: Vec<Offer<'a>>,
    /// One for each offer.
    pub listings: Vec<Installable>,
}

pub fn in_folder<'a>(folder: &'a BuildFolder, wish: &Wish<'_>) -> Result<Candidates<'a>> {
    let root = folder.root.display();
    let mut all = offers_by_minor(std::slice::from_ref(folder))?;
    let built = BTreeSet::from_iter(all.iter().map(|it| &*it.distro.id));
    let distro = all.iter().map(|it| it.distro).find(|it| it.is_named(wish.distro));
    let distro = distro.ok_or_else(|| {
        Error::input(format!("{root} has no packages for {:?}", wish.distro))
            .suggest(wish.distro, built)
    })?;
    all.retain(|it| it.distro.id == distro.id);

    let arches = BTreeSet::from_iter(all.iter().flat_map(|it| &it.build.inputs).map(|it| it.arch));
    let arch =
        only(arches, wish.arch, "architecture", "--arch").map_err(|error| error.context(&root))?;
    all.retain(|it| matches!(it.offer.origin, Supplier::Built(_, _, Made::Package(artifact)) if artifact.arch.covers(arch)));
    let minors = BTreeSet::from_iter(all.iter().filter_map(|it| it.minor));
    if !minors.is_empty() || wish.version.is_some() {
        let minor = only(
            minors,
            wish.version.map(VersionRequest::series),
            "Kubernetes minor",
            "--kubernetes-version",
        );
        let minor = minor.map_err(|error| error.context(&root))?;
        all.retain(|it| it.minor.is_none_or(|it| it == minor));
    }

    let mut offers = Vec::new();
    let mut listings = Vec::<Installable>::new();
    for it in all {
        if let Supplier::Built(_, _, Made::Package(artifact)) = it.offer.origin
            && listings.iter().all(|other| other.file != it.offer.name)
        {
            let package = package_file::metadata(&folder.root.join(&artifact.path))?;
            listings.push(Installable::of(it.offer.name.clone(), package));
            offers.push(it.offer);
        }
    }
    Ok(Candidates { distro, arch, offers, listings })
}

pub fn choose<'a>(candidates: Candidates<'a>, wish: &Wish<'_>) -> Result<Chosen<'a>> {
    let Candidates { distro, arch, offers, listings } = candidates;
    let roots = roots(&listings, distro, wish)?;
    // What is neither ours nor among them is the distro's to supply, and the bundle names it.
    let is_foreign = |it: &Relation| {
        !is_built_in(&it.name)
            && listings.iter().all(|own| own.name != it.name)
            && glibc_needed(it).is_none_or(|needed| distro.may_have_glibc(needed))
    };
    let solver = Solver::new(&listings, distro, arch.name_in(distro.format), &is_foreign);
    let solved = solver.solve(&roots);
    let obstacle = solved.as_ref().err().cloned();
    let solution = solved.unwrap_or_else(|_| {
        let mut all = solver.best_effort(roots[0]);
        for part in roots[1..].iter().map(|&root| solver.best_effort(root)) {
            all.packages.extend(part.packages);
            all.from_distro.extend(part.from_distro);
        }
        all
    });
    let packages = offers
        .into_iter()
        .zip(listings)
        .enumerate()
        .filter(|(index, _)| solution.packages.contains(index));
    Ok(Chosen {
        distro,
        arch,
        packages: packages.map(|(_, it)| it).collect(),
        from_distro: solution.from_distro,
        obstacle,
    })
}

pub fn only<T: Copy + Display + PartialEq>(
    all: BTreeSet<T>,
    wanted: Option<T>,
    kind: &str,
    flag: &str,
) -> Result<T> {
    let names = Vec::from_iter(all.iter().map(T::to_string)).join(", ");
    match Vec::from_iter(all.into_iter().filter(|it| wanted.is_none_or(|wanted| wanted == *it)))[..]
    {
        [one] => Ok(one),
        [] => Err(Error::input(format!("it has no packages for that {kind}"))
            .help(format!("{flag} may be: {names}"))),
        _ => Err(Error::input(format!("it has more than one {kind}"))
            .help(format!("choose with {flag}: {names}"))),
    }
}

/// The newest of each package that is asked for. Those that have Kubernetes' version all have kubelet's.
fn roots(listings: &[Installable], distro: &Distro, wish: &Wish<'_>) -> Result<Vec<usize>> {
    let version_of =
        |index: usize| listings[index].version.upstream.replace('~', "-").parse::<Version>().ok();
    let newest = |name: &str, version: Option<&VersionRequest>| {
        let wanted = Relation { kind: RelationKind::Depends, name: name.to_owned(), bound: None };
        let is_right = |index| {
            version.is_none_or(|wanted| version_of(index).is_some_and(|it| wanted.accepts(&it)))
        };
        let fitting = (0..listings.len())
            .filter(|&it| listings[it].satisfies(&wanted, distro.format) && is_right(it));
        fitting.max_by(|&a, &b| listings[a].version.cmp_in(&listings[b].version, distro.format))
    };
    let kubelet = newest("kubelet", wish.version);
    let is_lacking =
        |name: &&str| newest(name, wish.version).is_none() && newest(name, None).is_some();
    if let Some(version) = wish.version
        && let Some(name) = ["kubelet", "kubeadm", "kubectl"].into_iter().find(is_lacking)
    {
        return Err(Error::input(format!("it has no {name} {version}")));
    }
    let version = kubelet.and_then(version_of).map(VersionRequest::Exact);
    let find =
        |name: &str| newest(name, version.as_ref().or(wish.version)).or_else(|| newest(name, None));
    let mut roots = Vec::from_iter(USUAL.into_iter().filter_map(find));
    for name in wish.with {
        let found = find(&name.trim().to_lowercase()).ok_or_else(|| {
            Error::input(format!("it has no package {name:?}"))
                .suggest(name, BTreeSet::from_iter(listings.iter().map(|it| &*it.name)))
        })?;
        roots.extend((!roots.contains(&found)).then_some(found));
    }
    if roots.is_empty() {
        return Err(Error::input("it has no kubelet, kubeadm or kubectl")
            .help("name the packages with --with"));
    }
    Ok(roots)
}
