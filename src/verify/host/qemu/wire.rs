//! A cable between two virtual machines: a pair of sockets that nothing else can reach.

use std::collections::BTreeMap;
use std::os::unix::net::UnixDatagram;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::disk::Disk;
use super::machine::{Hardware, Machine, Port};
use crate::base::error::{Error, Result};
use crate::verify::host::engine::{Guest, Link, NodeSpec, STEP_LIMIT};
use crate::verify::host::image::HostImage;
use crate::verify::host::script;

pub struct Wire {
    hardware: Hardware,
    disks: BTreeMap<String, Arc<Disk>>,
    ends: [UnixDatagram; 2],
    plugged: AtomicUsize,
}

impl Wire {
    pub fn new(hardware: Hardware, disks: BTreeMap<String, Arc<Disk>>) -> Result<Self> {
        Ok(Self {
            hardware,
            disks,
            ends: UnixDatagram::pair()?.into(),
            plugged: AtomicUsize::new(0),
        })
    }
}

impl Link for Wire {
    fn start(&self, image: &HostImage, node: &NodeSpec) -> Result<Box<dyn Guest>> {
        let number = self.plugged.fetch_add(1, Ordering::Relaxed);
        let end = self.ends.get(number).ok_or_else(|| Error::machine("a wire has two ends"))?;
        let port = Port { socket: end.try_clone()?, number };
        let disk = &self.disks[&image.id];
        let machine = Machine::boot(&self.hardware, disk, &image.reference, Some(port))?;

        let forwarding = if node.has_forwarding { "1" } else { "0" };
        let args = [script!("vm/node-boot"), node.name, forwarding, node.addresses];
        let output = machine.exec(script!("vm/become-node"), &args, STEP_LIMIT)?;
        if output.success() {
            return Ok(Box::new(machine));
        }
        Err(Error::machine(format!("the {} gets no address: {}", node.name, output.summary())))
    }
}
