//! Playing git's steps.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::World;
use crate::checks::safety::data_guard::git_steps::{Action, GitStep, Layer, Overwrite, Reach, Stash};
use crate::checks::safety::data_guard::loss::{Cause, Loss};
use crate::checks::safety::data_guard::refs::{Content, Refs, Safety, Stashed};
use crate::checks::safety::data_guard::tree::{Entries, Entry, Tree};
use crate::git::{Pathspec, Repo, is_true};
use crate::os::paths;
use crate::shell::Word;

const MAX_TREES: usize = 12;

impl<'a> World<'a, '_> {
    pub(super) fn git_step(&mut self, step: &'a GitStep<'a>) -> Result<()> {
        let Some(repo) = step.repo(self.ctx) else { return Ok(()) };
        let now = self.now;
        self.refs_of(&repo).follow(&repo, step, now);
        match &step.action {
            Action::Clean(how) if how.needs_setting() && self.requires_force(&repo)? => {}
            // Only the tree knows whether the command's own commits took any work.
            Action::DeleteBranches(_) if self.refs_of(&repo).has_deleted_own_commits() => {
                self.tree(&repo)?;
            }
            Action::Other | Action::Rename(_) | Action::DeleteBranches(_) => {}
            Action::ExpireReflogs => {
                let git = repo.git(self.ctx.env);
                if self.refs_of(&repo).relies_on_reflogs(&git)? {
                    self.losses.push(Loss { name: "the reflog".to_owned(), cause: Cause::Commits });
                }
            }
            Action::RemoveWorktree { name, is_forced } => {
                if let Some(worktree) = step.worktree(&repo, name) {
                    self.remove_worktree(&worktree, *is_forced)?;
                }
            }
            Action::Stash(stash @ (Stash::Drop(_) | Stash::Clear)) if !self.has_waiting(&repo) => {
                self.stash(&repo, step, *stash)?;
            }
            _ => {
                self.waiting.push((self.now, repo.clone(), step));
                if step.destroys() {
                    self.tree(&repo)?;
                }
            }
        }
        Ok(())
    }

    fn requires_force(&self, repo: &Repo) -> Result<bool> {
        let settings = repo.git(self.ctx.env).config(r"^clean\.requireforce$")?;
        Ok(settings.last().is_none_or(|(_, value)| is_true(value)))
    }

    fn has_waiting(&self, repo: &Repo) -> bool {
        self.waiting.iter().any(|(_, it, _)| it == repo)
    }

    /// Worktrees share their refs.
    pub(super) fn refs_of(&mut self, repo: &Repo) -> &mut Refs {
        let known = self.refs.iter().position(|(it, _)| it == repo || it.common_dir() == repo.common_dir());
        let index = known.unwrap_or_else(|| {
            self.refs.push((repo.clone(), Refs::default()));
            self.refs.len() - 1
        });
        &mut self.refs[index].1
    }

    /// The working tree as the steps so far leave it.
    pub(super) fn tree(&mut self, repo: &Repo) -> Result<&mut Tree> {
        if !self.trees.contains_key(&repo.root) {
            ensure!(self.trees.len() < MAX_TREES, "it reaches more than {MAX_TREES} repositories");
            self.trees.insert(repo.root.clone(), Tree::load(repo, &repo.git(self.ctx.env))?);
        }
        let due: Vec<_> = self.waiting.extract_if(.., |(_, it, _)| it == repo).collect();
        for (at, _, step) in due {
            self.change_tree(repo, step, at)?;
        }
        self.trees.get_mut(&repo.root).context("the working tree is gone")
    }

    fn pathspec(&mut self, repo: &Repo, step: &GitStep) -> Result<Pathspec> {
        let mut words = step.paths.clone();
        for path in step.paths.iter().filter_map(|word| step.command.path(&word.text)) {
            words.extend(
                self.elsewhere(&paths::real(&path))?.iter().map(|it| Word::from(it.to_string_lossy())),
            );
        }
        Ok(Pathspec::new(&step.command, repo, &words.iter().collect::<Vec<_>>()))
    }

    fn change_tree(&mut self, repo: &Repo, step: &GitStep, at: usize) -> Result<()> {
        let pathspec = self.pathspec(repo, step)?;
        let lasts = matches!(&step.action, Action::Export(_, file) if self.timeline.lasts(file, at));
        let tree = self.tree(repo)?;
        match &step.action {
            Action::Add(reach) => tree.add(&pathspec, *reach),
            Action::Commit(layer) => {
                let has_taken_work = tree.commit(&pathspec, *layer);
                // What a merge has staged is not in the tree's model.
                if !has_taken_work && !repo.is_mid_operation() {
                    self.refs_of(repo).forget_commit(at);
                }
            }
            Action::Unstage | Action::Untrack => {
                tree.unstage(&pathspec, matches!(step.action, Action::Untrack));
            }
            Action::Reveal => tree.reveal(&pathspec),
            Action::Export(layer, _) if lasts => drop(tree.take(&pathspec, Reach::Tracked, *layer)),
            Action::Overwrite(how) => self.overwrite(repo, &pathspec, how)?,
            Action::Clean(how) => {
                let removed = tree.clean(&pathspec, how);
                for (path, _) in &removed {
                    self.timeline.remove(at, path);
                }
                self.note_discarding(repo);
                self.discard(removed)?;
            }
            Action::ResetSubmodules => {
                let dirty = tree.submodules(&pathspec);
                self.discard(dirty)?;
            }
            Action::Stash(stash) => self.stash(repo, step, *stash)?,
            _ => {}
        }
        Ok(())
    }

    /// From here on, a stash that was applied may be the only copy again.
    fn note_discarding(&mut self, repo: &Repo) {
        self.has_discarded = true;
        for stash in self.refs_of(repo).stashes.iter_mut().filter(|it| it.safety == Safety::Applied) {
            stash.safety = Safety::Unknown;
        }
    }

    fn overwrite(&mut self, repo: &Repo, pathspec: &Pathspec, how: &Overwrite) -> Result<()> {
        let git = repo.git(self.ctx.env);
        let tree = self.tree(repo)?;
        let mut lost = tree.overwrite(pathspec, how);
        if how.enters_submodules {
            lost.extend(tree.submodules(pathspec));
        }
        if let Some(source) = how.source.filter(|_| tree.has_untracked(pathspec)) {
            let brought = git.brought_by(source)?.into_iter().map(|name| repo.root.join(name));
            lost.extend(brought.filter(|path| pathspec.covers(path)).flat_map(|path| tree.on_disk(&path)));
        }
        // Changes that were applied from a stash, or taken out of a commit by a reset, are still there.
        for revision in repo.recent_copies() {
            if !lost.is_empty() {
                let differing = git.differing_from(revision)?;
                let differs = |path: &Path| differing.iter().any(|name| repo.root.join(name) == path);
                lost.retain(|(path, entry)| {
                    entry.exact_cause() != Cause::Changed
                        || entry.holds_both()
                        || !path.is_file()
                        || differs(path)
                        || self.is_stash_touched(repo)
                });
            }
        }
        self.note_discarding(repo);
        self.discard(lost)
    }

    /// Once the command has moved stashes about, the disk no longer shows what the tree will hold.
    fn is_stash_touched(&self, repo: &Repo) -> bool {
        self.refs.iter().any(|(it, refs)| it.common_dir() == repo.common_dir() && refs.has_moved_stashes)
    }

    fn remove_worktree(&mut self, worktree: &Repo, is_forced: bool) -> Result<()> {
        // Unless it is forced, git keeps a worktree that has changes, but not one with only ignored files.
        let is_refused = !is_forced && self.tree(worktree)?.holds(Layer::Both);
        let known = self.losses.len();
        if !is_refused {
            self.timeline.remove(self.now, &worktree.root);
            let entries = self.tree(worktree)?.on_disk(&worktree.root);
            self.discard(entries)?;
            if self.losses.len() == known && self.holds_work_as_repository(worktree)? {
                self.lose(&worktree.root, Cause::Changed);
            }
        }
        Ok(())
    }

    fn stash(&mut self, repo: &Repo, step: &GitStep, action: Stash) -> Result<()> {
        let git = repo.git(self.ctx.env);
        let numbers = match action {
            Stash::Push(reach, layer) => {
                let pathspec = self.pathspec(repo, step)?;
                let taken = self.tree(repo)?.take(&pathspec, reach, layer);
                if !taken.is_empty() {
                    let made = Stashed {
                        name: String::new(),
                        content: Content::Entries(taken),
                        safety: Safety::Unknown,
                    };
                    self.refs_of(repo).stashes.insert(0, made);
                }
                return Ok(());
            }
            Stash::Clear => 0..usize::MAX,
            Stash::Apply(number) | Stash::Pop(number) | Stash::Drop(number) | Stash::Keep(number) => {
                number..number + 1
            }
        };
        let refs = self.refs_of(repo);
        if numbers.end > refs.stashes.len() {
            refs.load_stashes(&git)?;
        }
        let numbers = numbers.start.min(refs.stashes.len())..numbers.end.min(refs.stashes.len());
        if let Stash::Apply(_) | Stash::Keep(_) = action {
            let safety = if matches!(action, Stash::Keep(_)) { Safety::Kept } else { Safety::Applied };
            refs.stashes[numbers].iter_mut().for_each(|stash| stash.safety = safety);
            return Ok(());
        }
        refs.has_moved_stashes = true;
        for Stashed { name, content, safety } in refs.stashes.drain(numbers).collect::<Vec<_>>() {
            let is_in_tree = matches!(action, Stash::Pop(_)) || safety == Safety::Applied;
            match content {
                _ if safety == Safety::Kept => {}
                Content::Entries(entries) if is_in_tree => self.tree(repo)?.restore(entries),
                Content::Entries(entries) => self.discard(entries)?,
                Content::Commit(id) if is_in_tree => {
                    let names = git.changed_between(&format!("{id}^1"), &id)?;
                    let entries: Entries =
                        names.iter().map(|name| (repo.root.join(name), Entry::EDITED)).collect();
                    self.tree(repo)?.restore(entries);
                }
                Content::Commit(id) => self.refs_of(repo).dropped.push((name, id)),
            }
        }
        Ok(())
    }
}
