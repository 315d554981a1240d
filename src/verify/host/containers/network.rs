//! The link between a cluster's containers, which leads nowhere else.

use std::sync::Arc;

use super::client::Client;
use super::container::Container;
use crate::base::error::Result;
use crate::verify::host::engine::{Guest, Link, NodeSpec};
use crate::verify::host::image::HostImage;
use crate::verify::host::{interrupt, script};

/// What a kubelet and its runtime need, which is less than `--privileged`: no devices, no modules, no clock.
const NODE_FLAGS: [&str; 15] = [
    "--cgroupns=private",
    "--cap-add=SYS_ADMIN",
    "--cap-add=NET_ADMIN",
    "--cap-add=NET_RAW",
    "--cap-add=SYS_PTRACE",
    "--cap-add=MKNOD",
    "--cap-add=AUDIT_WRITE",
    "--security-opt=seccomp=unconfined",
    "--security-opt=apparmor=unconfined",
    "--security-opt=label=disable",
    "--tmpfs=/run:exec",
    "--tmpfs=/run/lock",
    "--tmpfs=/tmp:exec",
    // containerd's overlays cannot stand on the engine's. A mount on /var/lib/kubelet itself would block its removal.
    "--volume=/var",
    // systemd leaves the machine's hardware alone when this is set.
    "--env=container=oci",
];

/// Removed when it is dropped.
pub struct Network {
    client: Arc<Client>,
    name: String,
    is_kept: bool,
}

impl Network {
    pub fn create(client: &Arc<Client>, is_kept: bool) -> Result<Self> {
        let name = client.unique_name("cluster");
        // Without this, the machine itself would have an address on the link.
        let no_gateway = match client.name {
            "docker" => "--opt=com.docker.network.bridge.inhibit_ipv4=true",
            _ => "--disable-dns",
        };
        let args =
            ["network", "create", "--internal", no_gateway, "--label=kubesmith=verify", &name];
        client.call_to_end(&args)?;
        Ok(Self { client: Arc::clone(client), name, is_kept })
    }
}

impl Link for Network {
    fn start(&self, image: &HostImage, node: &NodeSpec) -> Result<Box<dyn Guest>> {
        let addresses = format!("--env=ADDRESSES={}", node.addresses);
        let forwarding = format!("--env=FORWARDING={}", u8::from(node.has_forwarding));
        let own = [&addresses, &forwarding, "--hostname", node.name, "--network", &self.name];
        let flags = [&NODE_FLAGS[..], &own].concat();
        Ok(Box::new(Container::boot(
            &self.client,
            image,
            node.name,
            &flags,
            script!("node-entry"),
        )?))
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        let Self { client, name, is_kept } = self;
        if *is_kept && interrupt::check().is_ok() {
            let engine = client.name;
            return client.ui.note(format_args!(
                "once the kept hosts are gone, remove their network: {engine} network rm {name}"
            ));
        }
        // Ctrl-C keeps nothing, and a network that still has hosts cannot be removed.
        for host in client.take_kept() {
            client.remove(&host);
        }
        if let Err(error) = client.call_to_end(&["network", "rm", name]) {
            client.ui.warn(format_args!("the network {name} may be left behind: {error}"));
        }
    }
}
