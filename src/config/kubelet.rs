//! The packager's arguments to kubelet, checked as kubelet checks them when it starts.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{Error, Result};
use crate::model::{checked_string, require};
use crate::systemd::is_noncharacter;

const LABELS_FLAG: &str = "node-labels";
const TAINTS_FLAG: &str = "register-with-taints";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct KubeletArgs {
    /// Flags without their dashes. A list repeats the flag.
    pub extra_args: BTreeMap<FlagName, FlagValues>,
    /// Labels that the node registers with.
    pub labels: BTreeMap<LabelKey, LabelValue>,
    /// Taints that the node registers with, as "key=value:Effect".
    pub taints: Vec<Taint>,
}

impl KubeletArgs {
    /// The arguments as kubelet must receive them.
    pub fn words(&self) -> Vec<String> {
        let flags = self.extra_args.iter();
        let flags = flags.flat_map(|(name, values)| {
            values.0.iter().map(move |value| format!("--{name}={value}"))
        });
        let labels: Vec<String> =
            self.labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let taints: Vec<String> = self.taints.iter().map(Taint::to_string).collect();
        let lists = [(LABELS_FLAG, labels), (TAINTS_FLAG, taints)]
            .into_iter()
            .filter(|(_, list)| !list.is_empty());
        flags.chain(lists.map(|(flag, list)| format!("--{flag}={}", list.join(",")))).collect()
    }

    /// What no single value can tell, and labels and taints that were given as plain flags.
    pub(super) fn check(&self) -> Result<()> {
        for label in self.items_of(LABELS_FLAG) {
            let (key, value) = label.split_once('=').unwrap_or((label, ""));
            key.parse::<LabelKey>()
                .and(value.parse::<LabelValue>())
                .map_err(|error| error.about(LABELS_FLAG))?;
        }
        for taint in self.items_of(TAINTS_FLAG) {
            taint.parse::<Taint>().map_err(|error| error.about(TAINTS_FLAG))?;
            if !self.taints.is_empty() {
                let error = Error::input(format!("`taints` would replace `{TAINTS_FLAG}`"));
                return Err(error.help("list them all in `taints`").about(TAINTS_FLAG));
            }
        }
        let mut seen = BTreeSet::new();
        let repeated = self
            .taints
            .iter()
            .find(|it| !seen.insert((it.split(['=', ':']).next(), it.rsplit(':').next())));
        match repeated {
            Some(taint) => {
                Err(Error::input(format!("the taint {taint} repeats another's key and effect"))
                    .about(&**taint))
            }
            None => Ok(()),
        }
    }

    fn items_of(&self, flag: &str) -> impl Iterator<Item = &str> {
        // kubelet reads `_` in a flag's name as `-`.
        let values = self.extra_args.iter().filter(move |(name, _)| name.replace('_', "-") == flag);
        values
            .flat_map(|(_, values)| &values.0)
            .flat_map(|list| list.split(','))
            .filter(|item| !item.is_empty())
    }
}

checked_string!(FlagName, "a flag's name", |text| {
    require(!text.starts_with('-'), "leave out the leading dashes")?;
    require(is_name(text), "use letters, digits and `-`")
});

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
pub struct FlagValues(Vec<String>);

impl TryFrom<Value> for FlagValues {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let word = |value: Value| match value {
            Value::String(text) if text.contains(char::is_control) => {
                Err("an argument cannot hold a newline or another control character")
            }
            // systemd does not count these as UTF-8, and drops the whole line.
            Value::String(text) if text.contains(is_noncharacter) => {
                Err("an argument cannot hold a Unicode noncharacter")
            }
            Value::String(text) => Ok(text),
            Value::Bool(switch) => Ok(switch.to_string()),
            // 1.10 would reach kubelet as 1.1.
            Value::Number(number) if !number.is_f64() => Ok(number.to_string()),
            _ => Err("expected a whole number, true, false, a list, or text in quotes"),
        };
        match value {
            Value::Array(values) => {
                values.into_iter().map(word).collect::<Result<_, _>>().map(Self)
            }
            value => Ok(Self(vec![word(value)?])),
        }
    }
}

checked_string!(LabelKey, "a label that kubelet can set", |text| {
    check_key(text)?;
    let namespace = text.split_once('/').map_or("", |(namespace, _)| namespace);
    let is_within =
        |domain: &str| namespace == domain || namespace.ends_with(&format!(".{domain}"));
    let is_reserved = is_within("kubernetes.io") || is_within("k8s.io");
    let is_open = is_within("kubelet.kubernetes.io") || is_within("node.kubernetes.io");
    require(
        !is_reserved || is_open || KUBELET_LABELS.contains(&text),
        "kubelet refuses to start with a label under kubernetes.io or k8s.io; \
         use node.kubernetes.io or your own domain",
    )
});

/// The exceptions in k8s.io/kubelet/pkg/apis/well_known_labels.go.
const KUBELET_LABELS: [&str; 10] = [
    "kubernetes.io/hostname",
    "kubernetes.io/os",
    "kubernetes.io/arch",
    "beta.kubernetes.io/os",
    "beta.kubernetes.io/arch",
    "beta.kubernetes.io/instance-type",
    "topology.kubernetes.io/zone",
    "topology.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region",
];

checked_string!(LabelValue, "a label value", check_value);

checked_string!(Taint, "a taint", |text| {
    let (pair, effect) = text.split_once(':').ok_or("write key=value:Effect or key:Effect")?;
    let is_effect = matches!(effect, "NoSchedule" | "PreferNoSchedule" | "NoExecute");
    require(is_effect, "the effect must be NoSchedule, PreferNoSchedule or NoExecute")?;
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    check_key(key).and(check_value(value))
});

fn check_key(text: &str) -> Result<(), &'static str> {
    let (prefix, name) =
        text.split_once('/').map_or((None, text), |(prefix, name)| (Some(prefix), name));
    let is_dns_label = |label: &str| {
        has_plain_ends(label)
            && label.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
    };
    let is_domain = |prefix: &str| prefix.len() <= 253 && prefix.split('.').all(is_dns_label);
    require(prefix.is_none_or(is_domain), "the part before `/` must be a lower-case domain name")?;
    require(
        is_name(name),
        "a name has 1 to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end",
    )
}

fn check_value(text: &str) -> Result<(), &'static str> {
    require(
        text.is_empty() || is_name(text),
        "a value has up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end",
    )
}

fn is_name(text: &str) -> bool {
    text.len() <= 63
        && has_plain_ends(text)
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

fn has_plain_ends(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(is_plain) && text.ends_with(is_plain)
}
