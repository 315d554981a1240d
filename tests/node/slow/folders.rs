//! Folders keep the admin's modes, go with their package, and come back on an image with no /var.

use super::{FORMATS, Format, Node};

#[test]
fn an_upgrade_keeps_modes_and_owners_and_a_boot_makes_the_state_folder() {
    const SHOW: &str = "stat -c '%a %u' /var/lib/kubelet /etc/kubernetes /etc/kubernetes/manifests";
    const TMPFILES: &str = "systemd-tmpfiles --create kubelet.conf";
    for format in FORMATS {
        let node = Node::new(format);
        node.run("mkdir -m 710 /etc/kubernetes");
        node.put("1");
        node.run("chmod 700 /var/lib/kubelet; chown 7 /etc/kubernetes/manifests");
        node.put("2");
        assert_eq!(node.run(&format!("{TMPFILES}; {SHOW}")), "700 0\n710 0\n755 7\n");
        node.assert_tidy();
        assert!(
            node.run(&format!("rmdir /var/lib/kubelet; {TMPFILES}; {SHOW}")).starts_with("755 0")
        );
        node.run(&format!("rmdir /var/lib/kubelet; ln -s /late /var/lib/kubelet; {TMPFILES}; test -L /var/lib/kubelet"));
    }
}

#[test]
fn an_rpm_takes_its_folders_with_it_and_leaves_those_of_others() {
    let node = Node::new(Format::Rpm);
    let recipe = |name: &str, files: &str| {
        format!(
            "distro.el9.rpm-version = '4.18'\n[package.{name}]\nversion = '1.0.0'\nfiles = [{files}]"
        )
    };
    node.add(
        "sudo",
        &recipe("sudo", "{ directory = true, path = '/etc/private', mode = '0750' }"),
        "--package sudo",
    );
    let files = ["/opt/acme/deep/er/a", "/usr/share/acme/a", "/etc/private/a", "/srv/link/a"]
        .map(|path| format!("{{ source = 'kubesmith.toml', path = '{path}' }}"));
    node.add("acme", &recipe("acme", &files.join(",")), "--package acme");
    node.run("mkdir -p /disk /srv; ln -s /disk /srv/link");
    node.put("sudo");
    node.put("acme");
    let owners = node.run("rpm -V acme sudo; stat -c %a /etc/private; rpm -qf --qf '%{NAME}\n' /opt/acme/deep; ! rpm -qf /opt >&2");
    assert_eq!(owners, "750\nacme\n");
    node.purge("acme");
    node.run("test ! -e /opt/acme; test ! -e /usr/share/acme; test -d /etc/private; test -L /srv/link; test -d /opt");
    node.assert_tidy();
}
