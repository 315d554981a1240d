//! The files that each format's policy asks of every package.

use minijinja::context;
use minijinja::value::Serde;

use super::files::text_file;
use super::linked::{self, Library};
use super::templates::Templates;
use crate::base::error::Result;
use crate::format::compress::gzip;
use crate::model::{Entry, Format, HistoryEntry, Package, Role, mail_date};

const APACHE_2: &str = include_str!("../../../LICENSE");

/// Adds those that the recipe does not already ship, and has the licence name the libraries that are linked in.
pub fn add(package: &mut Package, templates: &mut Templates<'_>) -> Result<()> {
    let libraries = if templates.settings.conventions.names_linked_libraries() {
        linked::libraries(package)
    } else {
        Vec::new()
    };
    templates.define(context! { linked_libraries => Serde(&libraries) });
    templates
        .define(context! { about => Serde(&package.about), date => mail_date(package.timestamp) });
    define_history(package, templates);
    templates.define(context! { license_text => &package.license_text });
    let mut entries = match package.format {
        Format::Deb => deb_documents(package, templates)?,
        Format::Rpm => rpm_licenses(package, &libraries)?,
    };
    entries.retain(|entry| !package.entries.iter().any(|own| own.path == entry.path));
    package.entries.extend(entries);
    package.about.license = linked::license(&package.about.license, &libraries);
    Ok(())
}

fn deb_documents(package: &Package, templates: &Templates<'_>) -> Result<Vec<Entry>> {
    let name = &package.name;
    Ok(vec![
        text_file(&format!("/usr/share/doc/{name}/copyright"), templates.render("doc/copyright")?)?,
        text_file(
            &format!("/usr/share/doc/{name}/changelog.Debian.gz"),
            // Debian's policy asks for the highest level.
            gzip(templates.render("doc/changelog")?.as_bytes(), 9)?,
        )?,
        text_file(
            &format!("/usr/share/lintian/overrides/{name}"),
            templates.render("doc/lintian-overrides")?,
        )?,
    ])
}

/// Debian has the common licences on every machine; rpm distros do not.
fn rpm_licenses(package: &Package, libraries: &[&Library]) -> Result<Vec<Entry>> {
    let folder = format!("/usr/share/licenses/{}", package.name);
    let license_file = |name: &str, text: &str| -> Result<Entry> {
        Ok(Entry { role: Role::License, ..text_file(&format!("{folder}/{name}"), text)? })
    };
    let usual = (package.about.license == "Apache-2.0").then_some(APACHE_2);
    let mut entries = Vec::new();
    if let Some(text) = package.license_text.as_deref().or(usual) {
        entries.push(license_file("LICENSE", text)?);
    }
    for library in libraries {
        entries.push(license_file(&format!("LICENSE.{}", library.name), library.license_text)?);
    }
    if !entries.is_empty() {
        entries.push(Entry::folder(folder.parse()?));
    }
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
