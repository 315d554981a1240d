//! Reads a yum repository, as dnf and zypper do.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::contents::{Contents, unpack};
use super::limits;
use super::listed::{Algorithm, Listed};
use super::server::Answer;
use super::signature::{SignedIndex, signatures_in};
use super::visit::{Visit, damage, missing};
use crate::base::error::{Error, Result};
use crate::base::escape::one_line;
use crate::release::gate::Rule;
use crate::release::solve::{Installable, attribute};

const REPOMD: &str = "repodata/repomd.xml";
const REPOMD_SIGNATURE: &str = "repodata/repomd.xml.asc";

/// What a `data` or a `package` element says of its file.
#[derive(Default)]
struct Record {
    href: String,
    /// Empty unless the file lies at another address.
    base: String,
    size: Option<String>,
    algorithm: String,
    digest: String,
}

/// What cannot be reached is reported, and left out.
pub fn read(visit: &mut Visit<'_>) -> Result<Contents> {
    let mut contents = Contents::default();
    let Some(repomd) = signed_repomd(visit)? else {
        return Ok(contents);
    };
    let mut indexes = Vec::new();
    let mut primary = None;
    let read_repomd = for_each_element(&repomd, "data", |start, xml| {
        let file = Listed { is_elsewhere: false, ..listed_file(xml)? };
        if attribute(start, "type").map_err(Error::input)? == "primary" {
            primary = Some(file.path.clone());
        }
        indexes.push(file);
        limits::check_count(indexes.len(), limits::FILES, "indexes")
    });
    read_repomd.map_err(|error| error.context(REPOMD))?;
    let Some(primary) = primary else {
        visit.report(damage(REPOMD, "lists no primary index", "make it again with createrepo_c"));
        return Ok(contents);
    };

    let copies =
        visit.fetch_all(&indexes, |file, copy| Ok((file.path == primary).then_some(copy)))?;
    let Some(copy) = copies.into_iter().flatten().flatten().next() else {
        return Ok(contents);
    };
    let mut elsewhere = 0;
    let read_primary = for_each_element(&unpack(&primary, copy)?, "package", |_, xml| {
        let file = listed_file(xml)?;
        elsewhere += usize::from(file.is_elsewhere);
        let listing = Installable::from_primary(file.name()?, xml)?;
        match listing.arch.as_str() {
            "src" | "nosrc" => contents.add_other_file(file),
            _ => contents.add_package(file, listing),
        }
    });
    read_primary.map_err(|error| error.context(one_line(&primary)))?;
    if elsewhere > 0 {
        let reason =
            format!("{elsewhere} of its rpms lie at another address, and were not fetched");
        visit.leave_unchecked(Rule::Uninstallable, reason);
    }
    Ok(contents)
}

fn signed_repomd(visit: &mut Visit<'_>) -> Result<Option<String>> {
    let bytes = match visit.server.small_file(REPOMD)? {
        Answer::Found(bytes) => bytes,
        Answer::Refused(status) => {
            let remedy =
                "give the address that follows `baseurl=` on a node, and any credentials in it";
            visit.report(missing(REPOMD, status, remedy));
            return Ok(None);
        }
    };
    match visit.server.small_file(REPOMD_SIGNATURE)?.found() {
        Some(signatures) => {
            let signatures = &signatures_in(&signatures);
            visit.check_signature(&SignedIndex {
                file: REPOMD_SIGNATURE,
                signatures,
                bytes: &bytes,
            })?;
        }
        None => visit.report_unsigned(REPOMD),
    }
    Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
}

/// Gives `visit` the start tag and the content of each element called `name`.
fn for_each_element(
    xml: &str,
    name: &str,
    mut visit: impl FnMut(&BytesStart<'_>, &str) -> Result<()>,
) -> Result<()> {
    let mut reader = Reader::from_str(xml);
    let mut depth = 0_usize;
    loop {
        match reader.read_event().map_err(Error::input)? {
            Event::Start(start) if start.name().as_ref() == name.as_bytes() => {
                let content = reader.read_text(start.name()).map_err(Error::input)?;
                limits::check_size("an entry", content.len() as u64, limits::ENTRY)?;
                visit(&start, &content.decode().map_err(Error::input)?)?;
            }
            Event::Start(_) if depth == limits::NESTING => {
                return Err(Error::input(format!("it nests deeper than the limit of {depth}")));
            }
            Event::Start(_) => depth += 1,
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof if depth > 0 => return Err(Error::input("it is cut short")),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

fn listed_file(xml: &str) -> Result<Listed> {
    let Record { href, base, size, algorithm, digest } =
        Record::parse(xml).map_err(Error::input)?;
    let algorithm = Algorithm::named(&algorithm).ok_or_else(|| {
        Error::input(format!("the entry for {href:?} has no checksum of a known type"))
    })?;
    let file = Listed::new(&href, size.as_deref(), algorithm, &digest)?;
    Ok(Listed { is_elsewhere: !base.is_empty(), ..file })
}

impl Record {
    fn parse(xml: &str) -> quick_xml::Result<Self> {
        let mut record = Self::default();
        let mut reader = Reader::from_str(xml);
        reader.config_mut().expand_empty_elements = true;
        loop {
            let start = match reader.read_event()? {
                Event::Start(start) => start,
                Event::Eof => return Ok(record),
                _ => continue,
            };
            let text = reader.read_text(start.name())?.decode()?.into_owned();
            match start.name().as_ref() {
                b"location" => {
                    record.href = attribute(&start, "href")?;
                    record.base = attribute(&start, "xml:base")?;
                }
                b"checksum" => {
                    record.algorithm = attribute(&start, "type")?;
                    record.digest = text;
                }
                // An index's size is the text, and a package's an attribute.
                b"size" => record.size = Some(text + &attribute(&start, "package")?),
                _ => {}
            }
        }
    }
}
