//! Damaged kubeconfigs, keys and certificates, with and without rotation and a bootstrap file.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::damage::Dice;
use super::judges::{Case, tally_until_runtime};
use super::tally::seeds;
use super::yaml::PIECES;
use crate::common::Sandbox;
use crate::common::host::Host;

const VALUES: &[&str] = &[
    "",
    "''",
    "5",
    "true",
    "other",
    "[]",
    "{}",
    "[a]",
    "YQ==",
    "127.0.0.1:1",
    "http://127.0.0.1:1",
    "https://127.0.0.1:port",
];
const FOR_CLUSTERS: &[&str] = &[
    "insecure-skip-tls-verify: true",
    "insecure-skip-tls-verify: 'true'",
    "certificate-authority: ca.pem",
    "certificate-authority: absent",
    "proxy-url: socks5://127.0.0.1:1",
    "proxy-url: 127.0.0.1:1",
    "tls-server-name: a",
    "extensions: [{name: a, extension: {b: c}}]",
    "unknown: 5",
];
const FOR_USERS: &[&str] = &[
    "token: a",
    "tokenFile: absent",
    "tokenFile: ca.pem",
    "username: a",
    "client-key: key.pem",
    "client-certificate: certificate.pem",
    "as-groups: [a]",
    "as: a",
    "exec: {command: /bin/false}",
    "exec: {command: /bin/false, apiVersion: client.authentication.k8s.io/v1}",
    "exec: {command: /bin/false, apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never}",
    "exec: {command: /bin/false, apiVersion: client.authentication.k8s.io/v1beta1}",
    "exec: {command: /bin/false, apiVersion: client.authentication.k8s.io/v1alpha1}",
];

pub struct Pair {
    pub certificate: String,
    pub key: String,
}

/// Two sound pairs of each common kind, and an expired one last.
pub fn pairs() -> Vec<Pair> {
    let sandbox = Sandbox::new();
    let curve = "ec -pkeyopt ec_paramgen_curve:P-256";
    let kinds = [
        ("now", curve),
        ("now", curve),
        ("now", "rsa:2048"),
        ("now", "rsa:2048"),
        ("2020-01-01", curve),
    ];
    let make = |(number, (start, kind)): (usize, (&str, &str))| {
        let form = if number % 2 == 0 { "-traditional" } else { "" };
        let script = format!(
            "faketime {start} openssl req -x509 -newkey {kind} -nodes -subj /CN=a -days 365 -keyout new -out certificate
             openssl pkey -in new {form} -out key"
        );
        sandbox.sh(&script).ok();
        Pair { certificate: sandbox.read("certificate"), key: sandbox.read("key") }
    };
    kinds.into_iter().enumerate().map(make).collect()
}

/// Most often as it was.
pub fn worn(dice: &mut Dice, pem: &str) -> String {
    match dice.below(16) {
        0 | 1 => dice.cut(pem),
        2 => pem.replacen(pem.lines().nth(2).unwrap(), "", 1),
        3 => pem.replace('\n', "\r\n"),
        4 => format!("A note.\n{pem}"),
        _ => pem.to_owned(),
    }
}

/// Now and then, the key is another certificate's.
pub fn worn_pair(dice: &mut Dice, pairs: &[Pair]) -> Pair {
    let own = &pairs[dice.below(pairs.len())];
    let holder = if dice.chance(0.1) { &pairs[dice.below(pairs.len())] } else { own };
    Pair { certificate: worn(dice, &own.certificate), key: worn(dice, &holder.key) }
}

fn kubeconfig(cluster: &[String], user: &[String]) -> String {
    let indented =
        |lines: &[String]| String::from_iter(lines.iter().map(|it| format!("    {it}\n")));
    format!(
        "apiVersion: v1\nkind: Config\nclusters:\n- name: a\n  cluster:\n    server: https://127.0.0.1:1\n{}\
         contexts:\n- name: b\n  context:\n    cluster: a\n    user: c\ncurrent-context: b\n\
         users:\n- name: c\n  user:\n{}",
        indented(cluster),
        indented(user)
    )
}

fn case(seed: u64, pairs: &[Pair]) -> Case {
    let mut dice = Dice::new(seed);
    let pair = worn_pair(&mut dice, pairs);
    let authority = worn(&mut dice, &pairs[2].certificate);
    let data = |key: &str, pem: &str| format!("{key}-data: {}", BASE64_STANDARD.encode(pem));
    let both = |file: &str, key: &str| {
        vec![format!("client-certificate: {file}"), format!("client-key: {key}")]
    };
    let mut user = match dice.below(6) {
        0 | 1 => vec![data("client-certificate", &pair.certificate), data("client-key", &pair.key)],
        2 => both("certificate.pem", "key.pem"),
        3 | 4 => both("pki/kubelet-client-current.pem", "pki/kubelet-client-current.pem"),
        _ => vec!["token: a".into()],
    };
    let mut cluster = match dice.below(4) {
        0 => Vec::new(),
        1 => vec!["certificate-authority: ca.pem".into()],
        _ => vec![data("certificate-authority", &authority)],
    };
    cluster.extend(dice.chance(0.15).then(|| dice.pick(FOR_CLUSTERS).to_owned()));
    user.extend(dice.chance(0.25).then(|| dice.pick(FOR_USERS).to_owned()));
    let text = kubeconfig(&cluster, &user);
    let text = match dice.below(10) {
        0 => dice.cut(&text),
        1 => dice.reordered(&text),
        2 | 3 => dice.revalued(&text, ": ", VALUES),
        4 => dice.inserted(&text, PIECES),
        _ => text,
    };

    let mut files = vec![("own.conf", text), ("ca.pem", authority)];
    if dice.chance(0.7) {
        let stored = worn_pair(&mut dice, pairs);
        files.push(("pki/kubelet-client-current.pem", stored.certificate + &stored.key));
    }
    files.extend([("certificate.pem", pair.certificate), ("key.pem", pair.key)]);
    // Without rotation, a kubelet that turns to a sound bootstrap file waits for its cluster.
    let mode = dice.pick(&[
        "",
        "",
        "--rotate-certificates",
        "--bootstrap-kubeconfig=absent",
        "--bootstrap-kubeconfig=absent --rotate-certificates",
        "--bootstrap-kubeconfig=kubeconfig --rotate-certificates",
    ]);
    let words =
        ["--kubeconfig=own.conf", "--cert-dir=pki"].into_iter().chain(mode.split_whitespace());
    Case {
        words: words.map(String::from).collect(),
        files: files.into_iter().map(|(name, text)| (name.into(), text.into())).collect(),
    }
}

fn agrees(versions: &[&'static str], count: u64) {
    let host = Host::boot("debian12");
    let pairs = pairs();
    for version in versions {
        let cases: Vec<Case> = seeds(version, count).map(|seed| case(seed, &pairs)).collect();
        let tally = tally_until_runtime(&host, version, &cases);
        tally.assert_agreement(&format!("kubeconfigs on {version}"), 8);
    }
}

#[test]
fn a_slice() {
    agrees(&["1.34.3"], 30);
}

mod sweep {
    #[test]
    fn the_oldest_and_the_newest_minor() {
        super::agrees(&["1.29.4", "1.34.3"], 300);
    }
}
