//! What apt and dnf make of each repository in samples/, with its signatures checked.

use std::collections::BTreeSet;

use crate::common::host::Host;
use crate::publisher::Publisher;

/// Prints each package that it cannot install. Its older solver tries no version but the newest.
const APT: &str = r#"rm -f /etc/apt/sources.list.d/*; cd /samples
    for folder in $(find * -name deb); do
        echo "deb [signed-by=/samples/${folder%%/*}.asc] file:/samples/$folder/ /" >/etc/apt/sources.list
        apt-get --error-on=any update >&2
        awk '/^Package:/ { name = $2 } /^Version:/ { version = $2 } /^Filename:/ { print name "=" version, $2 }' "$folder/Packages" |
            while read -r package file; do
                apt-get -s --solver 3.0 --no-strict-pinning install "$package" >/dev/null 2>&1 || echo "$folder/$file"
            done
    done"#;

const DNF: &str = r#"cd /samples; python3 -c '
import glob, dnf, hawkey
for number, folder in enumerate(glob.glob("**/rpm", recursive=True)):
    base = dnf.Base()
    base.conf.substitutions["releasever"] = "9"
    base.conf.assumeyes = True
    key = "file:///samples/" + folder.split("/")[0] + ".asc"
    repo = base.repos.add_new_repo(f"r{number}", base.conf, baseurl=["file:///samples/" + folder],
        gpgkey=[key], repo_gpgcheck=True, skip_if_unavailable=False)
    class Accept(dnf.callback.KeyImport):
        def _confirm(self, *_): return True
    repo._set_key_import(Accept())
    for package in base.fill_sack().query().available():
        goal = hawkey.Goal(base.sack)
        goal.install(package)
        if not goal.run():
            print(folder + "/" + package.location)
    base.close()'"#;

/// Each file that they cannot install, by its path from samples/. The key of samples/N is samples/N.asc.
pub fn refused(publisher: &Publisher) -> BTreeSet<String> {
    let mut refused = BTreeSet::new();
    for (host, script) in [("debian13", APT), ("dnf", DNF)] {
        let host = Host::boot(host);
        host.copy_in(publisher.path("samples"), "/samples");
        refused.extend(host.run(script).lines().map(str::to_owned));
    }
    refused
}
