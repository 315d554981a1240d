//! The commands of the manual that boot hosts. Its pulls are answered with the bootstrapped ones.

use std::process::Command;

use crate::common::host::Host;
use crate::common::manual::commands;
use crate::common::{Ran, run};
use crate::support::{Bench, SCENARIOS, host_for};

fn passed_but(count: usize) -> String {
    format!("\n{} passed", SCENARIOS.len() - count)
}

impl Bench {
    fn pulling(&self, mut command: Command) -> Ran {
        self.mock_registry(&mut command, "debian12", "dnf");
        run(&mut command)
    }
}

#[test]
fn distros() {
    let bench = Bench::empty();
    let commands: [_; 2] = commands("docs/distros.md");
    bench.sh(&format!("mv {} bin", bench.programs("1.34.3"))).ok();
    // Other tests run every scenario on this host, so one package with one scenario will do.
    bench.write("kubesmith.toml", "kubernetes-version = '1.34.3'\npackages = ['kubectl']");
    bench.pulling(bench.shell(&commands.join("\n"))).says(0, &["el9*: a stand-in", "\n1 passed"]);
}

#[test]
fn contributing_with_real_binaries_on_the_dnf_stand_in() {
    let (bench, [make]) = (Bench::empty(), commands("CONTRIBUTING.md"));
    bench.pulling(bench.shell_in_checkout(&make)).says(0, &["el9*", &passed_but(0)]);
}

#[test]
fn migration() {
    let bench = Bench::new("debian12,el9");
    // tests/node runs the last one.
    let [apt, dnf, rehearse, _] = commands("docs/migration.md");
    for (distro, kind, install) in [("debian12", "deb", apt), ("el9", "rpm", dnf)] {
        bench.upstream(kind, "1.33.4", &format!("current/{distro}"));
        let host = Host::boot(host_for(distro));
        host.install(bench.sh(&format!("find $PWD/current -name '*.{kind}'")).ok().lines());
        host.copy_in(bench.path("dist"), "/");
        host.run(&format!("cd /; yes | {install}"));
        assert_eq!(host.run("kubelet --version"), "Kubernetes v1.34.3\n");
    }
    bench.pulling(bench.shell(&rehearse)).says(0, &["from kubelet 1.33.4", "\n4 passed"]);
}

mod sweep {
    use super::*;

    #[test]
    fn verify() {
        let (bench, [all, some, theirs]) = (Bench::new("el9"), commands("docs/verify.md"));
        bench.pulling(bench.shell(&all)).says(0, &[&passed_but(1), "a stand-in"]);
        bench.pulling(bench.shell(&some)).says(0, &["\n2 passed"]);
        bench.upstream("deb", "1.34.3", "downloads");
        bench.pulling(bench.shell(&theirs)).says(1, &["FAIL quiet-until-configured on debian12"]);
    }
}
