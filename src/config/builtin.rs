//! The contents of pkg/ and templates/, embedded so that the tool needs no checkout.

macro_rules! embed {
    ($folder:literal, $extension:literal: $($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../", $folder, "/", $name, $extension)))),*]
    };
}

pub const DISTROS: &str = include_str!("../../pkg/distros.toml");

pub const RECIPES: &[(&str, &str)] =
    embed!("pkg", ".toml": "kubelet", "kubeadm", "kubectl", "cri-tools", "kubernetes-cni");

/// A name with no folder belongs to one package; the others serve every package.
pub const TEMPLATES: &[(&str, &str)] = embed!("templates/package", ".j2":
);
