//! The names that kubelet and kubeadm have settled between them.

pub const KUBELET_UNIT: &str = "kubelet.service";
pub const KUBEADM_DROP_IN: &str = "10-kubeadm.conf";
/// kubeadm writes it before it starts kubelet, and deletes it on a reset.
pub const CONFIG_YAML: &str = "/var/lib/kubelet/config.yaml";
/// kubelet writes it once it has joined a cluster.
pub const KUBELET_CONF: &str = "/etc/kubernetes/kubelet.conf";
pub const KUBEADM_FLAGS: &str = "/var/lib/kubelet/kubeadm-flags.env";
