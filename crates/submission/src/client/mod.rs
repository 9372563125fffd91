//! Sends one submission to the address that the user gave, and to no other.

mod endpoint;
mod error;

use std::io::{ErrorKind, Read};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use ureq::http::{Response, header};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Body};

use self::endpoint::Endpoint;
pub use self::error::SendError;
use crate::text::printable;
use crate::{Receipt, Refusal, Submission};

const MAX_REPLY_BYTES: u64 = 64 << 10;

/// A server that refuses a larger body unread may reset the connection before its reason arrives.
const ASK_FIRST_BYTES: usize = 64 << 10;

/// Adding a longer time to an `Instant` could overflow.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);

/// Posts `submission` once, to a collector's root or its `/records`, within `timeout` in all.
///
/// Redirects are not followed. HTTPS trusts the system's certificates, or those named by
/// `SSL_CERT_FILE` and `SSL_CERT_DIR`. `HTTPS_PROXY` and `NO_PROXY` apply, except to loopback.
pub fn send(submission: &Submission, url: &str, timeout: Duration) -> Result<Receipt, SendError> {
    let endpoint = Endpoint::parse(url)?;
    let body = submission.to_json();
    let mut request =
        agent(&endpoint, timeout).post(endpoint.uri()).content_type("application/json");
    if body.len() > ASK_FIRST_BYTES {
        request = request.header(header::EXPECT, "100-continue");
    }
    let explain = |error| explain(error, endpoint.to_string(), timeout);
    let mut response = request.send(&body).map_err(explain)?;
    let mut reply = Vec::new();
    let read = response.body_mut().as_reader().take(MAX_REPLY_BYTES).read_to_end(&mut reply);
    // A refusal's status says enough by itself.
    if response.status().is_success() {
        read.map_err(|error| explain(error.into()))?;
    }
    interpret(&response, &reply, endpoint.to_string())
}

fn agent(endpoint: &Endpoint, timeout: Duration) -> Agent {
    let found = rustls_native_certs::load_native_certs().certs;
    let roots: Vec<_> = found.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but keeps the CLI light")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::new_with_certs(&roots))
        .unversioned_rustls_crypto_provider(provider)
        .build();
    let config = Agent::config_builder()
        .tls_config(tls)
        .timeout_global(Some(timeout.min(LONGEST_TIMEOUT)))
        .max_redirects(0)
        .http_status_as_error(false)
        .user_agent(concat!("shader-bench/", env!("CARGO_PKG_VERSION")));
    if endpoint.is_loopback() { config.proxy(None) } else { config }.build().new_agent()
}

fn explain(error: ureq::Error, url: String, timeout: Duration) -> SendError {
    let line = |cause: &dyn ToString| printable(&cause.to_string(), 300);
    match error {
        ureq::Error::Timeout(_) => SendError::TimedOut { url, timeout },
        ureq::Error::Io(cause) if cause.kind() == ErrorKind::TimedOut => {
            SendError::TimedOut { url, timeout }
        }
        ureq::Error::Io(cause)
            if cause.get_ref().is_some_and(|inner| inner.is::<rustls::Error>()) =>
        {
            SendError::Tls { url, cause: line(&cause) }
        }
        ureq::Error::Rustls(cause) => SendError::Tls { url, cause: line(&cause) },
        ureq::Error::Io(cause) => SendError::Connection { url, cause: line(&cause) },
        other => SendError::Connection { url, cause: line(&other) },
    }
}

fn interpret(response: &Response<Body>, reply: &[u8], url: String) -> Result<Receipt, SendError> {
    let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
    let status = response.status();
    if status.is_success() {
        return serde_json::from_slice(reply).map_err(|_| SendError::NoReceipt { url });
    }
    if let (true, Some(location)) = (status.is_redirection(), header(header::LOCATION)) {
        return Err(SendError::Redirected { url, location: printable(location, 300) });
    }
    let reason = match serde_json::from_slice::<Refusal>(reply) {
        Ok(refusal) => refusal.error,
        // A proxy's error page is markup, and says no more than its status.
        Err(_) if reply.trim_ascii_start().starts_with(b"<") || reply.trim_ascii().is_empty() => {
            status.canonical_reason().unwrap_or("no reason given").to_owned()
        }
        Err(_) => String::from_utf8_lossy(reply).into_owned(),
    };
    Err(SendError::Refused {
        url,
        status: status.as_u16(),
        reason: printable(&reason, 500),
        retry_after: header(header::RETRY_AFTER).and_then(retry_after),
    })
}

/// The header holds either seconds or a date.
fn retry_after(value: &str) -> Option<Duration> {
    value.trim().parse().map(Duration::from_secs).ok().or_else(|| {
        let date = httpdate::parse_http_date(value).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    })
}
