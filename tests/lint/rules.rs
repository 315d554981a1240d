//! Every rule is tripped by one change to a sound package or node, and nothing else is reported.

use crate::cases::{Cases, assert_all};
use crate::{common, diagnosed, fleet, prepared, runtime, settings, surroundings, upgrade};

/// Only a booted node can trip these, as tests/cluster/ does.
const LIVE: [&str; 2] = ["not-running", "stale-binary"];

const DEBS: Cases = &[
    ("", ":"),
    ("no-unit?", "rm $UNIT"),
    ("no-preset?", "rm $PRESET"),
    ("no-preset", "put $PRESET 'disable kube*'"),
    ("preset-not-applied", "rm $POSTINST"),
    ("preset-not-applied?", "put $POSTINST 'systemctl enable kubelet'"),
    (
        "service-not-enabled",
        "put ${UNIT/kubelet/agent} [Service] ExecStart=/bin/true; put ${PRESET/kubelet/agent} 'enable agent.service'",
    ),
    (
        "",
        "put ${UNIT/kubelet/agent} [Service] ExecStart=/bin/true; put ${PRESET/kubelet/site} 'enable agent.service'",
    ),
    ("no-install-section", "sed -i /WantedBy/d $UNIT"),
    ("script-starts-kubelet?", "echo 'systemctl restart kubelet' >>$POSTINST"),
    ("unconditional-start?", "sed -i /Condition/d $UNIT"),
    (
        "condition-on-kubelet-conf",
        "sed -i '1a ConditionPathExists=/etc/kubernetes/kubelet.conf' $UNIT",
    ),
    ("", "sed -i 's/Exists=/&|/; 1a ConditionPathExists=|/etc/kubernetes/kubelet.conf' $UNIT"),
    ("start-limit", "sed -i /RestartSec/d $UNIT"),
    ("start-limit", "sed -i '1a StartLimitIntervalSec=10min' $UNIT"),
    ("", "sed -i 's/RestartSec=10/StartLimitInterval=0/' $UNIT"),
    ("no-restart?", "sed -i /Restart=/d $UNIT"),
    ("missing-program", "sed -i s,/usr/bin/,/usr/local/bin/, $UNIT"),
    ("missing-program", "chmod 644 usr/bin/kubelet"),
    ("", "sed -i s,/usr/bin/,/bin/, $UNIT"),
    ("unit-refused", "sed -i /ExecStart/p $UNIT"),
    ("unknown-directive", "sed -i '/Restart=/a OnBootSec=10' $UNIT"),
    ("unknown-directive", "sed -i '/Restart=/a StartLimitIntervalSec=0' $UNIT"),
    ("unknown-directive", "put ${UNIT/kubelet/other} [Service] ExecStart=/bin/true Enviroment=A=b"),
    ("unknown-directive?", "sed -i '/Restart=/a SomethingFromTheFuture=yes' $UNIT"),
    ("", "sed -i '/Restart=/a X-Ours=yes' $UNIT"),
    (
        "exec-start-discarded",
        "put $UNIT.d/a.conf [Service] ExecStart= 'ExecStart=/usr/bin/kubelet $KUBELET_PACKAGE_ARGS $KUBELET_EXTRA_ARGS'",
    ),
    ("env-file-unread", "sed -i /EnvironmentFile/d $UNIT"),
    ("env-file-unread env-file-wrong-family", "sed -i s/default/sysconfig/ $UNIT"),
    ("env-file-not-config", "rm DEBIAN/conffiles"),
    ("env-file-missing?", "sed -i '/Restart=/a EnvironmentFile=/etc/absent' $UNIT"),
    ("extra-args-missing", "sed -i 's/ .KUBELET_EXTRA_ARGS//' $UNIT"),
    ("", "sed -i s/KUBELET_EXTRA_ARGS/KUBE_OWN_ARGS/ $UNIT $ENV"),
    ("extra-args-not-last", "sed -i 's/EXTRA_ARGS/& --v=2/' $UNIT"),
    ("bad-argument", "sed -i 's/KUBELET_EXTRA_ARGS/{&}/' $UNIT"),
    ("shipped-runtime", "put $RUNTIME_CONFIG 'disabled_plugins = [\"cri\"]'"),
    (
        "kernel-defaults",
        "put $CONFIG_YAML \"$HEADER\" 'protectKernelDefaults: true'; put etc/sysctl.d/a.conf kernel.panic=0
         sed -i 's,^ExecStart=[^ ]*,& --kubeconfig=/a,' $UNIT",
    ),
    ("no-credentials", "put a 'users: 5'; sed -i 's,^ExecStart=[^ ]*,& --kubeconfig=/a,' $UNIT"),
    ("wrong-architecture", "ARCH=arm64"),
    ("wrong-architecture", "ARCH=all"),
    (
        "",
        "mkdir usr/share; mv usr/bin/kubelet usr/share/firmware.elf; rm $UNIT $ENV DEBIAN/conffiles; ARCH=all",
    ),
    (
        "wrong-architecture?",
        "mv usr/bin/kubelet usr/lib/cross.so; rm $UNIT $ENV DEBIAN/conffiles; ARCH=arm64",
    ),
    ("wrong-version", "VERSION=1.34.2"),
    ("", "VERSION=1.35.0+really1.34.3"),
    ("wrong-version", "VERSION=1.34.3+really1.34.2"),
    ("", "VERSION=1.34.3+vendor1"),
    ("world-writable", "chmod 666 $UNIT"),
    ("", "mkdir -pm1777 var/shared; ln -s kubelet usr/bin/link"),
];

const RPMS: Cases = &[
    ("", "rpm_ kubelet"),
    ("no-preset", "rm $PRESET; rpm_ kubelet"),
    ("env-file-not-config", "CONFIG=%config rpm_ kubelet"),
    ("owns-system-folder?", "rpm_ kubelet '%dir /usr/bin'"),
    ("not-owned-by-root?", "rpm_ kubelet '%defattr(-,runner,docker)'"),
];

const NODES: Cases = &[
    ("", ":"),
    ("", "rm var/lib/kubelet/config.yaml"),
    ("no-unit", "rm $UNIT"),
    ("disabled", "rm $LINK"),
    ("disabled", "mkdir -p run/systemd/system; mv $(dirname $LINK) run/systemd/system"),
    ("disabled", "mv $ADMIN/{multi-user,site}.target.wants"),
    (
        "",
        "mv $ADMIN/{multi-user,site}.target.wants; mkdir $(dirname $LINK); ln -s ../site.target $(dirname $LINK)",
    ),
    ("masked", "ln -s /dev/null $ADMIN/kubelet.service"),
    ("masked", "touch $ADMIN/kubelet.service"),
    ("unconditional-start?", "sed -i /Condition/d $UNIT; rm var/lib/kubelet/config.yaml"),
    ("missing-config", "put etc/kubernetes/kubelet.conf; rm var/lib/kubelet/config.yaml"),
    ("missing-program unknown-settings~", "rm usr/bin/kubelet"),
    ("missing-program", "drop_in ExecStartPre=/usr/bin/absent"),
    ("", "drop_in ExecStartPre=-/usr/bin/absent"),
    ("", "rm usr/bin/sh; drop_in 'ExecStartPre=/bin/sleep 5'"),
    ("missing-dependency", "drop_in [Unit] Requires=docker.service"),
    ("unit-refused", "drop_in 'ExecStart=/usr/bin/kubelet --v=2'"),
    ("ignored-line", "put $ADMIN/kubelet.service.d/a.conf Environment=A=b"),
    ("ignored-line", "drop_in 'Environment=HTTP_PROXY=http://proxy NO_PROXY=a, b'"),
    (
        "ignored-drop-in",
        "put $ADMIN/kubelet.service.d/20-ip.cfg [Service] Environment=KUBELET_EXTRA_ARGS=--v=2",
    ),
    (
        "",
        "put $ADMIN/kubelet.service.d/20-ip.conf.bak [Service] Environment=KUBELET_EXTRA_ARGS=--v=2",
    ),
    ("hidden-file?", "cp $UNIT $ADMIN"),
    ("hidden-file? package-args-lost", "sed /^Environment=/d $UNIT >$ADMIN/kubelet.service"),
    (
        "hidden-file?",
        "put $UNIT.d/10-kubeadm.conf [Service]; put $ADMIN/kubelet.service.d/10-kubeadm.conf [Service]",
    ),
    ("", "ln -s /$UNIT $ADMIN/kubelet.service"),
    ("runtime-file?", "put run/systemd/system/kubelet.service.d/a.conf [Service]"),
    ("unowned-program?", "put var/lib/dpkg/info/kubelet.list /usr/local/bin/kubelet"),
    ("", "ln -s usr/bin bin; put var/lib/dpkg/info/kubelet.list /bin/kubelet"),
    (
        "unowned-program?",
        "rm -r var/lib/dpkg; install -D {usr,opt}/bin/kubelet; drop_in ExecStart= \"$(grep ^Exec $UNIT | sed s/usr/opt/)\"",
    ),
    ("env-file-unread", "put etc/sysconfig/kubelet KUBELET_EXTRA_ARGS=--v=2"),
    ("", "put etc/sysconfig/kubelet KUBELET_EXTRA_ARGS="),
    ("", "put $ENV KUBELET_EXTRA_ARGS=--v=2; ln -s default etc/sysconfig"),
    ("env-file-missing", "drop_in EnvironmentFile=/etc/absent"),
    ("env-export", "put $ENV 'export KUBELET_EXTRA_ARGS=--v=2'"),
    ("env-export?", "put $ENV 'export HTTPS_PROXY=http://proxy'"),
    ("env-syntax", "put $ENV --v=2"),
    (
        "extra-args-missing",
        "sed -i 's/ .KUBELET_EXTRA_ARGS//' $UNIT; put $ENV KUBELET_EXTRA_ARGS=--v=2",
    ),
    ("extra-args-missing?", "sed -i 's/ .KUBELET_EXTRA_ARGS//' $UNIT"),
    (
        "conflicting-flag? extra-args-not-last",
        "sed -i 's/EXTRA_ARGS/& --v=1/' $UNIT; put $ENV KUBELET_EXTRA_ARGS=--v=2",
    ),
    ("extra-args-overridden", "drop_in Environment=KUBELET_EXTRA_ARGS=--v=2"),
    ("", "drop_in Environment=KUBELET_EXTRA_ARGS=--v=2; rm $ENV"),
    ("package-args-lost", "joined; stage_upstream_kubeadm ."),
    ("package-args-lost", "drop_in Environment="),
    ("unused-variable", "drop_in Environment=KUBELET_CGROUP_ARGS=--cgroup-driver=systemd"),
    ("shell-syntax?", "put $ENV 'KUBELET_EXTRA_ARGS=--hostname-override=$NAME'"),
    ("conflicting-flag?", "put $ENV 'KUBELET_EXTRA_ARGS=--node-ip=10.0.0.1 --node_ip 10.0.0.2'"),
    ("conflicting-flag?", "put $ENV KUBELET_EXTRA_ARGS=--node-labels=pool=core"),
    ("", "put $ENV 'KUBELET_EXTRA_ARGS=--node-labels=rack=4 -v 2 --v=2'"),
];

#[test]
fn in_debs() {
    assert_all(DEBS, |change| {
        prepared(&format!("stage files\n{change}\ndeb kubelet"))
            .kubesmith("lint kubelet.deb --json")
    });
}

#[test]
fn in_rpms() {
    assert_all(RPMS, |change| {
        prepared(&format!("stage files\n{change}")).kubesmith("lint kubelet.rpm --json")
    });
}

#[test]
fn on_nodes() {
    assert_all(NODES, diagnosed);
}

#[test]
fn every_rule_has_a_case() {
    let page = std::fs::read_to_string(common::project("docs/rules.md")).unwrap();
    let ids: Vec<&str> = page.lines().filter_map(|line| line.strip_prefix("## ")).collect();
    assert!(!ids.is_empty());
    let cases = [
        DEBS,
        RPMS,
        NODES,
        settings::CASES,
        surroundings::CASES,
        runtime::CASES,
        fleet::EXPECTING_JOINED,
        upgrade::TO_1_35,
    ]
    .concat();
    let covered: Vec<&str> =
        cases.iter().flat_map(|(rules, _)| rules.split([' ', '?', '~'])).chain(LIVE).collect();
    for id in ids {
        assert!(covered.contains(&id), "no case trips {id}");
    }
}
