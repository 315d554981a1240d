//! Light copies save time, and hide no fault.

use crate::support::{Bench, on};

#[test]
fn a_report_names_the_scenarios_that_took_light_copies() {
    let bench = Bench::heavy("debian12", "");
    let reports = "--markdown report.md --junit report.xml";
    let shortcut =
        "enabled, admin-preset on debian12: light copies of kubeadm, kubelet, kubernetes-cni";
    bench
        .verify(&format!("{} --scenario install,enabled,admin-preset {reports}", on("debian12")))
        .says(0, &[&format!("Shortcuts:\n  {shortcut}"), "3 passed"]);
    assert!(bench.read("report.md").contains(shortcut));
    assert_eq!(bench.read("report.xml").matches(r#"name="shortcut""#).count(), 2);
}

/// With a stub for kubelet, this script would do no harm.
#[test]
fn a_script_that_runs_a_program_is_judged_with_the_real_one() {
    let bench = Bench::heavy("debian12", "");
    bench.tamper(
        "kubelet",
        "after postinst 'if kubelet --version; then systemctl disable kubelet; fi'",
    );
    let report =
        bench.verify(&format!("{} --scenario enabled --json", on("debian12"))).exits(1).json();
    let verdict = &report["targets"][0]["scenarios"][0];
    assert_eq!(verdict["failure"]["seen"], "disabled");
    assert!(verdict["shortcut"].is_null());
}

#[test]
fn an_rpm_of_rpmbuilds_has_a_light_copy_too() {
    let bench = Bench::heavy("el9", "");
    bench.upstream_with_post("rpm", "1.34.3", "theirs", "systemctl enable kubelet");
    bench
        .verify(&format!("theirs {} --scenario enabled", on("el9")))
        .says(0, &["light copies of", "1 passed"]);
}
