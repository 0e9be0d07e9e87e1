//! The files that this session created, which it may also delete.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::ring::Ring;
use crate::os::{Millis, files};
use crate::text::fingerprint;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct MadeFiles(Ring<Made, 128>);

/// The fingerprint of its path, when the agent last wrote it, and the fingerprint of what it wrote, if known.
#[derive(Debug, Serialize, Deserialize)]
struct Made(u64, Millis, Option<u64>);

/// The agent's write to one file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Written {
    pub path: String,
    /// It supplied all of the content.
    pub is_whole: bool,
    pub content: Option<u64>,
}

impl MadeFiles {
    /// `is_new` is the client's word that the file was not there. Otherwise the file's birth tells.
    pub fn record(&mut self, write: &Written, is_new: bool, at: Millis, session_start: Option<Millis>) {
        let made = Made(fingerprint(&write.path), at, write.content);
        let is_born_since = |start| {
            files::millis(std::fs::metadata(&write.path).and_then(|meta| meta.created()))
                .is_some_and(|born| born >= start)
        };
        match self.0.iter_mut().find(|known| known.0 == made.0) {
            Some(known) if known.1 <= at => *known = made,
            None if write.is_whole && (is_new || session_start.is_some_and(is_born_since)) => {
                self.0.push(made);
            }
            _ => {}
        }
    }

    pub fn holds(&self, path: &Path) -> bool {
        let key = fingerprint(&path.to_string_lossy());
        self.0.iter().find(|made| made.0 == key).is_some_and(|&Made(_, at, content)| match content {
            Some(content) => files::read_tail(path, crate::host::MAX_PAYLOAD_BYTES as u64)
                .is_ok_and(|bytes| fingerprint(&String::from_utf8_lossy(&bytes)) == content),
            None => files::modified(path).is_some_and(|modified| modified <= at),
        })
    }
}
