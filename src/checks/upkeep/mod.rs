//! Looking after anti-hall itself, and after what sessions leave behind.

mod defect_nudge;
mod repair_on_reload;
mod session_end_reaper;
mod version_alert;

use super::Check;

pub static CHECKS: &[&Check] =
    &[&version_alert::CHECK, &defect_nudge::CHECK, &repair_on_reload::CHECK, &session_end_reaper::CHECK];
