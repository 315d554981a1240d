//! C libraries that a static binary holds, and whose licences therefore apply to its package.

use serde::Serialize;

use crate::model::{Blob, Package};

/// The copyright template sees each as one of `linked_libraries`.
#[derive(Serialize)]
pub struct Library {
    pub name: &'static str,
    /// Its SPDX id.
    license: &'static str,
    homepage: &'static str,
    /// Where every Debian system has the licence's text.
    debian_file: &'static str,
    #[serde(skip)]
    pub license_text: &'static str,
    /// The Go module that calls it through cgo.
    #[serde(skip)]
    go_module: &'static str,
}

const LIBRARIES: &[Library] = &[Library {
    name: "libseccomp",
    license: "LGPL-2.1-only",
    homepage: "https://github.com/seccomp/libseccomp",
    debian_file: "/usr/share/common-licenses/LGPL-2.1",
    license_text: include_str!("../../../pkg/LGPL-2.1.txt"),
    go_module: "github.com/seccomp/libseccomp-golang",
}];

impl Library {
    /// A binary that needs the node's glibc is taken to use the node's other libraries too.
    fn is_in(&self, binary: &Blob) -> bool {
        let is_static = binary.facts.as_ref().is_some_and(|facts| facts.glibc.is_none());
        let line = format!("\ndep\t{}\t", self.go_module);
        is_static && binary.go_build_info().is_some_and(|info| info.contains(&line))
    }
}

pub fn libraries(package: &Package) -> Vec<&'static Library> {
    let is_linked = |library: &&Library| package.blobs().any(|binary| library.is_in(binary));
    LIBRARIES.iter().filter(is_linked).collect()
}

/// The SPDX expression for a program under `own` that holds these libraries.
pub fn license(own: &str, libraries: &[&Library]) -> String {
    let mut whole = own.to_owned();
    for library in libraries {
        if whole == "NOASSERTION" || whole.contains(library.license) {
            continue;
        }
        // AND binds tighter than OR.
        if whole.contains(" OR ") {
            whole = format!("({whole})");
        }
        whole = format!("{whole} AND {}", library.license);
    }
    whole
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_librarys_license_joins_the_programs_once() {
        for (own, whole) in [
            ("Apache-2.0", "Apache-2.0 AND LGPL-2.1-only"),
            ("MIT OR Apache-2.0", "(MIT OR Apache-2.0) AND LGPL-2.1-only"),
            ("MIT AND LGPL-2.1-only", "MIT AND LGPL-2.1-only"),
            ("NOASSERTION", "NOASSERTION"),
        ] {
            assert_eq!(license(own, &[&LIBRARIES[0]]), whole);
        }
    }
}
