//! dpkg and rpm order our versions as we mean them, or `build` has said that they will not.

use std::cmp::Ordering;

use proptest::prelude::*;

use crate::common::elf::Elf;
use crate::common::{Sandbox, seeded};

/// Their tags start low and high in the alphabet, which is what sways a careless spelling.
const DISTROS: &str = "debian12,ubuntu24.04,amzn2023,suse15";

/// Builds into dist/, and returns each distro's format and version, and the warnings.
fn build(sandbox: &Sandbox, (version, revision): (&str, &str)) -> (Vec<(String, String)>, String) {
    sandbox.write("bin/kubectl", Elf::kubernetes("kubectl", &format!("v{version}")).bytes());
    let flags = format!("--distro {DISTROS} --revision {revision} --compression gzip:1 --json");
    let report = sandbox.kubesmith(&format!("build --binaries bin {flags}")).exits(0).json();
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let artifacts = report["artifacts"].as_array().unwrap().iter();
    (
        artifacts.map(|it| (text(&it["format"]), text(&it["version"]))).collect(),
        report["warnings"].to_string(),
    )
}

fn judged(sandbox: &Sandbox, format: &str, a: &str, b: &str) -> Ordering {
    let script = match format {
        "deb" => format!(
            "c() {{ dpkg --compare-versions '{a}' $1 '{b}'; }}; if c gt; then echo 1; elif c lt; then echo -1; else echo 0; fi"
        ),
        _ => format!(r#"rpm --eval '%{{lua:print(rpm.vercmp("{a}", "{b}"))}}'"#),
    };
    sandbox.sh(&script).ok().trim().parse::<i32>().unwrap().cmp(&0)
}

/// How each distro orders the second build against the first, and whether `build` warned of this pair.
fn compare(first: (&str, &str), second: (&str, &str)) -> (Vec<Ordering>, bool) {
    let sandbox = Sandbox::new();
    let ((old, _), (new, warnings)) = (build(&sandbox, first), build(&sandbox, second));
    let pairs = || new.iter().zip(&old);
    let names = |a: &str, b: &str| {
        ["below", "level with"].iter().any(|it| warnings.contains(&format!("{a} {it} {b},")))
    };
    let is_said = pairs().any(|((_, a), (_, b))| names(a, b) || names(b, a));
    (pairs().map(|((format, a), (_, b))| judged(&sandbox, format, a, b)).collect(), is_said)
}

#[test]
fn each_build_sorts_above_the_one_before_on_every_distro() {
    let revisions = [
        "1~rc1",
        "1",
        "1+bpo1",
        "1+fix1",
        "1+fix2",
        "1+fix2+more",
        "1.site",
        "1.1",
        "1.1+fix",
        "1.2",
        "1.10",
        "2",
    ];
    let versions =
        ["1.35.0-beta.0", "1.35.0-beta.0.9+f00", "1.35.0-beta.0.12+5ab", "1.35.0-beta.1"];
    let builds =
        [revisions.map(|it| ("1.34.3", it)).to_vec(), versions.map(|it| (it, "1")).to_vec()]
            .concat();
    for pair in builds.windows(2) {
        assert_eq!(compare(pair[0], pair[1]), (vec![Ordering::Greater; 4], false), "{pair:?}");
    }
}

#[test]
fn plain_revisions_and_vendors_builds_keep_their_names() {
    for (version, revision, stem) in [
        ("1.34.3", "12", "12"),
        ("1.34.3", "2acme1", "2acme1"),
        ("1.34.3-eks-4f2b", "1", "1.eks.4f2b"),
    ] {
        let (built, _) = build(&Sandbox::new(), (version, revision));
        let wanted = DISTROS.split(',').map(|tag| format!("1.34.3-{stem}.{tag}"));
        assert!(
            wanted.into_iter().all(|name| built.iter().any(|(_, it)| *it == name)),
            "{built:?}"
        );
    }
}

#[test]
fn a_revision_that_sorts_below_its_number_is_named_with_no_earlier_build_at_hand() {
    let (_, warnings) = build(&Sandbox::new(), ("1.34.3", "1a"));
    assert!(
        warnings.contains("apt sorts 1.34.3-1a.debian12 below 1.34.3-1.debian12"),
        "{warnings}"
    );
    assert_eq!(build(&Sandbox::new(), ("1.34.3-eks-4f2b", "2")).1, "[]");
}

/// The versions of an `agent` whose recipe says `version`, as a deb and an rpm.
fn own_package(sandbox: &Sandbox, version: &str) -> [String; 2] {
    let history =
        format!("[{{ version = '{version}-1', date = 2026-01-01, changes = ['A change.'] }}]");
    sandbox.write(
        "kubesmith.toml",
        format!("package.agent = {{ version = '{version}', changelog = {history} }}"),
    );
    let report =
        sandbox.kubesmith("build --package agent --distro debian12,el9 --json").exits(0).json();
    [0, 1].map(|index| report["artifacts"][index]["version"].as_str().unwrap().to_owned())
}

#[test]
fn every_prerelease_of_a_users_package_sorts_between_two_releases() {
    let sandbox = Sandbox::new();
    let previous = own_package(&sandbox, "1.4.2");
    let release = own_package(&sandbox, "1.4.3");
    for suffix in [
        "dev.5",
        "SNAPSHOT",
        "1",
        "0.3.7",
        "x-y--z.92",
        "pre+exp.sha-5114f85",
        "alpha.beta",
        "rc-1",
        "rcx",
    ] {
        let prerelease = own_package(&sandbox, &format!("1.4.3-{suffix}"));
        for (index, format) in ["deb", "rpm"].into_iter().enumerate() {
            let against =
                |other: &[String; 2]| judged(&sandbox, format, &prerelease[index], &other[index]);
            assert_eq!(
                [against(&previous), against(&release)],
                [Ordering::Greater, Ordering::Less],
                "{prerelease:?}"
            );
        }
    }
    assert_eq!(own_package(&sandbox, "1.4.3-dev.10")[0], "1.4.3~dev.10-1.debian12");
    sandbox.kubesmith("reproduce dist").ok();
}

mod slow {
    use super::*;

    const VERSION: &str = r"1\.35\.0(-beta\.0(\.(2|12)\+(4f|ab))?|-(eks|gke)\.(2|10)|\+k3s1|||)";
    const REVISION: &str = r"(1|1|1|01|1b|1z|a|10)([.+~](0|2|10|b|b2|z|2z)){0,2}";

    proptest! {
        #![proptest_config(seeded(80))]

        #[test]
        fn all_distros_agree_or_build_has_said_so(a in VERSION, b in VERSION, is_one in any::<bool>(), x in REVISION, y in REVISION) {
            let (orders, is_said) = compare((&a, &x), (if is_one { &a } else { &b }, &y));
            prop_assert!(is_said || orders.iter().all(|it| *it == orders[0]), "{orders:?}");
            // What we mean is what rpm says with the tag left out, so no warning is a false alarm.
            let sandbox = Sandbox::new();
            let stem = |it| build(&sandbox, it).0.iter().find_map(|(_, it)| Some(it.strip_suffix(".suse15")?.to_owned())).unwrap();
            let meant = judged(&sandbox, "rpm", &stem((if is_one { &a } else { &b }, &y)), &stem((&a, &x)));
            prop_assert_eq!(is_said, orders.iter().any(|it| *it != meant), "{:?}", orders);
        }
    }
}
