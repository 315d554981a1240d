//! A host's fault is never laid on the packages, and one cause is printed once.

use super::hosts::Images;
use crate::common::host::Host;
use crate::support::{Bench, on};

#[test]
fn rpms_pass_where_signatures_are_enforced_and_dnf_5_has_no_repository() {
    Bench::heavy("fedora", "")
        .verify(&format!("{} --scenario remove,interrupted-install,other-root", on("fedora")))
        .says(0, &["remove, interrupted-install, other-root on fedora: light copies", "3 passed"]);
}

/// A host of this kind after `damage`.
fn damaged(name: &str, damage: &str) -> Images {
    let image = format!("localhost/kubesmith-test-damaged-{name}-{}", std::process::id());
    let host = Host::boot(name);
    host.run(damage);
    host.commit(&image);
    Images(vec![image])
}

#[test]
fn a_package_manager_that_installs_nothing_is_the_hosts_fault() {
    let script = r"printf '#!/bin/sh\necho out of order; exit 1\n' >/usr/local/bin/dnf";
    let image = damaged("dnf", &format!("{script}; chmod +x /usr/local/bin/dnf"));
    let args = format!("--image el9={} --scenario install,enabled", image.0[0]);
    let ran = Bench::new("el9").verify(&args);
    assert_eq!(ran.stdout.matches("out of order").count(), 1, "{}", ran.stdout);
    ran.says(3, &["install, enabled on el9: ", "fails even on an empty package"]);
}

#[test]
fn a_systemd_that_starts_nothing_is_the_hosts_fault() {
    let script =
        r#"printf '#!/bin/sh\ncase $1 in *start) exit 1; esac; exec /bin/systemctl "$@"\n'"#;
    let program = "/usr/local/bin/systemctl";
    let image = damaged("debian12", &format!("{script} >{program}; chmod +x {program}"));
    Bench::new("debian12")
        .verify(&format!("--image debian12={} --scenario env-file", image.0[0]))
        .says(3, &["systemd can start no service"]);
}

#[test]
fn a_script_that_fails_every_install_is_shown_once() {
    let bench = Bench::new("debian12");
    bench.tamper("kubelet", "after postinst 'echo it breaks; exit 1'");
    let ran = bench.verify(&format!("{} --scenario install,enabled,env-file", on("debian12")));
    assert_eq!(ran.stdout.matches("it breaks").count(), 1, "{}", ran.stdout);
    ran.says(1, &["FAIL install, enabled, env-file on debian12", "3 failed"]);
}

#[test]
fn a_distro_with_no_host_is_no_pass_unless_less_was_asked_for() {
    let config = "[distro.hostless]\ninherits = 'el9'\nimage = 'localhost/absent'";
    let bench = Bench::configured("debian12,hostless", config);
    let args = format!("{} --scenario enabled", on("debian12"));
    bench.verify(&args).says(0, &["1 passed, under"]);
    bench
        .verify(&args.replace("--distro debian12", ""))
        .says(3, &["1 passed, 1 left out", "no host for hostless", "--distro"]);
}
