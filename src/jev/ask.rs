//! How the rest of the program asks.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::client::Exchange;
use super::http::Failure;
use super::integrations::{Effect, Integration, Mode};
use super::log::Decision;
use super::memory::{self, Cache};
use super::outbound;
use super::protocol::{Answer, Ruling};
use crate::os::Env;
use crate::settings::Settings;

const CALLS_AT_ONCE: usize = 4;
const MOST_TEXTS: usize = 8;
const ALL_TEXTS: Duration = Duration::from_secs(4);

/// Making one costs nothing, and while Jev is off each method only looks at that setting.
#[derive(Clone, Copy)]
pub struct Jev<'a> {
    pub env: &'a Env,
    pub settings: &'a Settings<'a>,
    /// These two are only for the log.
    pub cwd: &'a Path,
    pub session: Option<&'a str>,
}

/// One text that is ready to be sent.
#[derive(Serialize, Deserialize)]
pub struct Query {
    pub(super) text: String,
    /// The rule's own verdict, where there is a rule.
    pub(super) base: Option<Ruling>,
    pub(super) choices: String,
}

impl Query {
    pub fn new(row: &Integration, text: &str, base: Option<bool>) -> Self {
        Self { text: row.outbound(text), base: base.map(Ruling::Flag), choices: String::new() }
    }

    /// For a row whose answer is one of `options`, by its number from 1.
    pub fn among<'a>(self, options: impl IntoIterator<Item = &'a str>) -> Self {
        let line =
            |(option, number)| format!("{number}: {}\n", outbound::head(option, 120).replace('\n', " "));
        Self { choices: options.into_iter().zip(1..=50).map(line).collect(), ..self }
    }

    pub(super) fn hash(&self, row: &Integration) -> String {
        row.hash(&self.text, &self.choices)
    }
}

impl Jev<'_> {
    pub fn mode(&self, row: &Integration) -> Mode {
        row.mode(self.settings)
    }

    /// Whether [`Self::overrules`] would wait, which it does only for an answer that could change something.
    pub fn waits(&self, row: &Integration, base: bool) -> bool {
        matches!((row.effect, base), (Effect::Add, false) | (Effect::Relax, true))
            && self.mode(row) == Mode::On
    }

    /// Whether Jev overrules the rule's verdict, `base`, on any of `texts`.
    pub fn overrules(&self, row: &Integration, base: bool, texts: &[String]) -> bool {
        if self.mode(row) == Mode::Off {
            return false;
        }
        let queries: Vec<_> =
            texts.iter().take(MOST_TEXTS).map(|it| Query::new(row, it, Some(base))).collect();
        if !self.waits(row, base) {
            self.detach(row, queries);
            return false;
        }
        let answers = self.each(&queries, ALL_TEXTS, |jev, query| jev.consult(row, query));
        let overruled = answers.iter().position(Option::is_some);
        if let Some(index) = overruled.filter(|_| row.effect == Effect::Add) {
            self.await_outcome(row, &queries[index].hash(row));
        }
        overruled.is_some()
    }

    /// Has each text judged and logged by another process. Says whether there was any to judge.
    pub fn observe<T: AsRef<str>, I: IntoIterator<Item = T>>(
        &self,
        row: &Integration,
        base: Option<bool>,
        texts: impl FnOnce() -> I,
    ) -> bool {
        self.mode(row) != Mode::Off
            && self.detach(row, texts().into_iter().map(|it| Query::new(row, it.as_ref(), base)).collect())
    }

    /// The confident answer of an earlier call, if the row is on. With none yet, another process asks for next time.
    pub fn opinion(&self, row: &Integration, query: impl FnOnce() -> Query) -> Option<Ruling> {
        let mode = Some(self.mode(row)).filter(|&mode| mode != Mode::Off)?;
        let query = query();
        let Some(answers) = Cache::load(self.env).get(&query.hash(row)) else {
            self.detach(row, vec![query]);
            return None;
        };
        let answer = answers.into_iter().next()??;
        (mode == Mode::On && self.is_sure(row, &answer)).then_some(answer.ruling)
    }

    pub(super) fn is_sure(&self, row: &Integration, answer: &Answer) -> bool {
        answer.confidence >= row.threshold(self.settings)
    }

    /// Asks, waits and logs. Returns the answer if it changes something.
    pub(super) fn consult(&self, row: &Integration, query: &Query) -> Option<Answer> {
        self.try_consult(row, query).ok()?
    }

    pub(super) fn try_consult(&self, row: &Integration, query: &Query) -> Result<Option<Answer>, Failure> {
        let hash = query.hash(row);
        let exchange = self.fetch(&hash, || self.call(&query.text, &row.questions(&query.choices)));
        let change = self.weigh(row, &hash, query, &exchange);
        exchange.answers.map(|_| change)
    }

    /// From the cache, or else from `call` and into the cache.
    pub(super) fn fetch(&self, hash: &str, call: impl FnOnce() -> Exchange) -> Exchange {
        if let Some(answers) = Cache::load(self.env).get(hash) {
            return Exchange::without_call(Ok(answers));
        }
        let exchange = call();
        if let Ok(answers) = &exchange.answers {
            memory::keep(self.env, hash, answers);
        }
        exchange
    }

    /// Logs what an answer comes to, and returns it if it changes something.
    pub(super) fn weigh(
        &self,
        row: &Integration,
        hash: &str,
        query: &Query,
        exchange: &Exchange,
    ) -> Option<Answer> {
        let (mode, base) = (self.mode(row), query.base.as_ref());
        let answer = exchange.answer();
        let change =
            answer.filter(|it| self.is_sure(row, it)).and_then(|it| row.effect.change(base, &it.ruling));
        self.log(&Decision { id: row.id(), hash, mode, text: &query.text, base, answer, change, exchange });
        answer.filter(|_| change.is_some() && mode == Mode::On).cloned()
    }

    /// Does `work` on each item, a few at once. Items that `patience` does not reach give `None`.
    pub(super) fn each<I: Sync, T: Send>(
        &self,
        items: &[I],
        patience: Duration,
        work: impl Fn(&Jev, &I) -> Option<T> + Sync,
    ) -> Vec<Option<T>> {
        let mut env = self.env.clone();
        env.deadline = Some(Instant::now() + env.patience(patience));
        let (cwd, session, next) = (self.cwd, self.session, AtomicUsize::new(0));
        let worker = || {
            // Settings load lazily, and so cannot be shared between threads.
            let jev = Jev { env: &env, settings: &Settings::load(&env), cwd, session };
            let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let turns = turns.take_while(|&index| index < items.len() && !env.patience(patience).is_zero());
            turns.map(|index| (index, work(&jev, &items[index]))).collect::<Vec<_>>()
        };
        let mut results: Vec<_> = items.iter().map(|_| None).collect();
        thread::scope(|scope| {
            let others: Vec<_> = (1..items.len().min(CALLS_AT_ONCE)).map(|_| scope.spawn(worker)).collect();
            for (index, result) in worker()
                .into_iter()
                .chain(others.into_iter().flat_map(thread::ScopedJoinHandle::join).flatten())
            {
                results[index] = result;
            }
        });
        results
    }
}
