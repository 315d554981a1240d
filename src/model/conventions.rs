//! What differs in the bytes that each release of kubesmith writes from the same settings.
//!
//! A manifest carries its templates, recipes and distros, so only what code decides is listed here.

use super::Priority;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Conventions {
    /// Those of 0.1.0.
    First,
    /// Those of 0.2.0.
    Second,
    #[default]
    Current,
}

impl Conventions {
    /// `None` for a version of kubesmith that this one does not know.
    pub fn of(kubesmith: &str) -> Option<Self> {
        match kubesmith {
            "0.1.0" => Some(Self::First),
            "0.2.0" => Some(Self::Second),
            env!("CARGO_PKG_VERSION") => Some(Self::Current),
            _ => None,
        }
    }

    /// Whether the release field is spelled so that dpkg and rpm order it alike.
    pub fn orders_releases(self) -> bool {
        self != Self::First
    }

    /// Whether an rpm owns the folders above its files, and tmpfiles makes those in /var.
    pub fn tends_folders(self) -> bool {
        self != Self::First
    }

    /// Whether a deb's bound with no revision covers every revision, as an rpm's does.
    pub fn widens_bounds(self) -> bool {
        self != Self::First
    }

    /// Whether an SBOM gives Kubernetes' staging modules the versions that they are published under.
    pub fn versions_staging_modules(self) -> bool {
        self != Self::First
    }

    /// Whether `[vars]` is refused the names of the variables that came after the first ones.
    pub fn reserves_all_variables(self) -> bool {
        self == Self::Current
    }

    /// Whether a `content` or a template that holds a private key is closed to other users by default.
    pub fn guards_private_keys(self) -> bool {
        self == Self::Current
    }

    /// Whether an rpm lists no shared folders for an rpm that would fail to make them.
    pub fn spares_old_rpm_ghosts(self) -> bool {
        self == Self::Current
    }

    /// The rank that kube-repo gives an rpm repository.
    pub fn priority(self) -> Priority {
        match self {
            Self::First | Self::Second => Priority::UNRECORDED,
            Self::Current => Priority::CURRENT,
        }
    }

    /// Whether a package with a service tells needrestart to leave it running.
    pub fn minds_needrestart(self) -> bool {
        self == Self::Current
    }

    /// Whether a package's licence covers the C libraries that its binaries hold.
    pub fn names_linked_libraries(self) -> bool {
        self == Self::Current
    }

    pub fn has_posttrans(self) -> bool {
        self != Self::First
    }

    /// Whether a version among the linker's flags counts as stamped.
    pub fn reads_linker_flags(self) -> bool {
        self != Self::First
    }
}
