//! A git command as what it does to the working tree, the stash and the refs.

mod read;

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::checks::Context;
use crate::git::{GitCommand, Repo};
use crate::host::Host;
use crate::os::paths;
use crate::shell::{Invocation, Script, Word};

pub struct GitStep<'a> {
    pub command: GitCommand<'a>,
    pub action: Action<'a>,
    /// The pathspecs. None means the whole tree.
    pub paths: Vec<Word>,
}

/// Which files that git does not track a command takes too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Tracked,
    Untracked,
    Ignored,
}

/// Where a file's content lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layer {
    Index,
    Disk,
    Both,
}

pub enum Action<'a> {
    Add(Reach),
    /// Takes the index, the named files from disk, or both.
    Commit(Layer),
    Unstage,
    Untrack,
    /// Moves its paths to this place, where git still answers for them.
    Rename(PathBuf),
    /// Ends `assume-unchanged` or `skip-worktree`.
    Reveal,
    /// Writes the differences into a patch file.
    Export(Layer, PathBuf),
    Overwrite(Overwrite<'a>),
    Clean(Clean<'a>),
    ResetSubmodules,
    Stash(Stash),
    RemoveWorktree {
        name: &'a str,
        is_forced: bool,
    },
    DeleteBranches(Vec<String>),
    ExpireReflogs,
    /// Loses nothing, but may bear on what the refs hold.
    Other,
}

#[expect(clippy::struct_excessive_bools, reason = "git's options combine freely")]
pub struct Overwrite<'a> {
    pub layer: Layer,
    /// The revision that supplies the content, if it may have files that the index lacks.
    pub source: Option<&'a str>,
    /// Files that only the index has are left alone.
    pub spares_added: bool,
    /// It takes one side of a conflict.
    pub picks_side: bool,
    pub takes_only_conflicts: bool,
    pub enters_submodules: bool,
}

pub struct Clean<'a> {
    pub reach: Reach,
    /// With `-X` it takes only what is ignored.
    pub takes_untracked: bool,
    pub enters_directories: bool,
    /// How often `-f` is given, or implied by the command's own settings.
    forces: usize,
    excluded: Vec<&'a str>,
}

impl Clean<'_> {
    pub fn takes_repositories(&self) -> bool {
        self.forces > 1
    }

    /// Whether it runs only if the stored configuration lets it run unforced.
    pub fn needs_setting(&self) -> bool {
        self.forces == 0
    }

    /// The ignore rules that `-e` gives, for the paths below `root`.
    pub fn rules(&self, root: &Path) -> Gitignore {
        let mut rules = GitignoreBuilder::new(root);
        for pattern in &self.excluded {
            // Git takes a malformed pattern to match nothing.
            rules.add_line(None, pattern).ok();
        }
        rules.build().unwrap_or_else(|_| Gitignore::empty())
    }
}

#[derive(Clone, Copy)]
pub enum Stash {
    Push(Reach, Layer),
    Apply(usize),
    Pop(usize),
    Drop(usize),
    Clear,
    /// It is given a branch, or written to a file.
    Keep(usize),
}

impl<'a> GitStep<'a> {
    pub fn of(invocation: &'a Invocation, script: &Script, ctx: &Context) -> Option<Self> {
        let mut command = GitCommand::of(invocation)?;
        // After a `cd` to an unknown place, the likeliest repository is the session's.
        command.dir.get_or_insert_with(|| ctx.event.cwd.clone());
        let reading = read::Line { command: &command, script, host: ctx.event.host }.read();
        let (mut action, paths) = reading.unwrap_or((Action::Other, Vec::new()));
        if let Action::Overwrite(how) = &mut action {
            how.enters_submodules = command.verb == "rm" || command.args("").has("--recurse-submodules");
        }
        Some(Self { command, action, paths })
    }

    pub fn destroys(&self) -> bool {
        matches!(
            self.action,
            Action::Overwrite(_)
                | Action::Clean(_)
                | Action::ResetSubmodules
                | Action::Stash(Stash::Drop(_) | Stash::Clear)
                | Action::RemoveWorktree { .. }
                | Action::DeleteBranches(_)
                | Action::ExpireReflogs
        )
    }

    /// The worktree that `name` means: by its path, or by the end of that.
    pub fn worktree(&self, repo: &Repo, name: &str) -> Option<Repo> {
        let named = self.command.path(name).and_then(|path| Repo::at(&paths::real(&path)));
        named.or_else(|| repo.worktree_ending_in(name))
    }

    /// The repository that it acts on. One in a directory that the command is yet to make holds nothing.
    pub fn repo(&self, ctx: &Context) -> Option<Repo> {
        let exists = self.command.dir.as_deref().is_some_and(Path::is_dir);
        self.command.repo().filter(|_| exists || ctx.event.host == Host::Codex)
    }
}
