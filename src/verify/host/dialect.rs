//! The command line of each package manager.

use crate::model::PackageManager;

/// How one package manager is told to work with no repository and no question.
pub struct Dialect {
    pub program: &'static str,
    pub flags: &'static str,
    pub install: &'static str,
    /// For a version that is already installed.
    pub reinstall: &'static str,
    pub remove: &'static str,
}

pub fn dialect(manager: PackageManager) -> Dialect {
    let yum_like = |program| Dialect {
        program,
        flags: "-y --disablerepo='*' --nogpgcheck",
        install: "install",
        reinstall: "reinstall",
        remove: "remove",
    };
    match manager {
        PackageManager::Apt => Dialect {
            program: "apt-get",
            // An image's own dpkg settings must not answer a conffile question, or leave files out.
            flags: "-y -o Dpkg::Options::=--refuse-confold,confdef,confnew -o \
                'Dpkg::Options::=--path-include=*'",
            install: "install --no-install-recommends --allow-downgrades",
            reinstall: "install --no-install-recommends --reinstall",
            remove: "remove",
        },
        PackageManager::Zypper => Dialect {
            program: "zypper",
            flags: "--non-interactive --no-remote --no-refresh --no-gpg-checks",
            install: "install --no-recommends --oldpackage",
            reinstall: "install --no-recommends --force",
            remove: "remove",
        },
        PackageManager::Dnf => Dialect {
            // On a host with no repository, dnf 5 refuses each flag that is about all of them.
            flags: "-y --setopt=reposdir=/dev/null --setopt=localpkg_gpgcheck=0",
            ..yum_like("dnf")
        },
        PackageManager::Yum => yum_like("yum"),
        PackageManager::Tdnf => yum_like("tdnf"),
    }
}

pub fn program(manager: PackageManager) -> &'static str {
    dialect(manager).program
}
