//! The node contract, one scenario a row.

mod aftermath;
mod arguments;
mod install;
mod lifecycle;
pub mod light;
mod mishaps;
mod node;
mod power_cut;
mod start;
pub mod trial;

use super::outcome::{Check, Stop};
use trial::Trial;

pub struct Scenario {
    pub name: &'static str,
    pub run: fn(&Trial) -> Check,
    pub bytes: Bytes,
    /// For any fault that its steps have no remedy of their own for.
    pub remedy: &'static str,
}

/// What a scenario must install.
#[derive(PartialEq, Eq)]
pub enum Bytes {
    Published,
    /// It runs no large program, so [`light`] copies will do.
    Light,
}

pub const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "install",
        run: install::install,
        bytes: Bytes::Published,
        remedy: "Package binaries of the version and architecture that the package names, built for \
            this distro's glibc.",
    },
    Scenario {
        name: "enabled",
        run: install::enabled,
        bytes: Bytes::Light,
        remedy: "Ship a preset that enables the unit, and run `systemctl preset` on a fresh install.",
    },
    Scenario {
        name: "not-started",
        run: install::not_started,
        bytes: Bytes::Light,
        remedy: "Do not start the unit from a script: kubeadm or the next boot will.",
    },
    Scenario {
        name: "quiet-until-configured",
        run: start::quiet_until_configured,
        bytes: Bytes::Light,
        remedy: "Give the unit `ConditionPathExists=|/var/lib/kubelet/config.yaml`.",
    },
    Scenario {
        name: "starts-after-reboot",
        run: start::starts_after_reboot,
        bytes: Bytes::Light,
        remedy: "Enable the unit on install, and let config.yaml alone start it: `kubeadm join` \
            starts kubelet before kubelet.conf exists.",
    },
    Scenario {
        name: "env-file",
        run: start::env_file,
        bytes: Bytes::Light,
        remedy: "Read this distro's environment file in the unit and in kubeadm's drop-in, and end \
            each ExecStart with $KUBELET_EXTRA_ARGS.",
    },
    Scenario {
        name: "env-file-first",
        run: install::env_file_first,
        bytes: Bytes::Light,
        remedy: "Make the environment file a conffile, or config(noreplace), and keep scripts from writing to it.",
    },
    Scenario {
        name: "upgrade",
        run: lifecycle::upgrade,
        bytes: Bytes::Published,
        remedy: "On an upgrade, scripts should reload systemd and do no more: no restart, enable, unmask or preset.",
    },
    Scenario {
        name: "admin-preset",
        run: install::admin_preset,
        bytes: Bytes::Light,
        remedy: "Run `systemctl preset`, not `systemctl enable`, and give the vendor's preset a number above 10.",
    },
    Scenario {
        name: "own-drop-in",
        run: start::own_drop_in,
        bytes: Bytes::Light,
        remedy: "Make every start condition a triggering one (`=|`), and add \
            `ConditionPathExistsGlob=|/etc/systemd/system/kubelet.service.d/*.conf`.",
    },
    Scenario {
        name: "image-build",
        run: install::image_build,
        bytes: Bytes::Light,
        remedy: "Run `systemctl preset` whenever systemctl exists: it needs no running systemd.",
    },
    Scenario {
        name: "remove",
        run: lifecycle::remove,
        bytes: Bytes::Light,
        remedy: "Stop and disable the unit before removal, and delete on purge whatever the scripts made.",
    },
    Scenario {
        name: "data-safe",
        run: lifecycle::data_safe,
        bytes: Bytes::Light,
        remedy: "Never delete in these folders from a script. dpkg and rpm delete a symlink in \
            place of a folder that the package owns, so note it before removal and restore it after.",
    },
    Scenario {
        name: "interrupted-install",
        run: mishaps::interrupted_install,
        bytes: Bytes::Light,
        remedy: "After a kill, dpkg and rpm call the next try an upgrade. Note a first install in a \
            file before unpacking, and delete the note once the preset is applied.",
    },
    Scenario {
        name: "other-root",
        run: mishaps::other_root,
        bytes: Bytes::Light,
        remedy: "Put $DPKG_ROOT before every path in a deb's scripts, give it to systemctl as --root, \
            and stop, start or reload nothing while it is set.",
    },
    Scenario {
        name: "accepts-arguments",
        run: arguments::accepts_arguments,
        bytes: Bytes::Published,
        remedy: "Delete or correct what kubelet names. `kubesmith lint` gives its file and line.",
    },
];

/// Only a virtual machine can run it.
pub const POWER_CUT: Scenario = Scenario {
    name: "power-cut",
    run: power_cut::power_cut,
    bytes: Bytes::Published,
    remedy: "Never rewrite the admin's file in place, or copy it and delete the original. Rename it, or \
        `sync` the copy before it takes the original's place.",
};

/// The reason that a setting of the build rules a scenario out.
fn contradicted(setting: &str, consequence: &str) -> Stop {
    Stop::NotApplicable(format!("{setting} {consequence}"))
}
