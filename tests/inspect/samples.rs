//! One small package, made by each format's own tool from `tree/` and the files in sample/.

use crate::common::Sandbox;
use crate::common::elf::Elf;

pub const CONFIG: &str = "one=1\ntwo=2\nthree=3\n";

pub fn sample() -> Sandbox {
    let sandbox = Sandbox::new();
    let binary = Elf::kubernetes("kubelet", "v1.34.3").glibc("2.17");
    sandbox.write("tree/usr/bin/demo", binary.bytes());
    sandbox.write("tree/etc/demo.conf", CONFIG);
    sandbox.write("tree/usr/share/demo/empty", "");
    sandbox.write("tree/usr/share/demo/large", "line\n".repeat(300_001));
    sandbox.write(&format!("tree/usr/share/demo/{} é", "long".repeat(40)), "x");
    sandbox.write("DEBIAN/control", include_str!("sample/control"));
    sandbox.write("DEBIAN/conffiles", "/etc/demo.conf\n");
    sandbox.write("DEBIAN/triggers", "interest systemd\n");
    sandbox.write("DEBIAN/postinst", "#!/bin/sh\necho installed\n");
    sandbox.write("demo.spec", include_str!("sample/demo.spec"));
    let finish = "chmod -R u=rwX,go=rX tree DEBIAN; chmod 755 DEBIAN/postinst; cd tree/usr/bin
                  chmod 755 demo; ln demo demo-again; ln -s demo link";
    sandbox.sh(finish).ok();
    sandbox
}

/// Builds `name`, a deb or an rpm by its ending, with gzip, xz, zstd, bzip2 or none.
pub fn pack(sandbox: &Sandbox, name: &str, compressor: &str) {
    let payload = match compressor {
        "gzip" => "w1.gzdio",
        "xz" => "w1.xzdio",
        "zstd" => "w1.zstdio",
        "bzip2" => "w1.bzdio",
        _ => "w.ufdio",
    };
    let script = if name.ends_with(".deb") {
        format!(
            "rm -rf root; cp -a tree root; cp -a DEBIAN root/
             dpkg-deb --root-owner-group -Z{compressor} --build root {name}"
        )
    } else {
        format!(
            "rpmbuild -bb --quiet --target x86_64 -D \"_topdir $PWD/top\" -D \"_rpmdir $PWD\" \
                 -D '_rpmfilename {name}' -D '_binary_payload {payload}' -D '_buildhost example' \
                 -D 'use_source_date_epoch_as_buildtime 1' -D '__os_install_post %nil' \
                 -D '_build_id_links none' demo.spec"
        )
    };
    sandbox.sh(&format!("export SOURCE_DATE_EPOCH=1700000000\n{script}")).ok();
}
