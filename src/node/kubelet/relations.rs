//! What kubelet asks of settings together. A check is silent when one of them lies in a file that we have not seen.

use std::collections::BTreeSet;

use super::settings::Configuration;
use crate::format::go_value;
use crate::format::yaml::Item;
use crate::model::Series;
use crate::node::{Finding, Ground};

type Relation = fn(&Configuration) -> Option<Finding>;

const ENFORCED: &str = "enforceNodeAllocatable";
const GRACE: &str = "shutdownGracePeriod";
const CRITICAL_GRACE: &str = "shutdownGracePeriodCriticalPods";

const RELATIONS: &[Relation] = &[
    |it| needs(it, "systemCgroups", "cgroupRoot"),
    |it| needs(it, "tlsCertFile", "tlsPrivateKeyFile"),
    |it| needs(it, "tlsPrivateKeyFile", "tlsCertFile"),
    |it| excludes(it, "reservedSystemCPUs", "kubeReservedCgroup"),
    |it| excludes(it, "reservedSystemCPUs", "systemReservedCgroup"),
    |it| below(it, "imageGCLowThresholdPercent", "imageGCHighThresholdPercent"),
    |it| {
        below(it, "imageMinimumGCAge", "imageMaximumGCAge")
            .filter(|_| it.number("imageMaximumGCAge") > Some(0.0))
    },
    |it| {
        only_if(
            it,
            it.is_on("--exit-on-lock-contention")? && it.text("--lock-file")?.is_empty(),
            "--exit-on-lock-contention",
            "needs --lock-file",
        )
    },
    |it| {
        only_if(
            it,
            it.is_on("enableSystemLogQuery")? && !it.is_on("enableSystemLogHandler")?,
            "enableSystemLogQuery",
            "needs enableSystemLogHandler",
        )
    },
    |it| {
        only_if(
            it,
            it.number("maxParallelImagePulls")? > 1.0 && it.is_on("serializeImagePulls")?,
            "maxParallelImagePulls",
            "can be above 1 only if serializeImagePulls is false",
        )
    },
    |it| {
        only_if(
            it,
            !it.list("logging.vmodule")?.is_empty() && it.text("logging.format")? != "text",
            "logging.vmodule",
            "works only with the text format",
        )
    },
    |it| {
        only_if(
            it,
            it.number("userNamespaces.idsPerPod")? % 65536.0 != 0.0,
            "userNamespaces.idsPerPod",
            "must be a multiple of 65536",
        )
    },
    |it| short_grace(it, GRACE),
    |it| short_grace(it, CRITICAL_GRACE),
    |it| {
        only_if(
            it,
            it.number(CRITICAL_GRACE)? > it.number(GRACE)?,
            CRITICAL_GRACE,
            "may not be longer than shutdownGracePeriod",
        )
    },
    |it| {
        only_if(
            it,
            it.number(GRACE)? > 0.0 && !it.list("shutdownGracePeriodByPodPriority")?.is_empty(),
            GRACE,
            "does not go with shutdownGracePeriodByPodPriority",
        )
    },
    burst,
    cloud_provider,
    allowlist,
    module_patterns,
    enforcement,
    soft_eviction,
    webhooks,
    static_cpus,
    static_memory,
];

pub fn check(configuration: &Configuration) -> Vec<Finding> {
    RELATIONS.iter().filter_map(|relation| relation(configuration)).collect()
}

fn only_if(it: &Configuration, is_wrong: bool, path: &str, fault: &str) -> Option<Finding> {
    it.refuse_given(path, fault).filter(|_| is_wrong)
}

fn needs(it: &Configuration, path: &str, other: &str) -> Option<Finding> {
    only_if(
        it,
        !it.text(path)?.is_empty() && it.text(other)?.is_empty(),
        path,
        &format!("needs {other}"),
    )
}

fn excludes(it: &Configuration, path: &str, other: &str) -> Option<Finding> {
    let has_both = !it.text(path)?.is_empty() && !it.text(other)?.is_empty();
    only_if(it, has_both, path, &format!("does not go with {}", it.name(other)))
}

fn below(it: &Configuration, low: &str, high: &str) -> Option<Finding> {
    (it.number(low)? >= it.number(high)?).then_some(())?;
    let value = |path| {
        Some(
            it.text(path)
                .filter(|it| !it.is_empty())
                .map_or(it.number(path)?.to_string(), str::to_owned),
        )
    };
    it.refuse_given(low, format_args!("must be below {}, which is {}", it.name(high), value(high)?))
        .or_else(|| {
            it.refuse_given(high, format_args!("must be above {low}, which is {}", value(low)?))
        })
}

fn short_grace(it: &Configuration, path: &str) -> Option<Finding> {
    let seconds = it.number(path)?;
    only_if(it, seconds != 0.0 && seconds < 1.0, path, "must be 0s, or at least 1s")
}

fn burst(it: &Configuration) -> Option<Finding> {
    let is_limited = !it.text("--kubeconfig")?.is_empty() && it.number("kubeAPIQPS")? > 0.0;
    let is_wrong = is_limited && it.number("kubeAPIBurst")? == 0.0;
    only_if(it, is_wrong, "kubeAPIBurst", "can be 0 only if kubeAPIQPS is")
}

fn cloud_provider(it: &Configuration) -> Option<Finding> {
    const GATE: &str = "DisableCloudProviders";
    let has_none = !it.table.gates.contains_key(GATE) || it.is_enabled(GATE)?;
    only_if(
        it,
        has_none && !["", "external"].contains(&it.text("--cloud-provider")?),
        "--cloud-provider",
        "can only be `external`, with a cloud controller manager in the cluster",
    )
}

fn module_patterns(it: &Configuration) -> Option<Finding> {
    const PATH: &str = "logging.vmodule";
    let mut patterns = it.list(PATH)?.iter().map(|it| it.get("filePattern").and_then(Item::text));
    let is_wrong = patterns.any(|it| it.is_none_or(|it| it.is_empty() || it.contains(['=', ','])));
    only_if(it, is_wrong, PATH, "needs a filePattern in each entry, with no `=` or `,`")
}

fn allowlist(it: &Configuration) -> Option<Finding> {
    const PATH: &str = "preloadedImagesVerificationAllowlist";
    const POLICY: &str = "NeverVerifyAllowlistedImages";
    let is_wrong =
        !it.list(PATH)?.is_empty() && it.text("imagePullCredentialsVerificationPolicy")? != POLICY;
    only_if(it, is_wrong, PATH, &format!("needs the policy {POLICY}"))
}

fn enforcement(it: &Configuration) -> Option<Finding> {
    let levels: Vec<&str> = it.list(ENFORCED)?.iter().filter_map(Item::text).collect();
    let is_strict = it.table.minor >= Series(1, 31);
    if it.is_on("cgroupsPerQOS") == Some(false)
        && levels.iter().any(|it| *it != "none" || !is_strict)
    {
        let finding = it.refuse_given(
            "cgroupsPerQOS",
            format_args!("can be false only if {ENFORCED} is empty"),
        )?;
        return Some(
            finding
                .remedy(it.advice(ENFORCED, if it.flag(ENFORCED).is_some() { "" } else { "[]" })),
        );
    }
    if levels.contains(&"none") && levels.len() > 1 {
        return it.refuse_given(ENFORCED, "cannot hold anything beside none");
    }
    let mut seen = BTreeSet::new();
    levels.iter().find_map(|level| {
        let level = level.trim_end_matches("-compressible");
        let cgroup = match level {
            _ if !seen.insert(level) && is_strict => {
                return it.refuse_given(ENFORCED, format_args!("has {level} twice"));
            }
            "kube-reserved" => "kubeReservedCgroup",
            "system-reserved" => "systemReservedCgroup",
            _ => return None,
        };
        only_if(
            it,
            it.text(cgroup)?.is_empty(),
            ENFORCED,
            &format!("has {level}, which needs {cgroup}"),
        )
    })
}

fn soft_eviction(it: &Configuration) -> Option<Finding> {
    const PERIODS: &str = "evictionSoftGracePeriod";
    it.text(PERIODS)?;
    let is_in_use = |item: &Item| !matches!(item.text(), None | Some("0%" | "100%"));
    let lacks_period = |signal| it.given(PERIODS).and_then(|periods| periods.get(signal)).is_none();
    let (signal, item) = it
        .given("evictionSoft")?
        .entries()
        .find(|(signal, item)| is_in_use(item) && lacks_period(*signal))?;
    Some(it.refuse("evictionSoft", item, format_args!("has {signal}, which {PERIODS} lacks")))
}

/// A config file turns both on by default, which a kubelet with no cluster cannot serve.
fn webhooks(it: &Configuration) -> Option<Finding> {
    const AUTHENTICATION: &str = "authentication.webhook.enabled";
    const AUTHORIZATION: &str = "authorization.mode";
    it.text("--kubeconfig")?.is_empty().then_some(())?;
    let (path, otherwise) = match (it.is_on(AUTHENTICATION), it.text(AUTHORIZATION)) {
        (Some(true), _) => (AUTHENTICATION, "false"),
        (_, Some("Webhook")) => (AUTHORIZATION, "AlwaysAllow"),
        _ => return None,
    };
    let message = format!("{} asks the API server, but kubelet has no --kubeconfig", it.name(path));
    let remedy = format!(
        "pass --kubeconfig, as kubeadm's package does; for a kubelet with no cluster, {}",
        it.advice(path, otherwise)
    );
    Some(Ground::BadValue.at(it.origin(path)?, message).remedy(remedy).of_flag(it.flag(path)))
}

/// Some CPUs must be left for the pods that get none of their own.
fn static_cpus(it: &Configuration) -> Option<Finding> {
    const POLICY: &str = "cpuManagerPolicy";
    let reserves = |path: &str| {
        let amount = it.given(path).and_then(|reserved| reserved.get("cpu")?.text());
        amount.and_then(go_value::quantity) > Some(0.0)
    };
    let has_reserve = !it.text("reservedSystemCPUs")?.is_empty()
        || reserves("kubeReserved")
        || reserves("systemReserved");
    let is_wrong = it.text(POLICY)? == "static" && !has_reserve;
    let finding = only_if(it, is_wrong, POLICY, "can be static only if some CPU is reserved")?;
    Some(finding.remedy(it.advice("reservedSystemCPUs", "\"0\"")))
}

fn static_memory(it: &Configuration) -> Option<Finding> {
    const POLICY: &str = "memoryManagerPolicy";
    let is_wrong = it.text(POLICY)? == "Static"
        && it.is_enabled("MemoryManager") != Some(false)
        && it.list("reservedMemory")?.is_empty();
    only_if(it, is_wrong, POLICY, "can be Static only with reservedMemory")
}
