//! `skip.json`: checks that the user has paused, each until a time.

use std::fs::File;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::store;
use crate::os::json::{self, Object};
use crate::os::{Env, MINUTE, Millis, files};

pub struct Skips {
    until: Object,
    now: Millis,
}

fn path(env: &Env) -> PathBuf {
    env.data_dir().join("skip.json")
}

/// Milliseconds since the epoch, in quotes or not.
fn time(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|time| time.is_finite())
}

/// Pauses that were saved before the clock was set back are over, since those that had ended would come back.
fn read(env: &Env) -> Result<Object> {
    let all: Object = json::read(&path(env))?;
    Ok(if !all.is_empty() && is_from_the_future(env) { Object::new() } else { all })
}

fn is_from_the_future(env: &Env) -> bool {
    files::modified(&path(env)).is_some_and(|at| at - env.now > 2 * MINUTE)
}

impl Skips {
    /// A file that does not parse pauses nothing.
    pub fn load(env: &Env) -> Self {
        Self { until: read(env).unwrap_or_default(), now: env.now }
    }

    /// What in the file pauses nothing, and why.
    pub fn problem(env: &Env) -> Option<anyhow::Error> {
        let check = || {
            ensure!(!is_from_the_future(env), "{} is dated in the future", path(env).display());
            for (name, until) in json::read::<Object>(&path(env))? {
                ensure!(
                    time(&until).is_some(),
                    "{name:?} in {} has no time in milliseconds",
                    path(env).display()
                );
            }
            Ok(())
        };
        check().err()
    }

    pub fn covers(&self, name: &str) -> bool {
        #[expect(clippy::cast_precision_loss, reason = "times are far below 2^53")]
        let now = self.now as f64;
        self.until.get(name).and_then(time).is_some_and(|until| until > now)
    }

    pub fn add(env: &Env, name: &str, until: Millis) -> Result<()> {
        let path = path(env);
        let _lock = store::lock(&path)?;
        let mut all = read(env).or_else(|_| store::set_aside(&path, env).map(|_| Object::new()))?;
        all.insert(name.to_owned(), until.into());
        files::replace_users(&path, json::pretty(&all).as_bytes())?;
        // A file server dates it by a clock of its own.
        File::open(&path).and_then(|file| file.set_modified(SystemTime::now())).ok();
        Ok(())
    }
}
