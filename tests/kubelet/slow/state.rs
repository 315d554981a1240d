//! State files and serving certificates, which kubelet reads only once it has a runtime.

use super::damage::Dice;
use super::judges::{Case, Judges, last_words};
use super::kubeconfigs::{Pair, pairs, worn_pair};
use super::runtime::host_for_containerd;
use super::tally::{Tally, seeds};

/// The last thing that kubelet starts.
const HAS_STARTED: &str = "Starting Kubelet Plugin Manager";
const FLAGS: &str = "--root-dir=root --cert-dir=pki --fail-swap-on=false --cgroups-per-qos=false \
    --enforce-node-allocatable= --hostname-override=localhost \
    --make-iptables-util-chains=false --eviction-hard= --image-gc-high-threshold=100";
/// The machine's log and kernel settings stay out of reach. kubelet gets plain files with what it wants.
const SHIELD: &str = "ln -sf /dev/null /dev/kmsg
    for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
        kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
        file=$(mktemp); echo ${setting#*=} >$file; mount --bind $file /proc/sys/${setting%=*}
    done";
const POLICIES: [&str; 3] =
    ["", "--cpu-manager-policy=static --reserved-cpus=0", "--cpu-manager-policy=static"];
/// As kubelets wrote them.
const CPU_STATES: [&str; 2] = [
    r#"{"policyName":"none","defaultCpuSet":"","checksum":1353318690}"#,
    r#"{"policyName":"static","defaultCpuSet":"0-1","checksum":2491893518}"#,
];
const MEMORY_STATE: &str = r#"{"policyName":"None","machineState":{},"checksum":4236770233}"#;

fn edited(dice: &mut Dice, state: &str) -> String {
    match dice.below(12) {
        0 => dice.cut(state),
        1 => state.replace("\"none\"", "\"static\"").replace("\"None\"", "\"Static\""),
        2 => state.replace("3}", "4}").replace("0}", "1}"),
        3 => format!(" {state}\n"),
        _ => state.to_owned(),
    }
}

fn cpu_state(dice: &mut Dice, online: &str) -> String {
    if dice.chance(0.5) {
        let written = dice.pick(&CPU_STATES);
        return edited(dice, written);
    }
    let cpus = dice.pick(&[online, online, "", "0", "1", "0-511", "a"]);
    format!(r#"{{"policyName":"static","defaultCpuSet":"{cpus}","checksum":0}}"#)
}

fn case(seed: u64, pairs: &[Pair], online: &str) -> Case {
    let mut dice = Dice::new(seed);
    let policy = POLICIES[dice.pick(&[0, 0, 0, 0, 1, 1, 1, 1, 1, 2])];
    let mut words: Vec<&str> = FLAGS.split_whitespace().chain(policy.split_whitespace()).collect();
    let mut files = Vec::new();
    match dice.below(6) {
        0..=2 => files.push(("root/cpu_manager_state", cpu_state(&mut dice, online))),
        3 => files.push(("root/memory_manager_state", edited(&mut dice, MEMORY_STATE))),
        4 => {
            let names =
                ["root/allocated_pods_state", "root/actuated_pods_state", "root/dra_manager_state"];
            files.push((dice.pick(&names), dice.pick(&["", "{\"data\":"]).to_owned()));
        }
        _ => {}
    }
    let pair = worn_pair(&mut dice, pairs);
    match dice.below(8) {
        0..=2 => {
            files.extend([("pki/kubelet.crt", pair.certificate), ("pki/kubelet.key", pair.key)])
        }
        3 => {
            words.extend(["--tls-cert-file=a.crt", "--tls-private-key-file=a.key"]);
            files.extend([("a.crt", pair.certificate), ("a.key", pair.key)]);
        }
        4 => {
            words.extend(["--rotate-server-certificates", "--kubeconfig=kubeconfig"]);
            files.push(("pki/kubelet-server-current.pem", pair.certificate + &pair.key));
        }
        5 if dice.chance(0.3) => files.push(("pki/kubelet.crt", pair.certificate)),
        _ => {}
    }
    Case {
        words: words.into_iter().map(String::from).collect(),
        files: files.into_iter().map(|(name, text)| (name.into(), text.into())).collect(),
    }
}

fn agrees(versions: &[&'static str], count: u64) {
    const ONLINE: &str = "/sys/devices/system/cpu/online";
    let pairs = pairs();
    for version in versions {
        // A host of its own, since kubelet leaves its folders mounted.
        let host = host_for_containerd();
        host.run(SHIELD);
        host.eventually("ctr version");
        let online = host.run(&format!("cat {ONLINE}"));
        let cases: Vec<Case> =
            seeds(version, count).map(|seed| case(seed, &pairs, online.trim())).collect();
        let judges = Judges::new(version, &cases);
        judges.write(&ONLINE[1..], &online);
        let script = format!(
            r#"timeout -s KILL 60 kubelet $(sed "s,=root,=$PWD/root," words | tr '\0' ' ') >log 2>&1 &
               while kill -0 $! 2>/dev/null && ! grep -q '{HAS_STARTED}' log; do sleep 0.1; done
               sleep 0.1
               if kill $! 2>/dev/null; then echo running; fi
               wait
               tr -d '\001' <log"#
        );
        let mut tally = Tally::default();
        for (number, (case, log)) in cases.iter().zip(judges.logs(&host, &script)).enumerate() {
            let has_started = log.starts_with("running") && log.contains(HAS_STARTED);
            tally.add(case, judges.doctor(number, case), (!has_started).then(|| last_words(&log)));
        }
        tally.assert_agreement(&format!("state files on {version}"), 8);
    }
}

#[test]
fn a_slice() {
    agrees(&["1.34.3"], 10);
}

mod sweep {
    #[test]
    fn three_minors() {
        super::agrees(&["1.29.4", "1.33.4", "1.34.3"], 60);
    }
}
