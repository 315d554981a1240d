//! Whatever leaves the build folder holds only what the packages beside it were made from.

use std::collections::BTreeSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use serde_json::Value;

use crate::common::elf::Elf;
use crate::publisher::Publisher;
use crate::repo::PUBLISH;

const PACKAGES: [&str; 5] = ["alpha", "beta", "gamma", "delta", "epsilon"];
/// Where each package has a marker in both formats.
const PLACES: [&str; 9] =
    ["var", "key", "inline", "source", "template", "script", "hook", "summary", "changelog"];

/// Every `MARKER-…` in a folder: plain, compressed, in a package, or in base64 in any JSON.
pub fn markers_in(publisher: &Publisher, folder: &str) -> BTreeSet<String> {
    let unpack = format!(
        r#"rm -rf unpacked; cp -r '{folder}' unpacked; cd unpacked
        find . -name '*.deb' -exec dpkg-deb --raw-extract {{}} {{}}.d ';'
        find . -name '*.rpm' -exec sh -c 'rpm2cpio "$0" >"$0.cpio"' {{}} ';'
        find . -name '*.gz' -exec gunzip --force {{}} +
        find . -name '*.xz' -exec unxz --force {{}} +"#
    );
    publisher.sh(&unpack).ok();
    let mut markers = BTreeSet::new();
    for bytes in publisher.files("unpacked").values() {
        collect_markers(bytes, &mut markers);
    }
    markers
}

fn collect_markers(bytes: &[u8], markers: &mut BTreeSet<String>) {
    for rest in String::from_utf8_lossy(bytes).split("MARKER-").skip(1) {
        markers.insert(rest.chars().take_while(|c| c.is_ascii_lowercase() || *c == '-').collect());
    }
    let mut values = Vec::from_iter(serde_json::from_slice::<Value>(bytes).ok());
    while let Some(value) = values.pop() {
        match value {
            Value::Array(items) => values.extend(items),
            Value::Object(table) => values.extend(table.into_iter().map(|(_, value)| value)),
            Value::String(text) => {
                collect_markers(&BASE64_STANDARD.decode(text).unwrap_or_default(), markers)
            }
            _ => {}
        }
    }
}

/// Each package's provenance names the settings of its manifest, as docs/reproducing.md says.
pub fn assert_provenance_matches(publisher: &Publisher, repository: &str) {
    let check = r#"
import hashlib, json, os, sys
os.chdir(sys.argv[1])
for name, package in json.load(open("kubesmith-catalog.json"))["packages"].items():
    [build] = json.load(open(f"manifests/{package['manifest-sha256']}.json"))["builds"]
    settings = json.dumps(build["settings"], separators=(",", ":"), ensure_ascii=False)
    statement = json.load(open(f"provenance/{name}.intoto.json"))
    named = statement["predicate"]["buildDefinition"]["externalParameters"]["config"]["digest"]["sha256"]
    assert named == hashlib.sha256(settings.encode()).hexdigest(), name
"#;
    publisher.sh(&format!("python3 - '{repository}' <<'END'{check}END")).ok();
}

fn write_marked_config(publisher: &Publisher) {
    let mut vars =
        "[vars]\nunused = 'MARKER-unused'\ntable.unused = 'MARKER-unused-key'\n".to_owned();
    let mut tables = "[kubelet]\nlabels = { pool = 'MARKER-kubelet' }\n".to_owned();
    for name in PACKAGES {
        vars += &format!(
            "{name} = 'MARKER-{name}-var'\ntable.{name} = 'MARKER-{name}-key'\n{name}_rpm = 'MARKER-{name}-rpm-var'\n"
        );
        tables += &format!(
            "[package.{name}]
             version = '1.0.0'
             on-request = true
             summary = 'MARKER-{name}-summary'
             changelog = 'MARKER-{name}-changelog'
             service = {{}}
             scripts.after-install = '{name}.sh'
             templates = {{ 'deb/prerm' = '{name}.prerm', 'rpm/preun' = '{name}.preun' }}
             files = [
               {{ binary = '{name}' }},
               {{ content = 'MARKER-{name}-inline', path = '/etc/{name}/inline' }},
               {{ source = '{name}.txt', path = '/etc/{name}/source' }},
               {{ source = '{name}.rpm.txt', path = '/etc/{name}/rpm', formats = ['rpm'] }},
               {{ template = '{name}.j2', path = '{{{{ unit_dir }}}}/{name}.service' }},
             ]\n"
        );
        publisher.write(&format!("own/{name}"), Elf::plain(name).bytes());
        publisher.write(&format!("{name}.txt"), format!("MARKER-{name}-source\n"));
        publisher.write(&format!("{name}.rpm.txt"), format!("MARKER-{name}-rpm-source\n"));
        publisher.write(&format!("{name}.sh"), format!(": MARKER-{name}-hook\n"));
        for (suffix, stock) in [("prerm", "deb/prerm"), ("preun", "rpm/preun")] {
            let script = format!("{{% include '{stock}' %}}\n# MARKER-{name}-script\n");
            publisher.write(&format!("{name}.{suffix}"), script);
        }
        let unit = format!(
            "# MARKER-{name}-template {{{{ {name} }}}} {{{{ table.{name} }}}}
             # {{% if format == 'rpm' %}}{{{{ {name}_rpm }}}}{{% endif %}}.
             [Service]\nExecStart=/usr/bin/{name}\n[Install]\nWantedBy=multi-user.target\n"
        );
        publisher.write(&format!("{name}.j2"), unit);
    }
    publisher.write("kubesmith.toml", vars + &tables);
}

fn markers_of(packages: &[&str], format: &str) -> BTreeSet<String> {
    let more: &[&str] = if format == "rpm" { &["rpm-var", "rpm-source"] } else { &[] };
    let places = || PLACES.iter().chain(more);
    packages.iter().flat_map(|name| places().map(move |place| format!("{name}-{place}"))).collect()
}

#[test]
fn no_marker_of_another_package_reaches_a_channel_or_a_bundle() {
    let mut random = StdRng::seed_from_u64(1);
    for _ in 0..3 {
        let publisher = Publisher::new();
        write_marked_config(&publisher);
        let mut names = PACKAGES;
        names.shuffle(&mut random);
        let built = &names[..random.gen_range(3..5)];
        let promoted = &built[..random.gen_range(1..3)];
        let bundled = built[built.len() - 1];
        let versions = promoted.iter().map(|name| format!("{name}=1.0.0"));
        let script = format!(
            "kubesmith build --binaries own --distro debian12,el9 --package {} --out built
             kubesmith sign built --key key.asc
             kubesmith {PUBLISH} built --channel testing
             kubesmith channel promote repo --key key.asc --from testing --to stable {}
             kubesmith bundle built --key key.asc --distro debian12 --with {bundled} --out bundle.tar
             mkdir bundle; tar -C bundle -xf bundle.tar
             for manifest in repo/stable/*/*/manifests/*.json bundle/repo/*/*/manifests/*.json; do
                 kubesmith reproduce $manifest --binaries own --against repo
                 kubesmith reproduce $manifest --binaries own --against built
             done
             kubesmith reproduce built --binaries own --against repo",
            built.join(","),
            versions.collect::<Vec<_>>().join(" "),
        );
        publisher.sh(&script).ok();

        assert_eq!(markers_in(&publisher, "built"), markers_of(built, "rpm"));
        assert_eq!(markers_in(&publisher, "bundle"), markers_of(&[bundled], "deb"));
        for (channel, packages) in [("testing", built), ("stable", promoted)] {
            for (distro, format) in [("debian12", "deb"), ("el9", "rpm")] {
                let repository = format!("repo/{channel}/{distro}/{format}");
                assert_eq!(markers_in(&publisher, &repository), markers_of(packages, format));
                assert_provenance_matches(&publisher, &repository);
            }
        }

        publisher
            .kubesmith(&format!("{PUBLISH} --channel testing --remove {}=1.0.0", built[0]))
            .ok();
        let manifests = "repo/testing/el9/rpm/manifests";
        assert_eq!(markers_in(&publisher, manifests), markers_of(&built[1..], "rpm"));
    }
}

#[test]
fn a_published_manifest_keeps_all_that_its_package_depends_on() {
    let publisher = Publisher::new();
    publisher.write("own/kubeadm", Elf::kubernetes("kubeadm", "v1.34.3").bytes());
    publisher.write("own/agent", Elf::plain("agent").bytes());
    publisher.write(
        "note.j2",
        "{{ env_file }} {{ listed | list }} {{ whole | tojson }} {{ 'a' in asked }} {{ 'z' in asked }}
         {{ 'full' if tested else 'empty' }} {{ deep.missing is defined }} {{ list[1].b }}",
    );
    publisher.write(
        "kubesmith.toml",
        "[vars]
         folder = 'conf'
         listed = { a = 1, b = { c = 'MARKER-below-a-listed-key' } }
         whole = { a = { b = [1, 2] } }
         asked = { a = 1, b = 'MARKER-never-asked' }
         tested = { a = 1, b = 'MARKER-second-key' }
         deep = { other = 'MARKER-beside-a-missing-key' }
         list = [{ a = 1 }, { b = 2 }]
         [package.kubelet]
         name = 'my-kubelet'
         revision = '7'
         summary = 'MARKER-kubelet'
         service.env-file = '/etc/{{ folder }}/{{ name }}'
         [package.agent]
         version = '1.0.0'
         depends = ['kubelet = build']
         files = [{ binary = 'agent' }, { template = 'note.j2', path = '/etc/note' }]",
    );
    publisher.build_whole("1.34.3", "--binaries own --distro debian12 --out built");
    publisher.kubesmith(&format!("{PUBLISH} built")).ok();
    let catalog = publisher.json("repo/v1.34/debian12/deb/kubesmith-catalog.json");
    let agent = &catalog["packages"]["agent_1.0.0-1.debian12_amd64.deb"]["manifest-sha256"];
    let script = format!(
        "mkdir alone; cp repo/v1.34/debian12/deb/manifests/{}.json alone/agent.json
         kubesmith reproduce alone/agent.json --binaries own --binaries bin-1.34.3/kubelet --against repo",
        agent.as_str().unwrap()
    );
    publisher.sh(&script).says(0, &["reproduced 3 of 3"]);
    assert_eq!(markers_in(&publisher, "alone"), BTreeSet::new());
}
