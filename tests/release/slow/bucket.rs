//! Publishing straight to a bucket, judged from what rclone fetches.

use super::s3::{Fate, Server, is_write, target};
use crate::common::manual::commands;
use crate::publisher::{DEB, RPM};

pub const PUBLISH: &str = "kubesmith repo --key key.asc --out s3://packages/k8s";
pub const CHECK: &str = "kubesmith channel check s3://packages/k8s";

pub fn published() -> Server {
    let server = Server::start();
    server.publisher.build_whole("1.34.3", "");
    server.sh(&format!("{PUBLISH} dist -v")).ok();
    server
}

#[test]
fn a_bucket_serves_as_a_folder_does() {
    let server = published();
    server.publisher.build_whole("1.34.4", "--revision 1.1");
    server.publisher.key("new", "ed25519 sign never");
    let shown: [_; 2] = commands("docs/buckets.md");
    server.sh(&shown.join("\n").replace("s3://packages/kubernetes", "s3://packages/k8s")).ok();
    assert_eq!(server.versions("k8s", "key"), ["1.34.3 1.34.4", "1.34.3 1.34.4"].map(String::from));
    let script = format!(
        "kubesmith channel promote s3://packages/k8s --key key.asc --from v1.34 --to stable/v1.34
         kubesmith channel prune s3://packages/k8s --key key.asc --keep 1 --channel stable/v1.34
         kubesmith repo --out s3://packages/k8s --key new.asc --resign --old-key key.pub; {CHECK} --public-key new.pub
         kubesmith repo --out s3://packages/k8s --key new.asc --remove kubelet=1.34.4; {CHECK}
         rclone copy s3:packages/k8s copy; kubesmith channel check copy; find copy -name '*1.34.4*' | (! grep pool)
         rclone lsjson --metadata s3:packages/k8s/v1.34/debian12/deb | grep -E '\"(InRelease|{DEB})\"'"
    );
    server.sh(&script).says(
        0,
        &[
            "2 pruned",
            "\"cache-control\":\"no-cache\"",
            "immutable",
            "application/vnd.debian.binary-package",
        ],
    );
    // A cache may hold an rpm for ever, so new signatures go under a new path.
    server.sh(&format!("cmp repo/v1.34/el9/rpm/{RPM} copy/v1.34/el9/rpm/{RPM}; rpms_signed_by new.pub copy/v1.34/el9/rpm/pool/*/{RPM}")).ok();
}

#[test]
fn adding_a_package_moves_that_package_and_the_indexes() {
    let server = published();
    let recipes = (0..250).map(|it| format!("package.p{it} = {{ version = '1', arch = 'all' }}\n"));
    let names = Vec::from_iter((0..250).map(|it| format!("p{it}"))).join(",");
    server.publisher.write("many.toml", String::from_iter(recipes));
    server.publisher.build("1.34.4", "--out next --distro debian12");
    // Uploaded by another tool, as the repositories of 0.1.0 were.
    let many = format!(
        "kubesmith build --config many.toml --package {names} --distro debian12 --compression gzip:1 --out many >/dev/null
         kubesmith repo many --channel v1.34 --key key.asc --out local; rclone copy --transfers 8 local s3:packages/big"
    );
    server.sh(&many).ok();
    let log = server.record();
    let add = "kubesmith repo next --key key.asc --out s3://packages/big --allow uninstallable";
    server.sh(add).says(0, &["251 packages"]);
    let requests = std::mem::take(&mut *log.lock().unwrap());
    let paths = Vec::from_iter(requests.iter().map(|it| target(it)));
    assert!(
        paths.len() < 50
            && paths.iter().all(|it| !it.ends_with(".deb") || it.contains("kubelet_1.34.4")),
        "{paths:#?}"
    );
    let puts = |name: &str| {
        paths.iter().position(|it| it.starts_with("put") && it.contains(name)).unwrap()
    };
    assert!(puts("kubelet_1.34.4").max(puts("by-hash")) < puts("inrelease"));
    assert!(!requests.iter().any(|it| it.contains("x-amz-acl")));

    server.sh(add).says(0, &["1 already there"]);
    assert!(!log.lock().unwrap().iter().any(|it| is_write(it)));
    server.sh("kubesmith channel list s3://packages | grep -c ^big/v1.34").says(0, &["251"]);
}

#[test]
fn what_may_be_retried_is() {
    let server = published();
    server.publisher.build("1.34.4", "--out next");
    let mut seen = std::collections::BTreeSet::new();
    server.relay_by(move |head| match target(head) {
        line if !["kubelet", "catalog.json", "inrelease"].iter().any(|it| line.contains(it)) => {
            Fate::Pass
        }
        line if !seen.insert(line.to_owned()) => Fate::Pass,
        line if line.starts_with("put") => Fate::Lose,
        _ => Fate::Answer(503),
    });
    server.sh(&format!("{PUBLISH} next; {CHECK}")).says(0, &["trying again", "1 added"]);
    server.relay_by(|_| Fate::Answer(500));
    server.sh(CHECK).says(3, &["after 4 attempts"]);
}

#[test]
fn a_store_with_no_conditions_and_no_batches_serves_a_lone_run() {
    let server = published();
    for (old, new, status) in [("1.34.3", "1.34.4", 501), ("1.34.4", "1.34.5", 200)] {
        server.publisher.build(new, &format!("--out {new}"));
        server.relay_by(move |head| match head {
            _ if head.contains("\nif-") => Fate::Answer(status),
            _ if head.starts_with("post") => Fate::Answer(501),
            _ => Fate::Pass,
        });
        let script = format!(
            "{PUBLISH} {new} --remove kubelet={old}; {CHECK}; rclone lsf -R s3:packages | (! grep kubelet.{old})"
        );
        server.sh(&script).says(0, &["lacks conditional writes", "1 added"]);
    }
}

#[test]
fn a_file_that_a_batch_did_not_delete_fails_the_run() {
    let server = published();
    let report = "<DeleteResult><Error><Key>k8s/kubelet</Key><Code>AccessDenied</Code><Message/></Error></DeleteResult>";
    server.relay_by(
        |head| if head.starts_with("post") { Fate::Document(report) } else { Fate::Pass },
    );
    let remove = format!("{PUBLISH} --remove kubelet=1.34.3");
    server.sh(&remove).says(3, &["did not delete k8s/kubelet: AccessDenied"]);
    let log = server.record();
    server.sh(&format!("{remove}; rclone lsf -R s3:packages | (! grep kubelet.1.34.3)")).ok();
    assert_eq!(log.lock().unwrap().iter().filter(|head| head.starts_with("post")).count(), 1);
}

#[test]
fn a_machine_whose_clock_is_wrong_goes_by_the_stores_and_says_so() {
    let server = published();
    server.publisher.build("1.34.4", "--out next");
    server.sh(&format!("faketime -f +2d {PUBLISH} next")).says(0, &["minutes from the store's"]);
}

#[test]
fn a_refusal_names_its_cause_and_no_credential() {
    let server = Server::start();
    for (prefix, code, cause) in [
        ("AWS_SECRET_ACCESS_KEY=wrong", 2, "SignatureDoesNotMatch"),
        ("AWS_SESSION_TOKEN=test-secret-key", 2, "the store answered 403"),
        ("AWS_ACCESS_KEY_ID=", 2, "needs AWS_ACCESS_KEY_ID"),
        ("AWS_ENDPOINT_URL=test-secret-key", 2, "http or https URL"),
    ] {
        server.sh(&format!("{prefix} {PUBLISH} dist -v")).says(code, &[cause]);
    }
    server.sh("kubesmith repo dist --out s3://other/k8s").says(2, &["NoSuchBucket"]);
    server
        .sh("kubesmith repo dist --out s3://test-key-id:test-secret-key@packages")
        .says(2, &["no credentials"]);
    server
        .sh(&format!("{PUBLISH} dist --dry-run --allow uninstallable; {CHECK}"))
        .says(2, &["would be added", "holds no repository"]);
}

#[test]
fn a_promotion_is_copied_inside_the_store_and_only_if_it_is_whole() {
    let server = published();
    let promote = |to: &str| {
        format!(
            "kubesmith channel promote s3://packages/k8s --key key.asc --from v1.34 --to {to}/v1.34"
        )
    };
    let log = server.record();
    server.sh(&promote("stable")).says(0, &["2 added"]);
    let requests = log.lock().unwrap().clone();
    let is_package = |head: &&String| [".deb", ".rpm"].iter().any(|it| target(head).ends_with(it));
    let moves =
        Vec::from_iter(requests.iter().filter(is_package).filter(|it| !it.starts_with("head")));
    assert_eq!(moves.len(), 4);
    assert!(moves.iter().all(|head| head.contains("\nx-amz-copy-source:")), "{moves:#?}");
    server.sh(CHECK).ok();

    let failure = "<Error><Code>InternalError</Code></Error>";
    server.relay_by(|head| {
        if head.contains("\nx-amz-copy-source:") { Fate::Document(failure) } else { Fate::Pass }
    });
    server.sh(&promote("next")).says(3, &["the store answered InternalError"]);
    server.relay_by(|_| Fate::Pass);
    server.sh(&format!("rclone copyto key.pub s3:packages/k8s/v1.34/debian12/deb/{DEB}")).ok();
    server.sh(&promote("next")).says(2, &[DEB, "no longer matches what was published"]);
    server.sh("kubesmith channel list s3://packages/k8s | (! grep next)").ok();
}
