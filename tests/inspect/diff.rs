use serde_json::json;

use crate::samples::{CONFIG, pack, sample};

#[test]
fn a_copy_is_identical() {
    let sandbox = sample();
    pack(&sandbox, "a.deb", "gzip");
    sandbox.sh("cp a.deb b.deb; kubesmith diff a.deb b.deb").says(0, &["identical, byte for byte"]);
}

#[test]
fn another_compressor_is_reported_but_is_no_difference() {
    let sandbox = sample();
    for format in ["deb", "rpm"] {
        pack(&sandbox, &format!("a.{format}"), "gzip");
        pack(&sandbox, &format!("b.{format}"), "zstd");
        let command = format!("diff a.{format} b.{format}");
        sandbox.kubesmith(&command).says(0, &["compression: gzip -> zstd", "packed differently"]);
        let report = sandbox.kubesmith(&format!("{command} --json")).exits(0).json();
        assert_eq!([&report["identical"], &report["same-bytes"]], [true, false]);
    }
}

/// Each change is made to the sample alone, and must be the one thing that is reported.
#[test]
fn every_kind_of_change_is_found_by_itself() {
    let cases = [
        ("sed -i s/1.2.3/1.2.4/ DEBIAN/control", "version: 2:1.2.3-4 -> 2:1.2.4-4", "1 field"),
        ("sed -i s/admin/net/ DEBIAN/control", "section: admin -> net", "1 field"),
        ("sed -i /^Recommends/d DEBIAN/control", "recommends: socat -> (none)", "1 field"),
        ("sed -i s/Second/Last/ DEBIAN/control", "    + Last paragraph.", "1 field"),
        ("echo true >>DEBIAN/postinst", "changed postinst\n    @@ -1,2 +1,3 @@", "1 script"),
        ("rm DEBIAN/triggers", "removed triggers", "1 script"),
        ("rm DEBIAN/conffiles", "role: config -> (none)", "1 file"),
        ("chmod 600 tree/etc/demo.conf", "mode: 0644 -> 0600", "1 file"),
        ("ln -sf other tree/usr/bin/link", "target: demo -> other", "1 file"),
        ("echo new >tree/etc/new", "added /etc/new\n    @@ -0,0 +1 @@\n    +new", "1 file"),
        ("sed -i 9s/l/L/ tree/usr/share/demo/large", "/large\n    sha256:", "1 file"),
        ("sed -i 's/$/\\r/' tree/etc/demo.conf", "+two=2\\r", "1 file"),
        ("truncate -s -1 tree/etc/demo.conf", "No newline at end of file", "1 file"),
        (
            "cd tree/usr/share/demo; rm empty; mkdir -m755 empty",
            "type: file -> directory",
            "1 file",
        ),
    ];
    let original = sample();
    pack(&original, "a.deb", "zstd");
    for (change, shown, summary) in cases {
        let sandbox = sample();
        sandbox.sh(&format!("umask 022; {change}")).ok();
        pack(&sandbox, "b.deb", "zstd");
        let command = format!("diff {} b.deb", original.path("a.deb").display());
        sandbox.kubesmith(&command).says(1, &[shown, &format!("they differ in {summary}\n")]);
    }
}

#[test]
fn json_has_each_change_and_a_patch_that_applies() {
    let sandbox = sample();
    pack(&sandbox, "a.rpm", "gzip");
    let edited = CONFIG.replace("two=2", "two=II");
    sandbox.write("tree/etc/demo.conf", &edited);
    sandbox
        .sh("rm tree/usr/share/demo/large; sed -i 's/Suggests: jq/Suggests: yq/' demo.spec")
        .ok();
    pack(&sandbox, "b.rpm", "gzip");
    let report = sandbox.kubesmith("diff a.rpm b.rpm --json").exits(1).json();
    assert_eq!(report["identical"], false);
    assert_eq!(report["metadata"], json!([{"name": "suggests", "old": "jq", "new": "yq"}]));
    assert_eq!(report["scripts"], json!([]));
    let removed =
        json!({"name": "/usr/share/demo/large", "status": "removed", "fields": [], "patch": null});
    assert_eq!(report["files"][1], removed);

    sandbox.write("old.conf", CONFIG);
    sandbox.write("hunks", report["files"][0]["patch"].as_str().unwrap());
    assert_eq!(sandbox.sh("patch --quiet old.conf hunks; cat old.conf").ok(), edited);
}

#[test]
fn two_formats_or_a_missing_file_are_bad_input() {
    let sandbox = sample();
    pack(&sandbox, "a.deb", "gzip");
    pack(&sandbox, "b.rpm", "gzip");
    sandbox.kubesmith("diff a.deb b.rpm").says(2, &["a.deb is in deb format, but b.rpm is in rpm"]);
    sandbox.kubesmith("diff a.deb c.deb").says(2, &["c.deb", "No such file"]);
}
