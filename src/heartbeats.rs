//! The files in which agents say that they are still alive: `~/.anti-hall/agents/<id>.json`.

use serde::{Deserialize, Serialize};

use crate::loose::{Moment, label};
use crate::os::{Env, Millis, files};
use crate::text::is_one_of;

/// Anything larger is some other program's file.
const LARGEST: u64 = 64 << 10;

/// Its texts are the agent's own: pass them through `text::excerpt` before showing them.
#[derive(Clone, Debug, Serialize)]
pub struct Heartbeat {
    pub id: String,
    /// The time that it states, or else when the file was written.
    pub at: Millis,
    pub status: String,
    pub step: Option<String>,
    pub session: Option<String>,
}

impl Heartbeat {
    pub fn is_finished(&self) -> bool {
        let ends = "done complete completed finished failed stopped killed cancelled canceled";
        is_one_of(&self.status.trim().to_ascii_lowercase(), ends)
    }
}

/// Every heartbeat on this machine, in the order of their file names.
pub fn read(env: &Env) -> Vec<Heartbeat> {
    #[derive(Deserialize)]
    struct Written {
        #[serde(deserialize_with = "label")]
        id: String,
        ts: Option<Moment>,
        status: String,
        #[serde(default, deserialize_with = "label")]
        step: String,
        session: Option<String>,
    }
    let read = |path: &std::path::Path| {
        let bytes = files::read_tail(path, LARGEST).ok()?;
        let written: Written =
            serde_json::from_str(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}')).ok()?;
        Some(Heartbeat {
            id: written.id,
            at: written.ts.as_ref().and_then(Moment::millis).or_else(|| files::modified(path))?,
            status: written.status,
            step: Some(written.step).filter(|step| !step.is_empty()),
            session: written.session,
        })
    };
    files::matching(&env.data_dir().join("agents"), "*.json").iter().filter_map(|path| read(path)).collect()
}
