//! Environment files, and the way of flags from them to kubelet.

use crate::check::lint::Severity;
use crate::check::lint::checks::{arguments, env_files, variables};
use crate::check::lint::rule::{Rule, Scope};
use crate::node::Ground;

pub const RULES: &[Rule] = &[
    Rule {
        id: "env-file-unread",
        severity: Severity::Error,
        check: Scope::Kubelet(env_files::env_file_unread),
        explanation: "A package ships an environment file, or an admin has filled one in, that no \
            `EnvironmentFile=` names. A warning for kubeadm-flags.env, and when the \
            service runs a wrapper, which may read the file itself.",
        remedy: "put the settings in a file that is read, or add an `EnvironmentFile=` for this one",
    },
    Rule {
        id: "env-file-wrong-family",
        severity: Severity::Error,
        check: Scope::Shipped(|case| Vec::from_iter(env_files::env_file_wrong_family(case))),
        explanation: "Guides and tools write /etc/default/kubelet on deb systems and \
            /etc/sysconfig/kubelet on rpm systems. A package that reads only the other \
            ignores their flags.",
        remedy: "read /etc/default/kubelet in a deb and /etc/sysconfig/kubelet in an rpm",
    },
    Rule {
        id: "env-file-not-config",
        severity: Severity::Error,
        check: Scope::Shipped(env_files::env_file_not_config),
        explanation: "An upgrade overwrites a file that is not a conffile or `%config(noreplace)`, \
            and the admin's flags with it.",
        remedy: "make it a conffile or `%config(noreplace)`; in kubesmith.toml, `config = true`",
    },
    Rule {
        id: "env-file-missing",
        severity: Severity::Error,
        check: Scope::Kubelet(env_files::env_file_missing),
        explanation: "The service fails when a file that `EnvironmentFile=` names without a leading \
            `-` cannot be read. In a package this is a warning, as something else may \
            write the file.",
        remedy: "create the file, or write `EnvironmentFile=-PATH`",
    },
    Rule {
        id: "env-export",
        severity: Severity::Error,
        check: Scope::Syntax(Ground::Export),
        explanation: "To systemd, `export NAME` is an invalid name, so it skips the line. A warning \
            when the line holds no flags.",
        remedy: "remove the word `export`",
    },
    Rule {
        id: "env-syntax",
        severity: Severity::Error,
        check: Scope::Syntax(Ground::EnvSyntax),
        explanation: "systemd skips a line that starts with a byte-order mark or is not \
            `NAME=value`, and a whole file that is not UTF-8. A quote that is not closed \
            swallows the lines after it. A warning when no flag is lost.",
        remedy: "save the file as UTF-8 with no byte-order mark and Unix line ends, with one \
            `NAME=\"value\"` for each variable",
    },
    Rule {
        id: "extra-args-missing",
        severity: Severity::Error,
        check: Scope::Kubelet(|case| Vec::from_iter(variables::extra_args_missing(case))),
        explanation: "`KUBELET_EXTRA_ARGS` is where admins and their tools put flags such as \
            `--node-ip`. A service whose environment file has only variables of its own \
            is exempt. A warning for a wrapper, and on a node where the variable is \
            empty.",
        remedy: "end `ExecStart=` with `$KUBELET_EXTRA_ARGS`",
    },
    Rule {
        id: "extra-args-not-last",
        severity: Severity::Error,
        check: Scope::Kubelet(|case| Vec::from_iter(variables::extra_args_not_last(case))),
        explanation: "Of two values for a flag kubelet takes the later, so the admin's must come \
            last. A warning on a node where none of them is beaten yet.",
        remedy: "move `$KUBELET_EXTRA_ARGS` to the end of `ExecStart=`",
    },
    Rule {
        id: "extra-args-overridden",
        severity: Severity::Error,
        check: Scope::Kubelet(variables::extra_args_overridden),
        explanation: "A variable has one value: the last. Environment files are read after all \
            `Environment=` lines, so even the packaged, empty `KUBELET_EXTRA_ARGS=` wipes \
            out what a drop-in sets.",
        remedy: "keep all the flags in one assignment, in the environment file",
    },
    Rule {
        id: "package-args-lost",
        severity: Severity::Error,
        check: Scope::Kubelet(|case| Vec::from_iter(variables::package_args_lost(case))),
        explanation: "The flags, labels and taints that the packager chose are in \
            `KUBELET_PACKAGE_ARGS`. A drop-in from someone else, such as upstream's \
            kubeadm package, does not pass it.",
        remedy: "pass `$KUBELET_PACKAGE_ARGS` before `$KUBELET_KUBEADM_ARGS`, or install the \
            kubeadm package that was built with this kubelet",
    },
    Rule {
        id: "unused-variable",
        severity: Severity::Error,
        check: Scope::Kubelet(variables::unused_variable),
        explanation: "A variable holds flags, but no command refers to it. Its name is misspelt, or \
            comes from a guide to another unit. A warning for kubeadm-flags.env, for a \
            wrapper, for flags that this kubelet lacks, and in packages with no drop-in.",
        remedy: "if kubelet should have these flags, move them to `KUBELET_EXTRA_ARGS`; if not, \
            delete the variable",
    },
    Rule {
        id: "bad-argument",
        severity: Severity::Error,
        check: Scope::Kubelet(arguments::bad_argument),
        explanation: "kubelet exits when it gets a word that is not a flag, and misreads two flags \
            that arrive as one word. The usual causes are a comment after a value, quotes \
            or dashes from a word processor, and `${NAME}` for `$NAME`.",
        remedy: "write each flag as `--name=value`, with plain spaces between flags",
    },
    Rule {
        id: "shell-syntax",
        severity: Severity::Warning,
        check: Scope::Kubelet(arguments::shell_syntax),
        explanation: "systemd expands neither variables nor commands in an environment file, so \
            `--node-ip=$(hostname -i)` is passed as it stands.",
        remedy: "write the value itself",
    },
    Rule {
        id: "conflicting-flag",
        severity: Severity::Warning,
        check: Scope::Node(arguments::conflicting_flag),
        explanation: "A flag is given twice with different values, and kubelet takes the later. \
            Flags that accumulate, such as `--node-labels`, conflict only when they give \
            one key two values.",
        remedy: "remove the one that you do not mean",
    },
];
