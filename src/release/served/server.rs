//! Asks a web server for a repository's files, as a package manager would.

use std::io::{Read, Seek, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tempfile::NamedTempFile;
use ureq::Body;
use ureq::http::{StatusCode, header};
use url::Url;

use super::listed::Listed;
use crate::base::error::{Error, Result};
use crate::base::net::{self, Client, Failure, proxy};
use crate::base::ui::Ui;
use crate::build::download::Site;
use crate::model::{Distro, PackageManager};

/// A signed index, a signature or a key.
const SMALL_FILE_LIMIT: u64 = 4 << 20;
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const ESCAPED_BY_ZYPPER: &AsciiSet = &ESCAPED.remove(b'+');

pub struct Server {
    site: Site,
    client: Client,
    escaped: &'static AsciiSet,
}

pub enum Answer<T> {
    Found(T),
    /// The file is not there, or not for us.
    Refused(StatusCode),
}

/// What became of a file that an index lists.
pub enum Fetched {
    Whole(NamedTempFile),
    Different,
    Refused(StatusCode),
}

impl Server {
    pub fn new(url: &str, distro: &Distro, ui: &Ui) -> Result<Self> {
        let has_zypper = distro.managers().contains(&PackageManager::Zypper);
        Ok(Self {
            site: Site::parse(url, "channel check")?,
            client: Client::new(ui)?,
            escaped: if has_zypper { ESCAPED_BY_ZYPPER } else { ESCAPED },
        })
    }

    /// With no credentials.
    pub fn address(&self) -> &str {
        &self.site.base
    }

    pub fn small_file(&self, path: &str) -> Result<Answer<Vec<u8>>> {
        self.get(path, |body| {
            let mut bytes = Vec::new();
            self.client.copy(body, &mut bytes, SMALL_FILE_LIMIT)?;
            Ok(bytes)
        })
    }

    /// Reads no more than the listed size and one byte, whatever the server sends.
    pub fn listed_file(&self, path: &str, listed: &Listed) -> Result<Fetched> {
        let answer = self.get(path, |body| {
            let mut file = NamedTempFile::with_prefix("kubesmith-").map_err(Error::from)?;
            let mut start = body.as_reader().take(listed.most_bytes() + 1);
            let mut buffer = vec![0; 1 << 16];
            loop {
                let read = start.read(&mut buffer);
                match read.map_err(|error| self.client.judge(error.into()))? {
                    0 => return Ok(file),
                    count => file.write_all(&buffer[..count]).map_err(Error::from)?,
                }
            }
        })?;
        match answer {
            Answer::Refused(status) => Ok(Fetched::Refused(status)),
            Answer::Found(mut file) => {
                file.rewind()?;
                let is_whole = listed.matches(file.as_file())?;
                Ok(if is_whole { Fetched::Whole(file) } else { Fetched::Different })
            }
        }
    }

    fn get<T>(
        &self,
        path: &str,
        receive: impl Fn(&mut Body) -> Result<T, Failure>,
    ) -> Result<Answer<T>> {
        // Escaped, so that no path in an index can name another host. Parsing resolves `./`.
        let url = self.site.url(&utf8_percent_encode(path, self.escaped).to_string());
        let url = Url::parse(&url).map_err(Error::input)?;
        let attempt = || {
            self.client.ui.detail(format_args!("GET {url}"));
            let mut request = self.client.agent.get(url.as_str());
            if let Some(authorization) = &self.site.authorization {
                request = request.header(header::AUTHORIZATION, authorization);
            }
            let is_https = self.site.is_https();
            let config =
                request.config().https_only(is_https).proxy(proxy::from_environment(is_https)?);
            let mut response = config.build().call().map_err(|error| self.client.judge(error))?;
            if let Some(failure) = net::transient(&response) {
                return Err(failure);
            }
            match response.status() {
                StatusCode::OK => receive(response.body_mut()).map(Answer::Found),
                status => Ok(Answer::Refused(status)),
            }
        };
        let outcome =
            self.client.retry(url.as_str(), "check the URL, the network and any proxy", attempt);
        outcome.map_err(|error| error.context(format_args!("cannot fetch {url}")))
    }
}

impl<T> Answer<T> {
    pub fn found(self) -> Option<T> {
        match self {
            Self::Found(value) => Some(value),
            Self::Refused(_) => None,
        }
    }
}
