//! The branches and stashes of one repository, as a command's steps make and delete them.

use anyhow::Result;

use super::git_steps::{Action, GitStep};
use super::loss::{Cause, Loss};
use super::tree::Entries;
use crate::git::{Git, Repo};
use crate::text::is_one_of;

const HEADS: &str = "refs/heads/";

pub struct Stashed {
    pub name: String,
    pub content: Content,
    pub safety: Safety,
}

pub enum Content {
    Commit(String),
    /// What an earlier step of the command stashed.
    Entries(Entries),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Safety {
    Unknown,
    Applied,
    Kept,
}

#[derive(Default)]
pub struct Refs {
    /// The branch that is checked out.
    current: Option<String>,
    /// Branches and commits that an earlier step merged, pushed or gave another name.
    kept: Vec<String>,
    /// Branches with a commit of this command's that is nowhere else.
    advanced: Vec<String>,
    deleted: Vec<String>,
    has_rewound: bool,
    /// The newest first. Those that the repository has are added when first needed.
    pub stashes: Vec<Stashed>,
    has_stored_stashes: bool,
    pub has_moved_stashes: bool,
    /// Stashes that the command drops, and whose work may be held elsewhere.
    pub dropped: Vec<(String, String)>,
}

impl Refs {
    pub fn new(repo: &Repo) -> Self {
        Self { current: repo.branch(), ..Self::default() }
    }

    /// Notes which commits a step makes safe, and which branch it leaves checked out.
    pub fn follow(&mut self, step: &GitStep) {
        let command = &step.command;
        let args = command.args("-m --message -b -B -c -C -o --orphan --onto");
        let names = args.operands.iter().flat_map(|word| {
            word.text.split([':', '+']).next_back().into_iter().chain(word.text.split(':').next())
        });
        let names: Vec<_> = names.map(|name| name.rsplit("..").next().unwrap_or(name)).collect();
        let created = args.value("-b -B -c -C --orphan");
        let mut kept = match (command.verb, &step.action) {
            (_, Action::Commit(_)) => return self.advanced.extend(self.current.clone()),
            (_, Action::DeleteRefs(_)) => return,
            _ if args.has("-d --delete --dry-run --abort -l --list") => return,
            ("push" | "bundle", _) if args.has("--all --mirror --branches") => vec!["*"],
            ("push", _) if names.len() <= 2 => vec!["HEAD"],
            ("tag" | "branch", _) if names.len() == 2 => vec!["HEAD"],
            ("checkout" | "switch", _) if created.is_none() => Vec::new(),
            ("checkout" | "switch", _) if names.is_empty() => vec!["HEAD"],
            ("rebase", _) => names.iter().copied().take(1).collect(),
            ("reset", _) => {
                self.has_rewound |=
                    names.first().is_some_and(|name| *name != "HEAD") && step.paths.is_empty();
                names.clone()
            }
            (verb, _)
                if is_one_of(
                    verb,
                    "merge cherry-pick pull push tag branch bundle format-patch checkout switch",
                ) =>
            {
                names.clone()
            }
            _ => return,
        };
        kept.iter_mut()
            .filter(|name| **name == "HEAD")
            .for_each(|name| *name = self.current.as_deref().unwrap_or(""));
        let kept: Vec<_> = kept.iter().map(|name| name.trim_start_matches(HEADS).to_owned()).collect();
        self.advanced.retain(|branch| !kept.iter().any(|name| name == branch || name == "*"));
        self.kept.extend(kept);
        if is_one_of(command.verb, "checkout switch") && step.paths.is_empty() {
            self.current = created.or(args.operand(0)).map(str::to_owned).or(self.current.take());
        }
    }

    pub fn load_stashes(&mut self, git: &Git) -> Result<()> {
        if !std::mem::replace(&mut self.has_stored_stashes, true) {
            self.stashes.extend(git.stashes()?.into_iter().enumerate().map(|(number, id)| Stashed {
                name: format!("stash@{{{number}}}"),
                content: Content::Commit(id),
                safety: Safety::Unknown,
            }));
        }
        Ok(())
    }

    /// Notes the deletions, to be judged together. Git refuses to delete the branch that is checked out.
    pub fn delete(&mut self, names: &[String]) {
        let is_lost = |name: &&String| self.current.as_deref() != name.strip_prefix(HEADS);
        let is_kept = |name: &str| {
            self.kept.iter().any(|kept| kept == "*" || Some(&**kept) == name.strip_prefix(HEADS))
        };
        let is_advanced = |name: &str| self.advanced.iter().any(|it| Some(&**it) == name.strip_prefix(HEADS));
        let names = names.iter().filter(is_lost).filter(|name| !is_kept(name) || is_advanced(name));
        self.deleted.extend(names.cloned().collect::<Vec<_>>());
    }

    /// Whether emptying the reflogs would lose commits.
    pub fn relies_on_reflogs(&self, git: &Git) -> Result<bool> {
        Ok(git.has_reflog_strays()? || self.has_rewound && has_unpushed(git, |name| name == "HEAD")?)
    }

    /// The deleted branches and dropped stashes whose work nothing else holds.
    pub fn losses(&self, git: &Git, is_tree_intact: bool) -> Result<Vec<Loss>> {
        if self.deleted.is_empty() && self.dropped.is_empty() {
            return Ok(Vec::new());
        }
        let refs = git.refs()?;
        // A commit that a step names by its id is kept too.
        let is_named = |id: &str| self.kept.iter().any(|name| name.len() >= 7 && id.starts_with(name));
        let is_deleted = |(name, id): &&(String, String)| self.deleted.contains(name) && !is_named(id);
        let (deleted, kept): (Vec<_>, Vec<_>) = refs.iter().partition(is_deleted);
        let kept: Vec<_> =
            kept.iter().filter(|it| !is_one_of(&it.0, "HEAD refs/stash")).map(|it| &*it.1).collect();

        let tips: Vec<_> =
            deleted.iter().map(|(_, id)| id.as_str()).filter(|id| !kept.contains(id)).collect();
        let unmerged = if tips.is_empty() { tips } else { git.unmerged(&tips, &kept)? };
        let is_lost = |name: &&String| {
            self.advanced.iter().any(|it| Some(&**it) == name.strip_prefix(HEADS))
                || deleted.iter().any(|(it, id)| it == *name && unmerged.contains(&id.as_str()))
        };
        let branch = |name: &String| Loss { name: name.replacen(HEADS, "branch ", 1), cause: Cause::Commits };
        let mut losses: Vec<_> = self.deleted.iter().filter(is_lost).map(branch).collect();

        if !self.dropped.is_empty() {
            let ids: Vec<_> = self.dropped.iter().map(|(_, id)| id.as_str()).collect();
            let unapplied = git.unapplied(&ids, &kept, is_tree_intact)?;
            let lost = self.dropped.iter().filter(|(_, id)| unapplied.contains(&id.as_str()));
            losses.extend(lost.map(|(name, _)| Loss { name: name.clone(), cause: Cause::Stash }));
        }
        Ok(losses)
    }
}

/// Whether a ref that `is_local` picks has work that no remote holds.
pub fn has_unpushed(git: &Git, is_local: impl Fn(&str) -> bool) -> Result<bool> {
    has_work_beyond(git, is_local, |name| name.starts_with("refs/remotes/"))
}

pub fn has_work_beyond(
    git: &Git,
    is_lost: impl Fn(&str) -> bool,
    is_kept: impl Fn(&str) -> bool,
) -> Result<bool> {
    let refs = git.refs()?;
    let ids = |is_wanted: &dyn Fn(&str) -> bool| {
        refs.iter().filter(|it| is_wanted(&it.0)).map(|it| &*it.1).collect()
    };
    let (mut tips, kept): (Vec<_>, Vec<_>) = (ids(&is_lost), ids(&is_kept));
    tips.retain(|tip| !kept.contains(tip));
    Ok(!tips.is_empty() && !git.unmerged(&tips, &kept)?.is_empty())
}
