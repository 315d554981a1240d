//! What the integration tests share. Each test binary uses a part of it.
#![allow(dead_code, clippy::unwrap_used, clippy::print_stderr)]

pub mod abuse;
pub mod elf;
pub mod host;
pub mod manual;
mod mock;
pub mod tools;
pub mod vm;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use tools::{Ran, run};

pub const KUBESMITH: &str = env!("CARGO_BIN_EXE_kubesmith");

/// A path in the checkout.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A folder that outlives the checkout, as those of scripts/ do.
pub fn cache(name: &str) -> PathBuf {
    let chosen = std::env::var_os("XDG_CACHE_HOME").filter(|it| !it.is_empty());
    let root = chosen.map_or_else(|| std::env::home_dir().unwrap().join(".cache"), PathBuf::from);
    root.join("kubesmith-dev").join(name)
}

/// How many distros `--distro all` means, of one format or of both.
pub fn distro_count(format: Option<&str>) -> usize {
    let report = Sandbox::new().kubesmith("distros --json").json();
    let distros = report["distros"].as_array().unwrap().iter();
    let distros = distros.filter(|it| !it["id"].as_str().unwrap().starts_with("any-"));
    distros.filter(|it| format.is_none_or(|format| it["format"] == format)).count()
}

/// A cached conda-forge prefix with these packages.
pub fn conda_env(specs: &[&str]) -> PathBuf {
    run(Command::new(project("scripts/conda-env")).args(specs)).ok().trim().into()
}

/// Real kubelet, kubeadm and kubectl in bin/, and version 1.3.0 of the CNI plugins in lib/cni/.
pub fn real_binaries(version: &str) -> PathBuf {
    conda_env(&[
        &format!("kubernetes-node={version}"),
        &format!("kubernetes-client={version}"),
        "cni-plugins=1.3.0",
    ])
}

/// The flags of `build` for a real containerd and runc.
pub fn runtime_flags() -> String {
    let folder = run(&mut Command::new(project("scripts/runtime-binaries"))).ok();
    let versions = fs::read_to_string(format!("{}/flags", folder.trim())).unwrap();
    format!("--binaries {} {}", folder.trim(), versions.trim())
}

/// An empty folder to run commands in, removed on drop.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With tiny stand-ins for kubelet, kubeadm and kubectl 1.34.3 in bin/. They cannot be run.
    pub fn with_binaries() -> Self {
        let sandbox = Self::new();
        for name in ["kubelet", "kubeadm", "kubectl"] {
            sandbox.write(&format!("bin/{name}"), elf::Elf::kubernetes(name, "v1.34.3").bytes());
        }
        sandbox
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root().join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn json(&self, path: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// Every file under `folder`, by its path from there, with its bytes.
    pub fn files(&self, folder: &str) -> std::collections::BTreeMap<String, Vec<u8>> {
        let root = self.path(folder);
        let (mut files, mut pending) = (std::collections::BTreeMap::new(), vec![root.clone()]);
        while let Some(path) = pending.pop() {
            if path.is_dir() {
                pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            } else if path.is_file() {
                files.insert(
                    path.strip_prefix(&root).unwrap().display().to_string(),
                    fs::read(&path).unwrap(),
                );
            }
        }
        files
    }

    /// A program that runs here, with its own download cache.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.root())
            .env("XDG_CACHE_HOME", self.path(".cache"))
            .env_remove("SOURCE_DATE_EPOCH");
        command
    }

    /// Runs kubesmith with `args` split at spaces.
    pub fn kubesmith(&self, args: &str) -> Ran {
        run(self.command(KUBESMITH).args(args.split_whitespace()))
    }

    /// Runs a bash script, in which `kubesmith` is the tool under test.
    pub fn sh(&self, script: &str) -> Ran {
        run(&mut self.shell(script))
    }

    pub fn shell(&self, script: &str) -> Command {
        let mut command = self.command("bash");
        command.args(["-euo", "pipefail", "-c", script]).env("PATH", path_with_kubesmith());
        command
    }

    /// The same in the checkout, with the developer's caches. `make` is quiet, uses the tool under test,
    /// and builds into dist/ here.
    pub fn shell_in_checkout(&self, script: &str) -> Command {
        let mut command = self.shell(script);
        command.current_dir(project("")).env("OUT", self.path("dist")).env("KUBESMITH", KUBESMITH);
        command.env("MAKEFLAGS", "--silent --no-print-directory");
        command.env("XDG_CACHE_HOME", std::env::var_os("XDG_CACHE_HOME").unwrap_or_default());
        for choice in [
            "BINARIES",
            "DISTROS",
            "FLAGS",
            "HOSTS",
            "KUBERNETES_VERSION",
            "RUNTIME",
            "VERIFY_FLAGS",
        ] {
            command.env_remove(choice);
        }
        command
    }
}

fn path_with_kubesmith() -> String {
    let tool_folder = Path::new(KUBESMITH).parent().unwrap().display();
    format!("{tool_folder}:{}", std::env::var("PATH").unwrap())
}

/// The same cases on every run, and no files left in the checkout.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
