//! What the user is told about Jev at the start of a session. None of it changes a mode.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::integrations::{self, Integration, Mode};
use super::report::{self, Figures, Filter, Verdict};
use super::{days, memory, rows};
use crate::cache::{Slot, is_recent};
use crate::os::{DAY, Env, Millis};
use crate::settings::{Settings, keys};
use crate::text::list;

const REVIEWS: &str = "jev-reviews";

/// When an integration was last reviewed, and until when it is snoozed.
#[derive(Default, Serialize, Deserialize)]
struct Review {
    reviewed_at: Option<Millis>,
    snoozed_until: Option<Millis>,
}

type Reviews = BTreeMap<String, Review>;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DueReview {
    pub id: &'static str,
    pub days_in_shadow: i64,
    pub decisions: u64,
}

/// The integrations that have been in shadow for long enough to be judged.
pub fn due_reviews(env: &Env, settings: &Settings) -> Result<Vec<DueReview>> {
    let period = days(settings.get(&keys::JEV_REVIEW_DAYS));
    let reviews: Reviews = memory::read(env, REVIEWS);
    let is_put_off = |review: &Review| {
        review.snoozed_until > Some(env.now) || review.reviewed_at.is_some_and(|at| env.now - at < period)
    };
    let mut shadows: Vec<_> = integrations::ALL
        .iter()
        .filter(|row| row.mode(settings) == Mode::Shadow && !reviews.get(row.id()).is_some_and(is_put_off))
        .map(|row| DueReview { id: row.id(), days_in_shadow: 0, decisions: 0 })
        .collect();
    if shadows.is_empty() {
        return Ok(shadows);
    }
    rows::visit_all(env, |row| {
        let Some(due) = shadows.iter_mut().find(|due| row.is_decision() && due.id == row.id) else { return };
        if row.is_shadow() {
            due.days_in_shadow = due.days_in_shadow.max((env.now - row.at) / DAY);
            due.decisions += u64::from(row.answer().is_some());
        } else {
            (due.days_in_shadow, due.decisions) = (0, 0);
        }
    })?;
    let least = settings.get(&keys::JEV_REVIEW_DECISIONS);
    shadows.retain(|due| due.days_in_shadow * DAY >= period && due.decisions >= least);
    Ok(shadows)
}

pub fn mark_reviewed(env: &Env, row: &Integration) -> Result<()> {
    let review = Review { reviewed_at: Some(env.now), snoozed_until: None };
    memory::update(env, REVIEWS, |reviews: &mut Reviews| reviews.insert(row.id().to_owned(), review))
        .map(drop)
}

pub fn snooze(env: &Env, row: &Integration, until: Millis) -> Result<()> {
    memory::update(env, REVIEWS, |reviews: &mut Reviews| {
        reviews.entry(row.id().to_owned()).or_default().snoozed_until = Some(until);
    })
}

/// The mode that an integration's verdict calls for, if it is in another.
pub fn better_mode(figures: &Figures, settings: &Settings) -> Option<Mode> {
    match (figures.verdict, integrations::find(&figures.id).ok()?.mode(settings)) {
        (Verdict::Keep, Mode::Shadow) => Some(Mode::On),
        (Verdict::Remove, Mode::On | Mode::Shadow) => Some(Mode::Off),
        _ => None,
    }
}

/// Whether it is time again for something done every few days. It is not, if that cannot be noted.
fn is_time(env: &Env, name: &str, every_days: u64) -> bool {
    let slot = Slot::named(env, name);
    let age = Duration::from_hours(every_days * 24);
    !slot.read().is_some_and(|saved| is_recent(env, saved.at, age)) && slot.write(env, &()).is_ok()
}

/// The lines that are due now. The log is read at most once a day.
pub fn due(env: &Env, settings: &Settings, is_child_workspace: impl FnOnce() -> bool) -> Vec<String> {
    if !settings.get(&keys::JEV_ENABLED) {
        let is_due = settings.get(&keys::JEV_RECOMMEND_NOTICE) && is_time(env, "jev-recommended", 30);
        return is_due.then(|| recommendation(settings)).into_iter().collect();
    }
    let is_week_over =
        settings.get(&keys::JEV_WEEKLY_NOTICE) && !is_child_workspace() && is_time(env, "jev-weekly", 7);
    let is_day_over = settings.get(&keys::JEV_REVIEW_REMINDER) && is_time(env, "jev-reminded", 1);
    let lines = [is_week_over.then(|| weekly(env, settings)), is_day_over.then(|| reviews(env, settings))];
    lines.into_iter().flatten().flatten().collect()
}

fn recommendation(settings: &Settings) -> String {
    format!(
        "Jev, an optional paid classifier, can give the checks a second opinion. it costs about ${} per million \
         tokens, and sends redacted prompts, replies, commit messages and test output to Vercel or TypeSafe. ask \
         for the jev skill to set it up; `anti-hall settings set jev.recommendNotice off` ends this note.",
        settings.get(&keys::JEV_PRICE_IN)
    )
}

fn weekly(env: &Env, settings: &Settings) -> Option<String> {
    report::build(env, &Filter::since(env.now - 7 * DAY)).ok()?.integrations.iter().find_map(|figures| {
        let (Figures { id, verdict, why, .. }, mode) = (figures, better_mode(figures, settings)?.label());
        let verdict = verdict.label();
        Some(format!(
            "Jev's verdict on {id} is {verdict} ({why}). to follow it: `anti-hall jev mode {id} {mode}`."
        ))
    })
}

fn reviews(env: &Env, settings: &Settings) -> Option<String> {
    let ids: Vec<_> = due_reviews(env, settings).ok()?.iter().map(|due| due.id).collect();
    (!ids.is_empty()).then(|| {
        format!(
            "in shadow for long enough to review: {}. read `anti-hall jev report`, then use `jev mode`, \
             `jev reviewed` or `jev snooze`.",
            list(&ids, 5)
        )
    })
}
