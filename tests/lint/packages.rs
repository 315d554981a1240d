//! `lint` on other people's packages.

use crate::{prepare, prepared, tripped};

/// Upstream's kubelet: a bare unit and no preset, though its script asks for one.
const UPSTREAM_KUBELET: &str =
    "stage kubelet; cp $FIXTURES/upstream/kubelet.service $UNIT; rm $PRESET";

#[test]
fn upstreams_debs_work_together_and_not_apart() {
    let sandbox = prepared(&format!(
        "({UPSTREAM_KUBELET}; deb kubelet); stage_upstream_kubeadm kubeadm; deb kubeadm"
    ));
    assert_eq!(tripped(sandbox.kubesmith("lint . --json")), "no-preset? unconditional-start?");
    sandbox.kubesmith("lint . --strict").says(1, &["2 packages: 0 errors, 2 warnings"]);
    assert_eq!(tripped(sandbox.kubesmith("lint kubeadm.deb --json")), "");
    sandbox
        .kubesmith("lint kubelet.deb")
        .says(1, &["env-file-unread", "lint the two packages together"]);
}

#[test]
fn upstreams_rpms_stay_disabled() {
    let sandbox = prepared(&format!(
        "({UPSTREAM_KUBELET}; rpm_ kubelet); stage_upstream_kubeadm kubeadm; rpm_ kubeadm"
    ));
    assert_eq!(
        tripped(sandbox.kubesmith("lint kubelet.rpm kubeadm.rpm --json")),
        "no-preset unconditional-start?"
    );
}

#[test]
fn a_fault_is_laid_on_the_package_that_has_the_line() {
    let wrong_family =
        "stage_upstream_kubeadm kubeadm; sed -i s/default/sysconfig/ $UNIT.d/*; deb kubeadm";
    let sandbox = prepared(&format!("({UPSTREAM_KUBELET}; deb kubelet); {wrong_family}"));
    let report = sandbox.kubesmith("lint kubelet.deb kubeadm.deb --json").exits(1).json();
    let findings = report["findings"].as_array().unwrap();
    let finding = findings.iter().find(|it| it["rule"] == "env-file-wrong-family").unwrap();
    assert_eq!(finding["package"], "kubeadm.deb");
    assert_eq!(finding["file"], "/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf");
    assert_eq!(finding["line"], 5);
}

#[test]
fn a_hand_made_package_gets_the_usual_faults() {
    let sandbox = prepared(
        "stage files; rm -r $PRESET DEBIAN; sed -i /Condition/d $UNIT; mkdir -p $ADMIN; mv $UNIT $ADMIN; deb node-agent",
    );
    let expected = "env-file-not-config no-preset preset-not-applied unconditional-start?";
    assert_eq!(tripped(sandbox.kubesmith("lint node-agent.deb --json")), expected);
}

#[test]
fn each_kubelet_is_paired_with_its_own_kubeadm() {
    let sandbox = prepared(&format!(
        "({UPSTREAM_KUBELET}; deb kubelet); stage_upstream_kubeadm kubeadm; deb kubeadm"
    ));
    prepare(
        &sandbox,
        "mkdir theirs ours; mv *.deb theirs; (stage files; deb kubelet); put empty/usr/x; (cd empty; deb kubeadm); mv *.deb ours",
    );
    assert_eq!(
        tripped(sandbox.kubesmith("lint ours theirs --json")),
        "no-preset? unconditional-start?"
    );
    assert_eq!(
        tripped(sandbox.kubesmith("lint ours/kubelet.deb theirs/kubeadm.deb --json")),
        "package-args-lost"
    );
}

#[test]
fn rules_are_silenced_by_flag_or_file_and_never_by_a_typo() {
    let sandbox = prepared("stage files; rm $POSTINST; deb kubelet");
    sandbox.kubesmith("lint kubelet.deb").says(1, &["error[preset-not-applied]"]);
    sandbox.kubesmith("lint kubelet.deb --allow Preset-Not-Applied").says(0, &["no faults found"]);
    sandbox
        .kubesmith("lint kubelet.deb --allow no-presets")
        .says(2, &["unknown rule", "did you mean `no-preset`?"]);
    sandbox.write("kubesmith.toml", "[lint]\nallow = [\"preset-not-applied\"]\n");
    sandbox.kubesmith("lint kubelet.deb --strict").ok();
    sandbox.write("kubesmith.toml", "[lint]\nallow = [\"preset-unapplied\"]\n");
    sandbox.kubesmith("lint kubelet.deb").says(2, &["kubesmith.toml:2", "did you mean"]);
}

#[test]
fn what_is_not_a_package_is_bad_input() {
    let sandbox = prepared("stage files; deb kubelet; head -c 300 ../kubelet.deb >../cut.deb");
    sandbox.kubesmith("lint kubelet.deb cut.deb").says(2, &["cut.deb"]);
    sandbox.kubesmith("lint bin/kubelet").says(2, &["not a deb or an rpm"]);
    sandbox.kubesmith("lint bin").says(2, &["holds no"]);
}
