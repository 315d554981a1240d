//! Our packages hold to the contract on one host of each format.

use crate::support::{Bench, assert_all_pass, on};

/// The late disk would otherwise cost ten idle seconds.
const CONFIG: &str = r#"
[kubelet]
extra-args = { eviction-hard = "memory.available<5%" }
labels = { "example.org/pool" = "edge" }
[package.kubelet.service]
restart-delay = "1s"
"#;

#[test]
fn debs_pass_every_scenario() {
    let ran = Bench::configured("debian12", CONFIG).verify(&format!("{} --json", on("debian12")));
    let report = assert_all_pass(ran);
    let target = &report["targets"][0];
    assert_eq!(report["schema"], 1);
    assert_eq!(target["kubernetes-version"], "1.34.3");
    assert_eq!(target["hosts"][0]["stand-in"], false);
    assert!(target["scenarios"][7]["note"].as_str().unwrap().contains("reinstalled"));
}

#[test]
fn rpms_pass_every_scenario() {
    let report =
        assert_all_pass(Bench::configured("el9", CONFIG).verify(&format!("{} --json", on("el9"))));
    assert_eq!(report["targets"][0]["hosts"][0]["stand-in"], true);
}
