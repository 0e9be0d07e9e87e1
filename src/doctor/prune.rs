//! The old versions of the plugin that Claude Code keeps in its cache. Only the user ever has them removed.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use semver::Version;
use serde::Serialize;
use serde_json::json;

use crate::host::{self, claude::plugins};
use crate::os::processes::{self, Process};
use crate::os::{Env, files, paths};
use crate::settings::{Settings, keys};
use crate::text::iso_time;
use crate::update::VERSION;

const NEWEST_KEPT: usize = 3;

#[derive(Serialize)]
pub struct OldCopy {
    pub path: String,
    pub bytes: u64,
}

/// What may go. If it cannot be known what is in use, that is an error.
pub fn candidates(env: &Env) -> Result<Vec<OldCopy>> {
    let switch = &keys::ALLOW_CACHE_PRUNE;
    ensure!(Settings::load(env).get(switch), "{} is off, so the cache is left alone", switch.spec.name);
    let cache = env.claude_dir().join("plugins/cache");
    let root = cache.join("anti-hall/anti-hall");
    let is_direct = paths::real(&root) == paths::real(&cache).join("anti-hall/anti-hall");
    ensure!(is_direct, "{} leads through a link, and was left alone", root.display());

    let version = |path: &Path| Version::parse(path.file_name()?.to_str()?).ok();
    let folders = files::matching(&root, "*").into_iter().filter(|path| path.is_dir() && !path.is_symlink());
    let mut copies: Vec<(Version, PathBuf)> =
        folders.filter_map(|path| Some((version(&path)?, path))).collect();
    copies.sort();
    copies.truncate(copies.len().saturating_sub(NEWEST_KEPT));

    let (registered, running) = (plugins::registered(env)?, processes::all()?);
    // Inside a sandbox the table is there, but the client is not in it.
    let sees_all = !host::is_codex_command(env) && running.iter().any(|it| it.pid == std::process::id());
    ensure!(sees_all, "the running processes cannot be seen from here; run this in your own terminal");
    copies.retain(|(version, path)| {
        let real = paths::real(path);
        let is_used_by = |process: &Process| {
            let names = |dir: &Path| process.argv.iter().any(|word| word.contains(&*dir.to_string_lossy()));
            names(path) || names(&real) || process.cwd.as_ref().is_some_and(|cwd| cwd.starts_with(&real))
        };
        version.to_string() != VERSION
            && !registered.iter().any(|plugin| paths::real(&plugin.dir).starts_with(&real))
            && !running.iter().any(is_used_by)
    });
    Ok(copies
        .iter()
        .map(|(_, path)| OldCopy { path: path.display().to_string(), bytes: files::bytes_under(path) })
        .collect())
}

pub fn remove(env: &Env, copy: &OldCopy) -> Result<()> {
    let line = json!({"version": 1, "at": iso_time(env.now), "removed": copy});
    fs::remove_dir_all(&copy.path).with_context(|| format!("cannot remove {}", copy.path))?;
    files::append_log(&env.data_dir().join("logs/cache-prune.ndjson"), &line.to_string())
}
