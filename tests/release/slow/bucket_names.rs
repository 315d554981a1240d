//! Names that a URL treats specially, on their way through a bucket to a node.

use super::s3::Server;
use crate::common::host::Host;
use crate::common::project;

/// Unescapes a request's path as S3 does, for the few characters that this test has.
const AS_S3: &str =
    r#"sed -i '/^echo/a path=$(echo "$path" | sed "s/+/ /g; s/%2B/+/gi; s/%3A/:/gi")' /serve.sh"#;

#[test]
fn zypper_gets_an_rpm_with_a_plus_from_a_deep_channel_with_colons() {
    let server = Server::start();
    server.publisher.write("plus.toml", "package.'tool++' = { version = '1', arch = 'all' }");
    server.publisher.key("rsa", "rsa2048 sign never");
    let bucket = "'s3://packages/a b+c' --key rsa.asc";
    let script = format!(
        "kubesmith build --config plus.toml --package tool++ --distro suse15,debian12 --out plus
         kubesmith repo plus --out {bucket} --channel testing
         kubesmith channel promote {bucket} --from testing --to isv:/core:/stable:/main
         kubesmith channel check 's3://packages/a b+c' --public-key rsa.pub
         rclone copy 's3:packages/a b+c' repo"
    );
    server.sh(&script).says(0, &["isv:/core:/stable:/main/suse15/rpm"]);

    let host = Host::boot("zypper");
    host.copy_in(server.publisher.path("repo"), "/srv/repo");
    host.copy_in(project("tests/release/slow/serve.sh"), "/serve.sh");
    host.run(AS_S3);
    host.run("systemd-run socat TCP-LISTEN:8080,bind=127.0.0.1,reuseaddr,fork EXEC:/serve.sh");
    host.eventually("socat /dev/null TCP:127.0.0.1:8080");
    let path = "repo/isv:/core:/stable:/main/suse15/rpm";
    host.run(&format!(
        "rpm --import /srv/{path}/repodata/repomd.xml.key
         zypper --non-interactive addrepo http://127.0.0.1:8080/{path} ours
         zypper --non-interactive install tool++"
    ));
    let requests = host.run("cat /var/log/requests");
    assert!(requests.contains("/tool++-1"), "zypper now escapes a plus: {requests}");

    let remove = format!(
        "kubesmith repo --out {bucket} --remove tool++=1 >&2; rclone lsf -R s3:packages | awk /tool/"
    );
    assert_eq!(server.sh(&remove).ok(), "");
}
