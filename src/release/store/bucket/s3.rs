//! Signed requests to an S3-compatible store. A signed URL holds credentials, so no message has one.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use quick_xml::events::Event;
use rusty_s3::{Credentials, Method, UrlStyle, signing};
use ureq::http::{Request, Response, StatusCode};
use ureq::{AsSendBody, Body};
use url::Url;

use super::clock::{Clock, Deadline};
use crate::base::error::{Error, Result};
use crate::base::escape::one_line;
use crate::base::net::{self, Client, Failure, proxy};
use crate::base::path::check_steps;
use crate::base::text;
use crate::base::ui::Ui;
use crate::model::is_word;

/// How long a signed request is valid, in seconds. A store checks that when the request begins.
pub const LIFETIME: i64 = 900;
/// A page of a listing has 1,000 keys of at most 1 KiB.
const XML_LIMIT: u64 = 8 << 20;

pub struct S3 {
    pub client: Client,
    pub clock: Clock,
    pub bucket: rusty_s3::Bucket,
    /// Empty, or with a slash at its end.
    pub prefix: String,
    credentials: Credentials,
}

pub struct S3Request<'a> {
    pub method: Method,
    /// Below the prefix. `None` is the bucket itself.
    pub path: Option<&'a str>,
    pub query: BTreeMap<&'a str, &'a str>,
    /// By their lower-case names.
    pub headers: BTreeMap<&'a str, &'a str>,
    pub payload: Option<Payload<'a>>,
    /// The signature ends then, so the store itself refuses the request if it arrives later.
    pub deadline: Option<&'a Deadline>,
}

#[derive(Clone, Copy)]
pub enum Payload<'a> {
    Bytes(&'a [u8]),
    File(&'a Path),
}

impl<'a> S3Request<'a> {
    pub fn new(method: Method, path: Option<&'a str>) -> Self {
        Self {
            method,
            path,
            query: BTreeMap::new(),
            headers: BTreeMap::new(),
            payload: None,
            deadline: None,
        }
    }
}

impl S3 {
    /// From `s3://BUCKET/PREFIX`. Opens no connection.
    pub fn new(location: &str, ui: &Ui) -> Result<Self> {
        let (name, prefix) = parse_location(location)?;
        Ok(Self {
            credentials: credentials_from_environment()?,
            bucket: bucket_from_environment(name)?,
            client: Client::new(ui)?,
            clock: Clock::default(),
            prefix,
        })
    }

    pub fn key(&self, path: &str) -> String {
        format!("{}{path}", self.prefix)
    }

    pub fn label(&self, path: &str) -> String {
        format!("s3://{}/{}", self.bucket.name(), self.key(path))
    }

    /// `receive` gets each answer but those that are worth another attempt.
    pub fn send<T>(
        &self,
        request: &S3Request<'_>,
        mut receive: impl FnMut(Response<Body>) -> Result<T, Failure>,
    ) -> Result<T> {
        let subject = format!("{} {}", request.method, self.label(request.path.unwrap_or("")));
        let help = "check the network and AWS_ENDPOINT_URL; the same command then finishes the job";
        let attempt = || {
            self.client.ui.detail(&subject);
            receive(self.attempt(request)?)
        };
        self.client.retry(&subject, help, attempt).map_err(|error| error.context(&subject))
    }

    fn attempt(&self, request: &S3Request<'_>) -> Result<Response<Body>, Failure> {
        let start = self.clock.now();
        let end = request.deadline.map_or(start + LIFETIME, Deadline::get);
        if end <= start {
            return Err(lost_turn().into());
        }
        let url = self.sign(request, start, end)?;
        let response = match request.payload {
            Some(Payload::File(path)) => {
                self.call(request, &url, &File::open(path).map_err(Error::from)?)
            }
            Some(Payload::Bytes(bytes)) => self.call(request, &url, bytes),
            None => self.call(request, &url, ()),
        }?;
        if let Some(date) = header(&response, "date") {
            self.clock.learn(date);
        }
        let was_in_time = (start - LIFETIME / 2..end).contains(&self.clock.now());
        match response.status() {
            StatusCode::FORBIDDEN if !was_in_time => {
                let reason = "the request was not valid at the store's time".to_owned();
                Err(Failure::Transient(reason, Some(Duration::ZERO)))
            }
            // The store lacks a feature, and always will.
            StatusCode::NOT_IMPLEMENTED => Ok(response),
            _ => net::transient(&response).map_or(Ok(response), Err),
        }
    }

    fn sign(&self, request: &S3Request<'_>, start: i64, end: i64) -> Result<Url> {
        let url = match request.path {
            Some(path) => self.bucket.object_url(&self.key(path)),
            None => self.bucket.base_url().clone(),
        };
        Ok(signing::sign(
            &Timestamp::from_second(start).map_err(Error::machine)?,
            request.method,
            url,
            self.credentials.key(),
            self.credentials.secret(),
            self.credentials.token(),
            self.bucket.region(),
            end.abs_diff(start),
            request.query.iter().map(|(name, value)| (*name, *value)),
            request.headers.iter().map(|(name, value)| (*name, *value)),
        ))
    }

    fn call(
        &self,
        request: &S3Request<'_>,
        url: &Url,
        body: impl AsSendBody,
    ) -> Result<Response<Body>, Failure> {
        let mut builder = Request::builder().method(request.method.to_str()).uri(url.as_str());
        for (name, value) in &request.headers {
            builder = builder.header(*name, *value);
        }
        let built =
            builder.body(body).map_err(|_| Error::machine("the request is not valid HTTP"))?;
        let agent = &self.client.agent;
        // A signature holds for one host alone.
        let configured = agent
            .configure_request(built)
            .max_redirects(0)
            .proxy(proxy::from_environment(url.scheme() == "https")?);
        agent.run(configured.build()).map_err(|error| self.client.judge(error))
    }

    pub fn text_of(&self, response: &mut Response<Body>) -> Result<String, Failure> {
        let mut bytes = Vec::new();
        self.client.copy(response.body_mut(), &mut bytes, XML_LIMIT)?;
        Ok(text::decode_lossy(&bytes))
    }

    /// Only the error's code is shown, since its message may repeat the request.
    pub fn refusal(&self, mut response: Response<Body>) -> Failure {
        let code = self.code_of(&mut response);
        self.refusal_with(&response, &code)
    }

    pub fn code_of(&self, response: &mut Response<Body>) -> String {
        self.text_of(response).ok().and_then(|xml| error_code(&xml)).unwrap_or_default()
    }

    pub fn refusal_with(&self, response: &Response<Body>, code: &str) -> Failure {
        let status = response.status();
        let message = format!("the store answered {status} {code}").trim_end().to_owned();
        if code == "RequestTimeout" {
            return Failure::Transient(message, None);
        }
        let region = header(response, "x-amz-bucket-region");
        let help = match (status.as_u16(), region) {
            (_, Some(region)) if region != self.bucket.region() => {
                format!("set AWS_REGION to {}", one_line(region))
            }
            (404, _) => "check the bucket's name; kubesmith makes no bucket".to_owned(),
            (401 | 403, _) => {
                "check the AWS_ variables; the key must list, get, put and delete under the prefix"
                    .to_owned()
            }
            _ => return Error::machine(message).into(),
        };
        Error::input(message).help(help).into()
    }
}

pub fn lost_turn() -> Error {
    Error::machine("this run stalled, and its turn to write has ended")
        .help("run the command again")
}

pub fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// The `Code` of an `Error` document, which `rusty-s3` has no parser for.
pub fn error_code(xml: &str) -> Option<String> {
    let mut reader = quick_xml::Reader::from_str(xml);
    loop {
        match reader.read_event().ok()? {
            Event::Start(start) if start.local_name().as_ref() == b"Code" => {
                let code = reader.read_text(start.name()).ok()?.decode().ok()?.into_owned();
                return is_word(&code, ".").then_some(code);
            }
            Event::Eof => return None,
            _ => {}
        }
    }
}

/// The bucket's name and the prefix.
fn parse_location(location: &str) -> Result<(String, String)> {
    let invalid =
        || Error::input("write a bucket as s3://BUCKET/PREFIX, with no credentials and no `..`");
    let url = Url::parse(location).map_err(|_| invalid())?;
    // As it was typed: in a key, `%`, `?` and `#` mean only themselves.
    let prefix = location.splitn(4, '/').nth(3).unwrap_or_default().trim_matches('/');
    if !is_word(url.authority(), "._-") {
        return Err(invalid());
    }
    let name = url.authority().to_owned();
    if prefix.is_empty() {
        return Ok((name, String::new()));
    }
    check_steps(prefix).map_err(|_| invalid())?;
    Ok((name, format!("{prefix}/")))
}

fn variable(names: &[&str]) -> Option<String> {
    let values = names.iter().filter_map(|name| std::env::var(name).ok());
    values.map(|value| value.trim().to_owned()).find(|value| !value.is_empty())
}

fn credentials_from_environment() -> Result<Credentials> {
    let missing = || {
        Error::input("a bucket needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
            .help("`aws configure export-credentials --format env` prints those of a profile")
    };
    let id = variable(&["AWS_ACCESS_KEY_ID"]).ok_or_else(missing)?;
    let secret = variable(&["AWS_SECRET_ACCESS_KEY"]).ok_or_else(missing)?;
    Ok(match variable(&["AWS_SESSION_TOKEN"]) {
        Some(token) => Credentials::new_with_token(id, secret, token),
        None => Credentials::new(id, secret),
    })
}

fn bucket_from_environment(name: String) -> Result<rusty_s3::Bucket> {
    let region = variable(&["AWS_REGION", "AWS_DEFAULT_REGION"]).unwrap_or("us-east-1".to_owned());
    if !is_word(&region, "_-") {
        return Err(Error::input("AWS_REGION is not the name of a region"));
    }
    let own_endpoint = variable(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"]);
    // Amazon's certificate covers no name with a dot, and other stores seldom have a host for each bucket.
    let style = if own_endpoint.is_some() || name.contains('.') {
        UrlStyle::Path
    } else {
        UrlStyle::VirtualHost
    };
    let invalid =
        || Error::input("AWS_ENDPOINT_URL or the bucket's name does not make an http or https URL");
    let endpoint = own_endpoint.unwrap_or(format!("https://s3.{region}.amazonaws.com"));
    let endpoint = Url::parse(&endpoint).map_err(|_| invalid())?;
    rusty_s3::Bucket::new(endpoint, style, name, region).map_err(|_| invalid())
}

#[cfg(test)]
mod tests {
    use super::{error_code, parse_location};

    #[test]
    fn a_prefix_is_taken_as_it_was_typed() {
        for (location, prefix) in [
            ("s3://packages", ""),
            ("S3://packages/", ""),
            ("s3://packages/a/core:/", "a/core:/"),
            ("s3://packages/a b+c%20?d#e", "a b+c%20?d#e/"),
        ] {
            let expected = ("packages".to_owned(), prefix.to_owned());
            assert_eq!(parse_location(location).ok(), Some(expected));
        }
        for location in ["s3://", "s3://id:secret@packages", "s3://packages:9000", "s3://b/a/../c"]
        {
            assert!(parse_location(location).is_err(), "{location}");
        }
    }

    #[test]
    fn only_a_plain_code_is_taken_from_an_error() {
        let code = |text: &str| error_code(&format!("<Error><Code>{text}</Code></Error>"));
        assert_eq!(code("NoSuchKey").as_deref(), Some("NoSuchKey"));
        assert_eq!(code("see https://example.org/?secret"), None);
        assert_eq!(error_code("<CopyObjectResult/>"), None);
    }
}
