//! Text that would otherwise be sent with every prompt.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::State;
use crate::os::{MINUTE, Millis};
use crate::text::fingerprint;

/// How long a copy is taken to be on its way, while the client queues prompts.
const DELIVERY_MS: Millis = 10 * MINUTE;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Repeats(BTreeMap<String, Sent>);

#[derive(Debug, Serialize, Deserialize)]
struct Sent {
    content: u64,
    at: Millis,
    /// How many prompts the transcript had shown, and how many bytes.
    prompts: u32,
    bytes: u64,
}

/// When the same content is sent again.
#[derive(Clone, Copy)]
pub struct Cadence {
    /// After this many delivered prompts.
    pub turns: u64,
    /// After this long, where no transcript shows what was delivered.
    pub blind_ms: Millis,
}

impl State {
    /// Whether `content` is new under this name, or has not been sent for long enough. Yes marks it as sent.
    pub fn is_due(&mut self, name: &str, content: &str, cadence: Cadence, now: Millis) -> bool {
        let (content, prompts) = (fingerprint(content), self.turn.transcribed);
        self.send_if(name, content, now, |sent| {
            let age = now - sent.at;
            match u64::from(prompts.abs_diff(sent.prompts)) {
                _ if sent.content != content || age < 0 || prompts < sent.prompts => true,
                _ if prompts == 0 => age >= cadence.blind_ms,
                0 => cadence.turns == 0 && age >= DELIVERY_MS,
                turns => turns >= cadence.turns,
            }
        })
    }

    /// Whether this much time has passed since the last yes, or the transcript has grown by these bytes and turns.
    pub fn has_faded(&mut self, name: &str, age_ms: Millis, (bytes, turns): (u64, u32), now: Millis) -> bool {
        let (read, prompts) = (self.cursors.bytes_read(), self.turn.transcribed);
        let has_grown =
            |sent: &Sent| read.abs_diff(sent.bytes) >= bytes && prompts.abs_diff(sent.prompts) >= turns;
        self.send_if(name, 0, now, |sent| !(0..age_ms).contains(&(now - sent.at)) || has_grown(sent))
    }

    fn send_if(
        &mut self,
        name: &str,
        content: u64,
        now: Millis,
        is_time: impl FnOnce(&Sent) -> bool,
    ) -> bool {
        let is_due = self.repeats.0.get(name).is_none_or(is_time);
        if is_due {
            let sent =
                Sent { content, at: now, prompts: self.turn.transcribed, bytes: self.cursors.bytes_read() };
            self.repeats.0.insert(name.to_owned(), sent);
        }
        is_due
    }
}
