//! Values that several verbs take.

use std::path::Path;

use anyhow::Result;

use crate::cli::input;
use crate::cli::time::{moment, span};
use crate::devswarm::send::{MAX_BODY_BYTES, check_size};
use crate::devswarm::store::Urgency;
use crate::devswarm::{Refusal, refuse};
use crate::os::Millis;

pub const DEFAULT_LIMIT: usize = 2000;

/// A file's text or, without one, stdin's, byte for byte. No more is read than a message may hold.
pub fn text(path: Option<&Path>) -> Result<String> {
    let bytes = input::bytes(path, MAX_BODY_BYTES)
        .map_err(|error| Refusal::new("unreadable-input", format!("{error:#}")))?;
    check_size(bytes.len())?;
    match String::from_utf8(bytes) {
        Ok(text) => Ok(text),
        Err(error) => refuse!(
            "invalid-body",
            "{} is not UTF-8 after byte {}; convert it",
            input::name(path),
            error.utf8_error().valid_up_to()
        ),
    }
}

pub fn urgency(text: &str) -> Result<Urgency, &'static str> {
    Urgency::parse(text).ok_or("use low, normal, high or urgent")
}

pub fn positive(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|&number| number > 0).ok_or("use a whole number from 1 up")
}

/// Where a listing starts.
#[derive(Clone, Copy, Debug)]
pub enum Since {
    Index(i64),
    Time(Millis),
    Ago(Millis),
}

impl Since {
    /// A date or time without an offset is in UTC.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let index = text.parse().ok().filter(|&index| index >= 0).map(Self::Index);

        index
            .or_else(|| moment(text).ok().map(Self::Time))
            .or_else(|| span(text).ok().map(Self::Ago))
            .ok_or("use an index, a date such as 2026-09-24, or an age such as 30m")
    }

    /// The same where there are no indexes, so a bare number is an age in milliseconds.
    pub fn parse_time(text: &str) -> Result<Self, &'static str> {
        match Self::parse(text) {
            Ok(Self::Index(millis)) => Ok(Self::Ago(millis)),
            other => other.map_err(|_| "use a date such as 2026-09-24, or an age such as 30m"),
        }
    }

    pub fn time(self, now: Millis) -> Option<Millis> {
        match self {
            Self::Index(_) => None,
            Self::Time(time) => Some(time),
            Self::Ago(age) => Some(now - age),
        }
    }
}
