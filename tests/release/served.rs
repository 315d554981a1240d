//! `channel check URL`, on repositories of our own, of apt-ftparchive and of createrepo_c.

use crate::common::manual::commands;
use crate::common::{Ran, project};
use crate::publisher::{DEB, Publisher, RPM};
use crate::repo::{DEBS, RPMS};
use crate::web::serve;

struct Site {
    publisher: Publisher,
    address: String,
}

impl Site {
    /// `dist` holds kubelet and the plugins that it needs.
    fn new() -> Self {
        let publisher = Publisher::new();
        publisher.build_whole("1.34.3", "--out dist");
        publisher.key("other", "ed25519 sign never");
        Self { address: serve(publisher.root().to_owned()), publisher }
    }

    /// With the functions of theirs.sh.
    fn sh(&self, script: &str) -> Ran {
        let functions = project("tests/release/theirs.sh");
        self.publisher
            .sh(&format!(". '{}'; export no_proxy=127.0.0.1\n{script}", functions.display()))
    }

    fn check(&self, path: &str, flags: &str) -> Ran {
        self.sh(&format!("kubesmith channel check {}/{path} {flags}", self.address))
    }

    /// Makes `site` a copy of `whole`, and runs `damage` in it.
    fn copy_and(&self, whole: &str, damage: &str) {
        self.sh(&format!("rm -rf site; cp -a {whole} site; cd site; {damage}")).ok();
    }
}

const FOR_APT: &str = "--distro debian12 --public-key key.pub";
const FOR_DNF: &str = "--distro el9 --public-key key.pub";

#[test]
fn our_own_repositories_are_sound_until_a_cache_serves_an_old_file() {
    let site = Site::new();
    site.sh("kubesmith repo dist --out repo --key key.asc --channel stable/v1.34; cp -a repo old")
        .ok();
    let shown: [_; 2] = commands("docs/checking-a-url.md");
    let shown =
        shown.join("\n").replace("https://packages.example.org", &format!("{}/repo", site.address));
    site.sh(&format!("cp key.pub public.asc\n{shown}")).says(0, &["2 packages", "sound"]);

    site.publisher.build("1.34.4", "--out next");
    site.sh("kubesmith repo next --out repo --key key.asc --channel stable/v1.34").ok();
    let [debs, rpms] = [DEBS, RPMS].map(|path| path.replace("repo/", "stable/"));
    site.copy_and(&format!("repo/{debs}"), &format!("cp ../old/{debs}/Packages.gz ."));
    site.check("site", FOR_APT)
        .says(1, &["Packages.gz is not the file that its index lists", "purge"]);
    site.copy_and(
        &format!("repo/{rpms}"),
        &format!("cp ../old/{rpms}/repodata/repomd.xml.asc repodata"),
    );
    site.check("site", FOR_DNF).says(1, &["repomd.xml.asc is not a signature of the index"]);

    let report =
        site.check(&format!("repo/{rpms}/"), &format!("{FOR_DNF} --strict --json")).exits(0).json();
    let checkup = &report["repositories"][0];
    assert_eq!(checkup["packages"], 3);
    assert_eq!(checkup["fingerprint"], site.publisher.fingerprint("key"));
}

#[test]
fn a_repository_of_apt_ftparchive_fails_where_apt_does() {
    let site = Site::new();
    site.sh(
        "mkdir -p whole/amd64; cp $(find dist -name '*.deb') whole/amd64; cd whole; index_debs",
    )
    .ok();
    let lose_plugins = "rm amd64/*cni*; index_debs";
    for (damage, fault) in [
        ("true", ""),
        ("rm Packages Packages.xz", ""),
        ("rm InRelease; gpg -u =other -u =key -abo Release.gpg Release", ""),
        (&format!("rm amd64/{DEB}"), &*format!("amd64/{DEB} is missing: the server answered 404")),
        (&format!("printf x | dd of=amd64/{DEB} bs=1 seek=900 conv=notrunc"), "is not the file"),
        ("rm Packages*", "Packages.xz is missing"),
        ("echo | xz >Packages.xz", "Packages.xz is not the file that its index lists"),
        ("sed -i 's/^Date: .../Date: Sun /' InRelease", "is not a signature of the index"),
        ("echo '<html>' >InRelease", "InRelease is not a signed text"),
        ("rm InRelease", "unsigned: Release has no signature"),
        ("rm InRelease Release", "Release is missing"),
        ("clearsign -u =other", "untrusted-key: InRelease is signed with key"),
        (
            "sed -i '1i Valid-Until: Mon, 01 Jan 2024 00:00:00 UTC' Release; clearsign -u =key",
            "expired at 2024-01-01",
        ),
        (
            "sed -i 's/^Date:.*/Date: Fri, 01 Jan 2100 00:00:00 UTC/' Release; clearsign -u =key",
            "is dated 2100",
        ),
        ("sed -i '/^SHA256/,$d' Release; clearsign -u =key", "lists no Packages with a SHA256"),
    ] {
        site.copy_and("whole", damage);
        let apt = site.sh("apt_versions site key.pub");
        assert_eq!(apt.code == Some(0), fault.is_empty(), "{damage}: {}", apt.stderr);
        site.check("site", FOR_APT).says(i32::from(!fault.is_empty()), &[fault]);
    }

    site.copy_and("whole", lose_plugins);
    site.check("site", FOR_APT).says(1, &["uninstallable", "it needs kubernetes-cni"]);
    site.check("site", &format!("{FOR_APT} --allow uninstallable")).ok();
    site.copy_and("whole", "rm InRelease; gpg -u =key -abo Release.gpg Release");
    site.check("forbidding/site", FOR_APT).says(1, &["no-inrelease", "403"]);
    site.check("endless/whole", FOR_APT).says(1, &["is not the file"]);
    site.check("whole", "--distro debian12").says(0, &["unchecked: untrusted-key"]);
    site.check("whole", "--distro debian12 --strict").says(1, &["unchecked: untrusted-key"]);
}

#[test]
fn a_key_fails_a_month_before_it_expires() {
    let site = Site::new();
    site.publisher.key("short", "ed25519 sign 100d");
    site.sh("kubesmith repo dist --out repo --key short.asc").ok();
    let check_after = |days: u32, flags: &str| {
        let url = format!("{}/{DEBS}", site.address);
        site.sh(&format!("faketime -f +{days}d kubesmith channel check {url} --distro debian12 --public-key short.pub {flags}"))
    };
    assert_eq!(check_after(0, "").exits(0).stderr, "");
    check_after(20, "").says(0, &["warning", "expires on"]);
    check_after(80, "").says(1, &["strands-nodes", "expires on"]);
    check_after(101, "--allow strands-nodes").says(1, &["expired on"]);

    site.sh("gpg --quick-set-expire $(fingerprint short) 2y; export_key short").ok();
    check_after(101, "").says(1, &["Release.key is out of date"]);
}

#[test]
fn a_strangers_index_is_refused_past_each_limit() {
    let site = Site::new();
    let entry = |fields: &str| {
        format!(
            r#"printf "Package: p\nVersion: %s\nArchitecture: all\nFilename: p.deb\nSHA256: 0\n{fields}\n\n""#
        )
    };
    for (packages, limit) in [
        ("head -c 129M /dev/zero".to_owned(), "unpacked, is larger than the limit of 128"),
        ("head -c 2M /dev/zero".to_owned(), "an entry is larger than the limit of 1"),
        (format!("{} $(seq 10001)", entry("Size: 1")), "more packages than the limit of 10000"),
        (format!("{} 1", entry("Size: 6000000000")), "p.deb is larger than the limit of 5"),
        (format!("{} $(seq 50)", entry("Size: 5000000000")), "larger than the limit of 200"),
        (format!("{} $(seq 4000 | sed p)", entry(r"Size: 1\nDepends: p (>= %s)")), "pairs"),
    ] {
        let script = format!(
            "rm -rf site; mkdir site; cd site; {packages} | gzip -1 >Packages.gz; list_only Packages.gz"
        );
        site.sh(&script).ok();
        site.check("site", FOR_APT).says(2, &[limit]);
    }
}

#[test]
fn a_url_needs_a_distro_and_may_hold_credentials_that_are_never_shown() {
    let site = Site::new();
    site.sh("kubesmith repo dist --out repo --key key.asc").ok();
    site.check(DEBS, "").says(2, &["--distro"]);
    site.check(DEBS, "--distro debian12 --channel v1.34").says(2, &["--channel"]);
    site.check(DEBS, "--distro all").says(2, &["one distro"]);
    site.sh("kubesmith channel check repo --distro el9").says(2, &["--distro is for a URL"]);
    site.check(&format!("private/{DEBS}"), FOR_APT).says(1, &["401"]);

    let url = site.address.replace("//", "//me:secret@");
    let ran = site
        .sh(&format!("kubesmith -v channel check {url}/private/{DEBS} {FOR_APT} --json"))
        .exits(0);
    assert!(!ran.stdout.contains("secret") && !ran.stderr.contains("secret"));
}

/// Needs createrepo_c.
mod slow {
    use super::*;

    #[test]
    fn a_repository_of_createrepo_c_is_checked_to_each_rpms_signature() {
        let site = Site::new();
        let script = format!(
            "cp -a dist unsigned; cp -a dist foreign; kubesmith sign dist --key key.asc; kubesmith sign foreign --key other.asc
             mkdir -p whole/x86_64; cp $(find dist -name '*.rpm') whole/x86_64; cd whole; index_rpms; test -f x86_64/{RPM}"
        );
        site.sh(&script).ok();
        let replace = |build: &str| format!("cp $(find ../{build} -name {RPM}) x86_64; index_rpms");
        for (damage, code, phrase) in [
            ("true", 0, "2 packages"),
            (
                "index_rpms --general-compress-type xz --checksum sha512 --simple-md-filenames",
                0,
                "sound",
            ),
            (
                "index_rpms --baseurl http://elsewhere.invalid/",
                0,
                "2 of its rpms lie at another address",
            ),
            (&replace("unsigned"), 0, "gpgcheck=1 would refuse 1 unsigned rpm"),
            (&replace("foreign"), 1, &*format!("untrusted-key: x86_64/{RPM} is signed with key")),
            (&format!("rm x86_64/{RPM}"), 1, &format!("x86_64/{RPM} is missing")),
            (&format!("echo >>x86_64/{RPM}"), 1, "is not the file that its index lists"),
            ("rm repodata/*primary.xml*", 1, "primary.xml.gz is missing"),
            ("echo | tee repodata/*filelists.xml*", 1, "filelists.xml.gz is not the file"),
            ("echo >>repodata/repomd.xml", 1, "is not a signature of the index that is served"),
            ("rm repodata/repomd.xml.asc", 1, "unsigned: repodata/repomd.xml has no signature"),
            ("cp ../other.pub repodata/repomd.xml.key", 1, "repomd.xml.key does not hold the key"),
            ("rm -r repodata", 1, "repodata/repomd.xml is missing"),
            ("rm x86_64/*cni*; index_rpms", 1, "it needs kubernetes-cni"),
        ] {
            site.copy_and("whole", damage);
            site.check("site", FOR_DNF).says(code, &[phrase]);
        }
        site.check("whole", "--distro el7 --public-key key.pub")
            .says(1, &["Ed25519 needs rpm 4.16"]);

        // dnf escapes a `+`, and zypper does not.
        site.copy_and("whole", &format!("mv x86_64/{RPM} x86_64/kubelet+1.rpm; index_rpms"));
        site.check("site", FOR_DNF).says(0, &["sound"]);
        site.check("site", "--distro suse15").says(1, &["kubelet+1.rpm is missing"]);
    }
}
