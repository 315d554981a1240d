//! HTTP, with time limits and a bounded number of retries.

pub mod proxy;

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use indicatif::HumanBytes;
use ureq::config::RedirectAuthHeaders;
use ureq::http::{Response, header};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::error::{Error, Result};
use super::ui::Ui;

/// The most requests that we have under way at once.
pub const CONNECTIONS: usize = 32;
const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// The most of a server's `Retry-After` that we wait.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const TIMEOUT_VARIABLE: &str = "KUBESMITH_DOWNLOAD_TIMEOUT";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);
/// Ends a transfer that never stalls and never finishes.
const LONGEST_TRANSFER: Duration = Duration::from_secs(3600);

pub struct Client {
    pub agent: Agent,
    timeout: Duration,
    pub ui: Ui,
}

pub enum Failure {
    /// Another attempt may succeed, after this long if the server said how long.
    Transient(String, Option<Duration>),
    Final(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Final(error)
    }
}

impl Client {
    /// Opens no connection.
    pub fn new(ui: &Ui) -> Result<Self> {
        let timeout = timeout()?;
        // rustls prefers aws-lc for its post-quantum key exchange, but that is a large C library to build.
        #[allow(deprecated)]
        let provider = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(provider));
        let config = Agent::config_builder()
            .user_agent(concat!("kubesmith/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls.build())
            .http_status_as_error(false)
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .max_idle_connections(CONNECTIONS)
            .max_idle_connections_per_host(CONNECTIONS)
            .timeout_resolve(Some(timeout))
            .timeout_connect(Some(timeout))
            .timeout_per_read(Some(timeout))
            .timeout_per_write(Some(timeout))
            .timeout_global(Some(LONGEST_TRANSFER));
        let agent = config.build().new_agent();
        Ok(Self { agent, timeout, ui: ui.clone() })
    }

    /// Calls `attempt` until it succeeds or fails for good. `help` is for when the attempts run out.
    pub fn retry<T>(
        &self,
        subject: &str,
        help: &str,
        mut attempt: impl FnMut() -> Result<T, Failure>,
    ) -> Result<T> {
        let mut count = 1;
        loop {
            match attempt() {
                Ok(value) => return Ok(value),
                Err(Failure::Final(error)) => return Err(error),
                Err(Failure::Transient(reason, _)) if count == ATTEMPTS => {
                    return Err(
                        Error::machine(format!("{reason}, after {ATTEMPTS} attempts")).help(help)
                    );
                }
                Err(Failure::Transient(reason, pause)) => {
                    self.ui.note(format_args!("{subject}: {reason}; trying again"));
                    let backoff = FIRST_PAUSE * 3_u32.pow(count - 1);
                    std::thread::sleep(pause.unwrap_or(backoff).min(LONGEST_PAUSE));
                }
            }
            count += 1;
        }
    }

    /// Tells a connection that failed, which is worth another attempt, from a disk that did.
    pub fn copy(
        &self,
        body: &mut Body,
        output: &mut impl Write,
        limit: u64,
    ) -> Result<(), Failure> {
        let too_large = |body: &Body| {
            let message = format!("it is larger than the limit of {}", HumanBytes(limit));
            web_page(body).unwrap_or(Error::machine(message)).into()
        };
        if body.content_length().is_some_and(|length| length > limit) {
            return Err(too_large(body));
        }
        let mut input = body.as_reader().take(limit + 1);
        let mut buffer = vec![0; 1 << 16];
        loop {
            match input.read(&mut buffer).map_err(|error| self.judge(error.into()))? {
                0 if input.limit() == 0 => break,
                0 => return Ok(()),
                count => output.write_all(&buffer[..count]).map_err(Error::from)?,
            }
        }
        drop(input);
        Err(too_large(body))
    }

    /// Errors that quote a redirect's target are reworded, as such a URL often holds a token.
    pub fn judge(&self, error: ureq::Error) -> Failure {
        use ureq::Error::*;
        let again = |reason: String| Failure::Transient(reason, None);
        let give_up = |reason: &str| Failure::Final(Error::machine(reason));
        match error {
            Timeout(ureq::Timeout::Global) => give_up("it did not finish within an hour"),
            Timeout(_) => again(format!("it stalled for {} s", self.timeout.as_secs_f32())),
            Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                again("the connection closed early".to_owned())
            }
            Io(error) if error.get_ref().is_some_and(|it| it.is::<rustls::Error>()) => {
                untrusted(error)
            }
            Rustls(error) => untrusted(error),
            Io(error) => again(error.to_string()),
            HostNotFound | ConnectionFailed | ConnectProxyFailed(_) => again(error.to_string()),
            RequireHttpsOnly(_) => give_up("it redirects from https to http, which is not safe"),
            BadUri(_) | Protocol(_) => {
                give_up("the answer is not valid HTTP, or redirects to nowhere")
            }
            other => give_up(&other.to_string()),
        }
    }
}

/// For an answer that may be another one later.
pub fn transient(response: &Response<Body>) -> Option<Failure> {
    let status = response.status();
    let pause = response.headers().get(header::RETRY_AFTER);
    let pause = pause.and_then(|pause| pause.to_str().ok()?.parse().ok()).map(Duration::from_secs);
    (status.is_server_error() || matches!(status.as_u16(), 408 | 429))
        .then(|| Failure::Transient(format!("the server answered {status}"), pause))
}

fn untrusted(error: impl std::fmt::Display) -> Failure {
    Error::machine(format!("TLS failed: {error}"))
        .help("add the site's authority to the system's certificates, or name it in SSL_CERT_FILE")
        .into()
}

/// The likelier cause of a body that makes no sense. A good one may be mislabelled, so ask only then.
pub fn web_page(body: &Body) -> Option<Error> {
    let error = Error::machine("the server sent a web page instead of the file")
        .help("a proxy or the mirror may want a login");
    (body.mime_type() == Some("text/html")).then_some(error)
}

fn timeout() -> Result<Duration> {
    let given = std::env::var(TIMEOUT_VARIABLE).unwrap_or_default();
    match given.trim().parse() {
        Ok(seconds @ 0.001..=3600.0) => Ok(Duration::from_secs_f64(seconds)),
        _ if given.trim().is_empty() => Ok(DEFAULT_TIMEOUT),
        _ => Err(Error::input(format!("{TIMEOUT_VARIABLE} is {given:?}"))
            .help("set it to a number of seconds, up to 3600")),
    }
}
