//! The one door to the network.

use std::borrow::Cow;
use std::io::{ErrorKind, Read};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::error::Category;
use ureq::http::Request;
use ureq::tls::TlsConfig;

use super::Vendor;
use super::credentials::ApiKey;
use crate::os::Env;

const MAX_REPLY_BYTES: u64 = 256 << 10;

/// It holds nothing that a server wrote, since a server may echo the key or the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    NoKey,
    /// The vendor has failed three times running, and is being left alone.
    BreakerOpen,
    Timeout,
    Network,
    Status {
        code: u16,
        is_about_credit: bool,
    },
    NotJson,
    BadResponse,
}

impl Failure {
    pub fn reason(self) -> Cow<'static, str> {
        match self {
            Self::NoKey => "no-key".into(),
            Self::BreakerOpen => "breaker-open".into(),
            Self::Timeout => "timeout".into(),
            Self::Network => "network-error".into(),
            Self::Status { code, .. } => format!("http-{code}").into(),
            Self::NotJson => "parse-error".into(),
            Self::BadResponse => "bad-response".into(),
        }
    }

    /// Whether the trouble is this vendor's, so that another might answer.
    pub fn is_outage(self) -> bool {
        matches!(
            self,
            Self::Timeout
                | Self::Network
                | Self::Status { code: 402 | 429 | 500.., .. }
                | Self::Status { code: 400 | 403, is_about_credit: true }
        )
    }
}

/// Posts `body` to the key's own vendor.
pub fn post<T: DeserializeOwned>(
    env: &Env,
    key: &ApiKey,
    body: &Value,
    patience: Duration,
) -> Result<T, Failure> {
    exchange(key, key.vendor.url(env), Some(body.to_string()), patience)
}

/// Gets `path` from the key's own vendor.
pub fn get<T: DeserializeOwned>(
    env: &Env,
    key: &ApiKey,
    path: &str,
    patience: Duration,
) -> Result<T, Failure> {
    exchange(key, key.vendor.url_of(env, path), None, patience)
}

fn exchange<T: DeserializeOwned>(
    key: &ApiKey,
    url: Option<String>,
    body: Option<String>,
    patience: Duration,
) -> Result<T, Failure> {
    let request = Request::builder()
        .method(if body.is_some() { "POST" } else { "GET" })
        .uri(url.ok_or(Failure::Network)?)
        .header("content-type", "application/json");
    let request = match key.vendor {
        Vendor::Anthropic => {
            request.header("x-api-key", &key.secret).header("anthropic-version", "2023-06-01")
        }
        Vendor::Vercel | Vendor::Typesafe => {
            request.header("authorization", format!("Bearer {}", key.secret))
        }
    };
    let request = request.body(body).map_err(|_| Failure::Network)?;

    // The library times each read of a handshake by itself, so only a wait outside it bounds the whole call.
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(send(request, patience)));
    let (code, reply) = receiver.recv_timeout(patience).unwrap_or(Err(Failure::Timeout))?;
    if !(200..300).contains(&code) {
        let text = String::from_utf8_lossy(&reply).to_lowercase();
        let is_about_credit = "credit balance quota billing".split(' ').any(|word| text.contains(word));
        return Err(Failure::Status { code, is_about_credit });
    }
    if reply.len() as u64 > MAX_REPLY_BYTES {
        return Err(Failure::BadResponse);
    }
    serde_json::from_slice(&reply).map_err(|error| {
        if error.classify() == Category::Data { Failure::BadResponse } else { Failure::NotJson }
    })
}

fn send(request: Request<Option<String>>, patience: Duration) -> Result<(u16, Vec<u8>), Failure> {
    #[expect(deprecated, reason = "the default provider runs a constructor at every start of the binary")]
    let provider = rustls::crypto::ring::default_provider();
    let mut config = ureq::Agent::config_builder()
        .timeout_global(Some(patience))
        .http_status_as_error(false)
        // A redirect would carry the text, and perhaps the key, to somebody else.
        .max_redirects(0)
        .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(provider.into()).build())
        .user_agent(concat!("anti-hall/", env!("CARGO_PKG_VERSION")));
    // Only a stand-in on this machine is called in the clear, and a proxy would see the key.
    if request.uri().scheme_str() != Some("https") {
        config = config.proxy(None);
    }
    let agent = config.build().new_agent();
    let (head, body) = request.into_parts();
    let response = match body {
        Some(body) => agent.run(Request::from_parts(head, body)),
        None => agent.run(Request::from_parts(head, ())),
    };
    let mut response = response.map_err(|error| failure(&error))?;
    let mut reply = Vec::new();
    let read = response.body_mut().as_reader().take(MAX_REPLY_BYTES + 1).read_to_end(&mut reply);
    read.map_err(|error| failure(&error.into()))?;
    Ok((response.status().as_u16(), reply))
}

fn failure(error: &ureq::Error) -> Failure {
    match error {
        ureq::Error::Timeout(_) => Failure::Timeout,
        ureq::Error::Io(error) if error.kind() == ErrorKind::TimedOut => Failure::Timeout,
        _ => Failure::Network,
    }
}
