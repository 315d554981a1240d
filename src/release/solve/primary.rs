//! Reads what a yum repository's primary index says of one package.

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::model::{Comparison, PackageVersion, Relation, RelationKind};

pub struct Entry {
    pub name: String,
    pub version: PackageVersion,
    pub arch: String,
    /// Each file that the index names is among what it provides.
    pub relations: Vec<Relation>,
}

pub fn parse(xml: &str) -> quick_xml::Result<Entry> {
    let mut entry = Entry {
        name: String::new(),
        version: PackageVersion::new(""),
        arch: String::new(),
        relations: Vec::new(),
    };
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut kind = None;
    loop {
        let start = match reader.read_event()? {
            Event::Start(start) => start,
            Event::Eof => return Ok(entry),
            _ => continue,
        };
        match start.name().as_ref() {
            b"name" => entry.name = text(&mut reader, &start)?,
            b"arch" => entry.arch = text(&mut reader, &start)?,
            b"version" => entry.version = version(&start)?,
            b"file" => {
                let name = text(&mut reader, &start)?;
                entry.relations.push(Relation { kind: RelationKind::Provides, name, bound: None });
            }
            b"rpm:entry" => {
                let relation = kind.map(|kind| relation(kind, &start)).transpose()?;
                // rpm itself meets these, and older tools left them in.
                entry.relations.extend(relation.filter(|it| !it.name.starts_with("rpmlib(")));
            }
            list => kind = kind_of(list),
        }
    }
}

/// `None` for a list that no solver must heed, such as `rpm:suggests`.
fn kind_of(list: &[u8]) -> Option<RelationKind> {
    match list {
        b"rpm:provides" => Some(RelationKind::Provides),
        b"rpm:requires" => Some(RelationKind::Depends),
        b"rpm:conflicts" => Some(RelationKind::Conflicts),
        b"rpm:obsoletes" => Some(RelationKind::Replaces),
        b"rpm:recommends" => Some(RelationKind::Recommends),
        _ => None,
    }
}

fn relation(kind: RelationKind, entry: &BytesStart<'_>) -> quick_xml::Result<Relation> {
    let name = attribute(entry, "name")?;
    let comparison = match &*attribute(entry, "flags")? {
        "LT" => Comparison::Less,
        "LE" => Comparison::AtMost,
        "EQ" => Comparison::Equal,
        "GE" => Comparison::AtLeast,
        "GT" => Comparison::Greater,
        _ => return Ok(Relation { kind, name, bound: None }),
    };
    Ok(Relation { kind, name, bound: Some((comparison, version(entry)?.to_string())) })
}

fn version(element: &BytesStart<'_>) -> quick_xml::Result<PackageVersion> {
    Ok(PackageVersion {
        epoch: attribute(element, "epoch")?.parse().ok().filter(|epoch| *epoch > 0),
        upstream: attribute(element, "ver")?,
        release: attribute(element, "rel")?,
    })
}

fn text(reader: &mut Reader<&[u8]>, start: &BytesStart<'_>) -> quick_xml::Result<String> {
    Ok(quick_xml::escape::unescape(&reader.read_text(start.name())?.decode()?)?.into_owned())
}

/// Empty if the element has none of that name.
pub fn attribute(element: &BytesStart<'_>, name: &str) -> quick_xml::Result<String> {
    let Some(found) = element.try_get_attribute(name)? else {
        return Ok(String::new());
    };
    Ok(found.normalized_value(XmlVersion::Implicit1_0)?.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suggestion_is_no_dependency() {
        let xml = r#"<name>a</name><version epoch="2" ver="1" rel="3"/><format><rpm:requires>
            <rpm:entry name="b" flags="GE" epoch="0" ver="4"></rpm:entry><rpm:entry name="rpmlib(X)"/>
            </rpm:requires><rpm:suggests><rpm:entry name="c"/></rpm:suggests></format>"#;
        let entry = parse(xml).unwrap();
        assert_eq!(entry.version.to_string(), "2:1-3");
        assert_eq!(Vec::from_iter(entry.relations.iter().map(Relation::to_string)), ["b >= 4"]);
    }
}
