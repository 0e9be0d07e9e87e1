//! The scheduler's jobs that have our names. One that is installed is healed; none is ever installed or removed.

use std::path::Path;

use anyhow::Result;

use super::Level::{Fail, Note, Ok as Fine, Warn};
use super::{Finding, Patient, Repair, mesh};
use crate::devswarm::lifecycle::ingest::State;
use crate::devswarm::lifecycle::units::{self, Companion, UnitState};
use crate::os::files;
use crate::os::scheduler::{Installed, Kind, Scheduler};
use crate::reaper::timer;
use crate::settings::Settings;
use crate::text::excerpt;

pub fn examine(patient: &Patient, settings: &Settings) -> Vec<Finding> {
    survey(patient, settings).unwrap_or_else(|error| vec![Warn.of("scheduler", format!("{error:#}"))])
}

fn survey(patient: &Patient, settings: &Settings) -> Result<Vec<Finding>> {
    let scheduler = Scheduler::find(patient.env);
    let (installed, states) = (scheduler.installed()?, units::survey(patient.env, settings)?);
    let reaper = installed.iter().find(|entry| entry.unit == timer::unit());
    let mut findings = vec![reaper_job(patient, &scheduler, reaper)];
    for (entry, state) in installed.iter().zip(&states).filter(|(entry, _)| entry.unit != timer::unit()) {
        // A program that is gone can be replaced, but a job whose directory is gone has no more purpose.
        let has_home = entry.dir.as_deref().is_none_or(|dir| dir.is_dir() && !patient.env.is_temp(dir));
        findings.push(match state.companion.as_ref().filter(|_| has_home) {
            Some(companion) => companion_job(companion, state),
            None => leak(patient, &scheduler, entry).unwrap_or_else(|| {
                Note.of(&state.unit, "it belongs to no project that is here, and was left alone")
            }),
        });
    }
    let wanted =
        mesh::session(patient, settings).map(|here| [Companion::Supervisor, Companion::Ingest(here)]);
    for companion in wanted.iter().flatten() {
        if !states.iter().filter_map(|it| it.companion.as_ref()).any(|it| it.unit() == companion.unit()) {
            findings.push(
                Note.of(&companion.unit().name(), format!("not installed; {} adds it", installer(companion))),
            );
        }
    }
    Ok(findings)
}

fn installer(companion: &Companion) -> &'static str {
    match companion {
        Companion::Supervisor => "`anti-hall devswarm supervisor install`",
        Companion::Ingest(_) => "`anti-hall devswarm ingest install`",
    }
}

fn companion_job(companion: &Companion, state: &UnitState) -> Finding {
    let (name, failing) =
        (&state.unit, state.health.as_ref().filter(|health| health.status == State::Failed));
    let cause = failing
        .and_then(|it| it.polls.last_error.as_deref())
        .map_or("no poll succeeds".into(), |it| excerpt(it, 200));
    let (level, fault) = match failing {
        Some(health) if health.polls.is_config_fault => {
            (Fail, format!("it cannot start hivecontrol ({cause})"))
        }
        _ if state.outdated => (Warn, "it runs another program than this installation".to_owned()),
        _ if state.needs_healing() => (Warn, "installed, but not running".to_owned()),
        // Reinstalling would only interrupt it.
        Some(_) => {
            return Warn.of(
                name,
                format!("running, but hivecontrol does not answer ({cause}); check the DevSwarm app"),
            );
        }
        None => return Fine.of(name, "installed"),
    };
    level
        .of(name, format!("{fault}; run {}", installer(companion)))
        .mended_by(Some(Repair::Heal(name.clone())))
}

fn reaper_job(patient: &Patient, scheduler: &Scheduler, entry: Option<&Installed>) -> Finding {
    const INSTALL: &str = "`anti-hall reaper install`";
    let (name, has_consent) = (timer::unit().name(), timer::is_installed(patient.env));
    let Some(entry) = entry else {
        let does = if has_consent { "ended only when a session ends" } else { "only reported" };
        return Note
            .of(&name, format!("not installed, so orphaned MCP servers are {does}; {INSTALL} adds it"));
    };
    if !has_consent {
        let text = format!("this job is not one that this anti-hall installed; {INSTALL} replaces it");
        return leak(patient, scheduler, entry).unwrap_or_else(|| Warn.of(&name, text));
    }
    let is_ours = entry.argv.get(1).is_some_and(|verb| verb == "reaper");
    let fault = match entry.argv.first().map(Path::new) {
        Some(program) if !files::is_executable(program) => {
            format!("{} cannot be run", program.display())
        }
        _ if !is_ours => "it runs another program".to_owned(),
        _ if scheduler.is_loaded(&entry.unit) == Some(false) => "installed, but not running".to_owned(),
        _ => return Fine.of(&name, "installed"),
    };
    Warn.of(&name, format!("{fault}; run {INSTALL}")).mended_by(Some(Repair::Heal(name.clone())))
}

/// A job that has outlived its directory or its program, with the commands that retire it and delete nothing.
fn leak(patient: &Patient, scheduler: &Scheduler, entry: &Installed) -> Option<Finding> {
    let (name, cause) = (entry.unit.name(), entry.leak(patient.env)?);
    let quoted = |text: &str| shlex::try_quote(text).unwrap_or_default().into_owned();
    let remedy = match (&entry.file, scheduler.kind) {
        (Some(file), kind @ (Kind::Launchd | Kind::Systemd)) => {
            let stop = match kind {
                Kind::Launchd => format!("launchctl bootout gui/$(id -u)/{}", quoted(&entry.unit.label())),
                _ if file.with_extension("timer").exists() => {
                    format!("systemctl --user disable --now {}.timer", quoted(&name))
                }
                _ => format!("systemctl --user disable --now {}.service", quoted(&name)),
            };
            format!("run `{stop}; mv {0} {0}.quarantined`", quoted(&file.to_string_lossy()))
        }
        _ => "comment out its line with `crontab -e`".to_owned(),
    };
    Some(Warn.of(&name, format!("leaked, since {cause}; {remedy}")))
}

pub fn heal(patient: &Patient, name: &str) -> Result<()> {
    let (env, settings) = (patient.env, Settings::load(patient.env));
    if name == timer::unit().name() {
        let scheduler = Scheduler::find(env);
        return scheduler.apply(&scheduler.install(&timer::job(env, &patient.binary))?);
    }
    // Healing one job of a project retires its older ones.
    let state = units::survey(env, &settings)?.into_iter().find(|state| state.unit == name);
    state.map_or(Ok(()), |state| units::heal(env, &settings, &state).map(drop))
}
