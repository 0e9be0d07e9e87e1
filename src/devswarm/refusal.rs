//! A failure that scripts can tell apart by a stable word.

use std::fmt;

use serde::Serialize;

use crate::os::json::Object;

#[derive(Clone, Debug)]
pub struct Refusal {
    pub reason: &'static str,
    /// The cause and the next step.
    pub message: String,
    /// More fields for the verb's answer.
    pub details: Object,
}

impl Refusal {
    pub fn new(reason: &'static str, message: impl Into<String>) -> Self {
        Self { reason, message: message.into(), details: Object::new() }
    }

    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        self.details.insert(name.to_owned(), serde_json::to_value(value).unwrap_or_default());
        self
    }

    /// Any error as a refusal. One that was not foreseen has the reason `failed`.
    pub fn of(error: &anyhow::Error) -> Self {
        let known = error.downcast_ref::<Self>().cloned();
        Self { message: format!("{error:#}"), ..known.unwrap_or_else(|| Self::new("failed", "")) }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}

/// Returns early with a [`Refusal`].
macro_rules! refuse {
    ($reason:expr, $($message:tt)+) => {
        return Err($crate::devswarm::Refusal::new($reason, format!($($message)+)).into())
    };
}
pub(crate) use refuse;
