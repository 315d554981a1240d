//! An official site or a mirror. Its credentials are split off here, so no URL elsewhere has any.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use url::Url;

use crate::base::error::{Error, Result};

pub struct Site {
    /// With no credentials and no trailing slash.
    pub base: String,
    /// The value of the `Authorization` header.
    pub authorization: Option<String>,
    /// The key in kubesmith.toml that replaces it.
    pub setting: String,
}

impl Site {
    /// An error never repeats the URL, in which any part may be a password.
    pub fn parse(url: &str, setting: &str) -> Result<Self> {
        let invalid = |why: &str| Error::input(format!("the `{setting}` URL {why}"));
        // Split off by hand, so that a password may hold the `?` and `#` that would end a URL's host.
        let (scheme, rest) = url.trim().split_once("://").unwrap_or_default();
        let (credentials, location) = rest.rsplit_once('@').unwrap_or(("", rest));
        if !["https", "http"].iter().any(|known| scheme.eq_ignore_ascii_case(known)) {
            return Err(invalid("must start with https:// or http://"));
        }
        if credentials.contains('/') {
            return Err(invalid("has a `/` before an `@`")
                .help("write a `/` in a password as %2F, and an `@` in a path as %40"));
        }
        let url = Url::parse(&format!("{scheme}://{location}"))
            .map_err(|error| invalid(&format!("has an invalid host, port or path: {error}")))?;
        if url.query().is_some() || url.fragment().is_some() {
            return Err(invalid("must have no `?` or `#`, since paths are added to it"));
        }
        Ok(Self {
            base: url.as_str().trim_end_matches('/').to_owned(),
            authorization: (!credentials.is_empty()).then(|| basic(credentials)),
            setting: setting.to_owned(),
        })
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}/{path}", self.base)
    }

    pub fn is_https(&self) -> bool {
        self.base.starts_with("https:")
    }
}

fn basic(credentials: &str) -> String {
    let mut pair: Vec<u8> = percent_decode_str(credentials).collect();
    if !credentials.contains(':') {
        pair.push(b':');
    }
    format!("Basic {}", BASE64_STANDARD.encode(pair))
}
