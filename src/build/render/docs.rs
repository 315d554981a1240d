//! The files that each format's policy asks of every package.

use minijinja::context;
use minijinja::value::Serde;

use super::files::text_file;
use super::templates::Templates;
use crate::base::error::Result;
use crate::format::compress::gzip;
use crate::model::{Entry, Format, HistoryEntry, Package, Role, mail_date};

const APACHE_2: &str = include_str!("../../../LICENSE");

/// Those that the recipe does not already ship.
pub fn entries(package: &Package, templates: &mut Templates<'_>) -> Result<Vec<Entry>> {
    templates
        .define(context! { about => Serde(&package.about), date => mail_date(package.timestamp) });
    define_history(package, templates);
    templates.define(context! { license_text => &package.license_text });
    let name = &package.name;
    let mut entries = match package.format {
        Format::Deb => vec![
            text_file(
                &format!("/usr/share/doc/{name}/copyright"),
                templates.render("doc/copyright")?,
            )?,
            text_file(
                &format!("/usr/share/doc/{name}/changelog.Debian.gz"),
                // Debian's policy asks for the highest level.
                gzip(templates.render("doc/changelog")?.as_bytes(), 9)?,
            )?,
            text_file(
                &format!("/usr/share/lintian/overrides/{name}"),
                templates.render("doc/lintian-overrides")?,
            )?,
        ],
        // Debian has the common licences on every machine; rpm distros do not.
        Format::Rpm => match package
            .license_text
            .as_deref()
            .or((package.about.license == "Apache-2.0").then_some(APACHE_2))
        {
            Some(text) => vec![
                Entry::folder(format!("/usr/share/licenses/{name}").parse()?),
                Entry {
                    role: Role::License,
                    ..text_file(&format!("/usr/share/licenses/{name}/LICENSE"), text)?
                },
            ],
            None => Vec::new(),
        },
    };
    entries.retain(|entry| !package.entries.iter().any(|own| own.path == entry.path));
    Ok(entries)
}

pub fn define_history(package: &Package, templates: &mut Templates<'_>) {
    let entry = |it: &HistoryEntry| {
        // rpmbuild takes no year before 1990.
        let day = jiff::Timestamp::from_second(it.time.max(631_152_000).into())
            .unwrap_or_default()
            .strftime("%a %b %d %Y")
            .to_string();
        context! { version => it.version.to_string(), date => it.mail_date(), day, changes => it.lines(), urgency => it.urgency() }
    };
    templates.define(
        context! { changelog_entries => Vec::from_iter(package.history.iter().map(entry)) },
    );
}
