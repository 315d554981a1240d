//! `channel check` against apt's and dnf's own solvers, on seeded channels with random dependencies.

use std::collections::BTreeSet;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::common::host::Host;
use crate::publisher::Publisher;

const CHANNELS: u64 = 12;
const NAMES: usize = 5;

/// Two versions of each package. Each seed has names of its own, so that one repository holds them all.
fn config() -> String {
    let mut config = String::new();
    for (seed, version) in (0..CHANNELS).flat_map(|seed| [(seed, 1), (seed, 2)]) {
        let mut random = StdRng::seed_from_u64(seed * 2 + version);
        for own in 0..NAMES {
            let mut relation = |is_plain: bool| {
                // The last name is only ever provided, if that.
                let other = (own + random.gen_range(1..=NAMES)) % (NAMES + 1);
                let bounds = ["", "", "", "", " >= 2", " < 2", " = 1-1", " >= 3"];
                format!(
                    "s{seed}p{other}{}",
                    bounds[random.gen_range(0..if is_plain { 6 } else { 8 })]
                )
            };
            let [a, b, c, d] = [false, false, false, true].map(&mut relation);
            let depends = [
                "".to_owned(),
                format!("'{a}'"),
                format!("'{a} | {b}'"),
                format!("'{a} | {b}', '{c}'"),
                "'util-linux'".to_owned(),
            ];
            let depends = &depends[random.gen_range(0..depends.len())];
            let conflicts = if random.gen_ratio(1, 3) { format!("'{d}'") } else { String::new() };
            let provides = ["", "", "", "", "'X'", "'X = 2'"][random.gen_range(0..6)]
                .replace('X', &format!("s{seed}p{NAMES}"));
            config += &format!(
                "[release.r{version}.package.s{seed}p{own}]\nversion = '{version}'\narch = 'all'\n\
                 depends = [{depends}]\nconflicts = [{conflicts}]\nprovides = [{provides}]\n"
            );
        }
    }
    config
}

/// `refused` prints the file name of each package in /repo that cannot be installed.
fn agrees(host: &str, distro: &str, refused: &str) {
    let publisher = Publisher::new();
    let config = config().replace("= 1-1", &format!("= 1-1.{distro}"));
    publisher.write("kubesmith.toml", config);
    let names = (0..CHANNELS).flat_map(|seed| (0..NAMES).map(move |it| format!("s{seed}p{it}")));
    let names = Vec::from_iter(names).join(",");
    publisher
        .kubesmith(&format!(
            "build --package {names} --distro {distro} --compression gzip:1 --out random"
        ))
        .ok();
    publisher.kubesmith("repo random --out repo --key key.asc --allow uninstallable").ok();
    let report = publisher.kubesmith("channel check repo --json").exits(1).json();
    let faults = report["repositories"][0]["faults"].as_array().unwrap().iter();
    let ours: BTreeSet<&str> = faults
        .flat_map(|it| it["files"].as_array().unwrap())
        .map(|it| it.as_str().unwrap())
        .collect();
    assert!((20..100).contains(&ours.len()), "{ours:?}");

    let host = Host::boot(host);
    host.copy_in(
        publisher.path(&format!("repo/{}", report["repositories"][0]["path"].as_str().unwrap())),
        "/repo",
    );
    let theirs = host.run(refused);
    let theirs = BTreeSet::from_iter(theirs.lines());
    assert_eq!(Vec::from_iter(ours.symmetric_difference(&theirs)), [&""; 0], "{report:#}");
}

/// Its older solver gives up on what it could install, and tries no version but the newest.
#[test]
fn apt() {
    let script = r#"rm -f /etc/apt/sources.list.d/*; echo 'deb [trusted=yes] file:/repo/ /' >/etc/apt/sources.list; apt-get update >&2; cd /repo
        for file in *.deb; do
            apt-get -s --solver 3.0 --no-strict-pinning install "$(echo "${file%_*}" | tr _ =)" >/dev/null 2>&1 || echo "$file"
        done"#;
    agrees("debian13", "debian13", script);
}

#[test]
fn dnf() {
    let script = r#"python3 -c '
import dnf, hawkey
base = dnf.Base()
base.conf.substitutions["releasever"] = "9"
base.repos.add_new_repo("random", base.conf, baseurl=["file:///repo"])
for package in base.fill_sack().query().available():
    goal = hawkey.Goal(base.sack)
    goal.install(package)
    if not goal.run():
        print(package.location)'"#;
    agrees("dnf", "el9", script);
}
