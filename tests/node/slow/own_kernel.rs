//! `doctor`'s advice about the kernel, which only a host with a kernel of its own can follow.

mod sweep {
    use serde_json::Value;

    use crate::common::vm::VirtualMachine;
    use crate::common::{KUBESMITH, Sandbox, real_binaries, runtime_flags};

    /// With no cluster to ask, kubelet runs alone. The port is that of its health check.
    const PRELUDE: &str = r#"
        healthy() { timeout 300 sh -c 'until ss -Hltn sport = 10248 | grep -q .; do sleep 1; done'; }
        exited() { timeout 300 sh -c 'until systemctl show -p SubState kubelet | grep -q auto-restart; do sleep 1; done'; }
        diagnose() { journalctl --sync; ./kubesmith doctor --json || true; }
    "#;
    const MAKE_NODE: &str = r#"
        dpkg --install dist/debian13/*.deb >&2
        mkdir -p /etc/systemd/system/kubelet.service.d
        printf '[Service]\nEnvironment=KUBELET_KUBECONFIG_ARGS=\n' >/etc/systemd/system/kubelet.service.d/alone.conf
        printf '%s\n' 'apiVersion: kubelet.config.k8s.io/v1beta1' 'kind: KubeletConfiguration' 'cgroupDriver: systemd' \
            'authentication: {webhook: {enabled: false}}' 'authorization: {mode: AlwaysAllow}' >/var/lib/kubelet/config.yaml
    "#;
    const BREAK_IT: &str = r#"
        for file in /swap1 /swap2; do fallocate --length 16M $file; chmod 600 $file; mkswap --quiet $file; done
        echo '/swap1 none swap sw 0 0' >>/etc/fstab
        mkdir -p /etc/cron.d /etc/modprobe.d
        echo '0 3 * * 0 root swapoff -a && swapon -a' >/etc/cron.d/flush-swap
        printf '[Swap]\nWhat=/swap2\n[Install]\nWantedBy=swap.target\n' >/etc/systemd/system/swap2.swap
        systemctl enable swap2.swap
        echo 'install overlay /bin/false' >/etc/modprobe.d/hardening.conf
        module=$(modinfo --filename br_netfilter); echo $module >/module-path; mv $module /module
    "#;

    /// What each `diagnose` printed.
    fn reports<const COUNT: usize>(printed: String) -> [Value; COUNT] {
        let reports = serde_json::Deserializer::from_str(&printed).into_iter();
        Vec::from_iter(reports.map(Result::unwrap)).try_into().unwrap()
    }

    #[track_caller]
    fn expect_advice(report: &Value, rule: &str, advice: &str) {
        let mut findings = report["findings"].as_array().unwrap().iter();
        let gives_it =
            |it: &Value| it["rule"] == rule && it["remedy"].as_str().unwrap().contains(advice);
        assert!(findings.any(gives_it), "no {advice:?} in {report:#}");
    }

    #[test]
    fn the_advice_on_swap_modules_and_settings_brings_a_node_back() {
        let sandbox = Sandbox::new();
        let build = format!(
            "cp {KUBESMITH} .; kubesmith build --binaries {:?} {} --cni-version 1.3.0 \
                 --package kube-node --distro debian13 --compression zstd:1",
            real_binaries("1.34.3"),
            runtime_flags()
        );
        sandbox.sh(&build).ok();
        let machine = VirtualMachine::new("debian13+kernel", sandbox.root());
        let boot = |script: &str| machine.boot_and_run(&format!("{PRELUDE}{script}")).ok();
        boot(&format!("{MAKE_NODE}{BREAK_IT}"));

        let [broken, half_mended] = reports(boot(
            "exited; diagnose
             sed -i '/swap1/s/^/#/' /etc/fstab; systemctl disable swap2.swap; swapoff -a
             rm /etc/modprobe.d/hardening.conf; modprobe overlay
             mv /module $(cat /module-path)
             healthy; diagnose
             modprobe br_netfilter; sysctl --system >&2; ./kubesmith doctor --strict >&2",
        ));
        assert_eq!(broken["verdict"], "fails", "{broken:#}");
        expect_advice(&broken, "swap-on", "put a `#` before that line");
        expect_advice(&broken, "swap-on", "run `systemctl disable swap2.swap`");
        expect_advice(&broken, "swap-on", "run `swapoff -a`");
        expect_advice(&broken, "missing-module", "delete that line, and run `modprobe overlay`");
        expect_advice(&broken, "missing-module", "install the package that has it");
        expect_advice(&half_mended, "missing-module", "run `modprobe br_netfilter` and");

        let [report] = reports(boot(
            "healthy; ./kubesmith doctor --strict >&2
             echo 'protectKernelDefaults: true' >>/var/lib/kubelet/config.yaml
             printf '%s\\n' kernel.panic=10 kernel.panic_on_oops=1 vm.overcommit_memory=0 >/etc/sysctl.d/kubelet.conf
             sysctl --system >&2; systemctl restart kubelet; exited; diagnose
             sed -i s/=0/=1/ /etc/sysctl.d/kubelet.conf; sysctl --system >&2; healthy",
        ));
        expect_advice(&report, "kernel-defaults", "change it to 1 and run `sysctl --system`");
    }
}
