//! Whether an enabled kubelet starts when it should, and only then.

use crate::check::lint::Case;
use crate::check::lint::finding::Hit;
use crate::check::lint::installed::is_kubelet;
use crate::model::KUBELET_CONF;
use crate::node::systemd::{Command, Condition, RestartPolicy, file_name};

pub fn unconditional_start(case: &Case) -> Option<Hit> {
    let unit = case.unit().filter(|_| case.start().is_some())?;
    let is_guarded =
        !case.service.conditions.is_empty() || !case.service.commands("ExecCondition").is_empty();
    let is_configured = case.is_node() && case.missing_config().is_none();
    let message =
        "the unit has no start condition, so kubelet is run over and over until it is configured";
    (!is_guarded && !is_configured).then(|| Hit::in_file(unit, message))
}

pub fn condition_on_kubelet_conf(case: &Case) -> Option<Hit> {
    let conditions = &case.service.conditions;
    let awaits_it = |it: &Condition| it.subject == KUBELET_CONF && !it.is_negated;
    let has_other_trigger = conditions.iter().any(|it| it.is_triggering && !awaits_it(it));
    let found =
        conditions.iter().find(|it| awaits_it(it) && !(it.is_triggering && has_other_trigger))?;
    Some(Hit::at(
        &found.origin,
        format!("kubelet waits for {KUBELET_CONF}, which it must be running to get"),
    ))
}

pub fn start_limit(case: &Case) -> Option<Hit> {
    let policy = RestartPolicy::of(case.service);
    let RestartPolicy { burst, interval, delay, .. } = policy;
    let message = format!(
        "systemd gives up on kubelet after {burst} starts in {interval} s, and restarts it every {delay} s"
    );
    case.unit().filter(|_| policy.gives_up())?;
    Some(Hit::at(policy.origin.as_ref()?, message))
}

pub fn no_restart(case: &Case) -> Option<Hit> {
    let unit = case.unit().filter(|_| case.start().is_some())?;
    let restarts = RestartPolicy::of(case.service).restarts_on_failure;
    (!restarts).then(|| Hit::in_file(unit, "kubelet is not restarted when it fails"))
}

pub fn missing_program(case: &Case) -> Vec<Hit> {
    let Some(start) = case.start() else {
        return Vec::new();
    };
    let before = case.service.commands("ExecStartPre").iter().filter(|it| !it.may_fail);
    let missing = before.chain([start]).filter(|it| it.executable(case.tree).is_none());
    let hit =
        |command: &Command| Some(Hit::at(&command.origin, why_missing(case, &command.program)?));
    let wrapped = case.startup.launch.as_ref().and_then(|it| it.program.as_deref());
    let wrapped = wrapped.filter(|it| *it != start.program && !case.tree.is_executable(it));
    let wrapped = wrapped.and_then(|it| Some(Hit::at(&start.origin, why_missing(case, it)?)));
    missing.filter_map(hit).chain(wrapped).collect()
}

/// None where another package may well provide it.
fn why_missing(case: &Case, program: &str) -> Option<String> {
    if case.tree.exists(program) {
        return Some(format!("{program} is not executable"));
    }
    if case.is_node() && (case.has_base_system() || file_name(program) == "kubelet") {
        return Some(format!("{program} does not exist"));
    }
    // /bin is /usr/bin on a node, though not in a package.
    let merged = |path: &str| path.trim_start_matches("/usr").to_owned();
    let shipped = &case.entries().find(|entry| is_kubelet(entry))?.path;
    let is_elsewhere = program.ends_with("/kubelet") && merged(program) != merged(shipped);
    is_elsewhere.then(|| format!("the service runs {program}, but the package ships {shipped}"))
}
