//! A virtual machine with no network, for a test that needs a kernel of its own. Each script has a boot to itself.

use std::path::Path;

use super::{Ran, Sandbox, host, project, run};

/// Its disk lasts from one boot to the next.
pub struct VirtualMachine(Sandbox);

impl VirtualMachine {
    /// `name` is as for [`host::image`], with `+kernel` in it. The folder `files` becomes /work.
    pub fn new(name: &str, files: &Path) -> Self {
        let sandbox = Sandbox::new();
        let script = r#"
            inside() {
                podman --runtime runc run --rm --log-driver none --network none --ulimit nofile=1024:1024 \
                    --ulimit nproc=4096:4096 --volume "$FILES:/work:ro" "$IMAGE" sh -ec "$@"
            }
            inside 'cat /boot/vmlinuz-*' >kernel
            inside 'cat /boot/initrd.img-*' >initrd
            inside "$(cat "$STEPS/make-disk.sh")" sh "$(cat "$STEPS/install-agent.sh")" "$(cat "$AGENT")" >disk
            truncate --size 16G disk"#;
        let mut make = sandbox.shell(script);
        make.env("IMAGE", host::image(name)).env("FILES", files);
        make.env("STEPS", project("templates/verify/vm"));
        run(make.env("AGENT", project("tests/common/vm-agent.sh"))).ok();
        Self(sandbox)
    }

    /// Boots, runs a shell script in /work under `set -e`, and powers off.
    pub fn boot_and_run(&self, script: &str) -> Ran {
        let Self(sandbox) = self;
        sandbox.write("script", script);
        let boot = r#"
            truncate --size 1M script
            for port in stdout stderr status; do
                ports+=(-chardev "file,id=$port,path=$port" -device "virtserialport,chardev=$port,name=$port")
            done
            exec timeout 3600 qemu-system-x86_64 -machine q35 -accel tcg -cpu Nehalem -smp 2 -m 6G \
                -nodefaults -no-reboot -display none -serial file:console \
                -kernel kernel -initrd initrd \
                -append 'root=/dev/vda rw rootflags=noinit_itable console=ttyS0 quiet panic=-1 mitigations=off' \
                -drive file=disk,format=raw,if=virtio,cache=unsafe -drive file=script,format=raw,if=virtio \
                -device virtio-rng-pci -device virtio-serial-pci "${ports[@]}""#;
        run(sandbox.shell(boot).env("PATH", host::path_with_qemu())).ok();
        let status = sandbox.read("status");
        assert!(!status.is_empty(), "the script never ended:\n{}", sandbox.read("console"));
        Ran {
            command: script.to_owned(),
            code: status.trim().parse().ok(),
            stdout: sandbox.read("stdout"),
            stderr: sandbox.read("stderr"),
        }
    }
}
