//! What is remembered of a session: one small, bounded state file, changed under a lock.
//!
//! Facts come from hook payloads and from transcripts, so most arrive twice and in no fixed order. Each carries
//! its time, and recording one again changes nothing.

mod act;
mod agents;
mod carry;
mod clock;
mod files;
mod follow;
mod intent;
mod ledger;
mod record;
mod repeats;
mod results;
mod ring;
mod standing;
mod state;
mod stops;
mod store;
mod tasks;
mod work;

pub use agents::Agent;
pub use carry::{Alarm, Carry, Resumed};
pub use follow::{Cursor, Replay};
pub use ledger::{Run, Verdict as RunVerdict};
pub use record::Report;
pub use repeats::Cadence;
pub use standing::{Claimant, Flaw, Standing};
pub use state::State;
pub use stops::Deferred;
pub use store::{Session, file_stem, latest, peek, prune};
pub use tasks::{Task, TaskStatus, Tasks};
