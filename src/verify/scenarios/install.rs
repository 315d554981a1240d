//! What a first install does, and does not do.

use super::contradicted;
use super::node::Node;
use super::trial::Trial;
use crate::base::escape::shell_word;
use crate::config::Preset;
use crate::model::{Format, ReadContent, Version};
use crate::verify::host::script;
use crate::verify::outcome::{Check, Remedy, Stop};
use crate::verify::select::expected::ExpectedUnit;
use crate::verify::select::packages::PackageFile;
use crate::verify::select::target::{Target, central};

const VERSION_COMMANDS: [(&str, &str); 3] = [
    ("kubelet", "--version"),
    ("kubeadm", "version --output short"),
    ("kubectl", "version --client"),
];

pub fn install(trial: &Trial) -> Check {
    let target = &trial.subject.target;
    let node = trial.boot()?;
    let packages: Vec<&PackageFile> = target.packages.iter().collect();
    node.install_with_offered(packages.clone())?;
    node.expect_versions(&packages)?;
    expect_native_binaries(&node, target)?;
    for (program, arguments) in VERSION_COMMANDS {
        expect_reported_version(&node, target, program, arguments)?;
    }
    expect_intact_files(&node, target)
        .remedy("Keep scripts from changing or deleting the files that a package ships.")?;
    expect_sound_units(&node, target).remedy("Correct the line that systemd names.")
}

/// Running them is no proof, since a machine with qemu-user runs any architecture.
fn expect_native_binaries(node: &Node, target: &Target) -> Check {
    for entry in target.packages.iter().flat_map(PackageFile::files) {
        if let Some(ReadContent::Summary { facts: Some(facts), .. }) = entry.content()
            && facts.arch != target.arch
        {
            let expected = format!("{} is built for {}", entry.path, target.arch);
            let command = format!("file {}", shell_word(&entry.path));
            return Err(node.fault(expected, format!("it is built for {}", facts.arch), command));
        }
    }
    Ok(())
}

fn expect_reported_version(node: &Node, target: &Target, program: &str, arguments: &str) -> Check {
    let named = || {
        target
            .packages
            .iter()
            .find(|file| file.recipe_name() == program)
            .map(|file| (file, program))
    };
    let Some((file, path)) = target.program(program).or_else(named) else {
        return Ok(());
    };
    let wanted = &file.package.version.upstream;
    let expected = format!("{program} reports {wanted}, as its package does");
    let command = format!("{} {arguments}", shell_word(path));
    let said = node.expect(&expected, &command)?;
    if reports(&said, wanted) { Ok(()) } else { Err(node.fault(expected, said.trim(), command)) }
}

/// Whether the first version in a program's output is the release that its package names.
fn reports(output: &str, packaged: &str) -> bool {
    let mut words = output.split([' ', '\n', '"']).filter(|word| word.starts_with('v'));
    let reported = words.find_map(|word| word.parse::<Version>().ok());
    reported.is_some_and(|reported| match packaged.parse::<Version>() {
        Ok(packaged) => packaged.release() == reported.release(),
        // Another packager's spelling, such as 1.34.3~ds1.
        Err(_) => packaged
            .strip_prefix(&reported.in_package())
            .is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit())),
    })
}

fn expect_intact_files(node: &Node, target: &Target) -> Check {
    let tool = match target.distro.format {
        Format::Deb => "dpkg --verify",
        Format::Rpm => "rpm -V",
    };
    let names: Vec<_> = target.packages.iter().map(|file| shell_word(file.name())).collect();
    node.expect_output(
        &format!("`{tool}` is silent"),
        &format!("{tool} {} 2>&1", names.join(" ")),
        "",
    )
}

fn expect_sound_units(node: &Node, target: &Target) -> Check {
    for unit in unit_names(target) {
        let command = format!("systemd-analyze --man=no verify {}", shell_word(unit));
        let output = node.try_run(&command)?;
        // It also complains of the host's own units.
        if !output.success() || output.text().contains(unit) {
            return Err(node.fault(
                "`systemd-analyze verify` is silent",
                output.summary(),
                command,
            ));
        }
    }
    Ok(())
}

fn unit_names(target: &Target) -> Vec<&str> {
    target.packages.iter().flat_map(PackageFile::units).map(|entry| entry.path.name()).collect()
}

pub fn enabled(trial: &Trial) -> Check {
    let services = services(trial)?;
    if let Some(service) =
        services.first().filter(|_| services.iter().all(|it| it.preset == Preset::None))
    {
        return Err(contradicted(
            &format!("package.{}.service.preset", service.recipe),
            "is \"none\"",
        ));
    }
    for service in services.iter().filter(|it| it.preset == Preset::Disable) {
        trial.note(format!(
            "{} is disabled, as package.{}.service.preset says",
            service.unit, service.recipe
        ));
    }
    let node = trial.boot()?;
    node.install_packages()?;
    expect_presets(&node, services, "after the install")
}

pub fn services<'a>(trial: &Trial<'a>) -> Check<&'a [ExpectedUnit]> {
    match trial.subject.expected.services.as_slice() {
        [] => {
            Err(Stop::NotApplicable("no package holds kubelet or has a `service` table".to_owned()))
        }
        services => Ok(services),
    }
}

pub fn expect_presets(node: &Node, services: &[ExpectedUnit], when: &str) -> Check {
    services.iter().try_for_each(|service| match service.preset {
        Preset::Enable => node.expect_state(&service.unit, "enabled", when),
        Preset::Disable => node.expect_state(&service.unit, "disabled", when),
        Preset::None => Ok(()),
    })
}

pub fn not_started(trial: &Trial) -> Check {
    let services = services(trial)?;
    let node = trial.boot()?;
    // Without its configuration, a start condition would hide a script that starts kubelet.
    if let Ok(kubelet) = trial.kubelet() {
        node.configure(kubelet)?;
    }
    node.install_packages()?;
    for ExpectedUnit { unit, recipe, starts_on_install, .. } in services {
        let command = format!(
            "systemctl show -p ActiveState -p InactiveExitTimestampMonotonic -p Job {}",
            shell_word(unit)
        );
        let state = node.run(&command)?;
        let is_untouched =
            |line: &str| matches!(line.split_once('='), Some((_, "" | "0" | "inactive")));
        let setting = format!("as package.{recipe}.service.start-on-install says");
        let expected = match (starts_on_install, state.lines().all(is_untouched)) {
            (false, true) => continue,
            (true, false) => {
                trial.note(format!("{unit} was started, {setting}"));
                continue;
            }
            (false, false) => format!("{unit} has not been started"),
            (true, true) => format!("{unit} has been started, {setting}"),
        };
        return Err(node.fault(expected, state.trim(), command));
    }
    Ok(())
}

pub fn env_file_first(trial: &Trial) -> Check {
    const TEXT: &str = "KUBELET_EXTRA_ARGS=--node-ip=192.0.2.10\n";
    let path = &trial.kubelet()?.env_file;
    let show = format!("cat {}", shell_word(path));
    let node = trial.boot()?;
    node.write(path, TEXT)?;
    node.install_packages()?;
    node.expect_output(
        &format!("{path} still holds {} after the install", TEXT.trim()),
        &show,
        TEXT,
    )?;
    node.reinstall(&central(trial.packages()))?;
    node.expect_output(&format!("{path} still holds {} after an upgrade", TEXT.trim()), &show, TEXT)
}

pub fn admin_preset(trial: &Trial) -> Check {
    const PRESET: &str = "/etc/systemd/system-preset/10-local.preset";
    let services = services(trial)?;
    let node = trial.boot()?;
    node.write(
        PRESET,
        &services.iter().map(|it| format!("disable {}\n", it.unit)).collect::<String>(),
    )?;
    node.install_packages()?;
    services.iter().try_for_each(|it| {
        node.expect_state(&it.unit, "disabled", &format!("when {PRESET} says so"))
    })
}

pub fn image_build(trial: &Trial) -> Check {
    let services = services(trial)?;
    let node = trial.unbooted()?;
    node.install_packages()?;
    expect_presets(&node, services, "after an install with systemd not running")?;

    let node = trial.unbooted()?;
    node.run(script!("hide-systemd"))?;
    node.install_packages()
}

#[cfg(test)]
mod tests {
    use super::reports;

    #[test]
    fn versions_are_read_from_each_programs_wording() {
        assert!(reports("Kubernetes v1.34.3\n", "1.34.3"));
        assert!(reports("v1.34.3-eks-4f2b\n", "1.34.3"));
        assert!(reports("v1.35.0-rc.1\n", "1.35.0~rc.1"));
        assert!(reports("Client Version: version.Info{GitVersion:\"v1.25.0\", X:1}", "1.25.0"));
        assert!(reports("v1.34.3", "1.34.3~ds1"));
    }

    #[test]
    fn a_near_version_is_not_the_version() {
        assert!(!reports("Kubernetes v1.34.30", "1.34.3"));
        assert!(!reports("v1.34.3", "1.34.30~ds1"));
        assert!(!reports("v1.35.0-rc.1", "1.35.0"));
        assert!(!reports("Client Version: v1.33.0\nKustomize Version: v1.34.3", "1.34.3"));
        assert!(!reports("", "1.34.3"));
    }
}
