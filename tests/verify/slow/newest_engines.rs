//! The Podman and the Docker of Debian's testing suite. They run from a root of their own, and nothing is installed.

mod sweep {
    use crate::common::{KUBESMITH, host, project, run};
    use crate::support::{Bench, assert_all_pass, host_for, on};

    const ENGINES: &str = "forky+podman+docker.io+docker-cli+runc";

    /// `start` readies the engine, and must print a version of at least `major`.
    fn every_scenario_passes(engine: &str, major: u32, start: &str) {
        for distro in ["debian13", "el9"] {
            let bench = Bench::configured(distro, "package.kubelet.service.restart-delay = '1s'");
            let gather = format!(
                "cp {KUBESMITH} .; podman save -q -o host.tar {}
                 container=$(podman create {}); mkdir root
                 podman export $container | tar -C root -x; podman rm $container",
                host::image(host_for(distro)),
                host::image(ENGINES)
            );
            bench.sh(&gather).ok();
            let script = format!(
                "{start} >version; {engine} load -q -i host.tar >&2
                 ./kubesmith verify --offline --json --engine {engine} {}",
                on(distro)
            );
            let ran = run(bench.command(project("tests/verify/fixtures/in-root.sh")).arg(script));
            assert_eq!(assert_all_pass(ran)["engine"], engine);
            let version = bench.read("version");
            assert!(
                version.split('.').next().unwrap().parse::<u32>().unwrap() >= major,
                "{version}"
            );
        }
    }

    #[test]
    fn podman_5() {
        every_scenario_passes("podman", 5, "podman version --format {{.Version}}");
    }

    #[test]
    fn docker_28() {
        let start = "dockerd --bridge=none --iptables=false --ip6tables=false --ip-forward=false &>dockerd.log &
            until docker version &>/dev/null; do kill -0 $! || { cat dockerd.log >&2; exit 1; }; sleep 0.2; done
            docker version --format {{.Server.Version}}";
        every_scenario_passes("docker", 28, start);
    }
}
