//! A package's `service` table with its defaults and variables filled in.

use minijinja::context;

use super::files::text_file;
use super::templates::{Budget, Templates};
use crate::base::error::{Error, Result};
use crate::base::span::{Span, Spanned};
use crate::config::{Preset, ServiceSpec};
use crate::manifest::{ENV_FILE_OWNER, ServiceSettings};
use crate::model::{Body, Content, Entry, InstallPath, Line, Role};

/// Also defines `env_file`: the service's or, for kubeadm's sake, else kubelet's.
pub(super) fn resolve(templates: &mut Templates<'_>) -> Result<Option<ServiceSettings>> {
    let &mut Templates { settings, package, .. } = templates;
    unit_path(&settings.bin_dir, settings.bin_dir.span)?;
    let Some(spec) = settings.service(package) else {
        borrow_env_file(templates)?;
        return Ok(None);
    };
    let unit = spec.unit_of(package);
    let env_file = env_file(spec, templates)?;
    templates.define(context! { env_file => &*env_file });

    let path = |written: &Spanned<Line>| unit_path(&templates.expand(written)?, written.span);
    let commands = |lines: &Option<Vec<Spanned<Line>>>| {
        lines.iter().flatten().map(|it| command(templates, it)).collect::<Result<_>>()
    };
    Ok(Some(ServiceSettings {
        unit,
        preset: spec.preset.unwrap_or_default(),
        restart_on_upgrade: spec.restart_on_upgrade.unwrap_or(false),
        start_on_install: spec.start_on_install.unwrap_or(false),
        env_file,
        start_requires: spec
            .start_requires
            .as_ref()
            .map(|paths| paths.iter().map(path).collect())
            .transpose()?,
        start_delay: spec.start_delay.map(|delay| delay.seconds().to_string()),
        restart_delay: spec.restart_delay.map(|delay| delay.seconds().to_string()),
        pid_file: spec.pid_file.as_ref().map(path).transpose()?,
        after: spec.after.iter().flatten().map(ToString::to_string).collect(),
        wants: spec.wants.iter().flatten().map(ToString::to_string).collect(),
        exec_start_pre: commands(&spec.exec_start_pre)?,
        exec_start_post: commands(&spec.exec_start_post)?,
        exec_stop_post: commands(&spec.exec_stop_post)?,
        exec_reload: commands(&spec.exec_reload)?,
    }))
}

fn env_file(spec: &ServiceSpec, templates: &Templates<'_>) -> Result<InstallPath> {
    match &spec.env_file {
        Some(written) => unit_path(&templates.expand(written)?, written.span),
        None => {
            let unit = spec.unit_of(templates.package);
            format!("{}/{}", templates.distro.env_dir, stem(&unit)).parse()
        }
    }
}

fn borrow_env_file(templates: &mut Templates<'_>) -> Result<()> {
    let Some(spec) = templates.settings.service(ENV_FILE_OWNER) else {
        return Ok(());
    };
    let budget = Budget::default();
    let owner = Templates::new(templates.settings, ENV_FILE_OWNER, templates.distro, &budget)?;
    let env_file = env_file(spec, &owner)?;
    templates.define(context! { env_file => &*env_file });
    templates.borrowed_env_file = Some(owner.uses());
    Ok(())
}

/// Adds the preset, and makes sure that the settings reach a unit of the user's own.
pub(super) fn complete(
    service: &ServiceSettings,
    templates: &Templates<'_>,
    entries: &mut Vec<Entry>,
) -> Result<()> {
    let is_unit = |entry: &&mut Entry| {
        entry.path.name() == service.unit && entry.path.contains("/systemd/system/")
    };
    let Some(Body::File(Content::Bytes(bytes))) =
        entries.iter_mut().find(is_unit).map(|entry| &mut entry.body)
    else {
        let message = format!(
            "the package {} has a service, but ships no {}",
            templates.package, service.unit
        );
        let help =
            format!("add a `files` entry with the path \"{{{{ unit_dir }}}}/{}\"", service.unit);
        let named = templates.settings.service(templates.package).and_then(|it| it.unit.as_ref());
        let span = named.map(|it| it.span).unwrap_or_default().or(templates.definition.span);
        return Err(Error::input(message).help(help).about(span));
    };
    let mut unit = bytes.to_vec();
    let written = String::from_utf8_lossy(bytes).into_owned();
    for (section, template) in
        [("Unit", "service/unit-settings"), ("Service", "service/service-settings")]
    {
        let settings = templates.render(template)?;
        let missing: Vec<&str> =
            settings.lines().filter(|line| !written.lines().any(|it| it.trim() == *line)).collect();
        if !missing.is_empty() {
            unit.extend(
                format!("\n\n# From kubesmith.toml.\n[{section}]\n{}\n", missing.join("\n"))
                    .bytes(),
            );
        }
    }
    *bytes = unit.into();

    if service.preset != Preset::None {
        let path = format!("{}/80-{}.preset", templates.distro.preset_dir, stem(&service.unit));
        entries.push(text_file(&path, templates.render("service/preset")?)?);
    }
    if templates.settings.conventions.minds_needrestart() {
        add_needrestart_rule(templates, entries)?;
    }
    Ok(())
}

/// needrestart restarts any service whose program an upgrade has replaced, unless such a file exempts it.
fn add_needrestart_rule(templates: &Templates<'_>, entries: &mut Vec<Entry>) -> Result<()> {
    let name = templates.settings.published_name(templates.package);
    let path = format!("/etc/needrestart/conf.d/{name}.conf");
    let rule = templates.render("service/needrestart")?;
    let has_own = entries.iter().any(|entry| *entry.path == *path);
    if !has_own && !rule.trim().is_empty() {
        entries.push(Entry { role: Role::Config, ..text_file(&path, rule)? });
    }
    Ok(())
}

fn stem(unit: &str) -> &str {
    unit.rsplit_once('.').map_or(unit, |(stem, _)| stem)
}

/// systemd has no way to escape these in every directive that takes a path.
fn unit_path(path: &str, span: Span) -> Result<InstallPath> {
    match path.chars().find(|&c| "\"'\\$*?[".contains(c)) {
        Some(c) => Err(Error::input(format!(
            "the path {path} cannot be used in a unit, because of its `{c}`"
        ))
        .about(span)),
        None => path.parse().map_err(|error: Error| error.about(span)),
    }
}

fn command(templates: &Templates<'_>, written: &Spanned<Line>) -> Result<String> {
    let command = templates.expand(written)?.trim().to_owned();
    let backslashes = command.len() - command.trim_end_matches('\\').len();
    let problem = match (command.is_empty(), backslashes % 2) {
        (true, _) => "is empty, which would cancel the commands before it",
        (_, 1) => "ends in a backslash, which would join it to the unit's next line",
        _ => return Ok(command),
    };
    Err(Error::input(format!("the command `{written}` {problem}")).about(written.span))
}
