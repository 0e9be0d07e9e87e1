//! Notices from whoever maintains anti-hall on this machine to the Primary of every project.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Mesh, refuse};
use crate::os::{DAY, Env, Lock, Millis, files, json};
use crate::settings::keys;

const VERSION: u32 = 1;
const MAX_BYTES: usize = 2048;
const PER_DAY: usize = 3;
const SHOWN: usize = 5;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Notice {
    pub id: String,
    pub ts: Millis,
    pub expires_at: Millis,
    pub text: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Board {
    version: u32,
    notices: Vec<Notice>,
}

fn path(env: &Env) -> PathBuf {
    super::dir(env).join("notices.json")
}

fn board(env: &Env) -> Result<Vec<Notice>> {
    let board: Board = json::read(&path(env))?;
    json::ensure_known(&path(env), board.version, VERSION)?;
    Ok(board.notices)
}

/// The newest that have not expired, oldest first.
pub fn current(env: &Env) -> Result<Vec<Notice>> {
    let mut notices = board(env)?;
    notices.retain(|notice| notice.expires_at > env.now);
    Ok(notices.split_off(notices.len().saturating_sub(SHOWN)))
}

pub fn post(mesh: &Mesh, text: &str, life: Millis) -> Result<Notice> {
    let env = mesh.env;
    if !mesh.settings.get(&keys::MAINTAINER_NOTICE_POST) {
        refuse!(
            "notice-disabled",
            "posting is off; only the user may turn devswarm.maintainerNotice.post on"
        );
    }
    let manifest = files::read_text(&mesh.here.root().join("Cargo.toml"))?
        .and_then(|text| text.parse::<toml::Table>().ok());
    if manifest.as_ref().and_then(|it| it.get("package")?.get("name")?.as_str())
        != Some(env!("CARGO_PKG_NAME"))
    {
        refuse!("not-anti-hall-checkout", "notices are posted only from a checkout of anti-hall");
    }
    if text.trim().is_empty() || text.len() > MAX_BYTES {
        refuse!("invalid-notice", "a notice has 1 to {MAX_BYTES} bytes, and this has {}", text.trim().len());
    }
    let _lock = Lock::acquire(&path(env), Duration::from_secs(10))?;
    let mut notices = board(env)?;
    let is_recent = |notice: &Notice| notice.ts > env.now - DAY;
    notices.retain(|notice| notice.expires_at > env.now || is_recent(notice));
    if notices.iter().filter(|notice| is_recent(notice)).count() >= PER_DAY {
        refuse!("rate-limited", "{PER_DAY} notices have been posted in the last day; wait");
    }
    let notice = Notice {
        id: format!("n{:012x}", fastrand::u64(..1 << 48)),
        ts: env.now,
        expires_at: env.now + life,
        text: text.to_owned(),
    };
    notices.push(notice.clone());
    files::replace(&path(env), &serde_json::to_vec(&Board { version: VERSION, notices })?).map(|()| notice)
}
