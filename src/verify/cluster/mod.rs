//! The scenarios that run kubeadm. In `cluster`, two hosts become a real cluster, and are taken apart again.

mod edition;
mod images;
mod journals;
mod kubectl;
mod loaded;
mod member;
mod node_ready;
mod pairs;
mod recruit;
mod runtime;
mod steps;
mod upgrade;

use std::time::{Duration, Instant};

use minijinja::{Environment, UndefinedBehavior, Value};

pub use images::Images;
pub use node_ready::node_ready;

use super::host::engine::Link;
use super::host::interrupt;
use super::host::lab::Lab;
use super::outcome::{Check, LeftOut, Remedy, Status, Stop, Verdict};
use super::report::Column;
use super::scenarios::trial::Subject;
use crate::base::error::{Error, Result};
use loaded::Loaded;
use member::{Member, NodeRole};
use pairs::Pair;
use recruit::Recruit;

/// What a pass does not cover, or what it ran on.
type Note = Option<String>;

struct Step {
    name: &'static str,
    run: fn(&mut Cluster) -> Check<Note>,
    /// For any fault that has no remedy of its own.
    remedy: &'static str,
}

const STEPS: [Step; 7] = [
    Step {
        name: "cluster-init",
        run: steps::init,
        remedy: "Have kubeadm's drop-in pass its kubeconfig files, config.yaml and \
            kubeadm-flags.env, and put the CNI plugins in /opt/cni/bin.",
    },
    Step {
        name: "cluster-join",
        run: steps::join,
        remedy: "Let config.yaml alone start kubelet, with --bootstrap-kubeconfig: `kubeadm join` \
            starts it before kubelet.conf exists.",
    },
    Step {
        name: "cluster-node-ip",
        run: steps::node_ip,
        remedy: "Read this distro's environment file in kubeadm's drop-in, and end ExecStart with $KUBELET_EXTRA_ARGS.",
    },
    Step {
        name: "cluster-labels",
        run: steps::labels,
        remedy: "Keep $KUBELET_PACKAGE_ARGS in the ExecStart of kubeadm's drop-in, with no later \
            --register-with-taints.",
    },
    Step {
        name: "cluster-reboot",
        run: steps::reboot,
        remedy: "Enable the unit on install, order it after containerd.service, and have it restart always.",
    },
    Step {
        name: "cluster-upgrade",
        run: upgrade::upgrade,
        remedy: "An upgrade must replace the binaries and keep the environment file and the unit's enabled state.",
    },
    Step {
        name: "cluster-reset",
        run: steps::reset,
        remedy: "Start kubelet only while config.yaml exists, and delete on purge whatever the scripts made.",
    },
];

struct Cluster<'a> {
    control_plane: Member<'a>,
    worker: Member<'a>,
    images: &'a Images,
    /// The images that the cluster started with.
    loaded: Loaded,
    /// Last, since a link can only be removed after its hosts.
    _link: Box<dyn Link>,
}

/// Runs one cluster at a time, until every subject that can be a node has been one.
pub fn run(
    lab: &Lab,
    subjects: &[Subject],
    images: &Images,
    left_out: &mut Vec<LeftOut>,
) -> Result<Vec<Column>> {
    let (mut recruits, mut columns) = (Vec::new(), Vec::new());
    for Subject { target, image, .. } in subjects {
        match Recruit::new(lab, target) {
            Ok(recruit) => recruits.push(recruit),
            Err(cause) => {
                let not_run = |step: Step| {
                    Verdict::new(step.name, Err(Stop::NotRun(cause.to_string())), Duration::ZERO)
                };
                let mut column =
                    Column::new(target, vec![image.clone()], STEPS.map(not_run).into());
                // The other scenarios may have a column of this name.
                column.label += "+none";
                columns.push(column);
                if Recruit::lacks_host(lab, target, &cause) {
                    let gap = LeftOut::new(format!("a cluster on {}", target.label), "no host");
                    left_out.push(LeftOut { is_whole_distro: true, ..gap });
                }
            }
        }
        interrupt::check()?;
    }
    for pair in pairs::pair_up(&recruits) {
        columns.push(pair.column(run_steps(lab, &pair, images)?));
    }
    Ok(columns)
}

/// Each step builds on the last, so those after a failure are not run.
fn run_steps(lab: &Lab, pair: &Pair, images: &Images) -> Result<Vec<Verdict>> {
    let mut verdicts = Vec::new();
    let mut cluster = None;
    let mut obstacle = None;
    for step in &STEPS {
        let started = Instant::now();
        if obstacle.is_none() {
            lab.ui.note(format_args!("running {} on {}", step.name, pair.label()));
        }
        let check = match &obstacle {
            Some(cause) => Err(Stop::NotRun(String::clone(cause))),
            None => match &mut cluster {
                Some(cluster) => step.run_on(cluster),
                None => {
                    Cluster::boot(lab, pair, images).and_then(|it| step.run_on(cluster.insert(it)))
                }
            },
        };
        interrupt::check()?;
        let verdict = Verdict::new(step.name, check, started.elapsed());
        obstacle = obstacle.or_else(|| match verdict.status {
            Status::Passed | Status::NotApplicable => None,
            Status::Failed => Some(format!("{} failed", step.name)),
            Status::NotRun | Status::Error => Some(format!("{} could not run", step.name)),
        });
        verdicts.push(verdict);
    }
    Ok(verdicts)
}

impl Step {
    fn run_on(&self, cluster: &mut Cluster) -> Check<Note> {
        let check = (self.run)(cluster).remedy(self.remedy);
        let members = cluster.members();
        let denials = members.iter().try_for_each(|it| it.expect_no_denials(&it.edition.packages));
        journals::saved_on_failure(denials.and(check), &members)
    }
}

impl<'a> Cluster<'a> {
    fn boot(lab: &'a Lab, pair: &Pair<'a>, images: &'a Images) -> Check<Self> {
        let link = lab.engine.link()?;
        let [first, second] = pair.starting_editions()?;
        let control_plane =
            Member::boot(lab, &*link, NodeRole::ControlPlane, pair.control_plane, first, true)?;
        let worker = Member::boot(lab, &*link, NodeRole::Worker, pair.worker, second, true)?;
        Ok(Self { control_plane, worker, images, loaded: Loaded::default(), _link: link })
    }

    /// In the order in which kubeadm wants them upgraded.
    fn members(&self) -> [&Member<'a>; 2] {
        [&self.control_plane, &self.worker]
    }
}

/// The text of a file in templates/cluster/.
macro_rules! template {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/templates/cluster/", $name))
    };
}
use template;

fn render(template: &str, variables: Value) -> Result<String> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.render_str(template, variables).map_err(Error::machine)
}
