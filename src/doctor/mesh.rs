//! DevSwarm's stores, queues and processes. It stays silent on a machine that has never used DevSwarm.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::Level::{Fail, Ok as Fine, Warn};
use super::{Finding, Patient, Repair};
use crate::devswarm::app::Snapshot;
use crate::devswarm::lifecycle::retention;
use crate::devswarm::store::{self, Store, Workspace};
use crate::devswarm::{self, Mesh, Worktree, checkup, log};
use crate::migrations::{Progress, budget};
use crate::os::Env;
use crate::os::processes::{self, Process};
use crate::settings::{Settings, keys};
use crate::text::{excerpt, is_one_of, list};

const ARCHIVE_BYTES: u64 = 500_000_000;

/// The worktree of the DevSwarm session that doctor was called in, if it was.
pub fn session(patient: &Patient, settings: &Settings) -> Option<Worktree> {
    Worktree::around(&patient.cwd).filter(|_| devswarm::is_active(patient.env, settings))
}

pub fn examine(patient: &Patient, settings: &Settings) -> Vec<Finding> {
    let (env, repo_keys) = (patient.env, store::repo_keys(patient.env));
    if !devswarm::dir(env).exists() && !devswarm::is_active(env, settings) {
        return Vec::new();
    }
    let finding = |remark: checkup::Remark| match remark.level {
        log::Level::Error => Fail.of("mesh", remark.text),
        log::Level::Warn => Warn.of("mesh", remark.text),
        _ => Fine.of("mesh", remark.text),
    };
    let mut findings: Vec<_> = checkup::run(env).into_iter().map(finding).collect();
    // Without a store, a look at the mesh would import the Node plugin's.
    if let Some(here) = Worktree::around(&patient.cwd).filter(|here| repo_keys.contains(&here.repo_key)) {
        let mesh = Mesh::at(env, settings, here);
        // A store that cannot be opened has been reported above.
        let is_open = mesh.store().is_ok();
        findings.extend(registry(&mesh).unwrap_or_else(|error| {
            is_open.then(|| Fail.of(&mesh.here.repo_key, format!("{error:#}"))).into_iter().collect()
        }));
        findings.extend(devswarm::is_active(env, settings).then(|| stranded_mail(&mesh)).flatten());
    }
    let rows_of = |key: &String| Store::open(env, key).ok()??.workspaces().ok();
    let rows: Vec<_> = repo_keys.iter().filter_map(rows_of).flatten().collect();
    let archive = retention::archive_bytes(env);
    if archive > ARCHIVE_BYTES {
        let text = format!(
            "old mail takes {} MB; devswarm.retention.archiveMaxMB sets a limit",
            archive / 1_000_000
        );
        findings.push(Warn.of("archive", text));
    }
    let running = processes::all().unwrap_or_default();
    findings.extend(lingering(env, &rows, &running));
    findings.extend(rival_monitors(&rows, &running));
    findings
}

fn registry(mesh: &Mesh) -> Result<Vec<Finding>> {
    let diagnosis = mesh.diagnose()?;
    let faults = diagnosis.faults().into_iter().filter(|(_, ids, _)| !ids.is_empty());
    let finding = |(_, ids, remedy): (_, Vec<&str>, _)| {
        Warn.of(&mesh.here.repo_key, format!("{}: {remedy} (a verb of `anti-hall devswarm`)", list(&ids, 10)))
    };
    Ok(faults.map(finding).collect())
}

/// Mail that is in DevSwarm's own queues, where no agent of ours looks.
fn stranded_mail(mesh: &Mesh) -> Option<Finding> {
    let mut rows = mesh.store().ok()?.workspaces().ok()?;
    rows.retain(|row| !mesh.is_archived(row) && !row.is_worktree_gone());
    let waits = |row: &&Workspace| mesh.native_waiting(row).is_ok_and(|count| count > 0);
    let ids: Vec<_> = rows.iter().filter(waits).map(|row| &row.id).collect();
    let text = format!(
        "mail for {} waits in DevSwarm's own queue; run `anti-hall devswarm reconcile`",
        list(&ids, 10)
    );
    (!ids.is_empty()).then(|| Warn.of(&mesh.here.repo_key, text).mended_by(Some(Repair::Reconcile)))
}

pub fn reconcile(patient: &Patient, time_left: Duration) -> Result<Progress> {
    let settings = Settings::load(patient.env);
    let mesh = Mesh::around(patient.env, &settings, &patient.cwd)?;
    let mut progress = Progress::default();
    for (_, outcome) in
        mesh.reconcile(Some(time_left.min(budget(settings.get(&keys::RECONCILE_BUDGET_MS)))))?
    {
        match outcome {
            Some(pulled) => progress.done += pulled?.imported,
            None => progress.left += 1,
        }
    }
    Ok(progress)
}

/// Processes that work in a workspace that is archived or gone.
fn lingering(env: &Env, rows: &[Workspace], running: &[Process]) -> Option<Finding> {
    let app = Snapshot::take(env);
    let is_archived = |row: &Workspace| {
        row.archived.is_some()
            || app
                .as_ref()
                .and_then(|app| app.builder_of(row))
                .is_some_and(devswarm::app::Builder::is_archived)
    };
    let describe = |process: &Process| {
        let cwd = process.cwd.as_ref()?.to_string_lossy();
        let cwd = PathBuf::from(cwd.trim_end_matches(" (deleted)"));
        let holders =
            rows.iter().filter(|row| row.worktree.as_ref().is_some_and(|root| cwd.starts_with(root)));
        // The innermost worktree decides, and there a workspace that is still open.
        let row =
            holders.max_by_key(|row| (&row.worktree, !is_archived(row))).filter(|row| !row.is_primary)?;
        let state = if row.is_worktree_gone() { "gone" } else { is_archived(row).then_some("archived")? };
        Some(format!("{} ({}) in {} [{state}]", process.pid, excerpt(process.program(), 40), cwd.display()))
    };
    let named: Vec<_> =
        running.iter().filter(|it| it.pid != std::process::id()).filter_map(describe).collect();
    let text = format!("still running in a closed workspace: {}; `kill PID` ends one", list(&named, 10));
    (!named.is_empty()).then(|| Warn.of("processes", text))
}

/// A read of DevSwarm's queue removes the mail, so any reader but our daemon takes it from the mesh.
fn rival_monitors(rows: &[Workspace], running: &[Process]) -> Option<Finding> {
    let is_monitor = |process: &Process| {
        let is_program = |word: &str| {
            Path::new(word)
                .file_stem()
                .is_some_and(|it| is_one_of(&it.to_string_lossy(), "hivecontrol devswarm"))
        };
        process
            .argv
            .windows(3)
            .take(4)
            .any(|words| is_program(&words[0]) && words[1..] == ["workspace", "monitor"])
    };
    let is_rival = |process: &&Process| {
        // `hivecontrol` is a wrapper, which starts a second process like itself.
        let parent = running.iter().find(|it| Some(it.pid) == process.parent);
        let is_in = |root: &PathBuf| process.cwd.as_ref().is_some_and(|cwd| cwd.starts_with(root));
        rows.iter().filter_map(|row| row.worktree.as_ref()).any(is_in)
            && is_monitor(process)
            && !parent.is_some_and(|it| is_monitor(it) || it.program().starts_with("anti-hall"))
    };
    let pids: Vec<_> = running.iter().filter(is_rival).map(|it| it.pid.to_string()).collect();
    let text = format!(
        "`hivecontrol workspace monitor` takes mail that the mesh then never sees; end process {}",
        list(&pids, 10)
    );
    (!pids.is_empty()).then(|| Warn.of("processes", text))
}
