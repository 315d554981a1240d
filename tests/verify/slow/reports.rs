//! One run, in every form.

use crate::common::host;
use crate::support::Bench;

/// Prints each suite and case as Python's XML parser reads them.
const READ_JUNIT: &str = r#"python3 -c '
import xml.etree.ElementTree as tree
for suite in tree.parse("report.xml").getroot():
    print(suite.get("name"), [(case.get("name"), [it.tag for it in case]) for case in suite.iter("testcase")])'"#;

#[test]
fn every_report_tells_of_faults_stand_ins_and_gaps() {
    let config = "[distro.hostless]\ninherits = 'el9'\nimage = 'localhost/absent'\n[package.kubelet.service]\nstart-requires = []";
    let bench = Bench::configured("ubuntu22.04,hostless", config);
    bench.tamper("kubelet", r#"after postinst 'printf "<b> & \140\140\140 \033[2J\n"; exit 1'"#);
    let image = format!("--image ubuntu22.04={}", host::image("debian12"));
    let ran = bench.verify(&format!(
        "{image} --scenario install,quiet-until-configured --junit report.xml --markdown report.md"
    ));

    assert!(!ran.stdout.contains('\x1b'));
    ran.says(
        1,
        &[
            "FAIL install on ubuntu22.04\n  expected  the packages install",
            r"<b> & ``` \u{1b}[2J",
            "\n  command   DEBIAN_FRONTEND=noninteractive apt-get ",
            "\n  journal   [",
            "\n  remedy    Correct the script",
            "ubuntu22.04*\ninstall                 FAIL\nquiet-until-configured  n/a\n",
            "ubuntu22.04*: a stand-in: Debian GNU/Linux 12",
            "package.kubelet.service.start-requires",
            "hostless: no host: podman has no image localhost/absent",
            "0 passed, 1 failed, 1 not applicable, 1 left out",
        ],
    );
    assert_eq!(
        bench.sh(READ_JUNIT).ok(),
        "ubuntu22.04 (stand-in) [('install', ['failure']), ('quiet-until-configured', ['skipped'])]\nhostless (left out) []\n"
    );
    let markdown = bench.read("report.md");
    for line in [
        "| scenario | ubuntu22.04 (stand-in) |",
        "| `install` | **FAIL** |",
        "\n````text\n",
        "- hostless: no host",
    ] {
        assert!(markdown.contains(line), "no {line:?} in:\n{markdown}");
    }
}
