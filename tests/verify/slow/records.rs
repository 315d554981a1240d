//! The records that real runs leave, and what the gate makes of them.

use crate::common::manual::{blocks, commands, page};
use crate::common::{Ran, host};
use crate::support::{Bench, on};

const PUBLISH: &str = "repo --out repo --allow unsigned";

/// For the small programs, with no daemon but Podman's.
fn verify(bench: &Bench, paths: &str, scenario: &str) -> Ran {
    bench.verify(&format!("{paths} {} --scenario {scenario}", on("debian12")))
}

#[test]
fn the_manuals_commands_publish_proof_of_a_signed_rpm() {
    let [verify, publish, list] = commands("docs/records.md");
    let bench = Bench::configured("el9", blocks(&page("docs/records.md"), "toml")[0]);
    let make_key =
        "mkdir -m 700 gnupg; export GNUPGHOME=$PWD/gnupg; trap 'gpgconf --kill gpg-agent' EXIT
        gpg --batch --passphrase '' --quick-generate-key packager ed25519 sign never
        gpg --armor --export-secret-keys >key.asc; kubesmith sign dist --key key.asc";
    bench.sh(make_key).ok();
    bench.sh(&publish).says(1, &["unverified"]);
    bench
        .verify(&format!("{} {}", verify.strip_prefix("kubesmith verify").unwrap(), on("el9")))
        .ok();
    bench.sh(&publish).ok();
    let listed = bench.sh(&list).ok();
    assert_eq!(listed.matches("verified on a stand-in, ").count(), 4, "{listed}");

    // A repository is not `verify`'s to write in.
    let before = bench.files("repo");
    bench.verify(&format!("repo {} --scenario install", on("el9"))).ok();
    assert!(bench.files("repo") == before);
}

#[test]
fn a_failure_stands_until_that_scenario_passes_on_those_bytes() {
    let bench = Bench::new("debian12");
    bench.tamper("kubectl", "sed -i 's/^Description: /Depends: acme\\n&/' DEBIAN/control");
    bench
        .sh("mkdir theirs -p acme/DEBIAN; cp dist/debian12/kubectl*.deb theirs
             printf 'Package: acme\\nVersion: 1\\nArchitecture: all\\nMaintainer: m\\nDescription: d\\n' >acme/DEBIAN/control
             dpkg-deb --root-owner-group -Zgzip --build acme; mv theirs/*.deb theirs/kubectl.deb")
        .ok();
    let import = format!("{PUBLISH} --import theirs/kubectl.deb --distro debian12 --channel main");

    let no_host = format!("--image debian12={}-absent", host::image("debian12"));
    bench
        .verify(&format!("theirs --distro debian12 {no_host} --scenario install"))
        .says(3, &["no host"]);
    assert!(!bench.path("theirs/verified").exists());

    verify(&bench, "theirs", "install").says(1, &["acme"]);
    bench.kubesmith(&import).says(1, &["failed-verify", "failed install"]);
    verify(&bench, "theirs --with acme.deb", "remove").says(3, &["no scenario ran"]);
    bench.kubesmith(&import).says(1, &["failed-verify", "failed install"]);
    verify(&bench, "theirs --with acme.deb", "install").ok();
    bench.kubesmith(&import).ok();
    bench.kubesmith("channel list repo").says(0, &["verified on Debian GNU/Linux 12"]);
}
