//! What calls cost, and whether that is more than the user meant to spend. Nothing here turns Jev off.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::client::Exchange;
use super::log::Log;
use super::rows::{self, Row};
use super::{Jev, Vendor, http, memory, protocol, transports};
use crate::cache::{Slot, is_recent};
use crate::os::{DAY, Millis};
use crate::settings::{Settings, keys};

const BALANCE_LIFE: Duration = Duration::from_mins(15);

/// In USD, and where the figure comes from.
pub(super) fn cost(settings: &Settings, exchange: &Exchange) -> Option<(f64, &'static str)> {
    let usage = &exchange.usage;
    if exchange.is_cached() {
        return Some((0.0, "cache"));
    }
    if let Some(charged) = usage.charged_usd {
        return Some((charged, "gateway"));
    }
    let (input, output) = (f64::from(usage.input_tokens?), f64::from(usage.output_tokens.unwrap_or(0)));
    let priced = |per_input: f64, per_output: f64| (input * per_input + output * per_output) / 1e6;
    // The prices that name no model are Jev's, and far below Anthropic's.
    let is_jev = exchange.vendor != Some(Vendor::Anthropic);
    let table = settings.get(&keys::JEV_PRICES);
    let listed = table.get(&usage.model).or_else(|| table.get("default").filter(|_| is_jev));
    if let Some((listed, per_input)) = listed.and_then(|it| Some((it, it["inPerMTok"].as_f64()?))) {
        return Some((priced(per_input, listed["outPerMTok"].as_f64().unwrap_or(0.0)), "price-table"));
    }
    is_jev.then(|| {
        (priced(settings.get(&keys::JEV_PRICE_IN), settings.get(&keys::JEV_PRICE_OUT)), "default-price")
    })
}

/// In USD, whatever a report is narrowed to.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Spend {
    /// Since midnight, UTC.
    pub today: f64,
    pub last_seven_days: f64,
}

impl Spend {
    pub(super) fn add(&mut self, row: &Row, now: Millis) {
        let cost = row.cost_usd.filter(|_| row.is_decision()).unwrap_or_default();
        self.today += if row.at / DAY == now / DAY { cost } else { 0.0 };
        self.last_seven_days += if row.at > now - 7 * DAY { cost } else { 0.0 };
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Meter {
    day: i64,
    usd: f64,
    has_warned: bool,
}

impl Jev<'_> {
    fn is_watching(&self) -> bool {
        self.settings.get(&keys::JEV_BUDGET_MODE) == "watch"
    }

    /// Counts a call that is about to be logged, and logs the one that passes the day's budget.
    pub(super) fn watch_budget(&self, usd: f64) -> Result<()> {
        let budget = self.settings.get(&keys::JEV_USD_PER_DAY).filter(|_| usd > 0.0 && self.is_watching());
        let Some(budget) = budget else { return Ok(()) };
        let now = self.env.now;
        let passed = memory::update(self.env, "jev-spend", |meter: &mut Meter| {
            if meter.day != now / DAY {
                let mut spend = Spend::default();
                rows::visit_all(self.env, |row| spend.add(row, now)).ok();
                *meter = Meter { day: now / DAY, usd: spend.today, has_warned: false };
            }
            meter.usd += usd;
            (meter.usd > budget && !std::mem::replace(&mut meter.has_warned, true)).then_some(meter.usd)
        })?;
        let row = |spent| json!({"type": "budget", "spentUsd": spent, "usdPerDay": budget});
        passed.map_or(Ok(()), |spent| self.append(Log::Decisions, &row(spent)))
    }

    /// For verbs only, since it may ask for the balance.
    pub fn budget_warnings(&self, spend: Spend) -> Vec<String> {
        if !self.is_watching() {
            return Vec::new();
        }
        let periods = [
            (&keys::JEV_USD_PER_DAY, spend.today, "today"),
            (&keys::JEV_USD_PER_WEEK, spend.last_seven_days, "in 7 days"),
        ];
        let overspent = periods.into_iter().filter_map(|(key, spent, period)| {
            let budget = self.settings.get(key).filter(|&budget| spent > budget)?;
            Some(format!("${spent:.4} spent {period}, past the ${budget} of {}", key.spec.name))
        });
        let low = self.settings.get(&keys::JEV_MIN_CREDIT).and_then(|least| {
            let balance = self.balance()?.ok().filter(|&balance| balance < least)?;
            Some(format!(
                "the balance is ${balance:.2}, under the ${least} of {}",
                keys::JEV_MIN_CREDIT.spec.name
            ))
        });
        overspent.chain(low).collect()
    }

    /// The credit at Vercel, or why it is unknown. `None` if Vercel is not in use. For verbs only.
    pub fn balance(&self) -> Option<Result<f64, String>> {
        let is_used =
            self.settings.get(&keys::JEV_ENABLED) && transports(self.settings).contains(&Vendor::Vercel);
        let key = is_used.then(|| self.key(Vendor::Vercel))?.ok()?;
        let slot = Slot::named(self.env, "jev-balance");
        // A new key may be another account's.
        let account = memory::hash([key.secret.as_str()]);
        let saved = slot.read().filter(|saved| is_recent(self.env, saved.at, BALANCE_LIFE));
        if let Some((_, balance)) = saved.map(|saved| saved.value).filter(|(owner, _)| *owner == account) {
            return Some(Ok(balance));
        }
        let reply = http::get::<Value>(self.env, &key, "v1/credits", self.timeout());
        let balance = reply.and_then(|it| protocol::usd(&it["balance"]).ok_or(http::Failure::BadResponse));
        if let Ok(balance) = balance {
            slot.write(self.env, &(account, balance)).ok();
        }
        Some(balance.map_err(|failure| failure.reason().into_owned()))
    }
}
