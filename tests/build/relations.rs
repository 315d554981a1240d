//! A dependency means the same to dpkg and to rpm.

use crate::common::Sandbox;
use crate::configured;

const OTHERS: [&str; 6] = ["1.34.2", "1.34.3~rc1", "1.34.3", "1.34.3a", "1.34.3.1", "1.34.30"];

/// With `other` at each of those versions, each in a folder of its name.
fn with_others() -> Sandbox {
    let sandbox = Sandbox::new();
    for version in OTHERS {
        sandbox.write(
            "kubesmith.toml",
            format!("package.other = {{ version = '{version}', arch = 'all' }}"),
        );
        sandbox
            .kubesmith(&format!(
                "build --package other --distro debian12,el9 --revision 7 --out {version}"
            ))
            .ok();
    }
    sandbox
}

/// Those that satisfy it, as both tools agree. Neither installs anything.
fn satisfying(sandbox: &Sandbox, dependency: &str) -> String {
    sandbox.write(
        "kubesmith.toml",
        format!("package.agent = {{ version = '1', depends = ['{dependency}'] }}"),
    );
    sandbox.sh("rm -rf dist; kubesmith build --package agent --distro debian12,el9").ok();
    let judge = |test: &str| {
        sandbox
            .sh(&format!(
                "for v in {}; do if {test} >&2; then echo $v; fi; done | xargs",
                OTHERS.join(" ")
            ))
            .ok()
    };
    let by_rpm = judge("rpm --dbpath $PWD/db --install --test --ignorearch $v/el9/* dist/el9/*");
    let by_dpkg = judge(
        r#"mkdir -p db; { echo Status: install ok installed; dpkg-deb -f $v/debian12/*; } >db/status
           dpkg-checkbuilddeps --admindir=db -I -d "$(dpkg-deb -f dist/debian12/* Depends)" /dev/null"#,
    );
    assert_eq!(by_dpkg, by_rpm, "{dependency}");
    by_rpm.trim().to_owned()
}

#[test]
fn a_version_with_no_revision_stands_for_every_revision() {
    let sandbox = with_others();
    for (dependency, expected) in [
        ("other = 1.34.3", "1.34.3"),
        ("other <= 1.34.3", "1.34.2 1.34.3~rc1 1.34.3"),
        ("other > 1.34.3", "1.34.3a 1.34.3.1 1.34.30"),
        ("absent | other = 1.34.3 | other >= 1.34.30", "1.34.3 1.34.30"),
    ] {
        assert_eq!(satisfying(&sandbox, dependency), expected);
    }
}

#[test]
fn build_means_the_whole_version_of_that_package_in_this_build() {
    let sandbox = configured(
        "revision = '2.1'\npackage.kubelet.name = 'my-kubelet'\npackage.agent = { version = '9', depends = ['kubelet = build'] }",
    );
    sandbox.kubesmith(crate::BUILD).ok();
    assert_eq!(
        sandbox.deb_field("dist/debian12/agent*", "Depends"),
        "my-kubelet (= 1.34.3-2.+1.debian12)"
    );
    sandbox.sh("rpm -qpR dist/el9/agent*").says(0, &["my-kubelet = 1.34.3-2.1.el9"]);

    // A later run writes the one package again, and its manifest must be enough for it.
    sandbox
        .sh(&format!(
            "sed -i s/9/10/ kubesmith.toml; kubesmith {}; kubesmith reproduce dist --binaries bin",
            crate::BUILD
        ))
        .ok();
}

#[test]
fn a_conflict_that_a_deb_cannot_express_is_refused_with_forms_that_work() {
    for key in ["conflicts", "replaces"] {
        let sandbox = configured(&format!("package.kubectl.{key} = ['other = 1.2']"));
        let advice = ["kubesmith.toml:1:", "`other <= 1.2`", "`other = 1.2-1`", "-0 for a package"];
        sandbox.kubesmith(crate::BUILD).says(2, &advice);
        sandbox.kubesmith("build --binaries bin --distro el9").ok();
    }
    for (conflict, installed) in [("<= 1.2", "1.2-7"), ("= 1.2-1", "1.2-1"), ("= 1.2-0", "1.2")] {
        let sandbox = configured(&format!("package.kubectl.conflicts = ['other {conflict}']"));
        sandbox.kubesmith(crate::BUILD).ok();
        let status = format!(
            "Package: other\nStatus: install ok installed\nArchitecture: all\nVersion: {installed}\n"
        );
        sandbox.write("db/status", status);
        sandbox
            .sh(r#"dpkg-checkbuilddeps --admindir=db -I -c "$(dpkg-deb -f dist/debian12/kubectl* Conflicts)" /dev/null"#)
            .says(1, &["conflicts: other"]);
    }
}
