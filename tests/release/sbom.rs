use serde_json::Value;

use crate::common::elf::Elf;
use crate::common::{Ran, Sandbox, conda_env, run};

const VALIDATE: &str = "
import sys
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
sys.exit(JsonStrictValidator(SchemaVersion.V1_6).validate_str(sys.argv[1]))";

fn with_kubelet(arch: &'static str) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut kubelet = Elf::kubernetes("kubelet", "v1.34.3").arch(arch);
    kubelet.go_build_info += "dep\texample.org/old\tv2.0.0+incompatible\th1:c3Vt\n";
    sandbox.write("bin/kubelet", kubelet.bytes());
    sandbox.write("kubesmith.toml", "vendor = 'A \"B\" & C'");
    sandbox
}

#[test]
fn is_the_same_whatever_the_distro_folder_or_clock() {
    let (one, other) = (with_kubelet("amd64"), with_kubelet("amd64"));
    one.kubesmith("build --binaries bin --distro debian12").ok();
    other.sh("TZ=Asia/Tokyo faketime 2040-01-01 kubesmith build --binaries bin --distro el9").ok();
    assert!(
        !one.files("dist/sbom").is_empty() && one.files("dist/sbom") == other.files("dist/sbom")
    );
}

/// Needs CycloneDX's library, from conda-forge.
mod slow {
    use super::*;

    /// Against the schema that CycloneDX's own library carries.
    fn validate(sandbox: &Sandbox, sbom: &Value) -> Ran {
        let python = conda_env(&["cyclonedx-python-lib", "jsonschema"]).join("bin/python");
        run(sandbox.command(python).args(["-c", VALIDATE, &sbom.to_string()]))
    }

    #[test]
    fn is_valid_cyclonedx_and_lists_the_binary_with_its_modules() {
        let sandbox = with_kubelet("arm64");
        sandbox.kubesmith("build --binaries bin").ok();
        let files = sandbox.files("dist/sbom");
        assert_eq!(files.len(), 1);
        let mut sbom: Value = serde_json::from_slice(files.values().next().unwrap()).unwrap();
        validate(&sandbox, &sbom).ok();

        assert_eq!(sbom["metadata"]["component"]["purl"], "pkg:generic/kubelet@1.34.3?arch=arm64");
        let [binary, modules @ ..] = &sbom["components"].as_array().unwrap()[..] else {
            panic!("{sbom}")
        };
        assert_eq!(binary["hashes"][0]["content"], sandbox.sh("sha256sum bin/kubelet").ok()[..64]);
        let purls: Value = modules.iter().map(|module| module["purl"].clone()).collect();
        assert_eq!(sbom["dependencies"][0]["dependsOn"], purls);
        for purl in [
            "example.org/old@v2.0.0%2Bincompatible",
            "github.com/spf13/cobra@v1.9.1",
            "k8s.io/kubernetes@v1.34.3",
            "stdlib@1.",
        ] {
            assert!(purls.to_string().contains(&format!("pkg:golang/{purl}")), "{purls}");
        }

        sbom["components"][0]["type"] = "nonsense".into();
        validate(&sandbox, &sbom).says(1, &["nonsense"]);
    }

    #[test]
    fn staging_modules_have_their_published_versions_and_a_licence_its_text() {
        let sandbox = Sandbox::new();
        let mut kubelet = Elf::kubernetes("kubelet", "v1.35.0-rc.1");
        kubelet.go_build_info += "dep\tk8s.io/api\tv0.0.0\n=>\t./staging/src/k8s.io/api\t(devel)\t\ndep\tk8s.io/cri-api\t(devel)\t\n";
        kubelet.go_build_info +=
            "dep\tk8s.io/utils\tv0.0.0-2025\th1:c3Vt\ndep\texample.org/local\t(devel)\t\n";
        sandbox.write("bin/kubelet", kubelet.bytes());
        sandbox.write("COPYING", "Do as you like.\r\n");
        sandbox.write(
            "kubesmith.toml",
            "package.kubelet = { license = 'LicenseRef-Own', license-file = 'COPYING' }",
        );
        sandbox.kubesmith("build --binaries bin --distro debian12,el9").ok();
        let sbom = sandbox.json("dist/sbom/kubelet_1.35.0~rc.1-1_amd64.cdx.json");
        validate(&sandbox, &sbom).ok();
        for purl in [
            "k8s.io/api@v0.35.0-rc.1\"",
            "k8s.io/cri-api@v0.35.0-rc.1\"",
            "k8s.io/utils@v0.0.0-2025\"",
            "example.org/local\"",
        ] {
            assert!(sbom.to_string().contains(purl), "{purl}");
        }
        assert_eq!(
            sbom["metadata"]["component"]["licenses"][0]["license"]["text"]["content"],
            "Do as you like.\n"
        );
        let shipped = "dpkg-deb --fsys-tarfile dist/debian12/*.deb | tar -xO ./usr/share/doc/kubelet/copyright | tail -n 1
            rpm2cpio dist/el9/*.rpm | cpio --quiet -i --to-stdout \".$(rpm -qpL dist/el9/*.rpm)\"";
        assert_eq!(sandbox.sh(shipped).ok(), "Do as you like.\n".repeat(2));
        sandbox.sh("rm COPYING; kubesmith reproduce dist --binaries bin").ok();
        sandbox.kubesmith("build --binaries bin").says(2, &["COPYING", "kubesmith.toml:1"]);
    }
}
