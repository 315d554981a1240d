//! No version of an admin's file is lost.

use super::{FORMATS, Format, Node};

const FILE: &str = "/etc/default/kubelet";
const UNPACK: &str = "dpkg --force-depends --unpack";
const CONFIGURE: &str = "dpkg --force-depends --force-confold --configure kubelet";

#[test]
fn the_admins_file_never_moves_and_stays_a_conffile() {
    let node = Node::new(Format::Deb);
    let unpacked = node.run(&format!("echo first >{FILE}; {UNPACK} /p/1 >&2; cat {FILE}"));
    assert_eq!(unpacked, "first\n");
    assert_eq!(node.run(&format!("echo second >{FILE}; {CONFIGURE} >&2; cat {FILE}*")), "second\n");
    node.run(&format!(
        "dpkg-query -W -f '${{Conffiles}}' kubelet | grep -E '^ {FILE} [0-9a-f]{{32}}$'"
    ));
    node.put("2");
    assert_eq!(node.run(&format!("cat {FILE}*")), "second\n");
    node.assert_tidy();
    node.purge("kubelet");
    node.run(&format!("test ! -e {FILE}"));

    // The plugins are missing, so each try stops after unpacking.
    for edit in ["first >", "second >>"] {
        node.try_run(&format!("echo {edit}{FILE}; dpkg -i /p/1")).says(1, &["dependency problems"]);
    }
    node.put("1");
    assert_eq!(node.run(&format!("cat {FILE}*")), "first\nsecond\n");
    node.purge("kubelet");

    let ours = node.run(&format!(
        "echo gone >{FILE}; {UNPACK} /p/1 >&2; rm {FILE}; {CONFIGURE} >&2; cat {FILE}*"
    ));
    assert_eq!(ours, "KUBELET_EXTRA_ARGS=\n");
    node.assert_tidy();
}

#[test]
fn what_a_released_package_set_aside_comes_back_or_lies_beside_the_newer_file() {
    let node = Node::new(Format::Deb);
    node.run(&format!("echo first >{FILE}; {UNPACK} /p/old; test ! -e {FILE}"));
    node.put("3");
    assert_eq!(node.run(&format!("cat {FILE}*")), "first\n");
    node.purge("kubelet");

    node.run(&format!("echo first >{FILE}; {UNPACK} /p/old; echo second >{FILE}"));
    assert!(node.put("3").contains("an earlier version is in /etc/default/kubelet.kubesmith-old"));
    assert_eq!(node.run(&format!("cat {FILE} {FILE}.kubesmith-old")), "second\nfirst\n");
    assert_eq!(node.state("kubelet"), "enabled");
    node.assert_tidy();
}

#[test]
fn a_bind_mounted_file_is_untouched() {
    for format in FORMATS {
        let node = Node::new(format);
        let (file, outside) = (node.env_file(), node.sandbox.write("mounted", "mine\n"));
        let host = crate::common::host::Host::boot_with(
            format.pick("debian12", "dnf"),
            &["--volume", &format!("{}:{file}:ro", outside.display())],
        );
        for revision in ["1", "2"] {
            let distro = format.pick("debian12", "el9");
            host.copy_in(node.sandbox.path(revision).join(distro), &format!("/{revision}"));
            host.run(&node.install_command("*").replace("/p/", &format!("/{revision}/")));
            assert_eq!(
                host.run(&format!("cat {file}; systemctl is-enabled kubelet")),
                "mine\nenabled\n"
            );
        }
    }
}

#[test]
fn a_second_removal_keeps_what_rpm_saved_at_the_first() {
    let node = Node::new(Format::Rpm);
    for text in ["first", "second"] {
        node.put("1");
        node.write(node.env_file(), text);
        node.purge("kubelet");
    }
    assert_eq!(node.run("cat /etc/sysconfig/kubelet.rpmsave*"), "secondfirst");
}
