//! Replacing a child that a correction did not bring back. Its work is kept, and nothing is killed.

use std::fmt::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::Serialize;

use super::plan::{Outline, Plan, Status};
use super::private_files::is_private;
use super::spawn::{Request, Spawned};
use crate::devswarm::send::{Address, Letter, LetterKind};
use crate::devswarm::store::lifecycle::Event;
use crate::devswarm::store::{Urgency, Workspace};
use crate::devswarm::{Mesh, Refusal, ago, refuse};
use crate::git::Git;
use crate::os::{MINUTE, files};
use crate::settings::keys;
use crate::text::{excerpt, utc_time};

const POLL: Duration = Duration::from_secs(2);
const REQUEST: &str =
    "this workspace is being replaced by a fresh one. commit and push your work now, then stop.";

/// What a respawn is going to do.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Succession {
    pub id: String,
    pub branch: String,
    pub new_branch: String,
    /// Never the old branch, which would become the target of the merge.
    pub source: String,
    #[serde(skip)]
    row: Workspace,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Respawned {
    /// The branch that took what was not committed and pushed.
    pub park_branch: Option<String>,
    /// Untracked files that may hold secrets. They stay in the old worktree.
    pub left_behind: Vec<String>,
    pub handover: PathBuf,
    pub spawn: Spawned,
}

fn is_saved(git: &Git) -> Result<bool> {
    Ok(git.is_clean()? && git.is_pushed("HEAD")?)
}

/// `a-r2` for `a`, and `a-r3` for `a-r2`, passing over names that are taken.
fn next_branch(git: &Git, branch: &str) -> String {
    let counted = branch.rsplit_once("-r").and_then(|(stem, count)| Some((stem, count.parse::<u16>().ok()?)));
    let (stem, count) = counted.unwrap_or((branch, 1));
    let is_free = |name: &String| {
        ["refs/heads", "refs/remotes/origin"]
            .iter()
            .all(|place| git.commit(&format!("{place}/{name}")).is_none())
    };
    (u32::from(count) + 1..u32::MAX).map(|count| format!("{stem}-r{count}")).find(is_free).unwrap_or_default()
}

impl Mesh<'_> {
    /// Checks all that can be checked before the child is disturbed.
    pub fn succession(&self, name: &str) -> Result<Succession> {
        let caller = self.caller()?;
        if !caller.is_primary {
            refuse!(
                "not-primary-checkout",
                "only the Primary respawns a child; run it in the project's main checkout"
            );
        }
        self.require_seat(&caller)?;
        let row = self.open_child(name)?;
        let (id, grace) = (row.id.clone(), self.settings.get(&keys::RESPAWN_GRACE_MIN));
        match Plan::require(self.store()?, &row)?.warned_at {
            None => refuse!("not-warned", "{id} has had no correction; run `correct {id}` first"),
            Some(at) if at > ago(self.env, grace, MINUTE) => refuse!(
                "grace-not-over",
                "{id} was corrected less than {grace} minutes ago; give it that time"
            ),
            Some(_) => {}
        }
        let Some(git) = self.git_of(&row) else {
            refuse!("worktree-gone", "the worktree of {id} is gone; `spawn` a new workspace")
        };
        let Some(source) = git.default_branch() else {
            refuse!(
                "default-branch-unknown",
                "the default branch is unknown; run `git remote set-head origin --auto`"
            );
        };
        let by_app = || self.app()?.own_builder(&row)?.branch.clone();
        let Some(branch) = git.current_branch()?.or_else(by_app) else {
            refuse!("no-branch", "{id} is on no branch; check one out there")
        };
        Ok(Succession { id, new_branch: next_branch(&git, &branch), branch, source, row })
    }

    pub fn respawn(&self, succession: &Succession) -> Result<Respawned> {
        let Succession { row, branch, .. } = succession;
        self.hive_for("create")?;
        let git = self.git_of(row).context("the worktree is gone")?;
        self.send(
            Address::Named(&row.id),
            &Letter { body: REQUEST, urgency: Urgency::Urgent, kind: LetterKind::Aside, hash: None },
        )?;
        let (asked, wait) =
            (Instant::now(), Duration::from_secs(self.settings.get(&keys::RESPAWN_WIP_WAIT_SEC)));
        while asked.elapsed() < wait && !is_saved(&git).unwrap_or(false) {
            std::thread::sleep(POLL.min(wait.saturating_sub(asked.elapsed())));
        }

        let stamp = utc_time(self.env.now, "%Y%m%d-%H%M%S%3f");
        let mut left_behind = git.untracked()?;
        left_behind.retain(|path| is_private(path.as_ref()));
        let message = format!("Park the unfinished work of {branch}");
        let park = || {
            let name = (!is_saved(&git)?).then(|| format!("park/{branch}-{stamp}"));
            name.map(|name| git.park(&name, &message, &left_behind).map(|()| name)).transpose()
        };
        let park_branch = park().map_err(|error: anyhow::Error| {
            Refusal::new(
                "park-failed",
                format!("the work of {} cannot be saved, so it was not replaced: {error:#}", row.id),
            )
        })?;
        let work = match &park_branch {
            Some(name) => name.clone(),
            None => {
                git.current_branch()?.or_else(|| git.commit("HEAD")).context("the worktree has no commit")?
            }
        };
        let (handover, spawn) = self
            .afresh(|mesh| mesh.succeed(succession, &work))
            .map_err(|error| Refusal::of(&error).with("parkBranch", &park_branch))?;
        Ok(Respawned { park_branch, left_behind, handover, spawn })
    }

    /// Spawns the successor, whose first step is to merge `work`, and only then archives the old workspace.
    fn succeed(
        &self,
        Succession { row, new_branch, source, branch, .. }: &Succession,
        work: &str,
    ) -> Result<(PathBuf, Spawned)> {
        let row = &self.store()?.workspace(row.key)?;
        let plan = Plan::require(self.store()?, row)?;
        let path = crate::devswarm::dir(self.env).join(format!("handovers/{}.md", row.id));
        files::replace(&path, handover(row, &plan, work)?.as_bytes())?;

        let left = plan.steps.iter().filter(|step| step.status != Status::Done).map(|step| step.text.clone());
        let mut steps: Vec<_> =
            std::iter::once(format!("Merge the earlier work: `git merge {}`", shlex::try_quote(work)?))
                .chain(left)
                .collect();
        steps.extend((steps.len() == 1).then(|| "Check the work, and report it done".to_owned()));
        let title = excerpt(row.title.as_deref().unwrap_or(branch), 200);
        let mut prompt = format!("Take over: {title}\nRead the handover first: {}\n", path.display());
        for (step, n) in steps.iter().zip(1..) {
            write!(prompt, "\n{n}. {step}")?;
        }
        if !plan.scope.is_empty() {
            write!(prompt, "\n\nScope: {}", plan.globs().join(", "))?;
        }
        let mut words = [new_branch, "-s", source, "-t", &title, "-p", &prompt].map(str::to_owned).to_vec();
        let agent = self
            .app()
            .and_then(|app| app.own_builder(row)?.terminal.as_ref()?.agent.clone())
            .or(row.agent.clone());
        words.extend(agent.into_iter().flat_map(|agent| ["-a".to_owned(), agent]));
        let mut spawned = self.spawn(&Request::parse(&words, false)?)?;

        // A prompt holds fewer globs than a scope with its extras may have.
        if let Some(successor) = spawned.id.as_ref().map(|id| self.pick(id)).transpose()? {
            spawned.plan =
                Some(self.set_plan(&successor, &Outline { steps, scope: Some(plan.globs()) })?.view());
        }
        self.write(|store| {
            self.archive(row).and_then(|_| store.add_event(row.key, Event::Respawned, self.env.now))
        })?;
        Ok((path, spawned))
    }
}

fn handover(row: &Workspace, plan: &Plan, work: &str) -> Result<String> {
    let mut text = format!("# Handover from {}\n\nIts work is in `{work}`.\n\n## Plan\n\n", row.id);
    for step in &plan.steps {
        writeln!(text, "{}. [{}] {}", step.n, step.status.label(), step.text)?;
    }
    let sections: [(_, Vec<String>); 5] = [
        ("Scope", plan.scope.clone()),
        (
            "Also asked for by the user",
            plan.extras.iter().map(|it| format!("{}: {}", it.glob, it.note)).collect(),
        ),
        ("Its last report", row.working_on.iter().cloned().collect()),
        ("What blocked it", row.progress.blockers.clone()),
        ("Where it strayed", plan.warnings.iter().map(|it| it.detail.clone()).collect()),
    ];
    for (heading, items) in sections.iter().filter(|(_, items)| !items.is_empty()) {
        writeln!(text, "\n## {heading}\n")?;
        items.iter().try_for_each(|item| writeln!(text, "- {}", excerpt(item, 2000)))?;
    }
    writeln!(text, "\n`anti-hall devswarm inbox messages {}` shows the mail that it was sent.", row.id)?;
    Ok(text)
}
