//! A config.yaml with damaged bytes: we refuse just what kubelet's parser does.

use super::damage::Dice;
use super::judges::{Case, HEADER, tally_until_runtime};
use super::tally::seeds;
use crate::common::host::Host;

const FIELDS: &str = r#"authentication:
  anonymous:
    enabled: false
  webhook: {cacheTTL: 0s, enabled: true}
clusterDNS:
- 10.96.0.10
clusterDomain: cluster.local
# A comment.
allowedUnsafeSysctls: [net.core.somaxconn, 'kernel.msg*']
podCIDR: "10.0.0.0/24"
providerID: |
  one
  two
maxPods: &pods 110
podsPerCore: *pods
"#;

pub const PIECES: &[&str] = &[
    "\t",
    "\t",
    "\n\t",
    " ",
    "  ",
    "\r",
    "\n",
    ":",
    ": ",
    "- ",
    "-",
    "? ",
    "?",
    "#",
    " #",
    ",",
    "[",
    "]",
    "{",
    "}",
    "'",
    "\"",
    "\\",
    "\\/",
    "\\'",
    "&a ",
    "*",
    "!",
    "! ",
    "!!str ",
    "!!int ",
    "|",
    ">",
    "%",
    "@",
    "`",
    "~",
    "<<: ",
    "---",
    "\n---\n",
    "\n...\n",
    "%YAML 1.2\n---\n",
    "\0",
    "\u{1b}",
    "\u{7f}",
    "\u{85}",
    "\u{a0}",
    "\u{2028}",
    "\u{feff}",
    "é",
    ".inf #",
];

fn case(seed: u64) -> Case {
    let mut dice = Dice::new(seed);
    let mut text = format!("{HEADER}{FIELDS}");
    for _ in 0..dice.pick(&[1, 1, 1, 2]) {
        text = match dice.below(12) {
            0 => dice.cut(&text),
            1 => dice.reordered(&text),
            2 => text.replace('\n', "\r\n"),
            _ => dice.inserted(&text, PIECES),
        };
    }
    with_config(text)
}

fn with_config(text: String) -> Case {
    let words = ["--kubeconfig=kubeconfig", "--config=config.yaml"].map(String::from).into();
    Case { words, files: vec![("config.yaml".into(), text.into())] }
}

fn agrees(versions: &[&'static str], count: u64) {
    let host = Host::boot("debian12");
    for version in versions {
        let tabs = ["\t\n", "maxPods: 5\n\t"].map(|end| with_config(format!("{HEADER}{end}")));
        let cases: Vec<Case> = seeds(version, count).map(case).chain(tabs).collect();
        tally_until_runtime(&host, version, &cases)
            .assert_agreement(&format!("YAML on {version}"), 8);
    }
}

#[test]
fn a_slice() {
    agrees(&["1.34.3"], 30);
}

mod sweep {
    #[test]
    fn the_oldest_and_the_newest_minor() {
        super::agrees(&["1.29.4", "1.34.3"], 400);
    }
}
