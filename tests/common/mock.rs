//! A `podman` that a test can script, in front of the real one.

use std::process::Command;

use super::{Sandbox, host, path_with_kubesmith};

impl Sandbox {
    /// Puts a `podman` first on the command's PATH that logs each call, then runs `script`, then the real one.
    /// A script that always exits needs no real one.
    pub fn mock_podman(&self, command: &mut Command, script: &str) {
        let real = self.sh("command -v podman || echo false").ok();
        let log = self.path("podman.log");
        let lines = [
            &format!("#!/bin/bash\nreal={real}echo \"$*\" >>{log:?}"),
            r#"[ "$1" != --runtime ] || shift 2"#,
            script,
            r#"exec $real --runtime runc "$@""#,
        ];
        self.write("mock/podman", lines.join("\n"));
        self.sh("chmod +x mock/podman").ok();
        command.env("PATH", format!("{}:{}", self.path("mock").display(), path_with_kubesmith()));
    }

    /// Answers the command's pulls from what is at hand: see registry.sh.
    pub fn mock_registry(&self, command: &mut Command, debian: &str, rpm: &str) {
        self.mock_podman(command, include_str!("registry.sh"));
        command.env("DEBIAN_HOST", host::image(debian)).env("RPM_HOST", host::image(rpm));
        command.env("PULLED", self.path("pulled"));
        // Should Podman fail, there is no Docker to fall back on.
        command.env("DOCKER_HOST", format!("unix://{}", self.path("docker.sock").display()));
        command.env_remove("DOCKER_CONTEXT");
    }
}
