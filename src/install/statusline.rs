//! Making the statusline Claude Code's, and giving back the one that was there.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Plan;
use crate::git::Repo;
use crate::host::claude::wiring;
use crate::os::json::{self, Object};
use crate::os::{Env, files};
use crate::settings::Settings;
use crate::statusline::base::Base;
use crate::statusline::repository;

pub(super) const KEY: &str = "statusLine";
const VERSION: u32 = 1;
const SHARED_FILE: &str = ".claude/settings.json";
const LOCAL_FILE: &str = ".claude/settings.local.json";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    User,
    Project,
}

/// The settings files that a session in one project reads.
struct Files {
    user: PathBuf,
    root: PathBuf,
}

impl Files {
    fn around(env: &Env, cwd: &Path) -> Self {
        let root = repository(env, cwd).map(|repo| repo.root);
        Self { user: wiring::settings_file(env), root: root.unwrap_or_else(|| cwd.to_owned()) }
    }

    fn of(&self, scope: Scope) -> PathBuf {
        if scope == Scope::User { self.user.clone() } else { self.root.join(LOCAL_FILE) }
    }

    /// The project's file that sets another statusline, which wins over the user's.
    fn shadow(&self) -> Option<PathBuf> {
        let mut paths = [LOCAL_FILE, SHARED_FILE].into_iter().map(|name| self.root.join(name));
        let (path, entry) = paths.find_map(|path| entry_in(&path).map(|entry| (path, entry)))?;
        (path != self.user && our_binary(&entry).is_none()).then_some(path)
    }
}

/// For each settings file that `statusline install` changed, its earlier `statusLine` or null.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    version: u32,
    replaced: Object,
}

impl Record {
    fn path(env: &Env) -> PathBuf {
        env.data_dir().join("statusline-installs.json")
    }

    fn read(env: &Env) -> Result<Self> {
        json::ensure_version(&Self::path(env), VERSION)?;
        Ok(Self { version: VERSION, ..json::read(&Self::path(env))? })
    }

    fn save(&self, env: &Env, plan: &mut Plan) {
        if self.replaced.is_empty() {
            plan.remove(Self::path(env));
        } else {
            plan.write(Self::path(env), format!("{:#}\n", json!(self)));
        }
    }
}

/// Our `statusLine`. The client hands the command to a shell.
pub(super) fn entry(binary: &str) -> Result<Value> {
    let command = format!("{} statusline", shlex::try_quote(binary)?);
    Ok(json!({"type": "command", "command": command, "padding": 0, "refreshInterval": 1}))
}

fn entry_in(path: &Path) -> Option<Value> {
    json::read::<Object>(path).ok()?.remove(KEY).filter(|entry| !entry.is_null())
}

/// The binary that `entry` calls, if it is our statusline.
fn our_binary(entry: &Value) -> Option<PathBuf> {
    let [binary, verb] = <[String; 2]>::try_from(shlex::split(entry["command"].as_str()?)?).ok()?;
    let binary = PathBuf::from(binary);
    let is_ours = binary.file_name()?.to_str()?.starts_with("anti-hall")
        || std::env::current_exe().is_ok_and(|own| own == binary);
    (is_ours && verb == "statusline").then_some(binary)
}

/// The command of `entry`, unless it is ours or the Node plugin's, whose second line would show twice.
fn wrappable(entry: &Value) -> Option<&str> {
    let command = entry["command"].as_str().filter(|command| !command.trim().is_empty())?;
    let is_node_plugin = command.contains("anti-hall") && command.contains("statusline.js");
    (!is_node_plugin && our_binary(entry).is_none()).then_some(command)
}

pub fn install(env: &Env, cwd: &Path, scope: Scope, base: Base, binary: &Path) -> Result<Plan> {
    let binary = binary.to_str().with_context(|| format!("{} is not UTF-8; move it", binary.display()))?;
    let files = Files::around(env, cwd);
    let path = files.of(scope);
    let mut settings: Object = json::read(&path)?;
    let present = settings.get(KEY).cloned().unwrap_or_default();
    let mut plan = Plan::default();
    if scope == Scope::Project && Repo::at(&files.root).is_some() {
        // The file holds this machine's path, and so does its backup.
        plan.exclude(env, &files.root, &format!("/{LOCAL_FILE}*"))?;
    }

    if our_binary(&present).as_deref() != Some(Path::new(binary)) {
        let (mut record, mut wanted) = (Record::read(env)?, entry(binary)?);
        let name = path.to_string_lossy().into_owned();
        if our_binary(&present).is_some() {
            // The binary has moved. What the user has tuned stays.
            let command = std::mem::replace(&mut wanted, present)["command"].take();
            wanted["command"] = command;
            record.replaced.entry(name).or_insert(Value::Null);
        } else {
            // A command that a repository ships is not kept, since the base runs in every project.
            let shown =
                if present.is_null() { entry_in(&files.user).unwrap_or_default() } else { present.clone() };
            if let Some(command) = wrappable(&shown) {
                keep_as_base(env, base, command, &mut plan);
            }
            record.replaced.insert(name, present);
        }
        record.save(env, &mut plan);
        settings.insert(KEY.to_owned(), wanted);
        plan.back_up(&path);
        plan.write(path, json::pretty(&settings));
        plan.describe_last(format!("sets {KEY}"));
        plan.notes.push("restart Claude Code to see it".to_owned());
    }
    if let Some(shadow) = files.shadow().filter(|_| scope == Scope::User) {
        plan.notes.push(shadow_note(&shadow));
    }
    Ok(plan)
}

fn shadow_note(shadow: &Path) -> String {
    format!(
        "{} sets a statusline that shadows ours in this project; run `anti-hall statusline install --project`",
        shadow.display()
    )
}

fn keep_as_base(env: &Env, base: Base, command: &str, plan: &mut Plan) {
    match Base::in_force(env, &Settings::load(env)) {
        Some((_, present)) if present == command => {}
        None if !base.file(env).exists() => {
            plan.write(base.file(env), format!("{:#}\n", json!({"command": command})));
            plan.describe_last("keeps your statusline as line 1, wherever ours is shown".to_owned());
        }
        _ => plan.notes.push(
            "a base command is set already and stays; `anti-hall statusline uninstall` brings back the one replaced"
                .to_owned(),
        ),
    }
}

pub fn uninstall(env: &Env, cwd: &Path, scope: Scope, purges_base: bool) -> Result<Plan> {
    let (mut plan, mut record) = (Plan::default(), Record::read(env)?);
    give_back(Files::around(env, cwd).of(scope), &mut record, &mut plan)?;
    record.save(env, &mut plan);
    if purges_base {
        plan.remove(Base::Whole.file(env));
        plan.remove(Base::Consolidated.file(env));
    }
    Ok(plan)
}

/// Undoes every `statusline install`, in any project. `None` if there has been none.
pub fn uninstall_everywhere(env: &Env) -> Option<Result<Plan>> {
    let undo = || {
        let (mut plan, mut record) = (Plan::default(), Record::read(env)?);
        for path in record.replaced.keys().map(PathBuf::from).collect::<Vec<_>>() {
            if let Err(error) = give_back(path, &mut record, &mut plan) {
                plan.notes.push(format!("{error:#}; it was left alone"));
            }
        }
        record.save(env, &mut plan);
        Ok(plan)
    };
    Record::path(env).exists().then(undo)
}

/// A statusline that the user has set since is left alone.
fn give_back(path: PathBuf, record: &mut Record, plan: &mut Plan) -> Result<()> {
    let mut settings: Object = json::read(&path)?;
    let earlier = record.replaced.shift_remove(&*path.to_string_lossy()).filter(|entry| !entry.is_null());
    if settings.get(KEY).and_then(our_binary).is_some() {
        match earlier {
            Some(earlier) => settings.insert(KEY.to_owned(), earlier),
            None => settings.shift_remove(KEY),
        };
        plan.restore(path, &settings);
    } else {
        plan.drop_idle_backup(&path);
    }
    Ok(())
}

/// The settings file whose statusline shows in `cwd`, and the binary that it calls if it is ours.
pub fn in_force(env: &Env, cwd: &Path) -> Option<(PathBuf, Option<PathBuf>)> {
    let files = Files::around(env, cwd);
    let mut paths = [files.of(Scope::Project), files.root.join(SHARED_FILE), files.user].into_iter();
    paths.find_map(|path| entry_in(&path).map(|entry| (path, our_binary(&entry))))
}

/// Why our statusline, though installed, would not show in `cwd`.
pub fn obstacle(env: &Env, cwd: &Path) -> Option<String> {
    let files = Files::around(env, cwd);
    let binary = [Scope::Project, Scope::User]
        .into_iter()
        .find_map(|scope| Some((scope, our_binary(&entry_in(&files.of(scope))?)?)));
    match binary? {
        (scope, binary) if binary.is_absolute() && !files::is_executable(&binary) => Some(format!(
            "it calls {}, which cannot be run; run `anti-hall statusline install{}`",
            binary.display(),
            if scope == Scope::Project { " --project" } else { "" }
        )),
        _ => files.shadow().as_deref().map(shadow_note),
    }
}
