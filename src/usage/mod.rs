//! What the statusline sees and the hooks cannot: how full the context is, and how much of the plan is spent.
//!
//! The statusline runs every second, so nothing here is written unless it changed.

pub mod limits;

use std::ops::Range;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::cache::{Slot, is_recent};
use crate::os::{Env, Millis};
use limits::Bucket;

/// How often an unchanged reading is saved again, so that its age tells whether the statusline still runs.
const RENEWAL: Duration = Duration::from_mins(2);
/// The client rounds to whole points and stops at 100. From 10 up, rounding errs by at most a twentieth.
const RELIABLE_PERCENT: Range<f64> = 10.0..100.0;

/// How full a session's context is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// When the statusline last confirmed it, to within two minutes.
    pub at: Millis,
    /// Of the point where the client compacts, which can lie far below the window's size.
    pub percent: f64,
    pub tokens: Option<u64>,
}

/// What one run of the statusline was told.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub model: Option<String>,
    /// `None` before the first reply, and from a compaction to the next reply.
    pub percent: Option<f64>,
    pub tokens: Option<u64>,
    pub limits: Vec<Bucket>,
}

fn sightings(env: &Env, session: &str) -> Slot<Sighting> {
    Slot::keyed(env, "usage", session)
}

pub fn reading(env: &Env, session: &str) -> Option<Reading> {
    let saved = sightings(env, session).read()?;
    Some(Reading { at: saved.at, percent: saved.value.percent?, tokens: saved.value.tokens })
}

pub fn record(env: &Env, session: &str, seen: &Sighting) -> Result<()> {
    let slot = sightings(env, session);
    let before = slot.read();
    match &before {
        Some(before) if before.value == *seen && is_recent(env, before.at, RENEWAL) => return Ok(()),
        Some(_) => {}
        None => slot.prune_family(env),
    }
    slot.write(env, seen)?;

    // An idle session repeats its last figures for hours. They must not replace a busy session's.
    let before = before.map(|before| before.value).unwrap_or_default();
    if seen.tokens != before.tokens {
        learn_compaction_point(env, seen);
    }
    if !seen.limits.is_empty() && (seen.limits != before.limits || seen.tokens != before.tokens) {
        limits::record(env, &seen.limits)?;
    }
    Ok(())
}

/// The statusline names a model as it was chosen (`claude-opus-5-6[1m]`), a transcript without the brackets.
fn points(env: &Env, model: &str) -> Slot<u64> {
    Slot::keyed(env, "compaction", model.split_once('[').map_or(model, |(id, _)| id))
}

/// The number of tokens at which the client compacts a session of `model`.
pub fn compaction_point(env: &Env, model: &str) -> Option<u64> {
    points(env, model).read().map(|saved| saved.value).filter(|&tokens| tokens > 0)
}

/// A failure is dropped: the point only sharpens an estimate, and the next sighting tries again.
pub fn remember_compaction_point(env: &Env, model: &str, tokens: u64) {
    if tokens > 0 && compaction_point(env, model) != Some(tokens) {
        points(env, model).write(env, &tokens).ok();
    }
}

/// Whether `tokens` out of `total` rounds to `percent`.
#[expect(clippy::cast_precision_loss, reason = "token counts are far below 2^52")]
pub fn is_share_of(total: u64, tokens: u64, percent: f64) -> bool {
    (tokens as f64 * 100.0 / total as f64 - percent).abs() <= 0.5
}

/// Keeps the known point while it explains the percentage, and else takes the roundest number that does.
fn learn_compaction_point(env: &Env, seen: &Sighting) {
    let (Some(model), Some(percent), Some(tokens)) = (&seen.model, seen.percent, seen.tokens) else { return };
    if !RELIABLE_PERCENT.contains(&percent) {
        return;
    }
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it is from 1,000 to 10,000")]
    let estimate = tokens.saturating_mul(10_000) / (percent * 100.0) as u64;
    let rounded = [100_000, 10_000, 1_000, 1].map(|unit| (estimate + unit / 2) / unit * unit);
    let mut candidates = compaction_point(env, model).into_iter().chain(rounded);
    if let Some(point) = candidates.find(|&point| is_share_of(point, tokens, percent)) {
        remember_compaction_point(env, model, point);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen(tokens: u64, percent: f64) -> Sighting {
        let model = Some("claude-opus-5-6[1m]".to_owned());
        Sighting { model, percent: Some(percent), tokens: Some(tokens), limits: Vec::new() }
    }

    #[test]
    fn the_compaction_point_is_learned_only_where_rounding_allows() {
        let home = tempfile::tempdir().unwrap();
        let env = Env::bare(home.path(), 0);
        let point_after = |tokens, percent| {
            record(&env, "s", &seen(tokens, percent)).unwrap();
            compaction_point(&env, "claude-opus-5-6")
        };
        assert_eq!(point_after(5_900, 1.0), None);
        assert_eq!(point_after(201_300, 50.0), Some(400_000));
        assert_eq!(point_after(241_500, 60.0), Some(400_000));
        assert_eq!(point_after(450_000, 100.0), Some(400_000));
        assert_eq!(point_after(100_000, 50.0), Some(200_000));
    }

    #[test]
    fn an_unchanged_reading_is_renewed_rarely_and_an_unknown_one_clears_it() {
        let home = tempfile::tempdir().unwrap();
        let saved_at = |now, seen: &Sighting| {
            let env = Env::bare(home.path(), now);
            record(&env, "s", seen).unwrap();
            reading(&env, "s").map(|reading| reading.at)
        };
        assert_eq!(saved_at(1_000, &seen(12_100, 3.0)), Some(1_000));
        assert_eq!(saved_at(60_000, &seen(12_100, 3.0)), Some(1_000));
        assert_eq!(saved_at(200_000, &seen(12_100, 3.0)), Some(200_000));
        assert_eq!(saved_at(201_000, &Sighting::default()), None);
    }
}
