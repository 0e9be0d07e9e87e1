//! Second opinions from hosted models: Jev, TypeSafe's classifier, and the Anthropic judge.
//!
//! A caller names a row of [`integrations`] and asks [`Jev`]. Everything else happens here: the mode, redaction,
//! the cache, the call with its deadline and fallback, and the log. No failure reaches the caller, whose own verdict
//! then stands.

mod ask;
pub mod budget;
mod client;
pub mod credentials;
pub mod dedup;
pub mod detached;
mod http;
pub mod integrations;
pub mod judge;
pub mod labels;
mod log;
mod memory;
mod outbound;
mod protocol;
pub mod reminders;
pub mod report;
mod rollup;
mod rows;
pub mod tier;
pub mod triage;
mod vendor;

pub use ask::{Jev, Query};
pub use client::{transports, try_out};
pub use integrations::{Integration, Mode};
pub use log::Outcome;
pub use protocol::{Answer, Ruling};
pub use vendor::Vendor;

use crate::os::{DAY, Millis};

/// A length of time that a setting or an option gives in days.
pub fn days(count: u64) -> Millis {
    Millis::from(u32::try_from(count).unwrap_or(u32::MAX)) * DAY
}
