//! Values that other programs and agents write in more than one form.

use serde::{Deserialize, Deserializer};

use crate::os::Millis;
use crate::text::timestamp;

/// A time: ISO 8601, or seconds or milliseconds since the epoch.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Moment {
    Epoch(f64),
    Iso(String),
}

impl Moment {
    #[expect(clippy::cast_possible_truncation, reason = "parts of a millisecond do not matter")]
    pub fn millis(&self) -> Option<Millis> {
        match self {
            // As milliseconds this would be 1973, and as seconds the year 5138.
            Self::Epoch(number) => Some(if *number < 1e11 { number * 1000.0 } else { *number } as Millis),
            Self::Iso(text) => timestamp(text),
        }
    }
}

/// Reads a name that may have been written as a number. Null is empty.
pub fn label<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Label {
        Text(String),
        Number(serde_json::Number),
    }
    Ok(match Option::deserialize(deserializer)? {
        Some(Label::Text(text)) => text,
        Some(Label::Number(number)) => number.to_string(),
        None => String::new(),
    })
}
