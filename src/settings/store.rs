//! Changing `settings.json`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;

use super::{Settings, Source, Spec};
use crate::os::json::{self, Object};
use crate::os::{Env, Lock, files};

pub enum Changed {
    /// Nothing was written; this is the consequence that the user has to accept.
    NeedsConfirmation(&'static str),
    Done {
        /// The value now in force, which a variable may be supplying.
        effective: (Value, Source),
        /// Where a file that did not parse was moved.
        set_aside: Option<PathBuf>,
    },
}

/// Sets a value, or with `None` removes it.
pub fn change(env: &Env, spec: &Spec, value: Option<&Value>, is_confirmed: bool) -> Result<Changed> {
    let path = super::path(env);
    let apply = |settings: &Settings| {
        let mut file = settings.file.clone();
        edit(&mut file, spec, value.cloned());
        Settings::over(env, file)
    };

    let before = Settings::load(env);
    let (old, fallback) = (before.resolve(spec).0, apply(&before).resolve(spec).0);
    let new = value.or((fallback != old).then_some(&fallback));
    if let Some(consequence) = new.and_then(|new| spec.warning(&old, new)).filter(|_| !is_confirmed) {
        return Ok(Changed::NeedsConfirmation(consequence));
    }

    let _lock = lock(&path)?;
    let before = Settings::load(env);
    let set_aside = before.problem.is_some().then(|| set_aside(&path, env)).transpose()?;
    let after = apply(&before);
    files::replace_users(&path, json::pretty(&after.file).as_bytes())?;
    Ok(Changed::Done { effective: after.resolve(spec), set_aside })
}

pub(super) fn lock(path: &Path) -> Result<Lock> {
    Lock::acquire(path, Duration::from_secs(2))
}

/// Moves a file that does not parse out of the way, so that writing a new one loses nothing.
pub(super) fn set_aside(path: &Path, env: &Env) -> Result<PathBuf> {
    let aside = files::suffixed(path, &format!(".corrupt-{}", env.now));
    fs::rename(path, &aside).with_context(|| format!("cannot move {} aside", path.display()))?;
    Ok(aside)
}

fn edit(file: &mut Object, spec: &Spec, value: Option<Value>) {
    let (name, key) = spec.section_and_key();
    let section = json::child(file, name);
    if let Some(value) = value {
        section.insert(key.to_owned(), value);
        return;
    }
    remove(section, key);
    if section.is_empty() {
        file.shift_remove(name);
    }
}

/// Removes a key in its flat and its nested form.
fn remove(object: &mut Object, key: &str) {
    object.shift_remove(key);
    if let Some((first, rest)) = key.split_once('.')
        && let Some(Value::Object(inner)) = object.get_mut(first)
    {
        remove(inner, rest);
    }
}
