//! What the API server says about the cluster, asked on the control plane.

use std::time::{Duration, Instant};

use minijinja::context;

use super::loaded::Loaded;
use super::member::{Member, ran_out_of_time};
use super::{render, template};
use crate::base::escape::shell_word;
use crate::model::Version;
use crate::verify::host::process::tail;
use crate::verify::outcome::Check;

/// For anything that the cluster does by itself. It takes seconds on an idle machine.
const PATIENCE: Duration = Duration::from_secs(180);
pub const POD: &str = "kubesmith";
const POD_FILE: &str = "/kubesmith/pod.yaml";

impl Member<'_> {
    /// Runs kubectl until it succeeds and `accept` takes its output. A fault shows the journal of `about`.
    pub fn eventually(
        &self,
        about: &Member,
        expected: &str,
        arguments: &str,
        accept: impl Fn(&str) -> bool,
    ) -> Check<String> {
        let command = self.kubectl(arguments);
        let deadline = Instant::now() + PATIENCE * self.slowdown() + about.edition.kubelet.delay;
        loop {
            let output = self.try_run(&command)?;
            if output.success() && accept(output.stdout.trim()) {
                return Ok(output.stdout.trim().to_owned());
            }
            if Instant::now() > deadline {
                if ran_out_of_time(&output) {
                    about.check_not_merely_slow("kubectl", &output)?;
                }
                let seen =
                    if output.success() { tail(&output.stdout, 20) } else { output.summary() };
                return Err(about.fault(expected, seen, command));
            }
            std::thread::sleep(Duration::from_secs(1) * self.slowdown());
        }
    }

    /// The same, for a command that only has to succeed.
    pub fn apply(&self, about: &Member, expected: &str, arguments: &str) -> Check {
        self.eventually(about, expected, arguments, |_| true).map(drop)
    }

    fn kubectl(&self, arguments: &str) -> String {
        self.with_path(&format!(
            "kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 20s {arguments}"
        ))
    }

    /// Expects a field of a registered Node to satisfy `accept` now: kubelet sets it once, so waiting cannot help.
    pub fn expect_field(
        &self,
        member: &Member,
        expected: &str,
        field: &str,
        accept: impl Fn(&str) -> bool,
    ) -> Check {
        let arguments = get_node(member, field);
        let seen = self.eventually(member, expected, &arguments, |_| true)?;
        if accept(&seen) {
            return Ok(());
        }
        let seen = if seen.is_empty() { "nothing" } else { &seen };
        Err(member.fault(expected, seen, self.kubectl(&arguments)))
    }

    /// Waits for a kubelet that has started since `since` to hold its lease, and for its Node to be Ready.
    pub fn expect_ready(&self, member: &Member, since: &str) -> Check {
        // A Node's status outlives its kubelet by most of a minute. The lease tells the two apart.
        let lease = format!(
            "get lease {} --namespace kube-node-lease --output 'jsonpath={{.spec.renewTime}}'",
            member.name
        );
        let expected =
            format!("the {}'s kubelet reports to the API server after {since}", member.name);
        self.eventually(member, &expected, &lease, |renewed| renewed > since)?;

        let field = r#"{.status.conditions[?(@.type=="Ready")]['status','message']}"#;
        let expected = format!("the {} is Ready", member.name);
        self.eventually(member, &expected, &get_node(member, field), |seen| {
            seen.starts_with("True")
        })
        .map(drop)
    }

    pub fn expect_version(&self, member: &Member) -> Check {
        let wanted = member.edition.version.release();
        let expected = format!("the {}'s Node reports version {wanted}", member.name);
        let is_wanted = |seen: &str| seen.parse().is_ok_and(|it: Version| it.release() == wanted);
        self.eventually(
            member,
            &expected,
            &get_node(member, "{.status.nodeInfo.kubeletVersion}"),
            is_wanted,
        )
        .map(drop)
    }

    pub fn start_pod(&self, host: &Member, images: &Loaded) -> Check {
        let variables = context! { pod => POD, node => host.name, image => &images.etcd };
        self.write(POD_FILE, &render(template!("pod.yaml.j2"), variables)?)?;
        self.apply(host, "a pod can be created", &format!("apply --filename {POD_FILE}"))
    }

    /// Both go from the API server to the address that the Node shows, and on to a live container.
    pub fn expect_pod_answers(&self, host: &Member) -> Check {
        let exec = format!("exec {POD} -- etcd --version");
        self.eventually(
            host,
            &format!("`kubectl exec` works on the {}'s pod", host.name),
            &exec,
            |seen| seen.starts_with("etcd Version"),
        )?;
        let has_own_name = |seen: &str| seen.contains(POD);
        self.eventually(
            host,
            &format!("`kubectl logs` works on the {}'s pod", host.name),
            &format!("logs {POD}"),
            has_own_name,
        )
        .map(drop)
    }
}

fn get_node(member: &Member, field: &str) -> String {
    format!("get node {} --output {}", member.name, shell_word(&format!("jsonpath={field}")))
}
