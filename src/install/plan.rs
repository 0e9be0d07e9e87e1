//! A list of changes to the disk that can be shown, or carried out.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::os::files;
use crate::os::json::{self, Object};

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
    #[serde(skip)]
    effect: Effect,
}

#[derive(Debug)]
enum Effect {
    Write(String),
    CopyOf(PathBuf),
    LinkTo(PathBuf),
    Remove,
}

fn lossy<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

fn backup_of(path: &Path) -> PathBuf {
    files::suffixed(path, ".bak-antihall")
}

impl Plan {
    pub fn write(&mut self, path: PathBuf, text: String) {
        let action = match fs::read(&path) {
            Ok(present) if present == text.as_bytes() => return,
            Ok(_) => "update",
            Err(_) => "create",
        };
        self.steps.push(Step { action, path, effect: Effect::Write(text) });
    }

    /// Keeps a copy of a file of the user's as it was before we first changed it.
    pub fn back_up(&mut self, path: &Path) {
        if path.exists() && !backup_of(path).exists() {
            self.steps.push(Step {
                action: "back up",
                path: backup_of(path),
                effect: Effect::CopyOf(path.into()),
            });
        }
    }

    /// Saves a file of the user's without our entries. One that we created, and that is empty again, goes.
    pub fn restore(&mut self, path: PathBuf, content: &Object, is_empty: bool) {
        if is_empty && !backup_of(&path).exists() && !path.is_symlink() {
            self.remove(path);
        } else {
            self.write(path, json::pretty(content));
        }
    }

    pub fn link(&mut self, path: PathBuf, target: &Path) -> Result<()> {
        let present = fs::read_link(&path).ok();
        let is_ours = present.as_ref().is_some_and(|old| old.file_name() == target.file_name());
        ensure!(is_ours || path.symlink_metadata().is_err(), "{} exists and is not our link", path.display());
        if present.as_deref() != Some(target) {
            self.steps.push(Step { action: "link", path, effect: Effect::LinkTo(target.into()) });
        }
        Ok(())
    }

    pub fn remove(&mut self, path: PathBuf) {
        if path.symlink_metadata().is_ok() {
            self.steps.push(Step { action: "remove", path, effect: Effect::Remove });
        }
    }

    pub fn apply(&self) -> Result<()> {
        self.steps.iter().try_for_each(|step| {
            step.apply().with_context(|| format!("cannot {} {}", step.action, step.path.display()))
        })
    }
}

impl Step {
    fn apply(&self) -> Result<()> {
        match &self.effect {
            Effect::Write(text) => files::replace_users(&self.path, text.as_bytes())?,
            Effect::CopyOf(source) => drop(fs::copy(source, &self.path)?),
            Effect::LinkTo(target) => {
                fs::create_dir_all(self.path.parent().unwrap_or(Path::new(".")))?;
                fs::remove_file(&self.path).ok();
                std::os::unix::fs::symlink(target, &self.path)?;
            }
            Effect::Remove if self.path.is_dir() => fs::remove_dir_all(&self.path)?,
            Effect::Remove => fs::remove_file(&self.path)?,
        }
        Ok(())
    }
}
