//! The files in which kubelet's managers remember what they have given to pods.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::settings::Configuration;
use crate::base::escape::shell_word;
use crate::format::go_value;
use crate::model::{Origin, Series};
use crate::node::systemd::Tree;
use crate::node::{Finding, Ground};

const LARGEST: u64 = 4 << 20;
/// Later minors are changing what the checksums cover.
const NEWEST_CHECKSUMMED: Series = Series(1, 34);
/// More files that kubelet cannot start without reading, each with the minor that made it standard.
const OTHER_FILES: [(&str, Series); 3] = [
    ("allocated_pods_state", Series(1, 33)),
    ("actuated_pods_state", Series(1, 33)),
    ("dra_manager_state", Series(1, 34)),
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CpuState {
    policy_name: String,
    default_cpu_set: String,
    /// The CPUs of each container of each pod.
    entries: BTreeMap<String, BTreeMap<String, String>>,
    checksum: u64,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct MemoryState {
    policy_name: String,
    machine_state: Map<String, Value>,
    entries: Map<String, Value>,
    checksum: u64,
}

/// What kubelet refuses among the state files in `folder`, its `--root-dir`.
pub fn check(tree: &Tree, settings: &Configuration, folder: &str) -> Vec<Finding> {
    let file = |name: &str| {
        let path = format!("{folder}/{name}");
        let bytes = tree.bytes(&path, LARGEST)?;
        Some(StateFile { path, bytes, settings })
    };
    let mut results = Vec::new();
    results.extend(file("cpu_manager_state").map(|file| file.check_cpus(tree)));
    if settings.is_enabled("MemoryManager") != Some(false) {
        results.extend(file("memory_manager_state").map(|file| file.check_memory()));
    }
    for (name, since) in OTHER_FILES {
        let read = file(name).filter(|_| settings.table.minor >= since);
        results.extend(read.map(|file| file.parse::<Map<String, Value>>().map(drop)));
    }
    results.into_iter().filter_map(Result::err).collect()
}

struct StateFile<'a> {
    path: String,
    bytes: Vec<u8>,
    settings: &'a Configuration,
}

impl StateFile<'_> {
    fn refusal(&self, reason: impl std::fmt::Display) -> Finding {
        let message = format!("{} {reason}", self.path);
        // Pods that keep running would hold CPUs and memory that kubelet no longer knows of.
        let remedy = format!(
            "drain the node, run `rm {}`, and restart kubelet, which writes it again",
            shell_word(&self.path)
        );
        Ground::BadConfig.at(&Origin::whole(&self.path), message).remedy(remedy)
    }

    fn untold(&self, what: &str) -> Finding {
        Ground::Unchecked.at(&Origin::whole(&self.path), format!("{what} {}", self.path))
    }

    fn parse<T: DeserializeOwned>(&self) -> Result<T, Finding> {
        let fields: Map<String, Value> =
            serde_json::from_slice(&self.bytes).map_err(|_| self.refusal("is damaged"))?;
        serde_json::from_value(fields.into()).map_err(|_| self.untold("the unknown form of"))
    }

    /// Returns the policy in force.
    fn check_policy(&self, setting: &str, usual: &str, written: &str) -> Result<String, Finding> {
        let chosen = self.settings.text(setting).filter(|policy| !policy.is_empty());
        let chosen = chosen.unwrap_or(usual);
        if written != chosen {
            let name = self.settings.name(setting);
            return Err(self.refusal(format_args!(
                "was written under the policy {written:?}, and {name} is now {chosen:?}"
            )));
        }
        Ok(chosen.to_owned())
    }

    /// `dump` is the state as Go's spew prints it, of which kubelet takes the FNV-1a hash.
    fn check_sum(&self, written: u64, dump: &str) -> Result<(), Finding> {
        let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        if written == u64::from(dump.bytes().fold(0x811c_9dc5, step)) {
            Ok(())
        } else if self.settings.table.minor > NEWEST_CHECKSUMMED {
            Err(self.untold("the checksum of"))
        } else {
            Err(self.refusal("does not match its checksum, so it was edited or is damaged"))
        }
    }

    fn check_cpus(&self, tree: &Tree) -> Result<(), Finding> {
        let state: CpuState = self.parse()?;
        let policy = self.check_policy("cpuManagerPolicy", "none", &state.policy_name)?;
        // kubelet takes a checksum of 0 for none.
        if state.checksum != 0 {
            self.check_sum(state.checksum, &state.dump())?;
        }
        let cpus = |set: &str| go_value::cpu_set(set).ok_or_else(|| self.refusal("is damaged"));
        let shared = cpus(&state.default_cpu_set)?;
        let mut assigned = BTreeSet::new();
        for set in state.entries.values().flat_map(BTreeMap::values) {
            assigned.extend(cpus(set)?);
        }
        if policy != "static" || (shared.is_empty() && assigned.is_empty()) {
            return Ok(());
        }
        if shared.is_empty() || !shared.is_disjoint(&assigned) {
            return Err(self.refusal("is damaged"));
        }
        self.check_machine(tree, &shared, &assigned)
    }

    fn check_machine(
        &self,
        tree: &Tree,
        shared: &BTreeSet<u32>,
        assigned: &BTreeSet<u32>,
    ) -> Result<(), Finding> {
        let reserved = self.settings.text("reservedSystemCPUs").and_then(go_value::cpu_set);
        let reserved = reserved.unwrap_or_default();
        let options = self.settings.given("cpuManagerPolicyOptions");
        let strict = options.and_then(|options| options.get("strict-cpu-reservation")?.text());
        let is_strict = strict.and_then(go_value::boolean) == Some(true);
        let fits =
            if is_strict { reserved.is_disjoint(shared) } else { reserved.is_subset(shared) };
        if !fits {
            return Err(self.refusal("was written when other CPUs were reserved"));
        }
        let online = tree.text("/sys/devices/system/cpu/online");
        let online = online.and_then(|set| go_value::cpu_set(set.trim()));
        let Some(online) = online.filter(|_| !is_strict || !reserved.is_empty()) else {
            return Err(self.untold("whether the node has the CPUs of"));
        };
        if online != &(shared | assigned) | &reserved {
            return Err(self.refusal("was written when the node had other CPUs"));
        }
        Ok(())
    }

    fn check_memory(&self) -> Result<(), Finding> {
        let state: MemoryState = self.parse()?;
        let policy = self.check_policy("memoryManagerPolicy", "None", &state.policy_name)?;
        if !state.machine_state.is_empty() || !state.entries.is_empty() {
            return Err(self.untold("whether the node will boot with the memory of"));
        }
        let dump = format!(
            "(*state.MemoryManagerCheckpoint){{PolicyName:(string){policy} \
             MachineState:(state.NUMANodeMap)map[] Entries:(state.ContainerMemoryAssignments)map[] \
             Checksum:(checksum.Checksum)0}}"
        );
        self.check_sum(state.checksum, &dump)
    }
}

impl CpuState {
    fn dump(&self) -> String {
        let pod = |(uid, containers): (&String, &BTreeMap<String, String>)| {
            let sets: Vec<_> =
                containers.iter().map(|(name, set)| format!("{name}:{set}")).collect();
            format!("{uid}:map[{}]", sets.join(" "))
        };
        let pods: Vec<String> = self.entries.iter().map(pod).collect();
        format!(
            "(*state.CPUManagerCheckpoint){{PolicyName:(string){} DefaultCPUSet:(string){} \
             Entries:(map[string]map[string]string)map[{}] Checksum:(checksum.Checksum)0}}",
            self.policy_name,
            self.default_cpu_set,
            pods.join(" ")
        )
    }
}
