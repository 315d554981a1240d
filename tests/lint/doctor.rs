//! What `doctor` says, and what it must never do.

use serde_json::json;

use crate::{argv, diagnosed, prepare, prepared, tripped};

#[test]
fn traces_each_flag_to_its_line() {
    let sandbox = prepared(
        r#"node root; put $ENV '# flags' 'KUBELET_EXTRA_ARGS="--v=2 \' '  --node-ip=10.0.0.1"'"#,
    );
    let report = sandbox.kubesmith("doctor --root root --json").exits(0).json();
    let unit = "/usr/lib/systemd/system/kubelet.service";
    let expected = json!([
        { "value": "/usr/bin/kubelet", "variable": null, "file": unit, "line": 7 },
        { "value": "--config=/var/lib/kubelet/config.yaml", "variable": null, "file": unit, "line": 7 },
        { "value": "--node-labels=pool=edge", "variable": "KUBELET_PACKAGE_ARGS", "file": unit, "line": 5 },
        { "value": "--v=2", "variable": "KUBELET_EXTRA_ARGS", "file": "/etc/default/kubelet", "line": 2 },
        { "value": "--node-ip=10.0.0.1", "variable": "KUBELET_EXTRA_ARGS", "file": "/etc/default/kubelet", "line": 3 },
    ]);
    assert_eq!(report["arguments"], expected);
    assert_eq!((&report["schema"], &report["verdict"]), (&json!(1), &json!("starts")));
    let phrases = ["kubelet will start at boot", "/etc/default/kubelet:3", "no faults found"];
    sandbox.kubesmith("doctor --root root").says(0, &phrases);
}

#[test]
fn gives_a_verdict_and_its_reason() {
    for (change, verdict, code, reason) in [
        ("rm var/lib/kubelet/config.yaml", "not-configured", 0, "waits for ConditionPathExists="),
        ("sed -i /Condition/d $UNIT; rm -r var", "not-configured", 0, "will exit until"),
        ("drop_in [Unit] ConditionVirtualization=no", "starts", 0, "only at boot"),
        (
            "rm $LINK; put etc/systemd/system-preset/10-a.preset 'disable *'",
            "disabled",
            1,
            "preset",
        ),
        ("ln -s /dev/null $ADMIN/kubelet.service", "masked", 1, "masked by /etc/"),
        ("rm usr/bin/kubelet", "fails", 1, "/usr/bin/kubelet does not exist"),
        ("rm -r ./*", "not-installed", 1, "no kubelet.service"),
    ] {
        let report = diagnosed(change).exits(code).json();
        assert_eq!(report["verdict"], verdict, "{change}");
        assert!(report["reason"].as_str().unwrap().contains(reason), "{report:#}");
    }
}

#[test]
fn allowing_a_rule_changes_the_exit_code_and_not_the_verdict() {
    let sandbox = prepared("node root; rm $LINK; cp $UNIT $ADMIN");
    sandbox
        .kubesmith("doctor --root root --allow disabled")
        .says(0, &["will not start", "1 finding allowed", "1 warning"]);
    sandbox.kubesmith("doctor --root root --allow disabled --strict").says(1, &["hidden-file"]);
    sandbox.kubesmith("doctor --root root --allow disabled,hidden-file --strict").ok();
}

#[test]
fn takes_the_process_name_after_an_at_sign() {
    let report = diagnosed("drop_in ExecStart= 'ExecStart=@/usr/bin/kubelet agent --v=2'").json();
    assert_eq!(argv(&report), ["agent", "--v=2"]);
}

#[test]
fn no_link_leads_out_of_the_root() {
    for target in [
        "$(dirname $PWD)/outside",
        "../../../outside",
        "../../../../../../../../..$(dirname $PWD)/outside",
    ] {
        let sandbox = prepared(&format!(
            "put outside KUBELET_EXTRA_ARGS=--outside; node root; ln -sf {target} $ENV"
        ));
        let flags = || argv(&sandbox.kubesmith("doctor --root root --json").json()).split_off(3);
        assert_eq!(flags(), [""; 0], "{target}");
        prepare(
            &sandbox,
            "put root/outside KUBELET_EXTRA_ARGS=--inside; put root/$PWD/outside KUBELET_EXTRA_ARGS=--inside",
        );
        assert_eq!(flags(), ["--inside"], "{target}");
    }
}

#[test]
fn neither_a_loop_nor_a_fifo_holds_it_up() {
    for change in [
        "ln -sf kubelet $ENV",
        "rm $ENV; mkfifo $ENV",
        "ln -s kubelet.service.d $UNIT.d",
        "rm $ENV; mkdir $ENV",
    ] {
        assert_eq!(argv(&diagnosed(change).json()).len(), 3, "{change}");
    }
}

#[test]
fn refuses_what_is_past_its_limits() {
    for (change, limit) in [
        ("truncate -s 1G $ENV", "256.00 KiB"),
        (
            r#"put $ENV "A=$(seq -s ' ' 30000)"; drop_in ExecStart= "ExecStart=/a $(printf ' ${A}%.0s' $(seq 9000))""#,
            "16.00 MiB",
        ),
        (
            "mkdir a; for i in $(seq 30); do ln -s . a/$i; done; drop_in 'EnvironmentFile=/a/*/*/*/*/*/*/*'",
            "16.00 MiB",
        ),
    ] {
        diagnosed(change).says(2, &["limit", limit]);
    }
}

#[test]
fn a_root_must_be_a_folder() {
    let sandbox = prepared("touch disk.img");
    sandbox.kubesmith("doctor --root disk.img").says(2, &["not a folder", "mount"]);
    sandbox.kubesmith("doctor --root absent").says(2, &["absent"]);
}

#[test]
fn control_characters_stay_text() {
    let change = r"node root; printf 'KUBELET_EXTRA_ARGS=\033[2J\n\033]0;x=--a\n' >$ENV; put $UNIT.d/$'\e\nerror.conf' x";
    let shown = prepared(change).kubesmith("doctor --root root").exits(1).stdout;
    assert!(shown.contains(r"\u{1b}[2J") && shown.contains(r"\u{1b}\nerror.conf"), "{shown}");
    assert!(!shown.contains('\u{1b}'));
}

#[test]
fn asks_the_rpm_database_and_changes_nothing() {
    let sandbox = prepared("(stage files; rpm_ kubelet); node root");
    prepare(
        &sandbox,
        "rpm --dbpath $PWD/root/var/lib/rpm --install --justdb --nodeps --noscripts --ignorearch kubelet.rpm",
    );
    let state = || sandbox.sh("find root -printf '%p %s %T@ %C@\\n'").ok();
    let before = state();
    assert_eq!(tripped(sandbox.kubesmith("doctor --root root --json")), "");
    assert_eq!(state(), before);
    prepare(
        &sandbox,
        "cd root; install -D {usr,opt}/bin/kubelet; sed -i s,/usr/bin,/opt/bin, $UNIT",
    );
    assert_eq!(tripped(sandbox.kubesmith("doctor --root root --json")), "unowned-program?");
}
