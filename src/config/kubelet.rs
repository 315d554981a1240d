//! The packager's arguments to kubelet, checked as kubelet checks them when it starts.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::base::span::{Span, Spanned};
use crate::base::spelling::{checked_string, require};
use crate::node::kubelet::labels::{LabelKey, LabelValue, Taint, is_name};
use crate::node::systemd::is_noncharacter;

const LABELS_FLAG: &str = "node-labels";
const TAINTS_FLAG: &str = "register-with-taints";

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct KubeletArgs {
    /// Flags without their dashes. A list repeats the flag.
    pub extra_args: BTreeMap<Spanned<FlagName>, FlagValues>,
    /// Labels that the node registers with.
    pub labels: BTreeMap<LabelKey, LabelValue>,
    /// Taints that the node registers with, as "key=value:Effect".
    pub taints: Vec<Spanned<Taint>>,
}

impl KubeletArgs {
    /// The arguments as kubelet must receive them.
    pub fn words(&self) -> Vec<String> {
        let mut words = Vec::new();
        for (name, values) in &self.extra_args {
            words.extend(values.0.iter().map(|value| format!("--{name}={value}")));
        }
        let labels: Vec<String> =
            self.labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let taints: Vec<String> = self.taints.iter().map(ToString::to_string).collect();
        for (flag, list) in [(LABELS_FLAG, labels), (TAINTS_FLAG, taints)] {
            if !list.is_empty() {
                words.push(format!("--{flag}={}", list.join(",")));
            }
        }
        words
    }

    /// What no single value can tell, and labels and taints that were given as plain flags.
    pub(super) fn check(&self) -> Result<()> {
        for (label, span) in self.items_of(LABELS_FLAG) {
            let (key, value) = label.split_once('=').unwrap_or((label, ""));
            key.parse::<LabelKey>()
                .and(value.parse::<LabelValue>())
                .map_err(|error| error.about(span))?;
        }
        for (taint, span) in self.items_of(TAINTS_FLAG) {
            taint.parse::<Taint>().map_err(|error| error.about(span))?;
            if !self.taints.is_empty() {
                let error = Error::input(format!("`taints` would replace `{TAINTS_FLAG}`"));
                return Err(error.help("list them all in `taints`").about(span));
            }
        }
        let mut seen = BTreeSet::new();
        for taint in &self.taints {
            let key = taint.split(['=', ':']).next();
            let effect = taint.rsplit(':').next();
            if !seen.insert((key, effect)) {
                let message = format!("the taint {taint} repeats another's key and effect");
                return Err(Error::input(message).about(taint.span));
            }
        }
        Ok(())
    }

    fn items_of(&self, flag: &str) -> impl Iterator<Item = (&str, Span)> {
        // kubelet reads `_` in a flag's name as `-`.
        let values = self.extra_args.iter().filter(move |(name, _)| name.replace('_', "-") == flag);
        values.flat_map(|(name, values)| {
            let items = values.0.iter().flat_map(|list| list.split(','));
            items.filter(|item| !item.is_empty()).map(|item| (item, name.span))
        })
    }
}

checked_string!(FlagName, "a flag's name", |text| {
    require(!text.starts_with('-'), "write the flag's name without its leading dashes")?;
    require(is_name(text), "use letters, digits and `-`")
});

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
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
