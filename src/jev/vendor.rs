//! Who can be called, and where.

use std::net::IpAddr;

use serde::Serialize;
use ureq::http::Uri;

use crate::os::Env;

const TEST_ENDPOINT: &str = "ANTIHALL_JEV_TEST_ENDPOINT";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Vendor {
    Vercel,
    Typesafe,
    Anthropic,
}

impl Vendor {
    pub const ALL: [Self; 3] = [Self::Vercel, Self::Typesafe, Self::Anthropic];

    pub fn name(self) -> &'static str {
        match self {
            Self::Vercel => "vercel",
            Self::Typesafe => "typesafe",
            Self::Anthropic => "anthropic",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|vendor| vendor.name().eq_ignore_ascii_case(name))
    }

    pub fn host(self) -> &'static str {
        match self {
            Self::Vercel => "ai-gateway.vercel.sh",
            Self::Typesafe => "api.typesafe.ai",
            Self::Anthropic => "api.anthropic.com",
        }
    }

    /// Jev's name there.
    pub(super) fn model(self) -> &'static str {
        if self == Self::Vercel { "typesafe-ai/jev" } else { "jev-latest" }
    }

    /// Where questions go. `None` if a stand-in was named that is not on this machine.
    pub(super) fn url(self, env: &Env) -> Option<String> {
        let own = format!("{TEST_ENDPOINT}_{}", self.name().to_ascii_uppercase());
        if let Some(stand_in) = env.var(&own).or_else(|| env.var(TEST_ENDPOINT)) {
            return is_loopback(&stand_in.parse().ok()?).then(|| stand_in.to_owned());
        }
        let path = match self {
            Self::Vercel => "typesafe/v1/systemone",
            Self::Typesafe => "v1/systemone",
            Self::Anthropic => "v1/messages",
        };
        Some(format!("https://{}/{path}", self.host()))
    }

    /// Another path on the server that takes the questions.
    pub(super) fn url_of(self, env: &Env, path: &str) -> Option<String> {
        let uri: Uri = self.url(env)?.parse().ok()?;
        Some(format!("{}://{}/{path}", uri.scheme()?, uri.authority()?))
    }
}

fn is_loopback(uri: &Uri) -> bool {
    let is_address =
        |host: &str| host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    uri.host().is_some_and(|host| host == "localhost" || is_address(host))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_can_stand_in_for_a_vendor() {
        let env = Env::bare("/nowhere".as_ref(), 0);
        let url = |stand_in: &str| Vendor::Vercel.url(&env.clone().with(TEST_ENDPOINT, stand_in));
        assert_eq!(url("").unwrap(), "https://ai-gateway.vercel.sh/typesafe/v1/systemone");
        assert_eq!(
            Vendor::Vercel.url_of(&env, "v1/credits").unwrap(),
            "https://ai-gateway.vercel.sh/v1/credits"
        );
        for local in ["http://127.0.0.1:9/x", "http://localhost:9", "http://[::1]:9/"] {
            assert_eq!(url(local).as_deref(), Some(local));
        }
        for other in ["http://a.invalid", "http://127.0.0.1.invalid", "http://localhost@a.invalid", "no url"]
        {
            assert_eq!(url(other), None);
        }
    }
}
