//! The commands of the manual that need real binaries or a node.

use crate::common::host::Host;
use crate::common::manual::{blocks, commands, page};
use crate::common::{KUBESMITH, Sandbox, distro_count, run};
use crate::configured;

#[test]
fn readme() {
    let (sandbox, [packages, test]) = (Sandbox::new(), commands("README.md"));
    run(&mut sandbox.shell_in_checkout(&packages))
        .says(0, &[&format!("Built {} packages", 4 * distro_count(None))]);
    sandbox.sh("cd dist; sha256sum --check --quiet SHA256SUMS").ok();
    // `make test-all` has just run it in earnest.
    run(sandbox.shell_in_checkout(&test).env("MAKEFLAGS", "--dry-run"))
        .says(0, &["scripts/setup --quick", "cargo test", "--skip slow::"]);
}

#[test]
fn doctor() {
    let sandbox = configured("kubelet.labels.pool = 'edge'");
    sandbox.add_plugins("bin/lib/cni", "amd64");
    sandbox.kubesmith(crate::BUILD).ok();
    let host = Host::boot("debian12");
    host.install(sandbox.packages_for("debian12"));
    host.copy_in(KUBESMITH, "/usr/bin/");
    host.write(
        "/var/lib/kubelet/config.yaml",
        include_str!("../../../templates/verify/kubelet-config.yaml"),
    );
    host.write(
        "/etc/default/kubelet",
        "KUBELET_EXTRA_ARGS=--node-ip=10.0.0.7 --network-plugin=cni\n",
    );
    host.write(
        "/etc/systemd/system/kubelet.service.d/20-pods.conf",
        "[Service]\nEnvironment=KUBELET_EXTRA_ARGS=--max-pods=200\n",
    );

    let ([doctor], page) = (commands("docs/doctor.md"), page("docs/doctor.md"));
    let said = host.try_run(&doctor).exits(1).stdout;
    let (_, shown) = blocks(&page, "console")[0].split_once('\n').unwrap();
    let mut pieces = shown.split("...\n");
    let rest = said.strip_prefix(pieces.next().unwrap());
    assert!(pieces.fold(rest, |rest, piece| Some(rest?.split_once(piece)?.1)).is_some(), "{said}");
}
