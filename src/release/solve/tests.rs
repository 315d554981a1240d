//! The solver on repositories that are written out here. tests/release compares it with apt and dnf.

use std::collections::BTreeSet;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use super::graph::Graph;
use super::installable::alternatives;
use super::sat::{Budget, Sat};
use super::{Installable, Solver, Universe};
use crate::config::Config;
use crate::format::deb;
use crate::model::{Distro, Format, RelationKind};

fn package(name: &str, version: impl std::fmt::Display, fields: &str) -> Installable {
    let control = format!("Package: {name}\nVersion: {version}\nArchitecture: all\n{fields}");
    let file = format!("{name}_{version}").parse().unwrap();
    Installable::of(file, deb::read::from_control(&control).unwrap())
}

fn debian() -> Distro {
    let distros = Config::default().distros().unwrap();
    distros.select(&["debian12".to_owned().into()]).unwrap().remove(0)
}

/// The files that installing the last of `listings` takes.
fn solve_last(listings: &[Installable]) -> Result<Vec<String>, String> {
    let distro = debian();
    let solution =
        Solver::new(listings, &distro, "amd64", &|_| false).solve(&[listings.len() - 1])?;
    Ok(solution.packages.iter().map(|&it| listings[it].file.to_string()).collect())
}

/// Each patch release has six packages that only need each other's minor, and `node`, which needs all.
fn patch_releases(count: usize) -> Vec<Installable> {
    let mut listings = Vec::new();
    for patch in 0..count {
        let version = format!("1.34.{patch}");
        for name in ["kubelet", "kubeadm", "kubectl", "cni", "crictl", "runtime"] {
            listings.push(package(name, &version, ""));
        }
        let needs =
            format!("Depends: kubelet (>= {version}), kubeadm, kubectl, cni, crictl, runtime");
        listings.push(package("node", &version, &needs));
    }
    listings
}

#[test]
fn a_package_that_holds_kubelet_back_gets_the_newest_of_everything_else() {
    let mut listings = patch_releases(12);
    listings.push(package("hold", 1, "Depends: kubelet (<< 1.34.2)"));
    listings.push(package(
        "site",
        1,
        "Depends: node, kubeadm, kubectl, cni, crictl, runtime, hold",
    ));
    let files = solve_last(&listings).unwrap();
    for file in ["node_1.34.1", "kubelet_1.34.1", "kubeadm_1.34.11", "runtime_1.34.11"] {
        assert!(files.iter().any(|it| it == file), "{file} is not in {files:?}");
    }
    assert_eq!(files.len(), 9);
}

#[test]
fn only_the_impossible_package_of_a_thousand_is_an_obstacle() {
    let mut listings = patch_releases(143);
    listings.push(package("hold", 1, "Depends: kubelet (<< 1.34.2)"));
    listings.push(package("site", 1, "Depends: node, kubeadm, kubectl, hold"));
    listings.push(package("site", 2, "Depends: node (>= 1.34.2), kubeadm, kubectl, hold"));
    let distro = debian();
    let universe = Universe { listings: &listings, distro: &distro, more: &[] };
    let obstacles = Vec::from_iter(universe.obstacles());
    let [(reason, packages)] = &obstacles[..] else { panic!("{} reasons", obstacles.len()) };
    assert!(reason.contains("conflict"), "{reason}");
    assert_eq!(Vec::from_iter(packages.iter().map(|it| &*it.file)), ["site_2"]);
}

#[test]
fn a_package_may_conflict_with_a_name_that_it_provides() {
    let runtime = |name| package(name, 1, "Provides: runtime\nConflicts: runtime");
    let mut listings = vec![runtime("a"), runtime("b"), package("one", 1, "Depends: runtime, b")];
    assert_eq!(solve_last(&listings).unwrap(), ["one_1", "b_1"]);
    listings.push(package("both", 1, "Depends: a, b"));
    assert!(solve_last(&listings).unwrap_err().contains("conflict"));
}

/// Nine pigeons do not fit in eight holes, and no solver sees that quickly.
#[test]
fn a_crafted_repository_ends_at_the_limit() {
    let mut listings = Vec::new();
    for pigeon in 0..9 {
        for hole in 0..8 {
            let fields = format!("Provides: hole{hole}\nConflicts: hole{hole}");
            listings.push(package(&format!("pigeon{pigeon}"), hole, &fields));
        }
    }
    let flock = Vec::from_iter((0..9).map(|pigeon| format!("pigeon{pigeon}"))).join(", ");
    listings.push(package("flock", 1, &format!("Depends: {flock}")));
    let graph = Graph::new(&listings, &Vec::from_iter(0..listings.len()), Format::Deb, &|_| false);
    assert_eq!(Sat::new(&graph, &Budget::new(1_000_000)).can_install(&[listings.len() - 1]), None);
}

fn is_consistent(set: &[&Installable]) -> bool {
    set.iter().all(|package| {
        let mut others = set.iter().filter(|other| other.file != package.file);
        let has_enemy = others.any(|other| {
            let mut conflicts = package.of_kind(RelationKind::Conflicts);
            other.name == package.name || conflicts.any(|it| other.satisfies(it, Format::Deb))
        });
        let has_needs = package.of_kind(RelationKind::Depends).all(|need| {
            let sides = alternatives(need, Format::Deb);
            sides.iter().any(|side| set.iter().any(|it| it.satisfies(side, Format::Deb)))
        });
        has_needs && !has_enemy
    })
}

fn random_repository(random: &mut StdRng) -> Vec<Installable> {
    let mut listings = Vec::new();
    for index in 0..8 {
        let [a, b, c, d] = [(); 4].map(|()| {
            let bound = ["", "", " (>= 1)", " (<< 1)"][random.gen_range(0..4)];
            format!("p{}{bound}", random.gen_range(0..5))
        });
        let depends = [String::new(), a.clone(), format!("{a} | {b}, {c}"), format!("{a}, {b}")];
        let fields = format!(
            "Depends: {}\nConflicts: {}\nProvides: {}",
            depends[random.gen_range(0..4)],
            if random.gen_ratio(1, 3) { &d } else { "" },
            if random.gen_ratio(1, 3) { "p4" } else { "" },
        );
        listings.push(package(&format!("p{}", index / 2), index % 2, &fields));
    }
    listings
}

#[test]
fn it_agrees_with_trying_every_set_of_packages() {
    let distro = debian();
    let mut verdicts = BTreeSet::new();
    for seed in 0..150 {
        let listings = random_repository(&mut StdRng::seed_from_u64(seed));
        let members = |set: u32| (0..listings.len()).filter(move |it| set & (1 << it) != 0);
        let is_possible =
            |set: &u32| is_consistent(&Vec::from_iter(members(*set).map(|it| &listings[it])));
        let installable = (0..1 << listings.len()).filter(is_possible).flat_map(members);
        let installable = BTreeSet::from_iter(installable);
        let solver = Solver::new(&listings, &distro, "amd64", &|_| false);
        for root in 0..listings.len() {
            let solution = solver.solve(&[root]).ok();
            assert_eq!(solution.is_some(), installable.contains(&root), "seed {seed}, {root}");
            verdicts.insert(solution.is_some());
            let chosen = solution.unwrap_or_default().packages;
            assert!(is_consistent(&Vec::from_iter(chosen.iter().map(|&it| &listings[it]))));
        }
    }
    assert_eq!(verdicts.len(), 2);
}
