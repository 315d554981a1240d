//! What we ask of a store: to list, get, put, copy and delete files.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use md5::Md5;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rusty_s3::Method;
use rusty_s3::actions::{
    DeleteObjectsResponse, ListObjectsV2, ListObjectsV2Response, ObjectIdentifier,
};
use tempfile::{NamedTempFile, TempPath};
use ureq::Body;
use ureq::http::Response;

use super::clock::Deadline;
use super::s3::{Payload, S3, S3Request, error_code, header};
use crate::base::digest::{DigestWriter, Sha256Writer};
use crate::base::error::{Error, Result};
use crate::base::escape::one_line;
use crate::base::net::Failure;

const DIGEST_HEADER: &str = "x-amz-meta-sha256";
/// The most that one request may put or copy.
const OBJECT_LIMIT: u64 = 5 << 30;
const KEY_LIMIT: usize = 1_000_000;
/// The most keys that one request lists or deletes.
const BATCH: usize = 1000;
const ESCAPED_IN_KEY: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Files by their path below the prefix.
pub type Listing = BTreeMap<String, Entry>;

#[derive(PartialEq)]
pub struct Entry {
    pub etag: Etag,
    /// In seconds since 1970.
    pub modified: i64,
}

/// The store's name for a file's present bytes, in quotes.
#[derive(Clone, PartialEq)]
pub struct Etag(String);

#[derive(Clone)]
pub struct Stat {
    pub etag: Etag,
    /// Only for a file that we put there.
    pub sha256: Option<String>,
}

pub struct Download {
    pub etag: Etag,
    pub file: TempPath,
}

#[derive(Clone, Copy)]
pub enum Caching {
    Forever,
    Revalidate,
}

pub struct Upload<'a> {
    payload: Payload<'a>,
    caching: Caching,
    pub sha256: String,
    md5: Vec<u8>,
}

/// What must be at a path for a write to succeed.
#[derive(Clone, Copy)]
pub enum Condition<'a> {
    Absent,
    Unchanged(&'a Etag),
}

#[derive(PartialEq)]
pub enum Put {
    Done,
    ConditionFailed,
    ConditionUnsupported,
}

impl Etag {
    pub fn new(text: &str) -> Self {
        Self(format!("\"{}\"", text.trim_start_matches("W/").trim_matches('"')))
    }

    fn of(response: &Response<Body>) -> Self {
        Self::new(header(response, "etag").unwrap_or_default())
    }
}

impl<'a> Upload<'a> {
    pub fn new(payload: Payload<'a>, caching: Caching) -> Result<Self> {
        let mut md5 = DigestWriter::<Md5, _>::new(io::sink());
        let mut both = Sha256Writer::new(&mut md5);
        match payload {
            Payload::Bytes(bytes) => both.write_all(bytes)?,
            Payload::File(path) => drop(io::copy(&mut fs_err::File::open(path)?, &mut both)?),
        }
        let sha256 = both.finish().0;
        Ok(Self { payload, caching, sha256, md5: md5.finish_raw() })
    }

    /// What a store calls these bytes, unless it encrypts them with its user's own key.
    pub fn usual_etag(&self) -> Etag {
        Etag::new(&hex::encode(&self.md5))
    }
}

impl S3 {
    /// Every file whose path starts with `folder`.
    pub fn list(&self, folder: &str) -> Result<Listing> {
        let mut listing = Listing::new();
        let mut token = None;
        for _ in 0..KEY_LIMIT / BATCH {
            let page = self.list_page(folder, token.as_deref())?;
            for file in page.contents {
                let modified = file.last_modified.and_then(|time| time.parse::<Timestamp>().ok());
                let entry = Entry {
                    etag: Etag::new(&file.etag.unwrap_or_default()),
                    modified: modified.unwrap_or_default().as_second(),
                };
                if let Some(path) = file.key.strip_prefix(&self.prefix) {
                    listing.insert(path.to_owned(), entry);
                }
            }
            token = page.next_continuation_token;
            if token.is_none() {
                return Ok(listing);
            }
        }
        Err(Error::input(format!("the prefix holds more than the limit of {KEY_LIMIT} files")))
    }

    fn list_page(&self, folder: &str, token: Option<&str>) -> Result<ListObjectsV2Response> {
        let prefix = self.key(folder);
        let mut request = S3Request::new(Method::Get, None);
        request.query.extend([("list-type", "2"), ("encoding-type", "url"), ("prefix", &prefix)]);
        request.query.extend(token.map(|token| ("continuation-token", token)));
        self.send(&request, |response| {
            let xml = self.document(response, "ListBucketResult")?;
            ListObjectsV2::parse_response(&xml).map_err(|_| not_s3())
        })
    }

    pub fn stat(&self, path: &str) -> Result<Option<Stat>> {
        self.send(&S3Request::new(Method::Head, Some(path)), |response| {
            let sha256 = header(&response, DIGEST_HEADER).map(str::to_owned);
            match response.status().as_u16() {
                200 => Ok(Some(Stat { etag: Etag::of(&response), sha256 })),
                404 => Ok(None),
                _ => Err(self.refusal(response)),
            }
        })
    }

    /// Into a new file in `folder`.
    pub fn download(&self, path: &str, folder: &Path) -> Result<Option<Download>> {
        self.send(&S3Request::new(Method::Get, Some(path)), |mut response| {
            match response.status().as_u16() {
                200 => {}
                404 => return Ok(None),
                _ => return Err(self.refusal(response)),
            }
            let mut file = NamedTempFile::new_in(folder).map_err(Error::from)?;
            self.client.copy(response.body_mut(), &mut file, OBJECT_LIMIT)?;
            Ok(Some(Download { etag: Etag::of(&response), file: file.into_temp_path() }))
        })
    }

    pub fn put(
        &self,
        path: &str,
        upload: &Upload<'_>,
        condition: Option<Condition<'_>>,
        deadline: Option<&Deadline>,
    ) -> Result<Put> {
        let md5 = BASE64_STANDARD.encode(&upload.md5);
        let caching = match upload.caching {
            Caching::Forever => "public, max-age=31536000, immutable",
            Caching::Revalidate => "no-cache",
        };
        let mut request = S3Request::new(Method::Put, Some(path));
        request.payload = Some(upload.payload);
        request.deadline = deadline;
        request.headers.extend([
            ("cache-control", caching),
            ("content-md5", &md5),
            ("content-type", content_type(path)),
            (DIGEST_HEADER, &upload.sha256),
        ]);
        request.headers.extend(condition.map(|condition| match condition {
            Condition::Absent => ("if-none-match", "*"),
            Condition::Unchanged(etag) => ("if-match", etag.0.as_str()),
        }));
        self.send(&request, |mut response| {
            let code = self.code_of(&mut response);
            match response.status().as_u16() {
                200 => Ok(Put::Done),
                404 | 409 | 412 if condition.is_some() => Ok(Put::ConditionFailed),
                400 | 501 if condition.is_some() && code != "RequestTimeout" => {
                    Ok(Put::ConditionUnsupported)
                }
                _ => Err(self.refusal_with(&response, &code)),
            }
        })
    }

    /// Inside the store, with the original's headers. With an `etag`, only those very bytes.
    pub fn copy(
        &self,
        original: &str,
        etag: Option<&Etag>,
        path: &str,
        deadline: &Deadline,
    ) -> Result<()> {
        let source = format!("/{}/{}", self.bucket.name(), self.key(original));
        let source = utf8_percent_encode(&source, ESCAPED_IN_KEY).to_string();
        let mut request = S3Request::new(Method::Put, Some(path));
        request.payload = Some(Payload::Bytes(b""));
        request.deadline = Some(deadline);
        request.headers.insert("x-amz-copy-source", &source);
        request.headers.extend(etag.map(|etag| ("x-amz-copy-source-if-match", etag.0.as_str())));
        self.send(&request, |response| self.document(response, "CopyObjectResult").map(drop))
    }

    /// In order, a batch at a time.
    pub fn delete(&self, paths: &[String], deadline: &Deadline) -> Result<()> {
        for batch in paths.chunks(BATCH) {
            if !self.delete_batch(batch, deadline)? {
                batch.iter().try_for_each(|path| self.delete_one(path, Some(deadline)))?;
            }
        }
        Ok(())
    }

    pub fn delete_one(&self, path: &str, deadline: Option<&Deadline>) -> Result<()> {
        let request = S3Request { deadline, ..S3Request::new(Method::Delete, Some(path)) };
        self.send(&request, |response| match response.status().as_u16() {
            200 | 204 | 404 => Ok(()),
            _ => Err(self.refusal(response)),
        })
    }

    /// Returns false if the store has no such request.
    fn delete_batch(&self, paths: &[String], deadline: &Deadline) -> Result<bool> {
        let keys = Vec::from_iter(paths.iter().map(|path| ObjectIdentifier::new(self.key(path))));
        let (body, md5) = self.bucket.delete_objects(None, keys.iter()).body_with_md5();
        let mut request = S3Request::new(Method::Post, None);
        request.payload = Some(Payload::Bytes(body.as_bytes()));
        request.deadline = Some(deadline);
        request.query.insert("delete", "");
        request.headers.insert("content-md5", &md5);
        self.send(&request, |response| {
            if matches!(response.status().as_u16(), 400 | 405 | 501) {
                return Ok(false);
            }
            let xml = self.document(response, "DeleteResult")?;
            let report = DeleteObjectsResponse::parse(&xml).map_err(|_| not_s3())?;
            let Some(failed) = report.errors.iter().find(|error| error.code != "NoSuchKey") else {
                return Ok(true);
            };
            let message = format!("the store did not delete {}: {}", failed.key, failed.code);
            let help = "the key must be able to delete under the prefix; the same command then finishes the job";
            Err(Error::machine(one_line(&message)).help(help).into())
        })
    }

    /// The answer's XML, which must be a `root` element. A 200 can also hold an error.
    fn document(&self, mut response: Response<Body>, root: &str) -> Result<String, Failure> {
        if response.status() != 200 {
            return Err(self.refusal(response));
        }
        let xml = self.text_of(&mut response)?;
        with_amazons_namespace(&xml, root).ok_or_else(|| match error_code(&xml) {
            Some(code) => Failure::Transient(format!("the store answered {code}"), None),
            None => not_s3(),
        })
    }
}

/// `rusty-s3` reads no other, and some stores have their own or none.
fn with_amazons_namespace(xml: &str, root: &str) -> Option<String> {
    let (_, rest) = xml.split_once(&format!("<{root}"))?;
    let (attributes, content) = rest.split_once('>')?;
    let end = if attributes.ends_with('/') { "/>" } else { ">" };
    Some(format!(r#"<{root} xmlns="http://s3.amazonaws.com/doc/2006-03-01/"{end}{content}"#))
}

fn not_s3() -> Failure {
    Error::machine("the answer is not that of an S3 store").help("check AWS_ENDPOINT_URL").into()
}

fn content_type(path: &str) -> &'static str {
    match path.rsplit(['.', '/']).next().unwrap_or_default() {
        "deb" => "application/vnd.debian.binary-package",
        "rpm" => "application/x-rpm",
        "gz" => "application/gzip",
        "xz" => "application/x-xz",
        "xml" => "application/xml",
        "json" => "application/json",
        "asc" | "gpg" => "application/pgp-signature",
        "key" => "application/pgp-keys",
        "InRelease" | "Release" | "Packages" | "Sources" | "dsc" | "sources" | "pref" | "repo" => {
            "text/plain; charset=utf-8"
        }
        _ => "application/octet-stream",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listing_is_read_in_any_namespace() {
        for namespace in ["", r#" xmlns="http://example.org/s3""#] {
            let xml = format!(
                "<?xml version='1.0'?>\n<ListBucketResult{namespace}>\n <Name>packages</Name>\n \
                 <Contents><Key>a+b</Key></Contents>\n</ListBucketResult>\n"
            );
            let xml = with_amazons_namespace(&xml, "ListBucketResult").unwrap();
            assert_eq!(ListObjectsV2::parse_response(&xml).unwrap().contents[0].key, "a+b");
        }
        assert_eq!(with_amazons_namespace("<html></html>", "ListBucketResult"), None);
    }
}
