//! Finds what SELinux denied to the packages' files.

use super::image::Selinux;
use super::{Host, script};
use crate::base::error::Error;
use crate::verify::outcome::{Check, Remedy};
use crate::verify::select::packages::PackageFile;

/// The kernel cuts a process's name to this many bytes.
const COMM_LENGTH: usize = 15;

impl Host<'_> {
    /// A denial counts where SELinux is permissive too, since a node that enforces would act on it.
    pub fn expect_no_denials(&self, packages: &[PackageFile]) -> Check {
        if self.image.kernel.as_ref().is_none_or(|kernel| kernel.selinux == Selinux::Disabled) {
            return Ok(());
        }
        let output = self.exec(script!("vm/denials"), &[], self.limit)?;
        if !output.success() {
            let message = format!("cannot read SELinux's denials: {}", output.summary());
            return Err(Error::machine(message).into());
        }
        let log = output.stdout;
        let files = packages.iter().flat_map(PackageFile::files);
        let paths = Vec::from_iter(files.map(|entry| &*entry.path));
        let ours = log.lines().filter(|line| paths.iter().any(|path| concerns(line, path)));
        let ours = Vec::from_iter(ours.take(10));
        if ours.is_empty() {
            return Ok(());
        }
        let command = "ausearch --message avc,user_avc";
        Err(self.fault("SELinux denies the packages' files nothing", ours.join("\n"), command)).remedy(
            "Keep each file where the policy labels its kind, such as programs in /usr/bin, or ship \
                a policy module.",
        )
    }
}

/// A denial gives a path where the kernel has one, and otherwise only the name of a file or a process.
fn concerns(denial: &str, path: &str) -> bool {
    let has = |field: &str, value: &str| denial.contains(&format!(" {field}=\"{value}\""));
    if has("path", path) || has("exe", path) {
        return true;
    }
    // Every package has a `copyright` there.
    if path.starts_with("/usr/share/") {
        return false;
    }
    let name = path.rsplit('/').next().unwrap_or(path);
    has("name", name) || has("comm", &name[..name.floor_char_boundary(COMM_LENGTH)])
}

#[cfg(test)]
mod tests {
    use super::concerns;

    #[test]
    fn a_denial_concerns_a_file_by_its_path_its_name_or_its_process() {
        let concerned = |fields: &str, path| {
            concerns(&format!("avc:  denied  {{ read }} for  pid=7 {fields} tclass=file"), path)
        };
        assert!(concerned(r#"comm="systemd" path="/opt/bin/kubelet""#, "/opt/bin/kubelet"));
        assert!(concerned(r#"comm="systemd" name="kubelet""#, "/etc/default/kubelet"));
        assert!(concerned(r#"comm="containerd-shim""#, "/usr/bin/containerd-shim-runc-v2"));
        assert!(!concerned(r#"comm="cron" name="kubelet.log""#, "/usr/bin/kubelet"));
        assert!(!concerned(r#"comm="man" name="copyright""#, "/usr/share/doc/kubelet/copyright"));
    }
}
