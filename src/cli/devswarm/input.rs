//! Values that several verbs take.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::Result;
use chrono::{NaiveDate, NaiveDateTime, NaiveTime};

use crate::devswarm::send::{MAX_BODY_BYTES, check_size};
use crate::devswarm::store::Urgency;
use crate::devswarm::{DAY, HOUR, MINUTE, SECOND, refuse};
use crate::os::Millis;
use crate::text::timestamp;

pub const DEFAULT_LIMIT: usize = 2000;

/// A file's text or, without one, stdin's, byte for byte. No more is read than a message may hold.
pub fn text(path: Option<&Path>) -> Result<String> {
    let mut bytes = Vec::new();
    let mut read = |source: &mut dyn Read| source.take(MAX_BODY_BYTES as u64 + 1).read_to_end(&mut bytes);
    let outcome = match path {
        Some(path) => File::open(path).and_then(|mut file| read(&mut file)),
        None => read(&mut io::stdin()),
    };
    let name = path.map_or("stdin".into(), Path::to_string_lossy);
    if let Err(error) = outcome {
        refuse!("unreadable-input", "cannot read {name}: {error}");
    }
    check_size(bytes.len())?;
    match String::from_utf8(bytes) {
        Ok(text) => Ok(text),
        Err(error) => refuse!(
            "invalid-body",
            "{name} is not UTF-8 after byte {}; convert it",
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

/// Such as `90s`, `30m`, `2h` or `7d`. A bare number is seconds.
pub fn span(text: &str) -> Result<Millis, &'static str> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let units = [("ms", 1), ("", SECOND), ("s", SECOND), ("m", MINUTE), ("h", HOUR), ("d", DAY)];
    let unit = units.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(unit));
    let length = || std::time::Duration::try_from_secs_f64(number.trim().parse().ok()?).ok();
    let millis = || Millis::try_from(length()?.as_millis() * u128::try_from(unit?.1).ok()? / 1000).ok();
    millis().filter(|&millis| millis < 100_000 * DAY).ok_or("use a length of time such as 90s, 30m, 2h or 7d")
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
        let day = || Some(text.parse::<NaiveDate>().ok()?.and_time(NaiveTime::MIN));
        let plain = || Some(text.parse::<NaiveDateTime>().ok().or_else(day)?.and_utc().timestamp_millis());
        let index = text.parse().ok().filter(|&index| index >= 0).map(Self::Index);
        let time = || timestamp(text).or_else(plain).map(Self::Time);
        index
            .or_else(time)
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
