//! Daily totals, which outlast the rows that they were made from.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::days;
use super::log::VERSION;
use super::rows::{self, Latencies, Row};
use crate::os::{DAY, Env, Millis, files, json};
use crate::text::iso_time;

#[derive(Default, Serialize, Deserialize)]
struct Day {
    version: u32,
    date: String,
    groups: Vec<Group>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Group {
    id: String,
    backend: String,
    mode: String,
    calls: u64,
    changes: u64,
    timeouts: u64,
    cost_usd: f64,
    p50: Option<u32>,
    p95: Option<u32>,
    latencies: Latencies,
}

fn date(time: Millis) -> String {
    iso_time(time).chars().take(10).collect()
}

fn directory(env: &Env) -> PathBuf {
    env.data_dir().join("logs/jev-daily")
}

/// Adds the rows of a log that is about to be rotated to their days, and drops the days past `kept_days`.
pub fn add(env: &Env, log: &Path, kept_days: u64) -> Result<()> {
    let path = |date: &str| directory(env).join(format!("{date}.json"));
    // A file that we did not write, or that a newer version did, is `None` and is left as it is.
    let load = |date: String| {
        let day = json::read::<Day>(&path(&date)).ok().filter(|day| day.version <= VERSION)?;
        Some(Day { version: VERSION, date, ..day })
    };
    let mut touched = BTreeMap::new();
    rows::visit_file(log, |row| {
        if row.is_decision()
            && let Some(day) = touched.entry(row.at / DAY).or_insert_with(|| load(date(row.at)))
        {
            day.add(row);
        }
    })?;
    for mut day in touched.into_values().flatten() {
        for group in &mut day.groups {
            (group.p50, group.p95) = (group.latencies.percentile(50), group.latencies.percentile(95));
        }
        files::replace(&path(&day.date), &serde_json::to_vec(&day)?)?;
    }
    let oldest = path(&date(env.now - days(kept_days)));
    for expired in files::matching(&directory(env), "????-??-??.json") {
        if kept_days > 0 && expired < oldest {
            fs::remove_file(expired).ok();
        }
    }
    Ok(())
}

impl Day {
    fn add(&mut self, row: &Row) {
        let (id, backend, mode) = (row.id, row.backend.unwrap_or_default(), row.mode.unwrap_or_default());
        let known = self.groups.iter().position(|it| it.id == id && it.backend == backend && it.mode == mode);
        let index = known.unwrap_or_else(|| {
            self.groups.push(Group {
                id: id.into(),
                backend: backend.into(),
                mode: mode.into(),
                ..Group::default()
            });
            self.groups.len() - 1
        });
        let group = &mut self.groups[index];
        group.calls += 1;
        group.changes += u64::from(row.is_change());
        group.timeouts += u64::from(row.reason == Some("timeout"));
        group.cost_usd += row.cost_usd.unwrap_or_default();
        group.latencies.add(row);
    }
}
