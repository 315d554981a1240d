//! Which packages go together, and bad input. None of this needs an engine.

use crate::common::{Ran, run};
use crate::support::Bench;

/// Runs `verify` on an engine that has no image.
fn without_hosts(bench: &Bench, args: &str) -> Ran {
    let mut command = bench.offline(args);
    bench.mock_podman(
        &mut command,
        r#"[ "$1" = info ] || exit 125; echo '{"host":{"arch":"s390x"}}'; exit"#,
    );
    run(&mut command)
}

/// With no image for any distro, each target is reported as left out, or as the cause of the error.
#[track_caller]
fn targets(bench: &Bench, args: &str) -> Vec<String> {
    let ran = without_hosts(bench, &format!("--json {args}")).exits(3);
    if let Some(named) = ran.stderr.strip_prefix("error: no host for ") {
        return vec![named.split(':').next().unwrap().to_owned()];
    }
    let left_out = ran.json()["left-out"].as_array().unwrap().clone();
    left_out.iter().map(|it| it["what"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_distro_and_version_is_a_target() {
    let bench = Bench::new("debian12,el9");
    bench.build("1.33.4", "--distro debian12");
    assert_eq!(targets(&bench, ""), ["debian12/1.34.3-1", "debian12/1.33.4-1", "el9"]);
    assert_eq!(targets(&bench, "--kubernetes-version v1.33"), ["debian12"]);
    assert_eq!(targets(&bench, "--distro Rocky9"), ["el9"]);
    assert_eq!(targets(&bench, "dist/el9 ./dist/el9/../el9"), ["el9"]);
    bench.sh("mkdir loose; cp dist/el9/* loose").ok();
    assert_eq!(targets(&bench, "loose"), ["el9"]);
    without_hosts(&bench, "loose dist").says(2, &["are both kubelet 1.34.3-1.el9"]);
}

#[test]
fn each_format_has_its_own_order() {
    let bench = Bench::empty();
    for revision in ["1", "1z"] {
        bench.build(
            "1.34.3",
            &format!("--distro debian12,el9 --package kubelet --revision {revision}"),
        );
    }
    bench.sh("dpkg --compare-versions 1-1.debian12 gt 1-1z.debian12").ok();
    assert_eq!(targets(&bench, "dist/debian12"), ["debian12/1.34.3-1", "debian12/1.34.3-1z"]);
    assert_eq!(targets(&bench, "dist/el9"), ["el9/1.34.3-1z", "el9/1.34.3-1"]);
}

#[test]
fn packages_that_name_no_distro_go_where_the_flags_say() {
    let bench = Bench::empty();
    bench.upstream("deb", "1.34.3", "theirs");
    assert_eq!(targets(&bench, "theirs"), ["debian12", "debian13", "ubuntu24.04"]);
    assert_eq!(targets(&bench, "theirs --distro jammy"), ["ubuntu22.04"]);
    assert_eq!(targets(&bench, "theirs --image debian11=localhost/absent"), ["debian11"]);
    without_hosts(&bench, "theirs --distro el9").says(2, &["none of the packages is for el9"]);
}

#[test]
fn packages_for_any_distro_go_where_the_flags_say_and_never_mix_with_a_distros_own() {
    let bench = Bench::new("any-deb,any-rpm");
    assert_eq!(targets(&bench, ""), ["debian12", "debian13", "ubuntu24.04", "el9"]);
    assert_eq!(targets(&bench, "--distro leap15"), ["suse15"]);
    assert_eq!(targets(&bench, "--distro any-rpm"), ["el9"]);
    assert_eq!(targets(&bench, "dist/any-deb --image debian11=localhost/absent"), ["debian11"]);
    without_hosts(&bench, "dist/any-deb --distro any-rpm")
        .says(2, &["none of the packages is for any-rpm"]);
    bench.build("1.34.3", "--distro el9");
    assert_eq!(targets(&bench, "dist/el9 dist/any-rpm"), ["el9/1.34.3-1", "el9/1.34.3-150500.1.1"]);
}

#[test]
fn a_distro_of_the_manifest_needs_no_config_file() {
    let bench = Bench::configured("acme1", "[distro.acme1]\ninherits = 'el9'");
    bench.sh("rm kubesmith.toml").ok();
    assert_eq!(targets(&bench, "--distro acme1 --image acme1=localhost/absent"), ["acme1"]);
}

#[test]
fn an_image_that_no_package_is_for_gets_a_warning() {
    let bench = Bench::new("debian12");
    let warns = |distro: &str| {
        let ran = without_hosts(&bench, &format!("--image {distro}=localhost/absent"));
        ran.stderr.contains(&format!("unused, as no package is for {distro}"))
    };
    assert!(warns("el9") && !warns("debian12"));
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let bench = Bench::new("debian12");
    bench.upstream("rpm", "1.34.3", "rpms");
    bench.sh("mkdir empty; head -c 2000 dist/debian12/kubelet_* >short.deb").ok();
    for (args, cause) in [
        ("absent", "absent"),
        ("empty", "empty"),
        ("short.deb", "short.deb"),
        ("--scenario env_file", "did you mean `env-file`?"),
        ("--distro debain12", "did you mean `debian12`?"),
        ("--distro el9", "they are for debian12"),
        ("--arch s390x", "none of the packages is for s390x"),
        ("--kubernetes-version 1.30", "they are for 1.34.3"),
        ("--image debian12", "write a distro and an image"),
        ("--image debian12=--privileged", "write a distro and an image"),
        ("--image debian12=a --image bookworm=b", "two images for debian12"),
        ("--upgrade-from rpms", "rpms has no packages for debian12"),
        ("--cluster-images empty", "add --scenario cluster"),
        ("--junit absent/report.xml", "cannot write a report to absent/report.xml"),
        ("--markdown empty", "it is a folder"),
        ("--jobs 0", "--jobs"),
    ] {
        without_hosts(&bench, args).says(2, &[cause]);
    }
}
