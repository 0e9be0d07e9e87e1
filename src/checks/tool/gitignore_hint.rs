//! gitignore-hint: a project's `.anti-hall/` holds session notes, which do not belong in its commits.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::git::{Git, Repo};
use crate::host::{Sample, Trigger};
use crate::os::{DAY, Env, Lock, Millis, files, json, paths};
use crate::project::Project;
use crate::settings::keys;

const START: Example = Example::of(&[Sample::SessionStart]);

pub static CHECK: Check = Check {
    name: "gitignore-hint",
    purpose: "Says, once a week, when git does not ignore a project's .anti-hall/",
    triggers: &[Trigger::SessionStart],
    switch: Some(&keys::GITIGNORE_HINT.spec),
    class: Class::Ordinary,
    fires: START.after("mkdir .anti-hall"),
    passes: START.after("mkdir .anti-hall && echo .anti-hall/ > .gitignore"),
    run,
};

const VERSION: u32 = 1;
const WEEK: Millis = 7 * DAY;

/// When each repository was last mentioned.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Hinted {
    version: u32,
    repos: BTreeMap<String, Millis>,
}

fn run(ctx: &Context) -> Result<Verdict> {
    let project = ctx.project();
    // A hint that cannot be remembered would be given at every start.
    if !is_exposed(ctx.env, &project)? || ctx.is_paused(&CHECK) || !is_due(ctx.env, &project).unwrap_or(false)
    {
        return Ok(Verdict::Pass);
    }
    Ok(CHECK.advise(
        "git does not ignore .anti-hall/, so session notes could be committed. ask the user to \
         ignore it or to run `anti-hall doctor --repair`.",
    ))
}

/// Asking counts as giving the hint.
fn is_due(env: &Env, project: &Project) -> Result<bool> {
    let path = env.data_dir().join("gitignore-hints.json");
    let _lock = Lock::acquire(&path, env.patience(Duration::from_secs(1)))?;
    let Hinted { version, mut repos } = json::read(&path).unwrap_or_default();
    json::ensure_known(&path, version, VERSION)?;
    repos.retain(|_, hinted| env.now.abs_diff(*hinted) < WEEK.unsigned_abs());
    let is_due = repos.insert(paths::real(&project.root).to_string_lossy().into_owned(), env.now).is_none();
    if is_due {
        files::replace(&path, &serde_json::to_vec(&Hinted { version: VERSION, repos })?)?;
    }
    Ok(is_due)
}

/// Whether the project is a repository with an `.anti-hall/` whose notes git would commit.
pub fn is_exposed(env: &Env, project: &Project) -> Result<bool> {
    let dir = project.dir();
    // A folder that we made ignores itself, which takes no process to see.
    let ignores_itself = || {
        let rules = files::read_text(&dir.join(".gitignore")).ok().flatten();
        rules.is_some_and(|rules| rules.lines().any(|rule| rule == "*"))
    };
    if !dir.is_dir() || ignores_itself() || Repo::at(&project.root).is_none() {
        return Ok(false);
    }
    // Git does not look beyond a symlink.
    let probe = if dir.is_symlink() { ".anti-hall" } else { ".anti-hall/handovers/note" };
    Ok(!Git::new(env, &project.root).is_ignored(probe.as_ref())?)
}
