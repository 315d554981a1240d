//! Each limit that the manual states for a config can be reached, and one more is refused.

use crate::common::Sandbox;
use crate::configured;

const BUILD: &str = "build --package agent --distro debian12,el9 --compression gzip:1";
const DEB: &str = "dist/debian12/agent*";
const MIB: usize = 1 << 20;

fn agent(keys: &str) -> Sandbox {
    configured(&format!("[package.agent]\nversion = '1'\narch = 'all'\n{keys}\n"))
}

/// `arrange` sets up a build that has `amount` of something.
#[track_caller]
fn assert_edge(limit: usize, refusal: &str, arrange: impl Fn(usize) -> Sandbox) {
    arrange(limit)
        .sh(&format!(
            "kubesmith {BUILD}; kubesmith inspect {DEB}; kubesmith inspect dist/el9/agent*"
        ))
        .ok();
    arrange(limit + 1).kubesmith(BUILD).says(2, &[refusal]);
}

fn comment_line(size: usize) -> String {
    "#".repeat(size - 1) + "\n"
}

#[test]
fn the_size_of_the_config() {
    assert_edge(MIB, "limit of 1.00 MiB", |size| {
        let sandbox = agent("");
        let config = sandbox.read("kubesmith.toml");
        sandbox.write("kubesmith.toml", comment_line(size - config.len()) + &config);
        sandbox
    });
}

#[test]
fn the_size_of_a_hook() {
    assert_edge(64 << 10, "limit of 64.00 KiB", |size| {
        let sandbox = agent("scripts.after-install = 'hook'");
        sandbox.write("hook", comment_line(size));
        sandbox
    });
}

#[test]
fn the_size_of_a_template_and_of_its_output() {
    let with_template = |text: String| {
        let sandbox = agent("files = [{ template = 't', path = '/opt/t' }]");
        sandbox.write("t", text);
        sandbox
    };
    assert_edge(MIB, "limit of 1.00 MiB", |size| with_template(comment_line(size)));
    assert_edge(4 * MIB, "limit of 4 MiB", |size| {
        with_template(format!("{{{{ '#' * {} }}}}", size - 1))
    });
}

/// Each turn of an empty loop takes three steps.
#[test]
fn the_steps_of_a_template() {
    assert_edge(332, "limit of 1000000 steps", |thousands| {
        let sandbox = agent("files = [{ template = 'busy', path = '/opt/a' }]");
        let turns = "{% for _ in range(0, 1000) %}{% endfor %}";
        sandbox.write("busy", turns.repeat(thousands));
        sandbox
    });
}

#[test]
fn the_size_of_all_templates() {
    assert_edge(8, "all templates is larger than the limit of 8.00 MiB", |count| {
        // That package is not built, which spares compressing them.
        let files: String =
            (0..count).map(|it| format!("{{ template = 't{it}', path = '/opt/{it}' }},")).collect();
        let sandbox = agent(&format!("[package.kubectl]\nfiles = [{files}]"));
        for index in 0..count {
            sandbox.write(&format!("t{index}"), comment_line(if index < 8 { MIB } else { 2 }));
        }
        sandbox
    });
}

#[test]
fn the_length_of_a_path_and_of_a_name() {
    let at = |path: String| agent(&format!("files = [{{ content = 'a', path = '{path}' }}]"));
    assert_edge(240, "240 between slashes", |length| at(format!("/opt/{}", "n".repeat(length))));
    assert_edge(1024, "1024 bytes", |length| {
        at(format!("{}/{}", format!("/{}", "d".repeat(199)).repeat(5), "n".repeat(length - 1000)))
    });
}

#[test]
fn the_number_of_alternatives() {
    assert_edge(8, "up to 8 alternatives", |count| {
        let names: Vec<String> = (0..count).map(|it| format!("other{it} = 1")).collect();
        agent(&format!("depends = ['{}']", names.join(" | ")))
    });
}

#[test]
fn the_number_of_releases() {
    let with = |count: usize| {
        agent(&(0..count).map(|it| format!("[release.r{it}]\n")).collect::<String>())
    };
    with(100).kubesmith(&format!("{BUILD} --release r99")).ok();
    with(101).kubesmith(BUILD).says(2, &["101 [release.NAME] tables, and the limit is 100"]);
    with(20_000).kubesmith(BUILD).says(2, &["the limit is 100", "kubesmith.toml:"]);
}

/// The bytes of the copies in the manifest, and the names of the files that it knows by digest.
fn copies(sandbox: &Sandbox) -> (usize, Vec<String>) {
    let manifest = sandbox.json("dist/manifest.json");
    let settings = &manifest["builds"][0]["settings"];
    let values = |key: &str| settings[key].as_object().into_iter().flat_map(|it| it.values());
    let size =
        values("files").map(|it| it.as_str().unwrap().trim_end_matches('=').len() * 3 / 4).sum();
    (size, values("large-files").map(|it| it["name"].as_str().unwrap().to_owned()).collect())
}

#[test]
fn the_size_of_a_copy_in_the_manifest() {
    let sandbox = agent("files = [{ source = 'tree', path = '/opt/a' }]");
    sandbox
        .sh(&format!(
            "mkdir tree; truncate -s 8M tree/at; truncate -s 8388609 tree/past; kubesmith {BUILD}"
        ))
        .ok();
    assert_eq!(copies(&sandbox), (8 * MIB, vec!["past".to_owned()]));
}

mod slow {
    mod sweep {
        use super::super::*;

        #[test]
        fn the_copies_in_a_manifest_stop_at_64_mib_whatever_their_line_ends() {
            let sandbox = agent(
                "files = [{ source = 'tree', path = '/opt/a' }, { source = 'named', path = '/opt/named' }]",
            );
            // 4 MiB each once converted. The named one has one more line, and so comes last.
            let text = |name: &str, lines: usize| format!("{name:1023}\r\n").repeat(lines);
            for index in 0..20 {
                sandbox.write(&format!("tree/{index}"), text(&index.to_string(), 4096));
            }
            sandbox.write("named", text("named", 4097));
            sandbox.kubesmith(BUILD).ok();
            let (size, by_digest) = copies(&sandbox);
            assert_eq!((size, by_digest.len()), (64 * MIB, 5));
            sandbox
                .sh(&format!("dpkg-deb -x {DEB} x; diff -r --strip-trailing-cr tree x/opt/a"))
                .ok();
            sandbox.sh(r"grep -rl $'\r' x/opt").says(1, &[]);
            sandbox.kubesmith("reproduce dist --binaries tree --binaries named").ok();
        }

        #[test]
        fn a_manifest_that_could_not_be_read_is_not_written() {
            // Each build adds 62 MiB of copies, which take 83 MiB in base64.
            let sandbox = agent("files = [{ source = 'tree', path = '/opt/a' }]");
            sandbox.sh("mkdir tree; for n in {1..8}; do echo $n >tree/$n; truncate -s 7936K tree/$n; done").ok();
            let build = |revision| {
                format!(
                    "build --package agent --distro el9 --compression gzip:1 --revision {revision}"
                )
            };
            for revision in 1..=3 {
                sandbox.kubesmith(&build(revision)).ok();
            }
            let before = sandbox.files("dist");
            sandbox
                .kubesmith(&build(4))
                .says(2, &["manifest.json is larger than the limit of 256.00 MiB"]);
            assert!(sandbox.files("dist") == before);
        }

        #[test]
        fn the_number_of_files_in_a_folder() {
            let sandbox = agent("files = [{ source = 'tree', path = '/usr/share/agent/data' }]");
            sandbox.sh("mkdir tree; cd tree; seq -f 'a-name-of-ordinary-length-%06g.json' 100000 | xargs touch").ok();
            sandbox.kubesmith(BUILD).ok();
            for list in ["dpkg-deb -c dist/debian12/*", "rpm -qpl dist/el9/*"] {
                assert_eq!(sandbox.sh(&format!("{list} | grep -c ordinary")).ok(), "100000\n");
            }
            sandbox.kubesmith("lint dist").ok();
            sandbox.write("tree/one-more", "");
            sandbox.kubesmith(BUILD).says(2, &["more than the limit of 100000 files"]);
        }

        #[test]
        fn the_number_of_files_in_a_package() {
            // With the root, /opt, /opt/a and /opt/b.
            let sandbox = agent(
                "files = [{ source = 'a', path = '/opt/a' }, { source = 'b', path = '/opt/b' }]",
            );
            sandbox
                .sh("mkdir a b; (cd a; seq 100000 | xargs touch); cd b; seq 9996 | xargs touch")
                .ok();
            let build = "kubesmith build --package agent --distro el9 --compression gzip:1";
            sandbox.sh(&format!("{build}; kubesmith inspect dist/el9/* >/dev/null")).ok();
            sandbox
                .sh(&format!("touch b/one-more; {build}"))
                .says(2, &["than the limit of 110000"]);
        }

        #[test]
        fn a_glob_counts_only_what_it_matches() {
            let sandbox = agent("files = [{ source = '**/*.conf', path = '/opt/a' }]");
            sandbox.sh("touch a.conf; mkdir target; cd target; seq 100001 | xargs touch").ok();
            sandbox.kubesmith(BUILD).ok();
        }

        #[test]
        fn the_size_of_a_package() {
            let sandbox = agent("files = [{ source = 'zeros', path = '/opt/zeros' }]");
            let build = "kubesmith build --package agent --distro el9 --compression zstd:1";
            sandbox.sh(&format!("truncate -s 4000M zeros; {build}; rpm -K dist/el9/*; kubesmith inspect dist/el9/*")).ok();
            sandbox.sh(&format!("truncate -s +1 zeros; {build}")).says(2, &["at most 4194304000"]);
        }

        /// Builds from a tarball of the stand-in binaries and whatever `script` puts in other/.
        fn build_from_tarball(script: &str) -> crate::common::Ran {
            Sandbox::with_binaries().sh(&format!(
                "mkdir other; (cd other; {script}); tar --format=gnu -c other bin | zstd -1 >node.tar.zst
                 kubesmith build --binaries node.tar.zst --dry-run"
            ))
        }

        #[test]
        fn the_members_of_a_tarball() {
            // With two folders and three binaries.
            build_from_tarball("seq 109995 | xargs touch").ok();
            build_from_tarball("seq 109996 | xargs touch")
                .says(2, &["more members than the limit of 110000"]);
        }

        #[test]
        fn the_size_of_a_tarball_and_of_one_member() {
            build_from_tarball("truncate -s 2G a b c; truncate -s 2047M d").ok();
            build_from_tarball("truncate -s 2G a b c d").says(2, &["limit of 8.00 GiB"]);
            build_from_tarball("truncate -s 2147483649 a").says(2, &["limit of 2.00 GiB"]);
        }

        #[test]
        fn the_output_of_all_templates() {
            let with = |count: usize| {
                // Each takes 100 bytes less than 4 MiB, which leaves room for the scripts.
                let files: String = (0..count)
                    .map(|it| format!("{{ template = 't', path = '/opt/{it:02}' }},"))
                    .collect();
                let sandbox = agent(&format!("files = [{files}]"));
                sandbox
                    .write("t", format!("{{{{ '#' * {} }}}}", 4 * MIB - "/opt/00\n".len() - 100));
                sandbox.kubesmith("build --package agent --distro el9 --dry-run")
            };
            with(64).ok();
            with(65)
                .says(2, &["the output of all templates is larger than the limit of 256.00 MiB"]);
        }
    }
}
