//! dpkg and rpm themselves, for the steps that an admin takes below apt and dnf.

use crate::model::Format;

/// The commands for one set of packages, which are on the host already.
pub struct Installer {
    format: Format,
    /// The program and its flags.
    tool: String,
    paths: String,
    names: String,
}

impl Installer {
    /// It runs no triggers, which are other packages' scripts, and keeps the admin's files unasked.
    /// Packages are signed after they are verified, so it asks for no signature.
    /// `paths` and `names` are as a shell takes them.
    pub fn new(format: Format, dpkg_flag: &str, paths: String, names: String) -> Self {
        let tool = match format {
            Format::Deb => format!("dpkg --no-triggers --force-confold {dpkg_flag}"),
            Format::Rpm => "rpm --notriggers --nosignature".to_owned(),
        };
        Self { format, tool, paths, names }
    }

    /// For a root that holds none of their dependencies.
    pub fn under(self, root: &str) -> Self {
        let flags = match self.format {
            Format::Deb => "--force-script-chrootless,depends",
            Format::Rpm => "--nodeps",
        };
        Self { tool: format!("{} --root={root} {flags}", self.tool), ..self }
    }

    pub fn install(&self) -> String {
        let Self { tool, paths, .. } = self;
        match self.format {
            Format::Deb => format!("{tool} --install {paths}"),
            Format::Rpm => format!("{tool} --upgrade --replacepkgs --oldpackage {paths}"),
        }
    }

    /// What an admin types after an install was cut short.
    pub fn repair(&self) -> String {
        let (Self { tool, names, .. }, install) = (self, self.install());
        match self.format {
            Format::Deb => format!(
                "{tool} --configure -a || true; \
                 if dpkg-query -W -f '${{Status}}\\n' {names} 2>&1 | grep -qvE '^install ok (installed|triggers-)'; \
                 then {install}; fi"
            ),
            Format::Rpm => install,
        }
    }

    /// What an admin types when files may be damaged too.
    pub fn repair_and_reinstall(&self) -> String {
        let install = self.install();
        match self.format {
            Format::Deb => format!("{} --configure -a || true; {install}", self.tool),
            Format::Rpm => install,
        }
    }

    pub fn purge(&self) -> String {
        let Self { tool, names, .. } = self;
        match self.format {
            Format::Deb => format!("{tool} --purge {names}"),
            Format::Rpm => format!("{tool} --erase {names}"),
        }
    }
}
