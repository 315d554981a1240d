//! Packages of the real binaries, on every host that can be bootstrapped.

use crate::common::{KUBESMITH, project, real_binaries, run};
use crate::support::{Bench, NEED_REAL_BYTES, SCENARIOS, with_status, without_shortcut};

/// Through scripts/verify, as `make verify` goes.
fn real_packages_pass_on(distro: &str) {
    let bench = Bench::empty();
    let binaries = real_binaries("1.34.3");
    let flags = format!("--cni-version 1.3.0 --compression gzip:1 --distro {distro}");
    bench.kubesmith(&format!("build --binaries {} {flags}", binaries.display())).ok();
    let mut script = bench.command(project("scripts/verify"));
    script.args([KUBESMITH, "dist", "--json", "--strict"]).env("HOSTS", "bootstrap");
    let report = run(&mut script).exits(0).json();
    assert_eq!(with_status(&report, "passed"), SCENARIOS);
    assert_eq!(without_shortcut(&report), NEED_REAL_BYTES);
}

#[test]
fn debian_12() {
    real_packages_pass_on("debian12");
}

mod sweep {
    use super::real_packages_pass_on;

    #[test]
    fn debian_11() {
        real_packages_pass_on("debian11");
    }

    #[test]
    fn debian_13() {
        real_packages_pass_on("debian13");
    }

    #[test]
    fn the_dnf_stand_in() {
        real_packages_pass_on("el9");
    }

    #[test]
    fn the_dnf_5_stand_in() {
        real_packages_pass_on("fedora");
    }

    #[test]
    fn the_rpm_4_16_stand_in() {
        real_packages_pass_on("el8");
    }

    #[test]
    fn the_uutils_stand_in() {
        real_packages_pass_on("ubuntu26.04");
    }

    #[test]
    fn the_zypper_stand_in() {
        real_packages_pass_on("suse15");
    }
}
