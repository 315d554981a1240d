//! The cluster in containers, on a machine that has only cgroup v2.

mod sweep {
    use super::super::{build, images, statuses};
    use crate::common::vm::VirtualMachine;
    use crate::common::{KUBESMITH, Sandbox, host};

    /// A controller belongs to one cgroup version, so a machine on v1 cannot lend its own. A virtual one has them all.
    #[test]
    fn podman_in_a_virtual_machine_runs_the_cluster() {
        let (sandbox, image) = (Sandbox::new(), host::image("debian13+containerd"));
        build(&sandbox, "dist", "");
        // The host's image is unpacked here, which is far quicker than under emulation.
        let gather = format!(
            "cp {KUBESMITH} .; cp -r {:?} images
             podman save {image} | podman --root $PWD/storage --runroot $PWD/run --tmpdir $PWD/run load
             rm -r run storage/libpod storage/overlay/*/diff/dev/*",
            images()
        );
        sandbox.sh(&gather).ok();

        let machine = VirtualMachine::new("debian13+kernel+podman+crun+nftables", sandbox.root());
        let verify = format!(
            "rm -rf /var/lib/containers/storage /run/containers /run/libpod; mv storage /var/lib/containers
             test $(podman info --format '{{{{.Host.CgroupsVersion}}}}') = v2
             ./kubesmith verify -v --scenario cluster --engine podman --offline --cluster-images images \
                 --distro debian13 --image debian13={image} --json"
        );
        let report = machine.boot_and_run(&verify).exits(0).json();
        let [init, join, node_ip, _, reboot, _, reset] = statuses(&report);
        assert_eq!([init, join, node_ip, reboot, reset], ["passed"; 5], "{report:#}");
    }
}
