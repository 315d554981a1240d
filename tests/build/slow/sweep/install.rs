//! The ways to get kubesmith itself, each of which must work with no checkout nearby.

use crate::common::host::{self, Host};
use crate::common::{Sandbox, conda_env, project, real_binaries, run};

/// `program` takes real binaries to a signed repository.
fn ships(sandbox: &Sandbox, program: &str) {
    let script = format!(
        "export GNUPGHOME=$PWD; trap 'gpgconf --kill gpg-agent' EXIT
         gpg --batch --passphrase '' --quick-generate-key packages ed25519 sign never
         gpg --armor --export-secret-keys >key.asc
         {program} ship --binaries {:?} --cni-version 1.3.0 --distro debian12 --out shipped --key key.asc \
             --set ship.to=repo --set compression=zstd:1 --offline --image debian12={} --scenario install
         gpgv --keyring ./pubring.kbx repo/v1.34/debian12/deb/InRelease",
        real_binaries("1.34.3"),
        host::image("debian12")
    );
    sandbox.sh(&script).says(0, &["1 scenario passed", "published  to v1.34", "Good signature"]);
}

/// Runs `script`, which installs into ./installed, and builds and ships packages with the result.
fn installs(script: &str) {
    let sandbox = Sandbox::with_binaries();
    // The dependencies are those that `make kubesmith` compiles, and the crate itself need not be fast.
    let environment = format!(
        r#"checkout={:?}; export CARGO_BUILD_BUILD_DIR=${{CARGO_TARGET_DIR:-$checkout/target}} CARGO_TARGET_DIR=$PWD/target
           quickly=--config=profile.release.package.kubesmith.opt-level=0"#,
        project("")
    );
    sandbox.sh(&format!("{environment}; {script}")).ok();
    sandbox
        .sh("rm -rf source; installed/bin/kubesmith build --binaries bin; rpm -K dist/el9/*")
        .says(0, &["Built 12 packages"]);
    ships(&sandbox, "installed/bin/kubesmith");
}

#[test]
fn cargo_installs_it_from_git() {
    installs(
        "git clone -q $checkout source; cargo install $quickly --locked --root installed --git file://$PWD/source kubesmith",
    );
}

#[test]
fn cargo_installs_it_from_its_crate() {
    installs(
        "cargo package --locked --no-verify --allow-dirty --manifest-path $checkout/Cargo.toml
         mkdir source; tar -xf $CARGO_TARGET_DIR/package/kubesmith-$(kubesmith -V | cut -d' ' -f2).crate -C source --strip-components 1
         cargo install $quickly --locked --root installed --path source",
    );
}

#[test]
fn its_own_packages_install_and_serve_an_ordinary_user() {
    let sandbox = Sandbox::with_binaries();
    run(&mut sandbox.shell_in_checkout("make dist")).ok();
    let glibc = conda_env(&["sysroot_linux-64=2.28"]).join("x86_64-conda-linux-gnu/sysroot/lib64");
    let on_old_glibc = format!(
        "dpkg-deb -x dist/*.deb root; {glibc:?}/ld-2.28.so --library-path {glibc:?}:{:?}/lib \
         root/usr/bin/kubesmith build --binaries bin --out old",
        conda_env(&["libgcc"])
    );
    sandbox.sh(&on_old_glibc).says(0, &["Built 12 packages"]);
    ships(&sandbox, "root/usr/bin/kubesmith");
    for (image, extension) in [("debian12", "deb"), ("dnf", "rpm")] {
        let host = Host::boot(image);
        host.install([sandbox.sh(&format!("ls $PWD/dist/*.{extension}")).ok().trim()]);
        host.run("ls /usr/share/man/man1/kubesmith-build.1.gz /usr/share/bash-completion/completions/kubesmith");
        host.copy_in(sandbox.path("bin"), "/opt/binaries");
        let build = "runuser -u someone -- sh -ec 'cd; kubesmith build --binaries /opt/binaries; cat dist/SHA256SUMS'";
        let output = host
            .run(&format!("useradd --create-home someone; chmod -R a+rX /opt/binaries; {build}"));
        // An optimised build on another system gives the bytes that this one does.
        sandbox.kubesmith("build --binaries bin --out here").ok();
        assert!(output.ends_with(&sandbox.read("here/SHA256SUMS")), "{output}");
    }
}
