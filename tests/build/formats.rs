//! The files that we write, as the real tools read them.

use crate::common::Sandbox;
use crate::common::elf::Elf;
use crate::{BUILD, DEB, RPM, configured};

/// Builds a kubelet of each size, and unpacks it with dpkg and with rpm.
fn round_trip(compression: &str, sizes: &[usize]) {
    for &size in sizes {
        let sandbox = Sandbox::new();
        sandbox.write("bin/kubelet", Elf::kubernetes("kubelet", "v1.34.3").size(size).bytes());
        sandbox.kubesmith(&format!("{BUILD} --compression {compression}")).ok();
        let script = format!(
            "dpkg-deb -R {DEB} deb; cmp deb/usr/bin/kubelet bin/kubelet; (cd deb; md5sum --quiet -c DEBIAN/md5sums)
             rpm -K {RPM}; mkdir rpm; rpm2cpio {RPM} | cpio --quiet -idD rpm; cmp rpm/usr/bin/kubelet bin/kubelet
             rpm -qp --qf '[%{{FILEDIGESTS}}  rpm%{{FILENAMES}}\\n]' {RPM} | grep -v '^ ' | sha256sum --quiet -c
             test -d deb/var/lib/kubelet -a -d rpm/var/lib/kubelet"
        );
        sandbox.sh(&script).says(0, &["digests OK"]);
    }
}

const MIB: usize = 1 << 20;

#[test]
fn gzip_round_trips_around_the_block_boundary() {
    round_trip("gzip", &[4096, MIB - 1, MIB, MIB + 1, 2 * MIB, 2 * MIB + 3]);
    round_trip("gzip:1", &[MIB + 1]);
    round_trip("gzip:9", &[MIB + 1]);
}

#[test]
fn zstd_round_trips_around_the_block_boundary() {
    round_trip("zstd", &[4096, MIB / 8 - 1, MIB / 8, MIB / 8 + 1, 8 * MIB + 1]);
}

#[test]
fn bytes_that_do_not_compress_round_trip() {
    let sandbox = Sandbox::with_binaries();
    sandbox.sh("head -c 2500000 /dev/zero | openssl enc -aes-128-ctr -K 1 -iv 1 2>/dev/null >>bin/kubelet").ok();
    for compression in ["gzip:1", "gzip", "xz", "zstd"] {
        sandbox.kubesmith(&format!("{BUILD} --compression {compression}")).ok();
        sandbox
            .sh(&format!(
                "dpkg-deb --fsys-tarfile {DEB} | tar -xO ./usr/bin/kubelet | cmp - bin/kubelet"
            ))
            .ok();
    }
}

#[test]
fn xz_is_one_stream_whose_branch_filter_can_be_turned_off() {
    let listing = |config| {
        let sandbox = configured(config);
        sandbox.kubesmith(BUILD).ok();
        sandbox.sh(&format!("ar x {DEB}; xz -t data.tar.xz; xz --robot -lvv data.tar.xz")).ok()
    };
    assert!(listing("").contains("\nfile\t1\t3\t"), "{}", listing(""));
    assert!(listing("").contains("--x86"));
    assert!(!listing("xz-filter = false").contains("--x86"));
}

#[test]
fn rpm_notices_a_changed_payload() {
    let sandbox = Sandbox::with_binaries();
    sandbox.kubesmith(BUILD).ok();
    sandbox
        .sh(&format!("rpm -Kv {RPM}"))
        .says(0, &["Header SHA256 digest: OK", "Payload SHA256 digest: OK", "MD5 digest: OK"]);
    let mut bytes = std::fs::read(sandbox.path(RPM)).unwrap();
    *bytes.iter_mut().nth_back(100).unwrap() ^= 1;
    sandbox.write("broken.rpm", bytes);
    sandbox.sh("rpm -Kv broken.rpm").says(1, &["Payload SHA256 digest: BAD"]);
}

#[test]
fn each_family_reads_the_environment_file_that_it_ships() {
    let sandbox = Sandbox::with_binaries();
    sandbox.kubesmith(BUILD).ok();
    sandbox
        .sh(&format!("dpkg-deb -R {DEB} deb; mkdir rpm; rpm2cpio {RPM} | cpio --quiet -idD rpm"))
        .ok();
    for (root, systemd, file) in [
        ("deb", "lib/systemd", "/etc/default/kubelet"),
        ("rpm", "usr/lib/systemd", "/etc/sysconfig/kubelet"),
    ] {
        assert_eq!(sandbox.read(&format!("{root}{file}")), "KUBELET_EXTRA_ARGS=\n");
        assert!(
            sandbox
                .read(&format!("{root}/{systemd}/system/kubelet.service"))
                .contains(&format!("\nEnvironmentFile=-{file}\n"))
        );
        assert_eq!(
            sandbox.read(&format!("{root}/{systemd}/system-preset/80-kubelet.preset")),
            "enable kubelet.service\n"
        );
    }
    assert_eq!(
        sandbox.read("deb/DEBIAN/conffiles"),
        "/etc/default/kubelet\n/etc/needrestart/conf.d/kubelet.conf\n"
    );
    sandbox
        .sh(&format!("rpm -qp --qf '[%{{FILEFLAGS:fflags}} %{{FILENAMES}}\\n]' {RPM}"))
        .says(0, &["cn /etc/sysconfig/kubelet\n"]);
    assert_eq!(
        sandbox.sh("dpkg-deb --ctrl-tarfile dist/debian12/kubectl* | tar -t").ok(),
        "./\n./control\n./md5sums\n"
    );
}

#[test]
fn versions_are_spelled_as_each_format_needs() {
    let cases = [
        ("v1.30.0-rc.0", "1.30.0~rc.0-1"),
        ("v1.34.3-eks-4f2b", "1.34.3-1.eks.4f2b"),
        ("v1.34.3+k3s1", "1.34.3-1.k3s1"),
        ("v1.35.0-alpha.1.52+0123abcd", "1.35.0~alpha.1-1.52.0123abcd"),
    ];
    for (stamp, version) in cases {
        let sandbox = Sandbox::new();
        sandbox.write("bin/kubelet", Elf::kubernetes("kubelet", stamp).bytes());
        sandbox.kubesmith(BUILD).ok();
        let in_deb = version.replace("-1.52", "-1.+52");
        assert_eq!(sandbox.deb_field("dist/debian12/*", "Version"), format!("{in_deb}.debian12"));
        assert_eq!(sandbox.sh("rpm -qp --qf '%{EVR}' dist/el9/*").ok(), format!("{version}.el9"));
        assert_eq!(
            sandbox.sh("rpm -qpR dist/el9/*").ok().contains("rpmlib(TildeInVersions)"),
            version.contains('~')
        );
    }
}

#[test]
fn long_and_unusual_paths_survive() {
    let path = format!("/opt/{}/größe 100% (x)/{}", "a".repeat(120), "b".repeat(200));
    let sandbox = configured(&format!(
        "[[package.kubelet.files]]\nsource = 'note'\npath = '{path}'\nmode = '0600'"
    ));
    sandbox.write("note", "text\n");
    sandbox.kubesmith(BUILD).ok();
    sandbox
        .sh(&format!("dpkg-deb -x {DEB} deb; mkdir rpm; rpm2cpio {RPM} | cpio --quiet -idD rpm"))
        .ok();
    assert_eq!(
        sandbox.sh(&format!("cat {{deb,rpm}}'{path}'; stat -c %a {{deb,rpm}}'{path}'")).ok(),
        "text\ntext\n600\n600\n"
    );
}

#[test]
fn scripts_pass_shellcheck() {
    let services = [
        "",
        "preset = 'none'",
        "preset = 'disable'\nrestart-on-upgrade = true\nenv-file = '/etc/a b;c/kubelet'",
    ];
    for service in services {
        let sandbox = configured(&format!("[package.kubelet.service]\n{service}"));
        sandbox.add_plugins("bin/lib/cni", "amd64");
        sandbox.kubesmith(&format!("{BUILD} --stage stage")).ok();
        assert_eq!(sandbox.sh("shellcheck --shell=sh stage/*/*/*/scripts/*").ok(), "");
    }
}

mod slow {
    use super::*;

    #[test]
    fn xz_round_trips_around_the_block_boundary() {
        round_trip("xz", &[4096, 8 * MIB - 1, 8 * MIB, 8 * MIB + 1, 16 * MIB]);
        round_trip("xz:0", &[MIB]);
        round_trip("xz:9", &[MIB / 4]);
    }
}
