//! Our own folder and settings: what is ignored, switched off or failing in silence.

use std::env::consts::{ARCH, OS};

use super::Level::{Fail, Note, Ok as Fine, Warn};
use super::{Finding, Patient, Repair, settings_file};
use crate::checks::{self, Check, Class};
use crate::hook::log::{self, Action};
use crate::host::is_codex_command;
use crate::jev::reminders;
use crate::migrations::{self, Migration};
use crate::os::{DAY, Env, Millis};
use crate::reaper::{self, Fate, Sighting, Sweep};
use crate::settings::{Settings, Skips, Source, Spec, keys};
use crate::text::{excerpt, list};
use crate::update::VERSION;

const RECENT_MS: Millis = DAY;

pub fn examine(patient: &Patient, settings: &Settings) -> Vec<Finding> {
    let env = patient.env;
    let mut findings = vec![Fine.of("anti-hall", format!("{VERSION} on {OS} {ARCH}"))];
    if env.which("git").is_none() {
        findings.push(Fail.of("git", "it is not on PATH, and the guards ask it; install it"));
    }
    findings.extend(settings_file::examine(env, settings));
    let skips = Skips::load(env);
    findings.extend(checks::all().filter_map(|check| silence(env, settings, &skips, check)));
    findings.extend([state(env), hook_errors(env), jev_reviews(env, settings)].into_iter().flatten());
    findings.extend(orphans(env, settings));
    findings
}

/// Why a check does not speak, if that could come as a surprise.
fn silence(env: &Env, settings: &Settings, skips: &Skips, check: &Check) -> Option<Finding> {
    let is_safety = |name: &str| check.class == Class::Safety || name.starts_with("safety.");
    let is_turned_off = |it: &&Spec| it.default_value() == true && !settings.is_on(it);
    let Some(switch) = check.switch.filter(is_turned_off).filter(|it| is_safety(it.name)) else {
        return check.is_paused(skips).then(|| Note.of(check.name, "paused by a skip, until that runs out"));
    };
    let (name, source) = (switch.name, settings.resolve(switch).1);
    Some(match switch.variables().find(|variable| source == Source::Env && env.var(variable).is_some()) {
        // A project can set one without the user's word.
        Some(variable) => Warn.of(check.name, format!("turned off by the variable {variable}; unset it")),
        None => Note.of(
            check.name,
            format!(
                "turned off by {name} ({}); `anti-hall settings set {name} on` undoes that",
                source.label()
            ),
        ),
    })
}

fn state(env: &Env) -> Option<Finding> {
    let dir = env.data_dir();
    let nearest = dir.ancestors().find(|path| path.exists()).unwrap_or(&dir);
    if nearest.is_dir() && rustix::fs::access(nearest, rustix::fs::Access::WRITE_OK).is_ok() {
        return None;
    }
    let fact = format!("{} cannot be written", dir.display());
    // Its hooks run outside the sandbox.
    Some(if is_codex_command(env) {
        Note.of("state", format!("{fact} from Codex's sandbox; run doctor in your own terminal to be sure"))
    } else {
        Fail.of(
            "state",
            format!("{fact}, so only the checks without state work; make it a folder that you own"),
        )
    })
}

fn hook_errors(env: &Env) -> Option<Finding> {
    let is_recent_failure = |it: &log::Decision| it.action == Action::Failed && env.now - it.at < RECENT_MS;
    let recent = log::latest(env, usize::MAX, is_recent_failure).ok()?;
    let last = excerpt(&recent.last()?.summary, 300);
    let text = format!("{} in the last day, most recently: {last}; see `anti-hall log`", recent.len());
    Some(Warn.of("hook errors", text))
}

fn jev_reviews(env: &Env, settings: &Settings) -> Option<Finding> {
    let due = settings.get(&keys::JEV_ENABLED).then(|| reminders::due_reviews(env, settings))?.ok()?;
    let ids: Vec<_> = due.iter().map(|review| review.id).collect();
    let text = format!("in shadow long enough to be judged: {}; run `anti-hall jev report`", list(&ids, 10));
    (!ids.is_empty()).then(|| Note.of("Jev", text))
}

fn orphans(env: &Env, settings: &Settings) -> Vec<Finding> {
    const SUBJECT: &str = "reaper";
    let patterns = [&keys::REAPER_MATCH, &keys::REAPER_EXCLUDE].map(|key| reaper::pattern(settings, key));
    let mut findings: Vec<_> = patterns
        .into_iter()
        .filter_map(Result::err)
        .map(|error| Warn.of(SUBJECT, error.to_string()))
        .collect();
    let seen = Sweep::on_timer(env, settings).and_then(|sweep| sweep.look()).unwrap_or_default();
    let verb = if reaper::timer::is_installed(env) { "run" } else { "install" };
    let kinds = [
        (Fate::Found, "orphaned MCP servers", format!("`anti-hall reaper {verb}` ends them")),
        (
            Fate::AbandonedBroker,
            "abandoned Codex brokers",
            "end them yourself if you do not need them".into(),
        ),
    ];
    for (fate, what, remedy) in kinds {
        let describe = |it: &Sighting| format!("{} ({})", it.pid, excerpt(&it.command, 60));
        let named: Vec<_> = seen.iter().filter(|it| it.action == fate).map(describe).collect();
        findings.extend(
            (!named.is_empty()).then(|| Warn.of(SUBJECT, format!("{what}: {}; {remedy}", list(&named, 5)))),
        );
    }
    findings
}

pub fn migrations(patient: &Patient, _: &Settings) -> Vec<Finding> {
    let finding = |migration: &'static Migration| match (migration.pending)(patient.env) {
        Ok(pending) if pending.is_empty() => None,
        Ok(pending) => {
            let text = format!("still to {}: {}", migration.purpose, list(&pending, 3));
            Some(Warn.of(migration.name, text).mended_by(Some(Repair::Migrate(migration.name))))
        }
        Err(error) => Some(Warn.of(migration.name, format!("cannot {}: {error:#}", migration.purpose))),
    };
    migrations::unstamped(patient.env).into_iter().filter_map(finding).collect()
}
