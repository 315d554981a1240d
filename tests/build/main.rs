//! `build` and the small commands, judged by dpkg, rpm and systemd.
#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod commands;
mod config_errors;
mod docs;
mod edges;
mod formats;
mod golden;
mod inputs;
mod kube_node;
mod limits;
mod ordering;
mod others_files;
mod output;
mod private_keys;
mod recipes;
mod relations;
mod releases;
mod reproducible;
mod set;
mod slow;
mod sources;
mod verbosity;

use common::Sandbox;

const BUILD: &str = "build --binaries bin --distro debian12,el9";
const DEB: &str = "dist/debian12/kubelet_1.34.3-1.debian12_amd64.deb";
const RPM: &str = "dist/el9/kubelet-1.34.3-1.el9.x86_64.rpm";

/// Stand-in binaries, and this kubesmith.toml.
fn configured(config: &str) -> Sandbox {
    let sandbox = Sandbox::with_binaries();
    sandbox.write("kubesmith.toml", config);
    sandbox
}

impl Sandbox {
    fn deb_file(&self, deb: &str, path: &str) -> String {
        self.sh(&format!("dpkg-deb --fsys-tarfile {deb} | tar -xO '.{path}'")).ok()
    }

    fn deb_field(&self, deb: &str, field: &str) -> String {
        self.sh(&format!("dpkg-deb --field {deb} {field}")).ok().trim().to_owned()
    }

    /// Makes bin/kubelet a real program that takes any arguments and waits.
    fn use_waiting_kubelet(&self) {
        self.write("wait.c", "#include <unistd.h>\nconst char stamp[] = \"\\0v1.34.3\";\nint main(void) { pause(); }\n");
        self.sh("mkdir -p bin; cc -static -o bin/kubelet wait.c").ok();
    }

    /// Stand-ins for the CNI plugins in `folder`.
    fn add_plugins(&self, folder: &str, arch: &'static str) {
        for name in ["bridge", "loopback"] {
            let version = Some("v1.8.0".to_owned());
            self.write(
                &format!("{folder}/{name}"),
                common::elf::Elf { version, ..common::elf::Elf::plain(name) }.arch(arch).bytes(),
            );
        }
    }

    /// Stand-ins for this containerd, and for runc.
    fn add_runtime(&self, version: &str) {
        let programs = ["containerd", "containerd-shim-runc-v2", "ctr"].map(|name| (name, version));
        for (name, version) in programs.into_iter().chain([("runc", "1.4.3")]) {
            let elf = common::elf::Elf {
                version: Some(format!("v{version}")),
                ..common::elf::Elf::plain(name)
            };
            self.write(&format!("bin/{name}"), elf.bytes());
        }
    }

    fn packages_for(&self, distro: &str) -> Vec<std::path::PathBuf> {
        std::fs::read_dir(self.path("dist").join(distro))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect()
    }
}
