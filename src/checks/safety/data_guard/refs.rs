//! The branches and stashes of one repository, as a command's steps make and delete them.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;

use super::git_steps::{Action, GitStep};
use super::loss::{Cause, Loss};
use super::tree::Entries;
use crate::git::{Git, Repo};
use crate::shell::Word;
use crate::text::is_one_of;

pub const HEADS: &str = "refs/heads/";
/// Stands for all branches. No branch can have this name.
const EVERY: &str = "*";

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

/// A branch or commit that a step merged, pushed or gave another name.
struct Kept {
    name: String,
    /// The new branch that keeps it, for as long as that is not deleted too.
    holder: Option<String>,
}

#[derive(Default)]
pub struct Refs {
    /// What each working tree has had checked out since the command started, the current branch last.
    checkouts: HashMap<PathBuf, Vec<String>>,
    kept: Vec<Kept>,
    /// The steps that commit, and on which branch.
    advanced: Vec<(usize, String)>,
    deleted: Vec<String>,
    has_rewound: bool,
    /// The newest first. Those that the repository has are added when first needed.
    pub stashes: Vec<Stashed>,
    has_stored_stashes: bool,
    pub has_moved_stashes: bool,
    /// The names and ids of the stashes that the command drops, whose work may be held elsewhere.
    pub dropped: Vec<(String, String)>,
}

impl Refs {
    /// Notes which branches a step deletes or makes safe, and which it leaves checked out.
    pub fn follow(&mut self, repo: &Repo, step: &GitStep, at: usize) {
        let verb = step.command.verb;
        let switches = is_one_of(verb, "checkout switch") && step.paths.is_empty();
        let valued = match verb {
            _ if switches => "-b -B -c -C --orphan",
            "branch" => "-u",
            _ => "-m --message -o --onto",
        };
        let args = step.command.args(valued);
        let checkouts = self
            .checkouts
            .entry(repo.root.clone())
            .or_insert_with(|| vec![repo.branch().unwrap_or_default()]);
        let here = checkouts.last().cloned().unwrap_or_default();
        let resolved = |name: &str| match switches_back(name) {
            Some(back) => {
                let all = [repo.earlier_checkouts(), checkouts.clone()].concat();
                all.into_iter().nth_back(back).unwrap_or_default()
            }
            None if is_one_of(name, "HEAD @") => here.clone(),
            None => name.to_owned(),
        };
        let branch_of = |word: &&Word| {
            let source = word.text.trim_start_matches('+').split(':').next().unwrap_or_default();
            resolved(source.rsplit("..").next().unwrap_or(source).trim_start_matches(HEADS))
        };
        if let Action::DeleteBranches(names) = &step.action {
            // Git refuses to delete the branch that is checked out.
            return self.deleted.extend(names.iter().map(|name| resolved(name)).filter(|name| *name != here));
        }
        let names: Vec<_> = args.operands.iter().map(branch_of).collect();
        let created = args.value("-b -B -c -C --orphan").filter(|_| switches);
        checkouts
            .extend(created.or(names.first().map(String::as_str)).filter(|_| switches).map(str::to_owned));
        let (kept, holder) = match (verb, &step.action, &names[..]) {
            (_, Action::Commit(_), _) => return self.advanced.push((at, here)),
            _ if args.has("-d --delete --dry-run --abort -l --list") => return,
            ("branch", _, [old, new]) if args.has("-m --move -c --copy") => {
                self.deleted.extend(args.has("-m --move").then(|| old.clone()));
                (vec![old.clone()], Some(new.clone()))
            }
            ("branch", _, [new, start @ ..]) => {
                (vec![start.first().cloned().unwrap_or(here)], Some(new.clone()))
            }
            _ if created.is_some() => {
                (vec![names.first().cloned().unwrap_or(here)], created.map(str::to_owned))
            }
            ("push" | "bundle", ..) if args.has("--all --mirror --branches") => {
                (vec![EVERY.to_owned()], None)
            }
            ("push", _, [] | [_]) | ("tag", _, [_]) => (vec![here], None),
            ("push" | "tag" | "pull" | "bundle", _, [_, sources @ ..]) => (sources.to_vec(), None),
            ("merge" | "cherry-pick" | "format-patch", ..) => {
                (names, Some(here).filter(|_| verb != "format-patch"))
            }
            ("rebase" | "reset", _, [target, ..]) => {
                self.has_rewound |= *target != here && step.paths.is_empty();
                (vec![target.clone()], Some(here))
            }
            _ => return,
        };
        self.kept.extend(kept.into_iter().map(|name| Kept { name, holder: holder.clone() }));
    }

    fn is_kept(&self, is_it: impl Fn(&str) -> bool) -> bool {
        let holds = |kept: &&Kept| kept.holder.as_ref().is_none_or(|holder| !self.deleted.contains(holder));
        self.kept.iter().filter(holds).any(|kept| kept.name == EVERY || is_it(&kept.name))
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

    pub fn has_deleted_own_commits(&self) -> bool {
        self.advanced
            .iter()
            .any(|(_, branch)| self.deleted.contains(branch) && !self.is_kept(|it| it == branch))
    }

    /// Notes that a step's commit holds nothing that the command did not itself make.
    pub fn forget_commit(&mut self, at: usize) {
        self.advanced.retain(|(step, _)| *step != at);
    }

    pub fn delete(&mut self, branch: &str) {
        self.deleted.push(branch.to_owned());
    }

    /// Whether emptying the reflogs would lose commits.
    pub fn relies_on_reflogs(&self, git: &Git) -> Result<bool> {
        Ok(git.has_reflog_strays()? || self.has_rewound && has_unpushed(git, |name| name == "HEAD")?)
    }

    /// The deleted branches and dropped stashes whose work nothing else holds.
    pub fn losses(&self, git: &Git, is_tree_intact: bool) -> Result<Vec<Loss>> {
        let doomed: Vec<_> =
            self.deleted.iter().filter(|branch| !self.is_kept(|name| name == *branch)).collect();
        if doomed.is_empty() && self.dropped.is_empty() {
            return Ok(Vec::new());
        }
        let refs = git.refs()?;
        let is_deleted = |(name, id): &&(String, String)| {
            // A step may have kept the commit by its id.
            doomed.iter().any(|it| name.strip_prefix(HEADS) == Some(it))
                && !self.is_kept(|it| it.len() >= 7 && id.starts_with(it))
        };
        let (deleted, kept): (Vec<_>, Vec<_>) = refs.iter().partition(is_deleted);
        let kept: Vec<_> =
            kept.iter().filter(|it| !is_one_of(&it.0, "HEAD refs/stash")).map(|it| &*it.1).collect();

        let tips: Vec<_> =
            deleted.iter().map(|(_, id)| id.as_str()).filter(|id| !kept.contains(id)).collect();
        let unmerged = if tips.is_empty() { tips } else { git.unmerged(&tips, &kept)? };
        let is_lost = |branch: &&String| {
            self.advanced.iter().any(|(_, it)| it == *branch)
                || deleted
                    .iter()
                    .any(|(name, id)| name[HEADS.len()..] == **branch && unmerged.contains(&id.as_str()))
        };
        let describe = |branch: &String| Loss { name: format!("branch {branch}"), cause: Cause::Commits };
        let mut losses: Vec<_> = doomed.iter().copied().filter(is_lost).map(describe).collect();

        if !self.dropped.is_empty() {
            let ids: Vec<_> = self.dropped.iter().map(|(_, id)| id.as_str()).collect();
            let unapplied = git.unapplied(&ids, &kept, is_tree_intact)?;
            let lost = self.dropped.iter().filter(|(_, id)| unapplied.contains(&id.as_str()));
            losses.extend(lost.map(|(name, _)| Loss { name: name.clone(), cause: Cause::Stash }));
        }
        Ok(losses)
    }
}

/// How many checkouts ago `-` or `@{-2}` was current.
fn switches_back(name: &str) -> Option<usize> {
    if name == "-" { Some(1) } else { name.strip_prefix("@{-")?.strip_suffix('}')?.parse().ok() }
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
