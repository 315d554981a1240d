//! Each file's in-toto statement, judged by in-toto's own libraries and by gpg.

use std::process::Command;

use crate::common::{Ran, project, run};
use crate::mirror::{JUST_KUBELET, Mirror};
use crate::publisher::{DEB, Publisher, RPM};
use crate::repo::{DEBS, PUBLISH, RPMS};

#[test]
fn a_statement_follows_its_package_when_that_is_kept_or_replaced() {
    let publisher = Publisher::new();
    publisher.kubesmith("sign dist --key key.asc").ok();
    let before = publisher.files("dist/provenance");
    publisher.write("kubesmith.toml", "package.kubectl.summary = 'Other'");
    publisher.build("1.34.3", "");
    assert!(publisher.files("dist/provenance") == before);
    publisher.build("1.34.3", "--compression gzip");
    assert!(publisher.files("dist/provenance").keys().all(|it| it.ends_with(".intoto.json")));
    publisher.kubesmith("reproduce dist --binaries bin-1.34.3").ok();
}

#[test]
fn a_download_is_named_by_its_official_url_and_never_by_the_mirror() {
    let mirror = Mirror::new();
    mirror.kubesmith(&format!("build {JUST_KUBELET} --distro el9")).ok();
    let statement = mirror.sandbox.read(&format!("dist/provenance/el9/{RPM}.intoto.json"));
    assert!(statement.contains("\"https://dl.k8s.io/release/v1.34.3/bin/linux/amd64/kubelet\""));
    assert!(!statement.contains("127.0.0.1") && !statement.contains("localhost"), "{statement}");
}

/// Needs in-toto's libraries, from PyPI.
mod slow {
    use super::*;

    fn verify(publisher: &Publisher, envelope: &str, file: &str, key: &str) -> Ran {
        let libraries = ["securesystemslib==1.3.1", "in-toto-attestation==0.9.3"];
        let python = run(Command::new(project("scripts/python-env")).args(libraries)).ok();
        let reader = project("tests/release/read_envelope.py");
        publisher.sh(&format!(
            "{} {} {envelope} {file}; signed_by {key}.pub signed signed.sig",
            python.trim(),
            reader.display()
        ))
    }

    #[test]
    fn sign_wraps_a_statement_about_the_signed_file_which_reproduce_checks() {
        let publisher = Publisher::new();
        let [statement, envelope] =
            ["intoto", "dsse"].map(|it| format!("dist/provenance/el9/{RPM}.{it}.json"));
        let input =
            &publisher.json(&statement)["predicate"]["buildDefinition"]["resolvedDependencies"][0];
        assert_eq!(
            input["digest"]["sha256"],
            publisher.sh("sha256sum bin-1.34.3/kubelet").ok()[..64]
        );
        assert_eq!(input["annotations"]["origin"], "local");
        assert!(!publisher.read(&statement).contains("bin-1.34.3"));

        publisher.kubesmith("sign dist --key key.asc").ok();
        let (rpm, signed) = (format!("dist/el9/{RPM}"), publisher.files("dist"));
        verify(&publisher, &envelope, &rpm, "key").ok();
        verify(&publisher, &envelope, &format!("dist/debian12/{DEB}"), "key")
            .says(1, &["another file"]);
        publisher.build("1.34.3", "");
        publisher.kubesmith("sign dist --key key.asc").ok();
        assert!(publisher.files("dist") == signed);
        let reproduce = "reproduce dist --binaries bin-1.34.3";
        publisher.kubesmith(reproduce).ok();

        let mut forged = publisher.json(&envelope);
        forged["payload"] =
            publisher.sh(&format!("sed s/local/LOCAL/ {statement} | base64 -w0")).ok().into();
        publisher.write(&envelope, forged.to_string());
        verify(&publisher, &envelope, &rpm, "key").says(1, &["BAD signature"]);
        publisher.kubesmith(reproduce).says(1, &["intoto.json"]);
        publisher.sh(&format!("rm {envelope}; sed -i s/local/LOCAL/ {statement}")).ok();
        publisher.kubesmith(reproduce).says(1, &["intoto.json"]);
        publisher.refuses("dist", "sign dist --key key.asc", &["no longer matches"]);
    }

    #[test]
    fn repo_publishes_the_records_and_keeps_them_true() {
        let publisher = Publisher::new();
        publisher.key("new", "ed25519 sign never");
        for (command, key) in [
            (format!("{PUBLISH} dist"), "key"),
            ("repo --out repo --key new.asc --resign --old-key key.pub".to_owned(), "new"),
        ] {
            publisher.kubesmith(&command).ok();
            for (folder, name) in [(DEBS, DEB), (RPMS, RPM)] {
                verify(
                    &publisher,
                    &format!("{folder}/provenance/{name}.dsse.json"),
                    &format!("{folder}/{name}"),
                    key,
                )
                .ok();
                publisher.sh(&format!("diff -r dist/sbom {folder}/sbom")).ok();
            }
        }
        publisher
            .kubesmith(
                "channel promote repo --key new.asc --from v1.34 --to stable --allow uninstallable",
            )
            .ok();
        publisher.sh(&format!("diff -r {RPMS}/provenance repo/stable/el9/rpm/provenance")).ok();
        publisher.kubesmith("reproduce dist --binaries bin-1.34.3 --against repo").ok();
    }
}
