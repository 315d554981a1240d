//! The contents of pkg/ and templates/, embedded so that the tool needs no checkout.

macro_rules! embed {
    ($folder:literal, $extension:literal: $($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../", $folder, "/", $name, $extension)))),*]
    };
}

pub const DISTROS: &str = include_str!("../../pkg/distros.toml");

pub const RECIPES: &[(&str, &str)] = embed!("pkg", ".toml": "kubelet", "kubeadm", "kubectl", "cri-tools", "kubernetes-cni", "kube-containerd", "kube-runc", "kube-node", "kube-repo");

/// What their `scripts` name.
pub const HOOKS: &[(&str, &str)] = embed!("pkg", "":
    "hooks/apply-kernel-settings.sh",
    "hooks/note-earlier-keys.sh",
    "hooks/subscription.sh",
);

/// A name with no folder belongs to one package; the others serve every package.
pub const TEMPLATES: &[(&str, &str)] = embed!("templates/package", ".j2":
    "10-kubeadm.conf",
    "containerd.service",
    "containerd.toml",
    "deb/postinst",
    "deb/postrm",
    "deb/preinst",
    "deb/prerm",
    "doc/changelog",
    "doc/copyright",
    "doc/lintian-overrides",
    "kubelet.env",
    "kubelet.service",
    "kubelet/command",
    "repository-keys",
    "repository-pin",
    "repository-script",
    "repository-source",
    "repository/deb",
    "repository/entries",
    "repository/posttrans",
    "repository/rpm",
    "repository/subscribe",
    "rpm/post",
    "rpm/posttrans",
    "rpm/postun",
    "rpm/pre",
    "rpm/preun",
    "script/forget-fresh",
    "script/hooks",
    "script/keep-edits",
    "script/note-fresh",
    "script/note-links",
    "script/note-modes",
    "script/own-files",
    "script/preset",
    "script/reload",
    "script/restart",
    "script/restore-config",
    "script/restore-links",
    "script/restore-modes",
    "script/retire-config",
    "script/service-state",
    "script/settle-fresh",
    "script/shield-config",
    "script/start",
    "script/stop",
    "script/users",
    "service/needrestart",
    "service/preset",
    "service/service-settings",
    "service/tmpfiles",
    "service/unit-settings",
    "source/control",
    "source/rules",
    "source/spec",
);

pub fn is_built_in(package: &str) -> bool {
    RECIPES.iter().any(|(name, _)| *name == package)
}

/// Whether this is the very text that kubesmith has under that name.
pub fn is_built_in_template(name: &str, text: &str) -> bool {
    TEMPLATES.contains(&(name, text))
}
