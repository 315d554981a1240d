//! `--engine qemu`. Under emulation a boot takes long, so most of this is in the sweep.

use std::process::Command;
use std::time::Duration;

use crate::common::{Ran, host, run};
use crate::support::{Bench, finish, start};

impl Bench {
    /// With QEMU on the PATH, and temporary files in tmp/.
    fn virtually(&self, args: &str) -> Command {
        std::fs::create_dir_all(self.path("tmp")).unwrap();
        let mut command = self.offline(&format!("--engine qemu {args}"));
        command.env("PATH", host::path_with_qemu()).env("TMPDIR", self.path("tmp"));
        command
    }

    fn verify_virtually(&self, args: &str) -> Ran {
        finish(start(&mut self.virtually(&format!("{} {args}", on_debian()))))
    }
}

fn on_debian() -> String {
    format!("--image debian13={}", host::image("debian13+kernel"))
}

/// The modules are judged before anything needs a real runtime.
#[test]
fn a_module_that_the_kernel_lacks_fails_node_ready() {
    let bench = Bench::empty();
    let programs = bench.programs("1.34.3");
    let runtime = "containerd containerd-shim-runc-v2 ctr runc";
    bench.sh(&format!("cd {programs}/bin; for copy in {runtime}; do cp kubelet $copy; done; cp kubelet ../lib/cni/ptp")).ok();
    let file = r#"{ path = "/usr/lib/modules-load.d/kube-node.conf", content = "overlay\nbr_netfiltr\n" }"#;
    bench.write("kubesmith.toml", format!("package.kube-node.files = [{file}]"));
    let versions = "--containerd-version 2.1.0 --runc-version 1.3.0";
    bench.build("1.34.3", &format!("--distro debian13 --package kube-node {versions}"));

    let ran = bench.verify_virtually("--scenario node-ready");
    assert!(!ran.stdout.contains("module overlay"), "{}", ran.stdout);
    ran.says(1, &["no module br_netfiltr", "no setting net.bridge.bridge-nf-call-iptables"]);
}

#[test]
fn ctrl_c_or_a_kill_leaves_no_process_and_no_disk() {
    let bench = Bench::new("debian13");
    for signal in ["INT", "KILL"] {
        let mut child = start(&mut bench.virtually(&format!("{} --scenario install", on_debian())));
        let find_qemu = format!("pgrep --parent {} --full 'qemu-system.*-no-reboot'", child.id());
        let qemu = loop {
            assert_eq!(child.try_wait().unwrap(), None);
            match bench.sh(&find_qemu).stdout.trim() {
                "" => std::thread::sleep(Duration::from_millis(200)),
                found => break found.to_owned(),
            }
        };
        bench.sh(&format!("kill -{signal} {}", child.id())).ok();
        assert_eq!(finish(child).code, None);

        // A process that has ended has no command line, even if nothing has reaped it.
        let wait = format!("while grep -qs . /proc/{qemu}/cmdline; do sleep 0.1; done");
        bench.sh(&format!("timeout 120 sh -c '{wait}'")).ok();
        assert_eq!(bench.sh("ls -A tmp").ok(), "");
    }
}

#[test]
fn bad_input_is_refused_before_any_boot() {
    let bench = Bench::new("debian13");
    let mut make = bench.shell(
        "echo '<html>' >page.img; mkdir folder.img; truncate -s 1M below.raw
         qemu-img create -f qcow2 -F raw -b below.raw above.qcow2",
    );
    run(make.env("PATH", host::path_with_qemu())).ok();
    for (args, cause) in [
        ("--keep", "cannot outlive its run"),
        ("--image debian13=absent.qcow2", "absent.qcow2"),
        ("--image debian13=./page.img", "is not a bootable disk image"),
        ("--image debian13=folder.img", "is not a regular file"),
        ("--image debian13=above.qcow2", "refers to another file"),
    ] {
        run(&mut bench.virtually(args)).says(2, &[cause]);
    }
    for args in ["--scenario power-cut", "--image debian13=above.qcow2"] {
        bench.verify(args).says(2, &["add --engine qemu"]);
    }
    run(bench.virtually("").env("PATH", bench.path("nowhere")))
        .says(3, &["qemu-system-x86_64 is not installed"]);
}

#[test]
fn a_disk_with_no_system_is_no_host() {
    let bench = Bench::new("debian13");
    run(bench.shell("qemu-img create -f qcow2 empty.qcow2 1G").env("PATH", host::path_with_qemu()))
        .ok();
    run(&mut bench.virtually("--image debian13=empty.qcow2"))
        .says(3, &["empty.qcow2 does not boot"]);
}

mod sweep {
    use serde_json::Value;

    use super::*;
    use crate::common::manual::commands;
    use crate::common::{Sandbox, project};
    use crate::slow::hosts::Images;
    use crate::support::{SCENARIOS, with_status};

    fn first_host(report: &Value) -> &Value {
        &report["targets"][0]["hosts"][0]
    }

    /// To run the scenarios, to run them on a cloud image, and to do it from a clone.
    fn shown() -> [String; 3] {
        commands("docs/virtual-machines.md")
    }

    #[test]
    fn every_scenario_passes_on_the_distros_image_with_its_kernel_added() {
        let bench = Bench::heavy("debian13", "");
        let [every, ..] = shown();
        let mut command =
            bench.shell(&format!("{every} --json --image debian13={}", host::image("debian13")));
        let report = run(command.env("PATH", host::path_with_qemu())).exits(0).json();
        let _built = Images(vec![first_host(&report)["image"].as_str().unwrap().to_owned()]);
        let (told, _) = SCENARIOS.split_at(SCENARIOS.len() - 1);
        assert_eq!(with_status(&report, "passed"), [told, &["power-cut"]].concat());
    }

    #[test]
    fn a_cloud_image_serves_and_is_left_as_it_was() {
        let bench = Bench::new("debian13");
        let [_, on_cloud_image, _] = shown();
        let file = on_cloud_image.split_once("debian13=").unwrap().1.split(' ').next().unwrap();
        let base = host::image("debian13+kernel+cloud-init+grub-pc-bin+fdisk");
        let recipe = project("tests/verify/fixtures/cloud-image.sh");
        let script = format!(
            r#"podman --runtime runc run --rm --log-driver none --network none --ulimit nofile=1024:1024 \
                   --ulimit nproc=4096:4096 {base} sh -ec "$(cat {recipe:?})" >disk.raw
               qemu-img convert -O qcow2 disk.raw {file}; rm disk.raw; sha256sum {file} >before
               {on_cloud_image} --scenario install
               sha256sum --check before"#
        );
        run(bench.shell(&script).env("PATH", host::path_with_qemu()))
            .says(0, &["1 passed, under qemu", "SELinux disabled"]);
    }

    #[test]
    fn make_verify_vm_passes() {
        let [.., make] = shown();
        let sandbox = Sandbox::new();
        let mut command = sandbox.shell_in_checkout(&make);
        let report = run(command.env("VERIFY_FLAGS", "--strict --json")).exits(0).json();
        assert_eq!(with_status(&report, "passed"), ["power-cut", "node-ready"]);
    }

    #[test]
    fn debs_outlast_a_power_cut() {
        let report =
            Bench::new("debian13").verify_virtually("--scenario power-cut --json").exits(0).json();
        let kernel = &first_host(&report)["kernel"];
        assert_eq!(report["engine"], "qemu");
        assert_eq!(kernel["selinux"], "disabled");
        assert!(kernel["release"].as_str().unwrap().ends_with("-cloud-amd64"), "{kernel}");
    }

    #[test]
    fn rpms_outlast_a_power_cut() {
        let args = format!("--image el9={} --scenario power-cut", host::image("dnf+kernel"));
        finish(start(&mut Bench::new("el9").virtually(&args))).says(0, &["1 passed"]);
    }

    #[test]
    fn a_script_that_copies_the_admins_file_fails_power_cut() {
        let bench = Bench::new("debian13");
        let file = "/etc/default/kubelet";
        bench.tamper("kubelet", &format!("after postinst 'mv {file} /x; cat /x >{file}; rm /x'"));
        bench.verify_virtually("--scenario power-cut").says(1, &["holds what the admin wrote"]);
    }

    #[test]
    fn a_denial_of_selinux_fails_only_the_packages_that_it_concerns() {
        let image = format!("localhost/kubesmith-test-selinux-{}", std::process::id());
        let base = host::Host::boot("debian13+kernel+selinux-policy-default+selinux-basics");
        base.run("sed -i 's/^SELINUX=.*/SELINUX=enforcing/' /etc/selinux/config");
        base.commit(&image);
        drop(base);
        let image = Images(vec![image]);

        // The policy lets only a logger's own program begin in this domain.
        let bench = Bench::new("debian13");
        let denied =
            "systemd-run --wait -p SELinuxContext=system_u:system_r:syslogd_t:s0 /usr/bin/kubelet";
        bench.tamper("kubelet", &format!("after postinst '{denied} || true'"));
        bench.build("1.33.4", "--distro debian13 --package kubelet,kubeadm --out sound");
        let args = format!("dist sound --image debian13={} --scenario install --json", image.0[0]);
        let report = finish(start(&mut bench.virtually(&args))).exits(1).json();
        let [broken, sound] = ["1.34.3", "1.33.4"].map(|version| {
            let mut targets = report["targets"].as_array().unwrap().iter();
            &targets.find(|it| it["kubernetes-version"] == version).unwrap()["scenarios"][0]
        });
        assert_eq!(first_host(&report)["kernel"]["selinux"], "enforcing");
        assert_eq!(sound["status"], "passed", "{sound:#}");
        assert!(broken["failure"]["seen"].as_str().unwrap().contains("avc:  denied"), "{broken:#}");
    }
}
