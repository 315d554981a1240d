//! Every step fails for a package that is broken in just that way, and no earlier step does.

use serde_json::Value;

use super::doctor::Kept;
use super::{STEPS, build, build_version, images_of, shown, statuses, step, verify};
use crate::common::{Ran, Sandbox, project, run};

/// Packages with these settings and no manifest to excuse them.
fn broken(sandbox: Sandbox, settings: &str) -> Sandbox {
    build(&sandbox, "dist", settings);
    std::fs::remove_file(sandbox.path("dist/manifest.json")).unwrap();
    sandbox
}

/// Returns the failure.
#[track_caller]
fn expect_failure(sandbox: &Sandbox, flags: &[&str], failing: &str, expected: &str) -> Value {
    failure_of(run(verify(sandbox).arg("--strict").args(flags)), failing, expected)
}

#[track_caller]
fn failure_of(ran: Ran, failing: &str, expected: &str) -> Value {
    let ran = ran.exits(1);
    let report = ran.json();
    let position = STEPS.iter().position(|it| *it == failing).unwrap();
    let statuses = statuses(&report);
    assert_eq!(statuses[position], "failed", "{}", ran.stdout);
    assert!(
        statuses[..position].iter().all(|it| ["passed", "not-applicable"].contains(it)),
        "{}",
        ran.stdout
    );
    assert!(statuses[position + 1..].iter().all(|it| *it == "not-run"), "{}", ran.stdout);
    let failure = &step(&report, failing)["failure"];
    assert!(text(failure, "expected").contains(expected), "{failure:#}");
    failure.clone()
}

fn text<'a>(failure: &'a Value, part: &str) -> &'a str {
    failure[part].as_str().unwrap()
}

#[test]
fn no_preset_fails_init_and_the_journals_are_saved() {
    let sandbox = broken(Sandbox::new(), "package.kubelet.service.preset = 'none'");
    let failure = expect_failure(&sandbox, &[], "init", "kubeadm finds kubelet enabled");
    assert!(text(&failure, "seen").contains("kubelet service is not enabled"), "{failure:#}");

    let folder = text(&failure, "journal").rsplit(' ').next().unwrap();
    assert!(sandbox.read(&format!("{folder}/control-plane.journal.log")).contains("kubelet["));
    assert!(sandbox.read(&format!("{folder}/worker.journal.log")).contains("containerd["));
}

/// It leaves a sound cluster, which then serves `doctor`.
#[test]
fn a_taint_that_the_package_lacks_fails_labels_and_doctor_cures_each_fault_of_a_node() {
    let sandbox = Sandbox::new();
    build(
        &sandbox,
        "dist",
        "kubelet = { labels = { pool = 'edge' }, taints = ['built:NoSchedule'] }",
    );
    let manifest = sandbox.read("dist/manifest.json");
    sandbox
        .write("dist/manifest.json", manifest.replace("built:NoSchedule", "promised:NoSchedule"));
    let ran = run(verify(&sandbox).args(["--strict", "--keep"]));
    let cluster = Kept::by(&ran);
    let failure = failure_of(ran, "labels", "the taints promised:NoSchedule");
    assert!(text(&failure, "seen").contains("built=:NoSchedule"), "{failure:#}");
    cluster.is_clean_and_cured_of_each_fault();
}

mod sweep {
    use super::*;

    #[test]
    fn a_condition_on_kubelet_conf_fails_join() {
        let sandbox = broken(
            Sandbox::new(),
            "lint.allow = ['condition-on-kubelet-conf']
         package.kubelet.service.start-requires = ['/etc/kubernetes/kubelet.conf']",
        );
        let failure = expect_failure(&sandbox, &[], "join", "succeeds on the worker");
        assert!(
            text(&failure, "seen").contains("ConditionPathExists=/etc/kubernetes/kubelet.conf"),
            "{failure:#}"
        );
    }

    #[test]
    fn a_restart_by_the_package_fails_upgrade() {
        let sandbox = broken(
            Sandbox::new(),
            "revision = '2'\npackage.kubelet.service.restart-on-upgrade = true",
        );
        build(&sandbox, "previous", "");
        expect_failure(
            &sandbox,
            &["--upgrade-from=previous"],
            "upgrade",
            "installing the new kubelet leaves",
        );
    }

    #[test]
    fn a_unit_that_no_boot_wants_fails_reboot() {
        let sandbox = Sandbox::new();
        let unit =
            std::fs::read_to_string(project("templates/package/kubelet.service.j2")).unwrap();
        sandbox
            .write("unit.j2", unit.replace("WantedBy=multi-user.target", "WantedBy=rescue.target"));
        let sandbox = broken(sandbox, "package.kubelet.templates.'kubelet.service' = 'unit.j2'");
        expect_failure(&sandbox, &[], "reboot", "kubelet starts by itself after a reboot");
    }

    #[test]
    fn an_rpm_that_reads_debians_environment_file_fails_node_ip() {
        let sandbox =
            broken(Sandbox::new(), "package.kubelet.service.env-file = '/etc/default/kubelet'");
        let failure = expect_failure(
            &sandbox,
            &[],
            "node-ip",
            ".12, from --node-ip in /etc/sysconfig/kubelet",
        );
        assert!(text(&failure, "seen").ends_with(".11"), "{failure:#}");
    }

    /// One cluster serves for both. It is on 1.33, whose kubeadm names an etcd of the minor that Debian has.
    #[test]
    fn the_manuals_command_pulls_its_images_and_no_start_condition_fails_reset() {
        let (sandbox, [verify, ..]) = (Sandbox::new(), shown());
        build_version(&sandbox, "previous", "", "1.33.4");
        let settings = "revision = '2'\npackage.kubelet.service.start-requires = []";
        build_version(&sandbox, "dist", settings, "1.33.4");
        std::fs::remove_file(sandbox.path("dist/manifest.json")).unwrap();
        let mut command = sandbox.shell(&verify);
        sandbox.mock_registry(&mut command, "debian13+containerd", "dnf+containerd");
        command
            .env("ARCHIVES", images_of("1.33.4"))
            .env("HOSTS_ARE_BUILT", "1")
            .env("TMPDIR", sandbox.root());
        let fault = "FAIL cluster-reset on debian13+el9\n  expected  kubelet is never executed";
        run(&mut command).says(
            1,
            &["pulling registry.k8s.io/etcd:", fault, "5 passed, 1 failed, 1 not applicable"],
        );
    }
}
