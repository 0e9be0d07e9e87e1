//! A list of changes to the disk that can be shown, or carried out.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::Value;

use super::client_settings::Document;
use super::receipt;
use crate::git::Git;
use crate::os::scheduler::Unit;
use crate::os::{Env, files};
use crate::settings::{self, Spec};

/// Holds only what differs from the disk, so a second install plans nothing.
#[derive(Debug, Default, Serialize)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// What is left for the user to do or know.
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Step {
    pub action: &'static str,
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// What changes, in a file that holds other things too.
    pub detail: Option<String>,
    #[serde(skip)]
    effect: Effect,
}

#[derive(Debug)]
enum Effect {
    Write(Vec<u8>),
    CopyOf(PathBuf),
    LinkTo(PathBuf),
    Setting(&'static Spec, Option<Value>),
    Remove,
    Unschedule(Unit),
}

fn lossy<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

fn backup_of(path: &Path) -> PathBuf {
    files::suffixed(path, ".bak-antihall")
}

impl Plan {
    fn push(&mut self, action: &'static str, path: PathBuf, effect: Effect) {
        self.steps.push(Step { action, path, detail: None, effect });
    }

    pub fn describe_last(&mut self, detail: String) {
        if let Some(step) = self.steps.last_mut() {
            step.detail = Some(detail);
        }
    }

    pub fn write(&mut self, path: PathBuf, content: impl Into<Vec<u8>>) {
        let content = content.into();
        let planned = self.steps.iter().rev().filter(|step| step.path == path).find_map(Step::content);
        let action = match planned.map_or_else(|| fs::read(&path), |planned| Ok(planned.to_vec())) {
            Ok(present) if present == content => return,
            Ok(_) => "update",
            Err(_) => "create",
        };
        self.push(action, path, Effect::Write(content));
    }

    /// Has git ignore `rule` in the repository at `root`, without changing a tracked file.
    pub fn exclude(&mut self, env: &Env, root: &Path, rule: &str) -> Result<()> {
        let Some(path) = Git::new(env, root).exclude_file()? else { return Ok(()) };
        let mut bytes = match fs::read(&path) {
            Err(error) if files::is_absent(&error) => Vec::new(),
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        if !String::from_utf8_lossy(&bytes).lines().any(|line| line.trim() == rule) {
            bytes.extend(bytes.last().is_some_and(|&last| last != b'\n').then_some(b'\n'));
            bytes.extend(format!("{rule}\n").bytes());
            self.write(path, bytes);
            self.describe_last(format!("ignores {rule}"));
        }
        Ok(())
    }

    /// Keeps a copy of a file of the user's as it was before we first changed it.
    pub fn back_up(&mut self, path: &Path) {
        if path.exists() && !backup_of(path).exists() {
            self.push("back up", backup_of(path), Effect::CopyOf(path.into()));
        }
    }

    /// Saves a file of the user's without our entries. If that is what the backup holds, it gets its very bytes
    /// back. One that we created, and that is empty again, goes.
    pub(super) fn restore<D: Document>(&mut self, path: PathBuf, content: &D) {
        let (backup, text) = (backup_of(&path), content.text());
        match fs::read_to_string(&backup) {
            Ok(original) if D::read(&backup).is_ok_and(|it| it.text() == text) => {
                self.push("restore", path, Effect::Write(original.into()));
                self.remove(backup);
            }
            Err(_) if text == D::default().text() && !path.is_symlink() => self.remove(path),
            _ => self.write(path, text),
        }
    }

    /// Removes a backup that a killed install or uninstall left, if the file is the same to the byte.
    pub(super) fn drop_idle_backup(&mut self, path: &Path) {
        let backup = backup_of(path);
        let is_planned = self.steps.iter().any(|step| step.path == path);
        if !is_planned && fs::read(&backup).is_ok_and(|kept| fs::read(path).is_ok_and(|it| it == kept)) {
            self.remove(backup);
        }
    }

    /// Sets one of our own settings, or with `None` resets it.
    pub fn change_setting(&mut self, path: PathBuf, spec: &'static Spec, value: Option<Value>) {
        let detail = match &value {
            Some(value) => format!("sets {} to {value}", spec.name),
            None => format!("resets {}", spec.name),
        };
        self.push("update", path, Effect::Setting(spec, value));
        self.describe_last(detail);
    }

    pub fn link(&mut self, path: PathBuf, target: &Path) -> Result<()> {
        let is_free = is_link_to(&path, target) || path.symlink_metadata().is_err();
        ensure!(is_free, "{} exists and is not our link", path.display());
        if fs::read_link(&path).ok().as_deref() != Some(target) {
            self.push("link", path, Effect::LinkTo(target.into()));
        }
        Ok(())
    }

    pub fn unlink(&mut self, path: PathBuf, target: &Path) {
        if is_link_to(&path, target) {
            self.remove(path);
        }
    }

    pub fn remove(&mut self, path: PathBuf) {
        if path.symlink_metadata().is_ok() {
            self.push("remove", path, Effect::Remove);
        }
    }

    /// Stops and removes a background job. Its name stands for the path, since a cron line has none.
    pub(super) fn unschedule(&mut self, unit: Unit) {
        self.push("remove", unit.name().into(), Effect::Unschedule(unit));
    }

    /// Stops at the first step that fails, and then keeps only the steps that were made.
    pub fn apply(&mut self, env: &Env) -> Result<()> {
        let mut made = 0;
        let outcome = self.steps.iter().try_for_each(|step| {
            step.apply(env).with_context(|| format!("cannot {} {}", step.action, step.path.display()))?;
            made += 1;
            Ok(())
        });
        self.steps.truncate(made);
        outcome
    }
}

/// By name, since the binary may have moved.
fn is_link_to(path: &Path, target: &Path) -> bool {
    fs::read_link(path).is_ok_and(|old| old.file_name() == target.file_name())
}

/// The receipt marks a folder as ours, so it goes last.
fn remove_folder(dir: &Path) -> std::io::Result<()> {
    for path in files::matching(dir, "*").iter().filter(|path| !path.ends_with(receipt::FILE_NAME)) {
        if path.is_dir() { fs::remove_dir_all(path)? } else { fs::remove_file(path)? }
    }
    fs::remove_dir_all(dir)
}

impl Step {
    fn content(&self) -> Option<&[u8]> {
        if let Effect::Write(bytes) = &self.effect { Some(bytes) } else { None }
    }

    fn apply(&self, env: &Env) -> Result<()> {
        match &self.effect {
            Effect::Write(bytes) => files::replace_users(&self.path, bytes)?,
            Effect::CopyOf(source) => files::copy(source, &self.path)?,
            Effect::LinkTo(target) => {
                fs::create_dir_all(self.path.parent().unwrap_or(Path::new(".")))?;
                fs::remove_file(&self.path).ok();
                std::os::unix::fs::symlink(target, &self.path)?;
            }
            Effect::Setting(spec, value) => drop(settings::change(env, spec, value.as_ref(), true)?),
            Effect::Remove if self.path.is_dir() && !self.path.is_symlink() => remove_folder(&self.path)?,
            Effect::Remove => fs::remove_file(&self.path)?,
            Effect::Unschedule(unit) => super::jobs::remove(env, unit)?,
        }
        Ok(())
    }
}
