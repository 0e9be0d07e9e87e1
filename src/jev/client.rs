//! One call to Jev: a deadline, one fallback, and a breaker for each vendor.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::credentials::{self, ApiKey};
use super::http::{self, Failure};
use super::protocol::{self, Answer, Answers, Question, Reply, Usage};
use super::{Jev, Vendor, memory};
use crate::cache::{Slot, is_recent};
use crate::os::Env;
use crate::settings::{Settings, keys};

const LONGEST_RESERVE: Duration = Duration::from_millis(600);
const SHORTEST_RETRY: Duration = Duration::from_millis(150);
const STRIKES: u32 = 3;
const REST: Duration = Duration::from_mins(5);

/// How some answers were come by, or why they were not.
pub struct Exchange {
    pub answers: Result<Answers, Failure>,
    /// Who was called last. `None` for the cache, and when nobody could be.
    pub vendor: Option<Vendor>,
    pub fell_back: bool,
    pub took: Duration,
    pub usage: Usage,
}

impl Exchange {
    pub fn without_call(answers: Result<Answers, Failure>) -> Self {
        Self { answers, vendor: None, fell_back: false, took: Duration::ZERO, usage: Usage::default() }
    }

    pub fn with(vendor: Vendor, started: Instant, reply: Result<(Answers, Usage), Failure>) -> Self {
        let (answers, usage) = match reply {
            Ok((answers, usage)) => (Ok(answers), usage),
            Err(failure) => (Err(failure), Usage::default()),
        };
        Self { answers, vendor: Some(vendor), fell_back: false, took: started.elapsed(), usage }
    }

    pub fn is_cached(&self) -> bool {
        self.answers.is_ok() && self.vendor.is_none()
    }

    /// The answer to the first question.
    pub fn answer(&self) -> Option<&Answer> {
        self.answers.as_ref().ok()?.first()?.as_ref()
    }
}

/// The vendor that Jev is called through, then its fallback.
pub fn transports(settings: &Settings) -> Vec<Vendor> {
    let named = [&keys::JEV_TRANSPORT, &keys::JEV_FALLBACK].map(|key| Vendor::named(&settings.get(key)));
    let mut vendors: Vec<_> = named.into_iter().flatten().collect();
    vendors.dedup();
    vendors
}

/// A vendor's outages since it last answered.
#[derive(Default, Serialize, Deserialize)]
struct Strikes(u32);

fn breaker(vendor: Vendor) -> String {
    format!("jev-breaker-{}", vendor.name())
}

fn is_resting(env: &Env, vendor: Vendor) -> bool {
    let saved = Slot::<Strikes>::named(env, &breaker(vendor)).read();
    saved.is_some_and(|saved| saved.value.0 >= STRIKES && is_recent(env, saved.at, REST))
}

/// Makes a call unless its vendor is resting, and counts it if it meets an outage.
pub fn guarded<T>(
    env: &Env,
    vendor: Vendor,
    call: impl FnOnce() -> Result<T, Failure>,
) -> Result<T, Failure> {
    if is_resting(env, vendor) { Err(Failure::BreakerOpen) } else { counted(env, vendor, call()) }
}

fn counted<T>(env: &Env, vendor: Vendor, result: Result<T, Failure>) -> Result<T, Failure> {
    let is_outage = result.as_ref().is_err_and(|failure| failure.is_outage());
    let name = breaker(vendor);
    if is_outage || Slot::<Strikes>::named(env, &name).read().is_some_and(|saved| saved.value.0 > 0) {
        memory::update(env, &name, |it: &mut Strikes| it.0 = if is_outage { it.0 + 1 } else { 0 }).ok();
    }
    result
}

impl Jev<'_> {
    pub(super) fn key(&self, vendor: Vendor) -> Result<ApiKey, Failure> {
        credentials::find(self.env, self.settings, vendor).ok().flatten().ok_or(Failure::NoKey)
    }

    pub(super) fn timeout(&self) -> Duration {
        self.env.patience(Duration::from_millis(self.settings.get(&keys::JEV_TIMEOUT_MS)))
    }

    /// `text` must be redacted already.
    pub(super) fn call(&self, text: &str, questions: &[Question]) -> Exchange {
        let (env, started, timeout) = (self.env, Instant::now(), self.timeout());
        let vendors = transports(self.settings);
        let attempt = |key: &ApiKey, patience: Duration| {
            let reply = guarded(env, key.vendor, || ask(env, key, text, questions, patience));
            Exchange::with(key.vendor, started, reply)
        };
        let key = match self.key(vendors[0]) {
            Ok(key) => key,
            Err(failure) => return Exchange::without_call(Err(failure)),
        };
        let reserve = (timeout * 2 / 5).min(LONGEST_RESERVE);
        let spare = vendors.get(1).filter(|&&it| !is_resting(env, it)).and_then(|&it| self.key(it).ok());
        let is_reserved = spare.is_some() && reserve >= SHORTEST_RETRY;

        let first = attempt(&key, if is_reserved { timeout.saturating_sub(reserve) } else { timeout });
        let left = timeout.saturating_sub(started.elapsed());
        let is_down = first.answers.as_ref().is_err_and(|it| it.is_outage() || *it == Failure::BreakerOpen);
        match spare {
            Some(spare) if is_down && left >= SHORTEST_RETRY => {
                Exchange { fell_back: true, ..attempt(&spare, left) }
            }
            _ => first,
        }
    }
}

fn ask(
    env: &Env,
    key: &ApiKey,
    text: &str,
    questions: &[Question],
    patience: Duration,
) -> Result<(Answers, Usage), Failure> {
    let request = protocol::request(key.vendor.model(), text, questions);
    http::post::<Reply>(env, key, &request, patience)?.read(questions)
}

/// Asks one vendor a harmless question, whatever its breaker says: the confidence of the answer, or the reason
/// for none.
pub fn try_out(jev: &Jev, vendor: Vendor) -> Result<f64, String> {
    let question = Question {
        name: "decision",
        instructions: "Is this sentence about the weather?",
        criteria: "true: it is about the weather\nfalse: it is about something else",
    };
    let call =
        |key| counted(jev.env, vendor, ask(jev.env, &key, "It is raining.", &[question], jev.timeout()));
    let (answers, _) = jev.key(vendor).and_then(call).map_err(Failure::reason)?;
    Ok(answers.iter().flatten().map(|answer| answer.confidence).sum())
}
