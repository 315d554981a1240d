//! `any-deb` and `any-rpm`, and repositories that are laid out as upstream's.

use crate::common::elf::Elf;
use crate::publisher::Publisher;

const DEBS: &str = "repo/core:/stable:/v1.34/deb";
const RPMS: &str = "repo/core:/stable:/v1.34/rpm";
const PUBLISH: &str = "repo shared --out repo --key rsa.asc";

fn with_shared_build() -> Publisher {
    let publisher = Publisher::new();
    publisher.key("rsa", "rsa2048 sign never");
    publisher.write("bin/kubelet", Elf::kubernetes("kubelet", "v1.34.3").glibc("2.38").bytes());
    for plugin in ["bridge", "loopback"] {
        publisher.write(&format!("bin/cni/{plugin}"), Elf::plain(plugin).bytes());
    }
    publisher.write("kubesmith.toml", "binaries = ['bin', 'bin/cni']\ncni-version = '1.3.0'");
    publisher.kubesmith("build --distro any-deb,any-rpm --out shared").ok();
    publisher
}

#[test]
fn packages_have_upstreams_names_and_depend_on_their_glibc() {
    let publisher = with_shared_build();
    let script = "dpkg-deb --field shared/any-deb/kubelet_1.34.3-1.1_amd64.deb Depends
         rpm -qp --requires shared/any-rpm/kubelet-1.34.3-150500.1.1.x86_64.rpm
         kubesmith reproduce shared --binaries bin --binaries bin/cni; kubesmith lint shared --strict
         kubesmith build --distro any-deb,any-rpm --revision 2 --dry-run";
    let said =
        ["libc6 (>= 2.38)", "GLIBC_2.38", "kubelet_1.34.3-2.1_", "kubelet-1.34.3-150500.2.1."];
    publisher.sh(script).says(0, &said);
    publisher.refuses("dist", "build --distro el7", &["needs glibc 2.38"]);
}

#[test]
fn they_use_only_what_every_distro_of_their_format_can_read() {
    let report = Publisher::new().kubesmith("distros --json").json();
    let distros = report["distros"].as_array().unwrap();
    for any in distros.iter().filter(|it| it["id"].as_str().unwrap().starts_with("any-")) {
        for distro in distros.iter().filter(|it| it["format"] == any["format"]) {
            let readable = distro["compressors"].as_array().unwrap();
            assert!(any["compressors"].as_array().unwrap().iter().all(|it| readable.contains(it)));
            assert!(any["weak-dependencies"] == false || distro["weak-dependencies"] == true);
            assert!(any["refuses-sha1"] == true || distro["refuses-sha1"] == false);
            assert!(any["rpm-version"].as_str() <= distro["rpm-version"].as_str(), "{distro}");
            assert_eq!(any["env-dir"], distro["env-dir"]);
        }
    }
}

/// slow/fleet/sweep.rs installs such packages with rpm 4.16.
#[test]
fn no_folder_is_a_ghost_for_an_rpm_that_could_not_unpack_into_it() {
    let publisher = Publisher::new();
    publisher.write("bin/kubectl", Elf::kubernetes("kubectl", "v1.34.3").bytes());
    publisher.kubesmith("build --binaries bin --distro any-rpm,el9,el10 --out own").ok();
    let has_ghosts = |distro: &str| {
        let flags = format!("rpm -qp --qf '[%{{FILEFLAGS:fflags}}]' own/{distro}/*.rpm");
        publisher.sh(&flags).ok().contains('g')
    };
    assert_eq!(["any-rpm", "el9", "el10"].map(has_ghosts), [false, false, true]);
}

#[test]
fn kubeadm_recommends_crictl_where_it_does_not_need_it() {
    let publisher = Publisher::new();
    let relations = |version: &str| {
        publisher.write("bin/kubeadm", Elf::kubernetes("kubeadm", version).bytes());
        let script = format!(
            "kubesmith build --binaries bin --distro any-deb,any-rpm,el9 --out {version} >&2; cd {version}
             dpkg-deb --field any-deb/*.deb Recommends
             for distro in el9 any-rpm; do echo $(rpm -qp --recommends $distro/*.rpm); done"
        );
        publisher.sh(&script).ok()
    };
    assert_eq!(relations("v1.32.0"), "cri-tools\ncri-tools\n\n");
    assert_eq!(relations("v1.31.0").trim(), "");
}

#[test]
fn all_leaves_them_out() {
    let publisher = Publisher::new();
    let plan = |distros| {
        publisher
            .kubesmith(&format!("build --binaries bin-1.34.3 --dry-run --distro {distros}"))
            .ok()
    };
    assert!(!plan("all").contains("any-"));
    assert!(plan("all,any-rpm").contains("any-rpm") && !plan("all,any-rpm").contains("any-deb"));
}

#[test]
fn every_verb_works_at_upstreams_paths() {
    let publisher = with_shared_build();
    let testing = "core:/prerelease:/{minor}";
    let stable = "core:/stable:/{minor}";
    let printed = [
        "URIs: https://example.org/core:/prerelease:/v1.34/deb/\n",
        "baseurl=https://example.org/core:/prerelease:/v1.34/rpm/\n",
        "With zypper, save it as /etc/zypp/repos.d/kubernetes.repo",
    ];
    let publish = format!("{PUBLISH} --channel {testing} --base-url https://example.org");
    publisher.kubesmith(&publish).says(0, &printed);
    publisher
        .kubesmith(&format!("channel promote repo --from {testing} --to {stable} --key rsa.asc"))
        .ok();
    let judges = format!("apt_versions {DEBS} rsa.pub; yum_versions {RPMS} rsa.pub");
    assert_eq!(publisher.sh(&judges).ok(), "1.34.3\n1.34.3\n");
    publisher.kubesmith("channel check repo --public-key rsa.pub").ok();

    let listed =
        publisher.kubesmith(&format!("channel list repo --channel {stable} --json")).json();
    assert_eq!(listed["repositories"][0]["channel"], "core:/stable:/v1.34");
    assert_eq!(listed["repositories"][0]["distro"], "any-deb");
    publisher.kubesmith("repo --out repo --key rsa.asc --remove kubelet=1.34.3-1").ok();
    assert_eq!(publisher.sh(&judges).ok(), "");
}

#[test]
fn a_channel_may_be_deep_and_hold_both_layouts() {
    let publisher = with_shared_build();
    publisher.build_whole("1.34.3", "--out dist");
    publisher.kubesmith(&format!("{PUBLISH} dist --channel a/b/c/d/stable")).ok();
    let listed = publisher.kubesmith("channel list repo --json").json();
    let repositories = listed["repositories"].as_array().unwrap();
    assert_eq!(repositories.len(), 4);
    assert!(repositories.iter().all(|it| it["channel"] == "a/b/c/d/stable"), "{listed}");
}

#[test]
fn no_repository_may_share_anothers_folder() {
    let publisher = with_shared_build();
    publisher.build_whole("1.34.3", "--out dist");
    publisher.kubesmith("repo dist --out repo --key rsa.asc --channel stable").ok();
    for channel in ["stable/debian12", "stable/debian12/deb/inner"] {
        publisher.refuses(
            "repo",
            &format!("{PUBLISH} --channel {channel}"),
            &["stable/debian12/deb"],
        );
    }
}

#[test]
fn a_lost_marker_is_named_and_written_again() {
    let publisher = with_shared_build();
    let publish = format!("{PUBLISH} --channel core:/stable:/{{minor}}");
    publisher.sh(&format!("kubesmith {publish}; rm {DEBS}/kubesmith-any-distro")).ok();
    let prune = "channel prune repo --keep 1 --key rsa.asc";
    publisher.refuses("repo", prune, &["kubesmith-any-distro"]);
    publisher.sh(&format!("touch {DEBS}/kubesmith-any-distro")).ok();
    publisher.kubesmith(&publish).says(0, &["1 repaired"]);
}

#[test]
fn apt_pins_match_the_codename_which_never_changes() {
    let publisher = with_shared_build();
    let publish = |codename: &str, revision: &str| {
        let config = format!(
            "binaries = ['bin', 'bin/cni']\ncni-version = '1.3.0'\nrepository.codename = '{codename}'"
        );
        publisher.write("kubesmith.toml", config);
        publisher
            .kubesmith(&format!("build --distro any-deb --revision {revision} --out shared"))
            .ok();
        publisher.kubesmith(PUBLISH)
    };
    publish("stable", "1").ok();
    publish("other", "2").says(0, &["its codename stays `stable`"]);
    let script = r"subscribe_apt deb repo/v1.34/deb rsa.pub
        printf 'Package: *\nPin: release n=stable\nPin-Priority: 777\n' >etc/apt/preferences
        apt-cache policy kubelet";
    publisher.sh(script).says(0, &["1.34.3-2.1 777"]);
}
