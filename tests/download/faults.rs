//! Servers that misbehave.

use crate::common::run;
use crate::mirror::*;
use crate::server::Reply;

/// Fails with `code` and `phrases` after `gets` requests for `path`, and leaves nothing behind.
#[track_caller]
fn refused(path: &str, reply: Reply, gets: usize, code: i32, phrases: &[&str]) {
    let mirror = Mirror::new();
    mirror.server.script(path, [reply]);
    let ran = mirror.kubesmith("lock --kubernetes-version 1.34 --package kubelet --arch amd64");
    ran.says(code, &[phrases, &[path]].concat());
    assert_eq!(mirror.server.gets(path), gets);
    assert_eq!(mirror.cached().len(), 0);
    assert!(!mirror.sandbox.path("kubesmith.lock").exists());
}

fn busy(status: u16) -> Reply {
    Reply::new(status, "Retry-After: 0\r\n", b"")
}

#[test]
fn a_missing_or_forbidden_file_is_bad_input_and_is_not_retried() {
    for path in [STABLE, KUBELET_SUM, KUBELET] {
        refused(path, Reply::status(404), 1, 2, &["404", "check the version"]);
    }
    refused(KUBELET_SUM, Reply::status(401), 1, 2, &["401", "credentials"]);
}

#[test]
fn a_missing_checksum_stops_the_run_before_any_large_transfer() {
    let mirror = Mirror::new();
    let ran = mirror.kubesmith("lock --kubernetes-version 1.34.3 --arch amd64 --cni-version 9.9.9");
    ran.says(2, &["cni-plugins-linux-amd64-v9.9.9.tgz.sha256", "cni-mirror"]);
    assert_eq!(mirror.server.gets(KUBELET), 0);
}

#[test]
fn a_passing_fault_is_retried() {
    let short = Reply::Raw(Reply::beginning(kubelet().len()));
    for fault in [Reply::status(500), Reply::status(429), busy(503), short, Reply::Raw(Vec::new())]
    {
        let mirror = Mirror::new();
        mirror.server.script(KUBELET, [fault, Reply::ok(kubelet())]);
        mirror.lock_kubelet().says(0, &["trying again"]);
        assert_eq!(mirror.cached().into_values().collect::<Vec<_>>(), [kubelet()]);
    }
}

#[test]
fn retries_are_bounded() {
    refused(KUBELET, busy(429), 4, 3, &["429", "after 4 attempts"]);
    refused(KUBELET_SUM, busy(500), 4, 3, &["500", "after 4 attempts"]);
}

#[test]
fn a_wrong_digest_is_refused() {
    let (seen, published) = (sha256(&other_kubelet()), sha256(&kubelet()));
    refused(KUBELET, Reply::ok(other_kubelet()), 1, 3, &[&seen, &published]);
    let cut_with_no_length = Reply::Raw(b"HTTP/1.0 200 OK\r\n\r\n\x7fELF".to_vec());
    refused(KUBELET, cut_with_no_length, 1, 3, &[&published]);
}

#[test]
fn a_web_page_with_status_200_is_called_one() {
    for path in [STABLE, KUBELET_SUM, KUBELET] {
        refused(path, Reply::web_page(), 1, 3, &["web page"]);
    }
}

#[test]
fn a_good_file_labelled_as_a_web_page_is_taken() {
    let mirror = Mirror::new();
    mirror.server.script(KUBELET, [Reply::new(200, "Content-Type: text/html\r\n", &kubelet())]);
    mirror.lock_kubelet().ok();
}

#[test]
fn nonsense_is_refused() {
    refused(STABLE, Reply::ok("v1.35.0"), 1, 3, &["no version of Kubernetes 1.34"]);
    refused(STABLE, Reply::ok("v1.34.3/../../x"), 1, 3, &["no version"]);
    refused(KUBELET_SUM, Reply::ok([0xff; 64]), 1, 3, &["no SHA-256 checksum"]);
    refused(KUBELET, Reply::Raw(b"SSH-2.0-x\r\n\r\n".to_vec()), 1, 3, &["not valid HTTP"]);
}

#[test]
fn sizes_are_limited() {
    // A file of the largest size is read, and so is found to be cut short.
    refused(KUBELET, Reply::Raw(Reply::beginning(1 << 30)), 4, 3, &["after 4 attempts"]);
    refused(KUBELET, Reply::Raw(Reply::beginning((1 << 30) + 1)), 1, 3, &["limit of 1.00 GiB"]);
    let no_length = [&b"HTTP/1.0 200 OK\r\n\r\n"[..], &[b' '; 70_000]].concat();
    refused(KUBELET_SUM, Reply::Raw(no_length), 1, 3, &["limit of 64.00 KiB"]);
}

#[test]
fn a_bad_time_limit_is_named() {
    let mirror = Mirror::new();
    for value in ["soon", "0", "-1", "NaN", "1e99"] {
        let mut command = mirror.command(&format!("lock {JUST_KUBELET}"));
        run(command.env("KUBESMITH_DOWNLOAD_TIMEOUT", value))
            .says(2, &["KUBESMITH_DOWNLOAD_TIMEOUT"]);
    }
}

/// These sit out real pauses.
mod slow {
    use super::*;

    #[test]
    fn a_body_that_is_always_short_is_given_up_on() {
        refused(KUBELET, Reply::Raw(Reply::beginning(900)), 4, 3, &["closed early"]);
    }

    #[test]
    fn a_stall_before_or_during_the_body_times_out() {
        for start in [Vec::new(), Reply::beginning(900)] {
            let mirror = Mirror::new();
            mirror.server.script(KUBELET, [Reply::Stall(start)]);
            let mut command = mirror.command(&format!("lock {JUST_KUBELET}"));
            run(command.env("KUBESMITH_DOWNLOAD_TIMEOUT", "0.5"))
                .says(3, &["stalled for 0.5 s", "4 attempts"]);
            assert_eq!(mirror.cached().len(), 0);
        }
    }
}

#[test]
fn a_checksum_file_and_a_chain_of_redirects_may_reach_their_limits() {
    let with = |size: usize, redirects: usize| {
        let mirror = Mirror::new();
        let checksum = sha256(&kubelet());
        mirror.server.script(KUBELET_SUM, [Reply::ok(checksum + &"\n".repeat(size - 64))]);
        let mut path = KUBELET.to_owned();
        for step in 0..redirects {
            let next = format!("/step/{step}");
            mirror.server.script(&path, [Reply::redirect(&next)]);
            path = next;
        }
        mirror.server.script(&path, [Reply::ok(kubelet())]);
        mirror.lock_kubelet()
    };
    with(64 << 10, 10).ok();
    with((64 << 10) + 1, 0).says(3, &["limit of 64.00 KiB"]);
    with(64, 11).says(3, &["too many redirects"]);
}
