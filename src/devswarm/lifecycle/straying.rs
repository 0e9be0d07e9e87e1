//! Signs that a child has strayed from its plan, and the correction that the Primary may send. They never block.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::budget::{Budget, Reach};
use super::globs::Globs;
use super::opinions::{IN_CIRCLES, Opinions};
use super::plan::Plan;
use crate::devswarm::send::{Address, Letter, LetterKind, Sent};
use crate::devswarm::store::lifecycle::{Event, Signal};
use crate::devswarm::store::{Durability, EVERYONE, Gate, Liveness, Urgency, Workspace};
use crate::devswarm::{Mesh, ago};
use crate::os::MINUTE;
use crate::settings::keys;
use crate::text::{excerpt, fingerprint, list};

/// The warnings that the Primary has not been shown.
const UNTOLD: &str = "untold-warnings";
const MAX_UNTOLD: usize = 50;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Warning {
    pub signal: Signal,
    pub detail: String,
    /// Its signal still holds.
    pub is_open: bool,
    step: usize,
    /// Tells one spell of a signal from the next.
    episode: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct News {
    pub id: String,
    pub signal: Signal,
    pub detail: String,
}

/// What a sweep found of one plan, which counts only if nobody changed that plan meanwhile.
struct Review {
    row: Workspace,
    before: Plan,
    after: Plan,
    was_followed: bool,
}

/// The one warning that rests on Jev's word alone.
fn circling(plan: &Plan) -> Option<Warning> {
    let step = plan.current().filter(|_| plan.opinions.remarks.iter().any(|it| it == IN_CIRCLES))?.n;
    let (detail, episode) = (format!("long on step {step}"), plan.moved_at.unsigned_abs());
    Some(Warning { signal: Signal::Loop, detail, is_open: true, step, episode })
}

impl Mesh<'_> {
    /// The sweep's part. `news` takes the new warnings.
    pub(super) fn supervise(&self, budget: Budget, news: &mut Vec<News>) -> Result<Reach> {
        if !self.settings.get(&keys::PLAN_TRACKING) {
            return Ok(Reach::Whole);
        }
        let (store, mut reviews) = (self.store()?, Vec::new());
        let revision = store.revision()?;
        let reach = self.each_of(self.open_children()?, "straying", budget, |row| {
            let Some(before) = Plan::of(store, row)? else { return Ok(()) };
            let (_, is_dormant) = self.last_activity(row);
            let is_watched = !is_dormant && !Gate::all_set(&store.gates(row.key)?, &["done"]);
            let mut after = before.clone();
            let (mut signs, was_followed) = self.look_for_signs(row, &mut after, is_watched)?;
            after.opinions =
                if is_watched { self.opinions(row, &after, &signs)? } else { Opinions::default() };
            if signs.is_empty() {
                signs.extend(circling(&after));
            }
            self.warn(&mut after, signs);
            reviews.extend((after != before).then(|| Review {
                row: row.clone(),
                before,
                after,
                was_followed,
            }));
            Ok(())
        });
        if !reviews.is_empty() {
            *news = self.keep(&reviews, revision)?;
        }
        reach
    }

    /// The signals that hold now, and whether a correction has been followed since the last look.
    fn look_for_signs(
        &self,
        row: &Workspace,
        plan: &mut Plan,
        is_watched: bool,
    ) -> Result<(Vec<Warning>, bool)> {
        let stall_min = self.settings.get(&keys::STEP_STALL_MIN);
        let stirred_at = |plan: &Plan| plan.progress_at.max(plan.warned_at.unwrap_or(0));
        let is_overdue = |plan: &Plan| stirred_at(plan) < ago(self.env, stall_min, MINUTE);
        let was_followed = (is_overdue(plan) || plan.owes_progress()) && self.read_progress(row, plan)?;
        self.count_tokens(row, plan);
        let Some(step) = plan.current().map(|step| step.n).filter(|_| is_watched) else {
            return Ok((Vec::new(), was_followed));
        };

        let mut signs = Vec::new();
        let mut raise = |signal, episode: i64, detail| {
            signs.push(Warning { signal, detail, is_open: true, step, episode: episode.unsigned_abs() });
        };
        let fresh_since = ago(self.env, self.settings.get(&keys::PARENT_GATE_BUSY_FRESH_MIN), MINUTE);
        if is_overdue(plan) && self.transcript_time(row) > Some(fresh_since) && self.activity(row).is_busy {
            raise(
                Signal::Stall,
                stirred_at(plan),
                format!("busy, with no progress on step {step} for over {stall_min} minutes"),
            );
        }
        let outside = self.files_outside_scope(row, plan).unwrap_or_default();
        if !outside.is_empty() {
            let named: Vec<_> = outside.iter().map(|path| excerpt(path, 80)).collect();
            raise(
                Signal::OffScope,
                fingerprint(&outside.concat()).cast_signed(),
                format!("committed outside its scope: {}", list(&named, 3)),
            );
        }
        if row.verdict != Liveness::Alive {
            let episode = row.heartbeat_at.max(self.transcript_time(row)).unwrap_or(0);
            raise(Signal::Idle, episode, format!("idle on step {step}, with unread mail"));
        }
        let limit = self.settings.get(&keys::BURN_TOKENS_WARN);
        if limit > 0 && plan.burned > limit {
            raise(Signal::Burn, plan.moved_at, format!("over {limit} tokens spent since a step last moved"));
        }
        Ok((signs, was_followed))
    }

    /// `None` if it has no scope, or git cannot tell.
    fn files_outside_scope(&self, row: &Workspace, plan: &Plan) -> Option<Vec<String>> {
        let base = plan.base.as_ref().filter(|_| !plan.scope.is_empty())?;
        let git = self.git_of(row)?;
        let changes = Some(git.changed_paths(base, "HEAD").ok()?).filter(|changes| !changes.is_empty())?;
        let scope = Globs::new(&plan.globs()).ok()?;
        let mut outside: Vec<_> =
            changes.into_iter().map(|it| it.path).filter(|path| !scope.covers(path)).collect();
        if !outside.is_empty() {
            let own = git.files_committed_since(base).ok()?;
            outside.retain(|path| own.contains(path));
        }
        Some(outside)
    }

    /// Each episode warns once, and each signal only so often on one step.
    fn warn(&self, plan: &mut Plan, signs: Vec<Warning>) {
        plan.warnings.iter_mut().for_each(|warning| warning.is_open = false);
        for sign in signs {
            let on_step =
                plan.warnings.iter().filter(|it| (it.signal, it.step) == (sign.signal, sign.step)).count();
            let is_known =
                plan.warnings.iter().any(|it| (it.signal, it.episode) == (sign.signal, sign.episode));
            if !is_known && (on_step as u64) < self.settings.get(&keys::STRAY_WARN_MAX) {
                plan.warnings.push(sign);
            } else if let Some(last) = plan.warnings.iter_mut().rfind(|it| it.signal == sign.signal) {
                (last.is_open, last.detail) = (true, sign.detail);
            }
        }
    }

    /// `revision` is the store's from before the plans were read.
    fn keep(&self, reviews: &[Review], revision: i64) -> Result<Vec<News>> {
        self.write_as(Durability::Lazy, |store| {
            let (mut news, now) = (Vec::new(), self.env.now);
            let is_contested = store.revision()? != revision;
            for Review { row, before, after, was_followed } in reviews {
                if is_contested && Plan::of(store, row)?.as_ref() != Some(before) {
                    continue;
                }
                after.save(store, row, now)?;
                was_followed.then(|| store.add_event(row.key, Event::Followed, now)).transpose()?;
                for Warning { signal, detail, .. } in &after.warnings[before.warnings.len()..] {
                    store.add_event(row.key, Event::Warned(*signal), now)?;
                    news.push(News { id: row.id.clone(), signal: *signal, detail: detail.clone() });
                }
            }
            if !news.is_empty() {
                let untold = [store.note::<Vec<News>>(EVERYONE, UNTOLD)?, news.clone()].concat();
                store.set_note(EVERYONE, UNTOLD, &&untold[untold.len().saturating_sub(MAX_UNTOLD)..], now)?;
            }
            Ok(news)
        })
    }

    /// The warnings that still hold and that the Primary has not seen, which count as seen from here on.
    pub fn take_warnings(&self) -> Result<Vec<News>> {
        if self.store()?.note::<Vec<News>>(EVERYONE, UNTOLD)?.is_empty() {
            return Ok(Vec::new());
        }
        self.write_as(Durability::Lazy, |store| {
            let mut holding = Vec::new();
            for mut news in store.note::<Vec<News>>(EVERYONE, UNTOLD)? {
                let row = store.named(&news.id)?.filter(|row| row.is_open() && !row.is_archive_ignored);
                let plan = row.as_ref().map(|row| Plan::of(store, row)).transpose()?.flatten();
                if let Some(opinion) = row.and_then(|row| self.second_opinion(&row, plan.as_ref())) {
                    news.detail.extend(["; ", &opinion]);
                }
                holding.extend(
                    plan.is_some_and(|plan| plan.straying().contains(&news.signal.label())).then_some(news),
                );
            }
            store.set_note(EVERYONE, UNTOLD, &Vec::<News>::new(), self.env.now).map(|()| holding)
        })
    }

    /// What a correction would say.
    pub fn correction(&self, row: &Workspace) -> Result<String> {
        self.require_seat(&self.caller()?)?;
        let mut plan = Plan::require(self.store()?, row)?;
        let reasons: Vec<_> =
            self.look_for_signs(row, &mut plan, true)?.0.into_iter().map(|sign| sign.detail).collect();
        let reasons = if reasons.is_empty() { String::new() } else { format!(" ({})", reasons.join("; ")) };
        let report = format!("{} heartbeat {}", self.launcher(), row.id);
        Ok(match plan.current() {
            Some(step) => format!(
                "you seem to have strayed from your plan{reasons}. return to step {n}, {:?}, or say why you are blocked: \
                 `{report} --step {n} --status blocked --summary WHY`.",
                step.text,
                n = step.n,
            ),
            None => format!(
                "every step of your plan is done. run `done`, or say what remains: `{report} --summary WHAT`."
            ),
        })
    }

    /// Sends a correction and notes its time, both or neither.
    pub fn correct(&self, row: &Workspace, body: &str) -> Result<Sent> {
        self.write(|store| {
            let sent = self.send(
                Address::Named(&row.id),
                &Letter { body, urgency: Urgency::High, kind: LetterKind::Aside, hash: None },
            )?;
            let mut plan = Plan::require(store, row)?;
            plan.warned_at = Some(self.env.now);
            plan.save(store, row, self.env.now)?;
            store.add_event(row.key, Event::Corrected, self.env.now).map(|()| sent)
        })
    }
}
