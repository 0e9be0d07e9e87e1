//! How much of the plan's rate limits is spent. They belong to the account, so all sessions share them.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::account::Account;
use crate::cache::{Slot, is_recent};
use crate::loose::Moment;
use crate::os::{Env, Millis, json};
use crate::settings::{Settings, keys};

/// How long a figure holds when it came without the time of its reset.
const UNDATED_LIFE: Duration = Duration::from_hours(6);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Window {
    FiveHour,
    Weekly,
    SonnetWeekly,
}

impl Window {
    pub fn name(self) -> &'static str {
        match self {
            Self::FiveHour => "5-hour",
            Self::Weekly => "weekly",
            Self::SonnetWeekly => "weekly Sonnet",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bucket {
    pub window: Window,
    pub percent: f64,
    pub resets_at: Option<Millis>,
}

/// The buckets that have not been reset since they were read, and when that was.
#[derive(Debug)]
pub struct Limits {
    pub at: Millis,
    pub buckets: Vec<Bucket>,
}

fn slot(env: &Env) -> Slot<Vec<Bucket>> {
    Slot::named(env, "rate-limits")
}

pub(super) fn record(env: &Env, buckets: &[Bucket]) -> Result<()> {
    slot(env).write(env, &buckets.to_vec())
}

/// What our statusline last saw, or else oh-my-claudecode's.
pub fn current(env: &Env) -> Option<Limits> {
    let still_running = |mut limits: Limits| {
        let holds = is_recent(env, limits.at, UNDATED_LIFE);
        limits.buckets.retain(|bucket| bucket.resets_at.map_or(holds, |reset| reset > env.now));
        (!limits.buckets.is_empty()).then_some(limits)
    };
    let ours = slot(env).read().map(|saved| Limits { at: saved.at, buckets: saved.value });
    ours.and_then(still_running).or_else(|| still_running(oh_my_claudecode(env)?))
}

/// The buckets of this account that have reached `limitConserve.threshold`.
pub fn nearly_spent(env: &Env, settings: &Settings) -> Vec<Bucket> {
    let Some(mut limits) = current(env) else { return Vec::new() };
    let is_another_accounts = settings.get(&keys::LIMIT_ACCOUNT_CHECK)
        && Account::current(env).switched_at(env).is_some_and(|switch| limits.at < switch);
    let threshold = f64::from(u8::try_from(settings.get(&keys::LIMIT_THRESHOLD)).unwrap_or(u8::MAX));
    limits.buckets.retain(|bucket| bucket.percent >= threshold && !is_another_accounts);
    limits.buckets
}

fn oh_my_claudecode(env: &Env) -> Option<Limits> {
    #[derive(Deserialize)]
    struct Cache {
        timestamp: Moment,
        data: Data,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Data {
        five_hour_percent: Option<f64>,
        five_hour_resets_at: Option<Moment>,
        weekly_percent: Option<f64>,
        weekly_resets_at: Option<Moment>,
        sonnet_weekly_percent: Option<f64>,
        sonnet_weekly_resets_at: Option<Moment>,
    }
    let path = env.claude_dir().join("plugins/oh-my-claudecode/.usage-cache-anthropic.json");
    let Cache { timestamp, data } = json::read::<Option<Cache>>(&path).ok()??;
    let buckets = [
        (Window::FiveHour, data.five_hour_percent, data.five_hour_resets_at),
        (Window::Weekly, data.weekly_percent, data.weekly_resets_at),
        (Window::SonnetWeekly, data.sonnet_weekly_percent, data.sonnet_weekly_resets_at),
    ];
    let buckets = buckets.into_iter().filter_map(|(window, percent, reset)| {
        Some(Bucket { window, percent: percent?, resets_at: reset.as_ref().and_then(Moment::millis) })
    });
    Some(Limits { at: timestamp.millis()?, buckets: buckets.collect() })
}
