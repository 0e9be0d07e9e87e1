//! The kinds of value that a setting can have, and how each is read.

use std::ops::Deref;

use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Flag {
        default: bool,
    },
    /// `among` is separated by spaces.
    Choice {
        among: &'static str,
        default: &'static str,
    },
    Count {
        default: Option<u64>,
        min: u64,
        max: u64,
    },
    /// Without a default, it must be above `min`.
    Number {
        default: Option<f64>,
        min: f64,
        max: f64,
    },
    Text {
        default: Option<&'static str>,
    },
    /// Only an edit of the file can set it.
    Object,
}

/// A list, which is stored as one string with commas.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "String")]
pub struct List(Vec<String>);

impl From<String> for List {
    fn from(text: String) -> Self {
        Self(text.split(',').map(str::trim).filter(|it| !it.is_empty()).map(str::to_owned).collect())
    }
}

impl Deref for List {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

impl Kind {
    pub(super) fn default_value(self) -> Value {
        match self {
            Self::Flag { default } => default.into(),
            Self::Choice { default, .. } => default.into(),
            Self::Count { default, .. } => default.into(),
            Self::Number { default, .. } => default.into(),
            Self::Text { default } => default.into(),
            Self::Object => Value::Null,
        }
    }

    /// The value that `raw` stands for, with a number brought into range. `None` if it is blank or makes no sense.
    pub(super) fn read(self, raw: &Value) -> Option<Value> {
        let text = match raw {
            Value::Null => return None,
            Value::Object(_) => return matches!(self, Self::Object).then(|| raw.clone()),
            Value::String(text) => text.trim().to_owned(),
            Value::Array(items) => items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(","),
            Value::Bool(_) | Value::Number(_) => raw.to_string(),
        };
        let number = || text.parse::<f64>().ok().filter(|number| number.is_finite());
        match self {
            Self::Flag { .. } => match text.to_ascii_lowercase().as_str() {
                "1" | "on" | "true" | "yes" => Some(true.into()),
                "0" | "off" | "false" | "no" => Some(false.into()),
                _ => None,
            },
            Self::Choice { among, .. } => {
                among.split(' ').find(|it| it.eq_ignore_ascii_case(&text)).map(Into::into)
            }
            #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the cast saturates")]
            Self::Count { min, max, .. } => Some((number()? as u64).clamp(min, max).into()),
            Self::Number { default, min, max } => {
                number().filter(|&it| default.is_some() || it > min).map(|it| it.clamp(min, max).into())
            }
            Self::Text { .. } => (!text.is_empty()).then(|| text.into()),
            Self::Object => None,
        }
    }

    /// The value that a person typed, which must be in range as it stands.
    pub(super) fn parse(self, text: &str) -> Option<Value> {
        let value = self.read(&text.into());
        match self {
            Self::Count { .. } | Self::Number { .. } => {
                value.filter(|it| it.as_f64() == text.trim().parse().ok())
            }
            Self::Text { .. } => value.or_else(|| Some("".into())),
            _ => value,
        }
    }

    pub fn allowed(self) -> String {
        match self {
            Self::Flag { .. } => "true or false".to_owned(),
            Self::Choice { among, .. } => among.replace(' ', ", "),
            Self::Count { min, max: u64::MAX, .. } => format!("a whole number from {min} up"),
            Self::Count { min, max, .. } => format!("a whole number from {min} to {max}"),
            Self::Number { default: None, min, .. } => format!("a number above {min}"),
            Self::Number { min, max, .. } if max.is_infinite() => format!("a number from {min} up"),
            Self::Number { min, max, .. } => format!("a number from {min} to {max}"),
            Self::Text { .. } => "text".to_owned(),
            Self::Object => "an object, written into settings.json by hand".to_owned(),
        }
    }
}
