//! A runtime's answers on disk: one file for its identity and one for each module, so that a call reads only
//! what it needs. Losing any of it costs one probe, so nothing is locked and failures to write are ignored.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Facts;
use crate::os::{Env, Millis, files};
use crate::text::fingerprint;

/// The number is the format's version.
const DIRECTORY: &str = "cache/api-1";
const IDENTITY: &str = "runtime.json";
const UNUSED_LIFE: Duration = Duration::from_hours(30 * 24);

#[derive(Deserialize, Serialize)]
pub struct Identity {
    pub version: String,
    /// The modules of the library, separated by spaces, where they can be listed.
    pub modules: Option<String>,
    /// The program on the `PATH` chooses the runtime in a way that `watched` may not show.
    pub is_behind_wrapper: bool,
    pub expires: Option<Millis>,
    /// The files that change when the answers may.
    pub watched: Vec<PathBuf>,
    /// The [`stamp`] of `watched` when the runtime answered.
    pub stamp: u64,
}

impl Identity {
    fn edition(&self) -> String {
        format!("{} {:x}", self.version, self.stamp)
    }
}

pub fn stamp(watched: &[PathBuf]) -> u64 {
    let state = |path| fs::metadata(path).ok().map(|it| (it.ino(), it.len(), it.ctime(), it.ctime_nsec()));
    fingerprint(&format!("{:?}", watched.iter().map(state).collect::<Vec<_>>()))
}

#[derive(Default, Deserialize, Serialize)]
struct Module {
    edition: String,
    facts: Facts,
}

pub struct Cache {
    dir: PathBuf,
    identity: Option<Identity>,
    modules: BTreeMap<String, Module>,
}

impl Cache {
    pub fn open(env: &Env, key: &str) -> Self {
        let dir = env.data_dir().join(DIRECTORY).join(format!("{:012x}", fingerprint(key)));
        let is_current =
            |it: &Identity| it.expires.is_none_or(|at| env.now < at) && stamp(&it.watched) == it.stamp;
        Self { identity: load(&dir.join(IDENTITY)).filter(is_current), dir, modules: BTreeMap::new() }
    }

    pub fn identity(&self) -> Option<&Identity> {
        self.identity.as_ref()
    }

    pub fn facts(&mut self, module: &str) -> &Facts {
        &self.module(module).facts
    }

    pub fn learn(&mut self, identity: Identity, facts: Facts) {
        if self.identity.as_ref().is_none_or(|known| known.edition() != identity.edition()) {
            self.modules.clear();
            self.prune();
        }
        save(&self.dir.join(IDENTITY), &identity);
        self.identity = Some(identity);

        let mut by_module = BTreeMap::<String, Facts>::new();
        for (key, fact) in facts {
            let module = key.split(' ').next().unwrap_or_default().to_owned();
            by_module.entry(module).or_default().insert(key, fact);
        }
        for (name, facts) in by_module {
            let path = module_path(&self.dir, &name);
            let module = self.module(&name);
            module.facts.extend(facts);
            save(&path, module);
        }
    }

    fn module(&mut self, name: &str) -> &mut Module {
        self.modules.entry(name.to_owned()).or_insert_with(|| {
            let edition = self.identity.as_ref().map(Identity::edition).unwrap_or_default();
            let stored = load(&module_path(&self.dir, name)).filter(|it: &Module| it.edition == edition);
            stored.unwrap_or(Module { edition, facts: Facts::new() })
        })
    }

    /// Forgets the runtimes that have not been probed for a month.
    fn prune(&self) {
        let runtimes = self.dir.parent().and_then(|parent| fs::read_dir(parent).ok());
        for entry in runtimes.into_iter().flatten().flatten() {
            let age = entry.metadata().and_then(|it| it.modified()).ok().and_then(|at| at.elapsed().ok());
            if age > Some(UNUSED_LIFE) {
                fs::remove_dir_all(entry.path()).ok();
            }
        }
    }
}

fn module_path(dir: &Path, name: &str) -> PathBuf {
    dir.join(format!("{:012x}.json", fingerprint(name)))
}

fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn save(path: &Path, value: &impl Serialize) {
    if let Ok(bytes) = serde_json::to_vec(value) {
        files::replace(path, &bytes).ok();
    }
}
