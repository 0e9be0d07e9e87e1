//! The note that a user has been through the first-run choices.

use anyhow::Result;
use serde_json::{Value, json};

use crate::host::Host;
use crate::os::json::{self, Object};
use crate::os::{Env, files};
use crate::text::{excerpt, iso_time};

/// Writes the note, or returns the time in the one that is there. That one is never rewritten.
pub fn note(env: &Env, host: Host) -> Result<Option<String>> {
    let path =
        env.data_dir().join(if host == Host::Claude { "activated.json" } else { "codex-activated.json" });
    let earlier: Object = json::read(&path)?;
    if earlier.is_empty() {
        let note = json!({"activatedAt": iso_time(env.now), "version": env!("CARGO_PKG_VERSION")});
        return files::replace(&path, format!("{note:#}\n").as_bytes()).map(|()| None);
    }
    Ok(Some(match earlier.get("activatedAt") {
        Some(Value::String(time)) => excerpt(time, 40),
        time => iso_time(time.and_then(Value::as_i64).or(files::modified(&path)).unwrap_or(env.now)),
    }))
}
