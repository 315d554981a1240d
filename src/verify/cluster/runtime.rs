//! containerd on a host: the distro's with a config of ours, or kube-containerd with its own.

use minijinja::context;
use toml::{Table, Value};

use super::loaded::Loaded;
use super::member::Member;
use super::{render, template};
use crate::base::error::Error;
use crate::base::escape::shell_word;
use crate::format::toml_tree;
use crate::node::runtime::CONTAINERD_CONFIG;
use crate::verify::outcome::Check;

pub const RUNTIME_PACKAGE: &str = "kube-containerd";
const PACKAGED_COPY: &str = "/kubesmith/packaged-containerd.toml";

impl Member<'_> {
    pub fn has_packaged_runtime(&self) -> bool {
        self.edition.packages.iter().any(|it| it.recipe_name() == RUNTIME_PACKAGE)
    }

    pub fn start_runtime(&self) -> Check {
        let restart = format!("systemctl restart containerd && {}", self.with_path("ctr version"));
        if self.has_packaged_runtime() {
            return self.expect("containerd starts", &restart).map(drop);
        }
        // The distro's is no part of what is tested, so its failure is the machine's.
        let output = self.try_run(&format!("systemctl enable containerd; {restart}"))?;
        if output.success() {
            return Ok(());
        }
        let message =
            format!("containerd does not start on the {}: {}", self.name, output.summary());
        Err(Error::machine(message).into())
    }

    pub fn configure_runtime(&self, images: &Loaded) -> Check {
        let config = if self.has_packaged_runtime() {
            self.adapted_config(images)?
        } else {
            let variables =
                context! { pause_image => &images.pause, in_container => !self.has_own_kernel() };
            render(template!("containerd.toml.j2"), variables)?
        };
        self.write(CONTAINERD_CONFIG, &config)?;
        self.start_runtime()
    }

    /// Undoes our edit, so that an upgrade brings its own config.
    pub fn restore_runtime_config(&self) -> Check {
        self.run(&format!("[ ! -e {PACKAGED_COPY} ] || mv {PACKAGED_COPY} {CONTAINERD_CONFIG}"))
            .map(drop)
    }

    /// The packaged one, changed only as far as a host with no registry, or a container, demands.
    fn adapted_config(&self, images: &Loaded) -> Check<String> {
        let command = format!("cp -p {CONTAINERD_CONFIG} {PACKAGED_COPY}; cat {CONTAINERD_CONFIG}");
        let expected = format!("{RUNTIME_PACKAGE} has a sound {CONTAINERD_CONFIG}");
        let unsound = |seen: &str| self.fault(&expected, seen, &command);
        let text = self.expect(&expected, &command)?;
        // The parser below has no limit on depth.
        toml_tree::parse(&text).map_err(|error| unsound(&error.message))?;
        let mut config: Table =
            text.parse().map_err(|error: toml::de::Error| unsound(error.message()))?;
        let (runtime, pause): (_, &[_]) = match config.get("version").and_then(Value::as_integer) {
            Some(3..) => (
                "io.containerd.cri.v1.runtime",
                &["io.containerd.cri.v1.images", "pinned_images", "sandbox"],
            ),
            Some(2) => {
                ("io.containerd.grpc.v1.cri", &["io.containerd.grpc.v1.cri", "sandbox_image"])
            }
            _ => ("cri", &["cri", "sandbox_image"]),
        };
        // A container may not lower an OOM score, nor load a profile into the machine's kernel.
        if !self.has_own_kernel() {
            for key in ["restrict_oom_score_adj", "disable_apparmor"] {
                *plugin_setting(&mut config, &[runtime, key]).ok_or_else(|| unsound(key))? =
                    true.into();
            }
        }
        let pause = plugin_setting(&mut config, pause).ok_or_else(|| unsound("its pause image"))?;
        match pause.as_str() {
            Some(named) if named == images.pause => {}
            // The packager may have a registry of their own.
            Some(named) => {
                let [have, want] = [&images.pause, named].map(shell_word);
                let tag = self
                    .with_path(&format!("ctr --namespace k8s.io images tag --force {have} {want}"));
                self.expect(&format!("the pause image can be called {named}"), &tag)?;
            }
            None => *pause = images.pause.clone().into(),
        }
        Ok(config.to_string())
    }
}

/// It makes what is missing. `None` if something on the way is no table.
fn plugin_setting<'a>(config: &'a mut Table, path: &[&str]) -> Option<&'a mut Value> {
    let plugins = config.entry("plugins").or_insert(Table::new().into());
    path.iter().try_fold(plugins, |value, key| {
        Some(value.as_table_mut()?.entry(*key).or_insert(Table::new().into()))
    })
}
