//! A git command as what it does to the working tree, the stash and the refs.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::refs::HEADS;
use crate::checks::Context;
use crate::git::{COMMIT, GitCommand, Repo};
use crate::host::Host;
use crate::os::paths;
use crate::shell::{Args, Gap, Input, Invocation, Sink, Word};
use crate::text::is_one_of;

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

pub struct Overwrite<'a> {
    pub layer: Layer,
    /// The revision that supplies the content, if it may have files that the index lacks.
    pub source: Option<&'a str>,
    /// Files that only the index has are left alone.
    pub spares_added: bool,
    /// It takes one side of a conflict.
    pub picks_side: bool,
    pub enters_submodules: bool,
}

pub struct Clean<'a> {
    pub reach: Reach,
    /// With `-X` it takes only what is ignored.
    pub takes_untracked: bool,
    pub enters_directories: bool,
    pub takes_repositories: bool,
    excluded: Vec<&'a str>,
}

impl Clean<'_> {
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

type Reading<'a> = (Action<'a>, Vec<Word>);

impl<'a> GitStep<'a> {
    pub fn of(invocation: &'a Invocation, ctx: &Context) -> Option<Self> {
        let mut command = GitCommand::of(invocation)?;
        // After a `cd` to an unknown place, the likeliest repository is the session's.
        command.dir.get_or_insert_with(|| ctx.event.cwd.clone());
        let asks_only = command.args("-m --message -e --exclude").has("-h --help --dry-run -p --patch");
        let reading = if asks_only && command.verb != "stash" { None } else { read(&command, ctx) };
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
}

fn owned(words: &[&Word]) -> Vec<Word> {
    words.iter().copied().cloned().collect()
}

fn overwrite(layer: Layer, source: Option<&str>) -> Overwrite<'_> {
    let source = source.filter(|source| !is_one_of(source, "HEAD @ -"));
    Overwrite { layer, source, spares_added: false, picks_side: false, enters_submodules: false }
}

fn whole_tree(source: Option<&str>) -> Reading<'_> {
    (Action::Overwrite(overwrite(Layer::Both, source)), Vec::new())
}

fn output_file(command: &GitCommand) -> Option<PathBuf> {
    match &command.invocation.stdout {
        Sink::File(Some(path)) => Some(paths::real(path)).filter(|path| !path.starts_with("/dev")),
        // A name that cannot be known is a file all the same.
        Sink::File(None) => Some(PathBuf::new()),
        _ => command.path(command.args("--output").value("--output")?),
    }
}

fn read<'a>(command: &GitCommand<'a>, ctx: &Context) -> Option<Reading<'a>> {
    let args = command.args("");
    let is_forced = || args.has("-f --force");
    let operands = || owned(&args.operands);
    Some(match command.verb {
        "add" | "stage" if !args.has("-n -N --intent-to-add") => {
            let reach = if is_forced() { Reach::Ignored } else { Reach::Untracked };
            let reach = if args.has("-u --update") { Reach::Tracked } else { reach };
            (args.has("-A --all -u --update") || !args.operands.is_empty())
                .then(|| (Action::Add(reach), operands()))?
        }
        "commit" => {
            let args = COMMIT.parse(command.words);
            let only = if args.operands.is_empty() { Layer::Index } else { Layer::Disk };
            (
                Action::Commit(if args.has("-a --all -i --include") { Layer::Both } else { only }),
                owned(&args.operands),
            )
        }
        "reset" if args.has("--hard") => whole_tree(args.operand(0)),
        "reset" if args.has("--merge") => (Action::Overwrite(overwrite(Layer::Index, None)), Vec::new()),
        "reset" if !args.has("--soft --keep") => (Action::Unstage, revision_and_paths(command, &args, ctx).1),
        "checkout" => checkout(command, ctx)?,
        "switch" if args.has("-f --force --discard-changes") => {
            let start = command.args("-c -C --create --force-create --orphan").operand(0);
            // A new branch that starts where we are leaves the files alone, even by force.
            (start.is_some() || args.has("--orphan")).then(|| whole_tree(start))?
        }
        "restore" => restore(command)?,
        "read-tree" if args.has("--reset") && args.has("-u") => whole_tree(args.operand(0)),
        "checkout-index" if is_forced() && !args.has("--prefix") => {
            (Action::Overwrite(overwrite(Layer::Disk, None)), operands())
        }
        "rm" if args.has("-n") || args.operands.is_empty() => return None,
        "rm" if args.has("--cached") => (Action::Untrack, operands()),
        "rm" if is_forced() => (Action::Overwrite(overwrite(Layer::Both, None)), operands()),
        "clean" => clean(command)?,
        "diff" if !args.has("--stat --name-only --name-status --numstat --shortstat") => {
            let file = output_file(command)?;
            let (revision, paths) = revision_and_paths(command, &args, ctx);
            let layer = if revision.is_some() { Layer::Both } else { Layer::Disk };
            let layer = if args.has("--cached --staged") { Layer::Index } else { layer };
            (Action::Export(layer, file), paths)
        }
        // `git show HEAD:a > a` is a checkout by another name.
        "show" | "cat-file" => {
            let (_, name) = args.operands.last()?.text.split_once(':')?;
            let file = output_file(command)
                .filter(|file| !name.is_empty() && file.ends_with(name.trim_start_matches("./")))?;
            (Action::Overwrite(overwrite(Layer::Disk, None)), vec![file.to_string_lossy().into()])
        }
        "apply" if args.has("-R --reverse") && !args.has("--cached --check") => {
            let diff = piped_diff(command, ctx)?;
            (
                Action::Overwrite(overwrite(Layer::Disk, None)),
                revision_and_paths(&diff, &diff.args(""), ctx).1,
            )
        }
        "submodule" if is_forced() && is_one_of(args.operand(0)?, "update deinit") => {
            (Action::ResetSubmodules, owned(&args.operands[1..]))
        }
        "stash" => stash(command)?,
        "worktree" if args.operand(0)? == "remove" => {
            (Action::RemoveWorktree { name: args.operand(1)?, is_forced: is_forced() }, Vec::new())
        }
        _ => (on_refs(command.verb, &args)?, Vec::new()),
    })
}

/// The `git diff` of uncommitted changes that is piped straight into `command`.
fn piped_diff<'c>(command: &GitCommand, ctx: &'c Context) -> Option<GitCommand<'c>> {
    let Input::Pipe { id, .. } = command.invocation.stdin else { return None };
    let writer = ctx.script().invocations.iter().find(|it| it.stdout == Sink::Pipe(id))?;
    let diff = GitCommand::of(writer).filter(|it| it.verb == "diff")?;
    revision_and_paths(&diff, &diff.args(""), ctx).0.is_none_or(|it| it == "HEAD").then_some(diff)
}

fn on_refs<'a>(verb: &str, args: &Args) -> Option<Action<'a>> {
    let branches = |names: &[&Word]| Action::DeleteBranches(names.iter().map(|it| it.text.clone()).collect());
    let is_forced = |upper, lower| args.has(upper) || args.has(lower) && args.has("-f --force");
    let expires_now = |when| is_one_of(when, "now all 0");
    Some(match verb {
        "branch" if args.has("-r --remotes") => return None,
        "branch" if is_forced("-D", "-d --delete") => branches(&args.operands),
        "branch" if is_forced("-M", "-m --move") && args.operands.len() == 2 => branches(&args.operands[1..]),
        "update-ref" if args.has("-d") => match args.operand(0)? {
            "refs/stash" => Action::Stash(Stash::Clear),
            name => Action::DeleteBranches(vec![name.strip_prefix(HEADS)?.to_owned()]),
        },
        "reflog"
            if args.operand(0)? == "expire"
                && args.values("--expire --expire-unreachable").any(expires_now) =>
        {
            Action::ExpireReflogs
        }
        "tag" | "branch" if args.operand(1)?.starts_with("stash") => {
            Action::Stash(Stash::Keep(stash_number(args.operand(1))))
        }
        _ => return None,
    })
}

/// Splits operands as git does: by `--`, or else by whether the first names a file rather than a ref.
fn revision_and_paths<'a>(
    command: &GitCommand,
    args: &Args<'a>,
    ctx: &Context,
) -> (Option<&'a str>, Vec<Word>) {
    let is_path = |word: &Word| {
        let text = word.text.as_str();
        let is_ref = || command.repo().is_some_and(|repo| repo.has_ref(text));
        let is_file = || {
            // Codex may be running it in any directory.
            command.path(text).as_deref().is_some_and(Path::exists)
                || ctx.event.host == Host::Codex && text.contains('.')
        };
        match word.known() {
            Some(_) => text.starts_with(':') || text.contains(['*', '?', '[']) || is_file() && !is_ref(),
            // A variable is likelier to hold a branch, and another program's output a list of files.
            None => {
                !command.invocation.wrappers.is_empty()
                    || word.gaps().any(|gap| matches!(gap, Gap::Output(_)))
            }
        }
    };
    let revisions =
        args.separator.unwrap_or_else(|| usize::from(args.operands.first().is_some_and(|it| !is_path(it))));
    (args.operand(0).filter(|_| revisions > 0), owned(&args.operands[revisions..]))
}

fn checkout<'a>(command: &GitCommand<'a>, ctx: &Context) -> Option<Reading<'a>> {
    let args = command.args("-b -B --orphan --conflict --pathspec-from-file");
    let (revision, paths) = revision_and_paths(command, &args, ctx);
    if args.has("-b -B --orphan -t --track --detach") || paths.is_empty() && !args.has("--pathspec-from-file")
    {
        return args.has("-f --force").then(|| whole_tree(args.operand(0)));
    }
    let layer = if revision.is_some() { Layer::Both } else { Layer::Disk };
    let (spares_added, picks_side) =
        (revision.is_some() && !args.has("--no-overlay"), args.has("--ours --theirs"));
    Some((Action::Overwrite(Overwrite { spares_added, picks_side, ..overwrite(layer, revision) }), paths))
}

fn restore<'a>(command: &GitCommand<'a>) -> Option<Reading<'a>> {
    let args = command.args("-s --source --conflict --pathspec-from-file");
    let layer = match (args.has("-S --staged"), args.has("-W --worktree")) {
        _ if args.operands.is_empty() && !args.has("--pathspec-from-file") => return None,
        (true, false) => return Some((Action::Unstage, owned(&args.operands))),
        (true, true) => Layer::Both,
        (false, _) => Layer::Disk,
    };
    let how =
        Overwrite { picks_side: args.has("--ours --theirs"), ..overwrite(layer, args.value("-s --source")) };
    Some((Action::Overwrite(how), owned(&args.operands)))
}

fn clean<'a>(command: &GitCommand<'a>) -> Option<Reading<'a>> {
    let args = command.args("-e --exclude");
    let forces = args.count("-f --force");
    let needs_force =
        !command.config().iter().any(|(name, value)| name == "clean.requireforce" && *value != "true");
    if args.has("-n") || forces == 0 && needs_force {
        return None;
    }
    let clean = Clean {
        reach: if args.has("-x -X") { Reach::Ignored } else { Reach::Untracked },
        takes_untracked: !args.has("-X"),
        enters_directories: args.has("-d") || !args.operands.is_empty(),
        takes_repositories: forces > 1,
        excluded: args.values("-e --exclude").collect(),
    };
    Some((
        Action::Clean(clean),
        if args.operands.is_empty() { vec![".".into()] } else { owned(&args.operands) },
    ))
}

fn stash_number(name: Option<&str>) -> usize {
    name.and_then(|name| name.trim_matches(|c: char| !c.is_ascii_digit()).parse().ok()).unwrap_or(0)
}

fn stash<'a>(command: &GitCommand<'a>) -> Option<Reading<'a>> {
    let args = command.args("-m --message");
    let verb = args.operand(0).filter(|_| args.separator != Some(0));
    let number = stash_number(args.operand(1));
    let stash = match verb.unwrap_or("push") {
        _ if args.has("-h --help") => return None,
        "push" | "save" if !args.has("-p --patch") => {
            let reach = if args.has("-u --include-untracked") { Reach::Untracked } else { Reach::Tracked };
            let reach = if args.has("-a --all") { Reach::Ignored } else { reach };
            let layer = if args.has("-S --staged") { Layer::Index } else { Layer::Both };
            let paths =
                if verb == Some("save") { &[] } else { &args.operands[usize::from(verb.is_some())..] };
            return Some((Action::Stash(Stash::Push(reach, layer)), owned(paths)));
        }
        "apply" => Stash::Apply(number),
        "pop" => Stash::Pop(number),
        "branch" => Stash::Pop(stash_number(args.operand(2))),
        "drop" => Stash::Drop(number),
        "clear" => Stash::Clear,
        "show" if args.has("-p --patch") => output_file(command).map(|_| Stash::Keep(number))?,
        _ => return None,
    };
    Some((Action::Stash(stash), Vec::new()))
}

impl GitStep<'_> {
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
