//! The Claude account, as `~/.claude.json` tells it. That file also holds the client's history and can reach
//! many megabytes, so a large one is read by a probe.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cache::{Probe, Slot};
use crate::os::{Env, Millis, files, json};
use crate::text::fingerprint;

/// Up to here, reading the file costs less than starting a probe.
const SMALL: u64 = 64 << 10;

pub static PROBE: Probe<Account> =
    Probe { name: "account", ask: |env, _| Account::parse(env), life: |_| Duration::from_secs(30) };

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Account {
    pub email: Option<String>,
    /// A fingerprint of the ids that change with the login.
    user: Option<u64>,
    /// `None` if neither of the client's model lists names it.
    pub fable: Option<Access>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Access {
    pub is_granted: bool,
    /// The list that says so.
    pub source: String,
}

pub fn path(env: &Env) -> PathBuf {
    env.path("CLAUDE_CONFIG_DIR").unwrap_or(&env.home).join(".claude.json")
}

impl Account {
    pub fn current(env: &Env) -> Self {
        match fs::metadata(path(env)) {
            Ok(meta) if meta.len() > SMALL => {
                let written = files::millis(meta.modified());
                let saved = PROBE.answer_unless(env, &path(env).to_string_lossy(), |saved| {
                    saved.is_some_and(|saved| written < Some(saved.at) && saved.at <= env.now)
                });
                saved.map(|saved| saved.value).unwrap_or_default()
            }
            Ok(meta) if meta.is_file() => Self::parse(env),
            _ => Self::default(),
        }
    }

    fn parse(env: &Env) -> Self {
        // The client does not document these fields, so a change in one must not cost the others.
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct File {
            #[serde(rename = "userID")]
            user_id: Value,
            oauth_account: Value,
            model_access_cache: Value,
            additional_model_options_cache: Value,
        }
        let bytes = fs::read(path(env)).unwrap_or_default();
        let file: File = serde_json::from_str(json::well_formed(&bytes).trim_start_matches('\u{feff}'))
            .unwrap_or_default();

        let ids = [&file.user_id, &file.oauth_account["accountUuid"]].map(Value::as_str);
        let entitled = fable_in(&file.model_access_cache, &["apiName"], |model| model["entitled"] == true);
        let offered = fable_in(&file.additional_model_options_cache, &["value", "model", "label"], |model| {
            model["disabled"] != true
        });
        let access =
            |found: Option<bool>, source: &str| Some(Access { is_granted: found?, source: source.into() });
        Self {
            email: file.oauth_account["emailAddress"].as_str().map(str::to_owned),
            user: ids
                .iter()
                .any(Option::is_some)
                .then(|| fingerprint(&ids.map(Option::unwrap_or_default).join(" "))),
            fable: access(entitled, "modelAccessCache")
                .or_else(|| access(offered, "additionalModelOptionsCache")),
        }
    }

    /// When we first saw this login in place of another.
    pub fn switched_at(&self, env: &Env) -> Option<Millis> {
        #[derive(Serialize, Deserialize)]
        struct Login {
            user: u64,
            since: Option<Millis>,
        }
        let (user, slot) = (self.user?, Slot::<Login>::named(env, "login"));
        match slot.read().map(|saved| saved.value) {
            Some(known) if known.user == user => known.since,
            other => {
                let since = other.map(|_| env.now);
                slot.write(env, &Login { user, since }).ok();
                since
            }
        }
    }
}

/// Whether any Fable model in `list` is usable, or `None` if it names none.
fn fable_in(list: &Value, names: &[&str], is_usable: fn(&Value) -> bool) -> Option<bool> {
    let is_fable = |model: &&Value| {
        names.iter().filter_map(|name| model[name].as_str()).any(|name| name.to_lowercase().contains("fable"))
    };
    list.as_array()?.iter().filter(is_fable).map(is_usable).max()
}
