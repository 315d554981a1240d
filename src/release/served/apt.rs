//! Reads a flat apt repository, as `apt-get update` does for `deb URL /`.

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use pgp::composed::CleartextSignedMessage;
use ureq::http::StatusCode;

use super::contents::{Contents, is_readable, unpack};
use super::limits;
use super::listed::{Algorithm, Listed};
use super::server::{Answer, Fetched};
use super::signature::{SignedIndex, signatures_in};
use super::visit::{REFRESH, Visit, damage, missing, whole};
use crate::base::error::{Error, Result};
use crate::format::deb;
use crate::release::gate::{Finding, Rule};
use crate::release::index::IN_RELEASE;
use crate::release::solve::Installable;

const RELEASE: &str = "Release";
const RELEASE_SIGNATURE: &str = "Release.gpg";
/// The only two that apt trusts, the one that it prefers first.
const DIGESTS: [(&str, Algorithm); 2] =
    [("SHA512", Algorithm::Sha512), ("SHA256", Algorithm::Sha256)];
/// In the order in which apt tries them.
const SUFFIXES: [&str; 7] = [".xz", ".bz2", ".lzma", ".gz", ".lz4", ".zst", ""];
/// How far ahead apt lets a `Date` be, in seconds.
const CLOCK_TOLERANCE: i64 = 10;

/// The indexes that a `Release` lists.
struct Release {
    files: Vec<Listed>,
    /// Where they also lie under their digests, if it says that they do.
    by_hash: Option<String>,
}

/// What cannot be reached is reported, and left out.
pub fn read(visit: &mut Visit<'_>) -> Result<Contents> {
    let mut contents = Contents::default();
    let Some(text) = signed_release(visit)? else {
        return Ok(contents);
    };
    visit.checkup.findings.extend(date_faults(&text, Timestamp::now()));
    let release = Release::parse(&text).map_err(|error| error.context(RELEASE))?;
    if !release.lists("Packages") {
        let problem = "lists no Packages with a SHA256 or SHA512 digest";
        visit.report(damage(RELEASE, problem, "give the address of the folder that holds both"));
    }
    for paragraph in paragraphs(&fetch_index(visit, &release, "Packages")?) {
        add_package(&mut contents, paragraph).map_err(|error| error.context("Packages"))?;
    }
    for paragraph in paragraphs(&fetch_index(visit, &release, "Sources")?) {
        add_source(&mut contents, paragraph).map_err(|error| error.context("Sources"))?;
    }
    Ok(contents)
}

fn signed_release(visit: &mut Visit<'_>) -> Result<Option<String>> {
    let status = match visit.server.small_file(IN_RELEASE)? {
        Answer::Found(bytes) => return signed_text(visit, &bytes),
        Answer::Refused(status) => status,
    };
    let bytes = match visit.server.small_file(RELEASE)? {
        Answer::Found(bytes) => bytes,
        Answer::Refused(status) => {
            let remedy = "give the address that follows `deb` or `URIs:` on a node, and any credentials in it";
            visit.report(missing(RELEASE, status, remedy));
            return Ok(None);
        }
    };
    if status != StatusCode::NOT_FOUND {
        visit.report(Finding::new(
            Rule::NoInrelease,
            format!("the server answered {status} for {IN_RELEASE}, and apt goes on to {RELEASE} only after a 404"),
            "publish an InRelease, or have the server answer 404 for a missing file",
        ));
    }
    match visit.server.small_file(RELEASE_SIGNATURE)?.found() {
        Some(signatures) => {
            let signatures = &signatures_in(&signatures);
            visit.check_signature(&SignedIndex {
                file: RELEASE_SIGNATURE,
                signatures,
                bytes: &bytes,
            })?;
        }
        None => visit.report_unsigned(RELEASE),
    }
    Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
}

fn signed_text(visit: &mut Visit<'_>, bytes: &[u8]) -> Result<Option<String>> {
    let file = String::from_utf8_lossy(bytes);
    // apt refuses a file with anything around the signed part.
    let is_alone = file.starts_with("-----BEGIN PGP SIGNED MESSAGE-----")
        && file.trim_end().ends_with("-----END PGP SIGNATURE-----");
    let Some((message, _)) = CleartextSignedMessage::from_string(&file).ok().filter(|_| is_alone)
    else {
        visit.report(damage(IN_RELEASE, "is not a signed text", REFRESH));
        return Ok(None);
    };
    let text = message.signed_text();
    let signatures = message.signatures();
    visit.check_signature(&SignedIndex { file: IN_RELEASE, signatures, bytes: text.as_bytes() })?;
    Ok(Some(text))
}

fn date_faults(release: &str, now: Timestamp) -> Vec<Finding> {
    let mut findings = Vec::new();
    let date = field(release, "Date").and_then(parse_date);
    if let Some(date) = date.filter(|date| date.as_second() > now.as_second() + CLOCK_TOLERANCE) {
        let problem = format!("is dated {date}, and apt refuses it until then");
        findings.push(damage(RELEASE, &problem, "check its publisher's clock, and this machine's"));
    }
    let problem = match field(release, "Valid-Until").map(parse_date) {
        Some(Some(end)) if end < now => format!("expired at {end}"),
        Some(None) => "has a Valid-Until that is not a date".to_owned(),
        _ => return findings,
    };
    findings.push(damage(RELEASE, &problem, REFRESH));
    findings
}

/// apt takes a date as mail spells it, with `UTC` for a zone, or as C's `asctime` does.
fn parse_date(text: &str) -> Option<Timestamp> {
    let parser = DateTimeParser::new().relaxed_weekday(true);
    parser.parse_timestamp(text.replace("UTC", "+0000")).ok().or_else(|| {
        let words = Vec::from_iter(text.split_whitespace()).join(" ");
        Timestamp::strptime("%a %b %d %T %Y %z", format!("{words} +0000")).ok()
    })
}

impl Release {
    fn parse(text: &str) -> Result<Self> {
        let mut release = Self { files: Vec::new(), by_hash: None };
        let listed = |(name, algorithm)| Some((name, algorithm, field(text, name)?));
        let Some((name, algorithm, lines)) = DIGESTS.into_iter().find_map(listed) else {
            return Ok(release);
        };
        release.files = checksum_lines(lines, "", algorithm)?;
        if field(text, "Acquire-By-Hash").is_some_and(|value| value.eq_ignore_ascii_case("yes")) {
            release.by_hash = Some(format!("by-hash/{name}"));
        }
        Ok(release)
    }

    /// The same index, packed in different ways.
    fn variants(&self, index: &str) -> impl Iterator<Item = &Listed> {
        let find =
            move |suffix| self.files.iter().find(|file| file.path == format!("{index}{suffix}"));
        SUFFIXES.into_iter().filter_map(find)
    }

    fn lists(&self, index: &str) -> bool {
        self.variants(index).next().is_some()
    }
}

/// Its text, or none. A `Release` may list variants that are not served, but one must be, and none may differ.
fn fetch_index(visit: &mut Visit<'_>, release: &Release, index: &str) -> Result<String> {
    let mut copies = Vec::new();
    let mut absent = Vec::new();
    let mut is_served = false;
    for file in release.variants(index) {
        limits::check_size(&file.path, file.most_bytes(), limits::INDEX)?;
        let by_hash = release.by_hash.iter().map(|folder| format!("{folder}/{}", file.digest));
        for path in by_hash.chain([file.path.clone()]) {
            let fetched = visit.server.listed_file(&path, file)?;
            let is_absent = matches!(fetched, Fetched::Refused(_));
            is_served |= !is_absent;
            match whole(&path, fetched) {
                Ok(copy) => copies.push((&file.path, copy)),
                Err(finding) if is_absent && path == file.path => absent.push(finding),
                Err(_) if is_absent => {}
                Err(finding) => visit.report(finding),
            }
        }
    }
    if !is_served {
        visit.checkup.findings.extend(absent.into_iter().take(1));
    }
    let best = copies.into_iter().min_by_key(|(path, _)| !is_readable(path));
    best.map_or(Ok(String::new()), |(path, copy)| unpack(path, copy))
}

fn add_package(contents: &mut Contents, paragraph: &str) -> Result<()> {
    limits::check_size("an entry", paragraph.len() as u64, limits::ENTRY)?;
    let package = deb::read::from_control(paragraph)?;
    let lacks = |what| Error::input(format!("its entry for {} has no {what}", package.name));
    let path = field(paragraph, "Filename").ok_or_else(|| lacks("Filename"))?;
    let size = field(paragraph, "Size").ok_or_else(|| lacks("Size"))?;
    let digest = |(name, algorithm)| Some((algorithm, field(paragraph, name)?));
    let (algorithm, digest) =
        DIGESTS.into_iter().find_map(digest).ok_or_else(|| lacks("SHA256"))?;
    let file = Listed::new(path, Some(size), algorithm, digest)?;
    let listing = Installable::of(file.name()?, package);
    contents.add_package(file, listing)
}

fn add_source(contents: &mut Contents, paragraph: &str) -> Result<()> {
    limits::check_size("an entry", paragraph.len() as u64, limits::ENTRY)?;
    let folder = format!("{}/", field(paragraph, "Directory").unwrap_or("."));
    let listed =
        |(name, algorithm)| Some((algorithm, field(paragraph, &format!("Checksums-{name}"))?));
    let (algorithm, lines) = DIGESTS
        .into_iter()
        .find_map(listed)
        .ok_or_else(|| Error::input("an entry has no Checksums-Sha256"))?;
    checksum_lines(lines, &folder, algorithm)?
        .into_iter()
        .try_for_each(|file| contents.add_other_file(file))
}

/// Each is `DIGEST SIZE NAME`.
fn checksum_lines(lines: &str, folder: &str, algorithm: Algorithm) -> Result<Vec<Listed>> {
    let parse = |line: &str| match Vec::from_iter(line.split_whitespace())[..] {
        [digest, size, name] => {
            Listed::new(&format!("{folder}{name}"), Some(size), algorithm, digest)
        }
        _ => Err(Error::input("a line of checksums is not `DIGEST SIZE NAME`")),
    };
    lines.lines().map(parse).collect()
}

/// The parts of an index that empty lines set apart.
fn paragraphs(index: &str) -> impl Iterator<Item = &str> {
    let parts = index.split("\n\n").flat_map(|part| part.split("\n\r\n"));
    parts.map(str::trim).filter(|part| !part.is_empty())
}

/// A field's value with its continuation lines. The name may be in any letter case.
fn field<'a>(paragraph: &'a str, name: &str) -> Option<&'a str> {
    let mut rest = paragraph;
    while !rest.is_empty() {
        let is_end = |&index: &usize| !rest[index + 1..].starts_with([' ', '\t']);
        let end = rest.match_indices('\n').map(|(index, _)| index).find(is_end);
        let (whole_field, next) = rest.split_at(end.map_or(rest.len(), |end| end + 1));
        match whole_field.split_once(':') {
            Some((found, value)) if found.eq_ignore_ascii_case(name) => return Some(value.trim()),
            _ => rest = next,
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_found_in_any_case_and_with_either_line_end() {
        let text = "Description: a\r\n Size: 1\r\nsize: 2\r\nSHA256:\r\n a 1 x\r\n b 2 y";
        assert_eq!(field(text, "Size"), Some("2"));
        assert_eq!(field(text, "SHA256"), Some("a 1 x\r\n b 2 y"));
        assert_eq!(field(text, "SHA512"), None);
        assert_eq!(
            Vec::from_iter(paragraphs("\na: 1\n\n\nb: 2\r\n\r\nc: 3\n")),
            ["a: 1", "b: 2", "c: 3"]
        );
    }

    #[test]
    fn each_usual_spelling_of_a_date_is_read() {
        for text in [
            "Sun, 09 Sep 2001 01:46:40 UTC",
            "Sun, 9 Sep 2001 01:46:40 +0000",
            "Sun, 09 Sep 2001 01:46:40 GMT",
            "Sun Sep  9 01:46:40 2001",
        ] {
            assert_eq!(parse_date(text).map(Timestamp::as_second), Some(1_000_000_000), "{text}");
        }
    }
}
