//! Reading a git command line as an action and its pathspecs.

use std::path::{Path, PathBuf};

use super::{Action, Clean, Layer, Overwrite, Reach, Stash};
use crate::checks::safety::data_guard::copies::output_file;
use crate::checks::safety::data_guard::refs::HEADS;
use crate::checks::safety::data_guard::steps::would_ask;
use crate::git::{COMMIT, GitCommand, is_true, starts_with_name};
use crate::host::Host;
use crate::shell::{Args, Gap, Script, Word};
use crate::text::is_one_of;

type Reading<'a> = (Action<'a>, Vec<Word>);

/// A git command in its script.
pub struct Line<'l, 'a> {
    pub command: &'l GitCommand<'a>,
    pub script: &'l Script,
    pub host: Host,
}

impl<'a> Line<'_, 'a> {
    pub fn read(&self) -> Option<Reading<'a>> {
        let command = self.command;
        let args = command.args("");
        let flags = command.args("-m --message -e --exclude");
        let picks_hunks =
            flags.has("-p --patch") && is_one_of(command.verb, "add stage commit reset checkout restore");
        if picks_hunks || flags.has("-h --help --dry-run") {
            return None;
        }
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
            "reset" if !args.has("--soft --keep") => (Action::Unstage, self.revision_and_paths(&args).1),
            "checkout" => self.checkout()?,
            "switch" if args.has("-f --force --discard-changes") => {
                let start = command.args("-c -C --create --force-create --orphan").operand(0);
                // A new branch that starts where we are leaves the files alone, even by force.
                (start.is_some() || args.has("--orphan")).then(|| whole_tree(start))?
            }
            "restore" => self.restore()?,
            "read-tree" if args.has("--reset") && args.has("-u") => whole_tree(args.operand(0)),
            "checkout-index" if is_forced() && !args.has("--prefix") => {
                (Action::Overwrite(overwrite(Layer::Disk, None)), operands())
            }
            "rm" if args.has("-n") || args.operands.is_empty() => return None,
            "rm" if args.has("--cached") => (Action::Untrack, operands()),
            "rm" if is_forced() => (Action::Overwrite(overwrite(Layer::Both, None)), operands()),
            "mv" if !args.has("-n") => {
                let (to, sources) = args.operands.split_last()?;
                (Action::Rename(command.path(&to.text)?), owned(sources))
            }
            "clean" => self.clean()?,
            "merge" | "rebase" | "cherry-pick" | "revert" | "am" => self.ending(&args)?,
            "update-index" if args.has("--no-assume-unchanged --no-skip-worktree") => {
                (Action::Reveal, operands())
            }
            "diff" if !args.has("--stat --name-only --name-status --numstat --shortstat") => {
                let file = self.output_file()?;
                let (revision, paths) = self.revision_and_paths(&args);
                let layer = if revision.is_some() { Layer::Both } else { Layer::Disk };
                let layer = if args.has("--cached --staged") { Layer::Index } else { layer };
                (Action::Export(layer, file), paths)
            }
            // `git show HEAD:a > a` is a checkout by another name.
            "show" | "cat-file" => {
                let (_, name) = args.operands.last()?.text.split_once(':')?;
                let file = self.output_file().filter(|file| {
                    !name.is_empty() && file.ends_with(name.trim_start_matches("./")) && !self.appends()
                })?;
                (Action::Overwrite(overwrite(Layer::Disk, None)), vec![file.to_string_lossy().into()])
            }
            "apply" if !args.has("--cached --check") => self.piped_patch(args.has("-R --reverse"))?,
            "submodule" if is_forced() && is_one_of(args.operand(0)?, "update deinit") => {
                (Action::ResetSubmodules, owned(&args.operands[1..]))
            }
            "stash" => self.stash()?,
            "worktree" if args.operand(0)? == "remove" => {
                (Action::RemoveWorktree { name: args.operand(1)?, is_forced: is_forced() }, Vec::new())
            }
            _ => (on_refs(command.verb, &args)?, Vec::new()),
        })
    }

    fn output_file(&self) -> Option<PathBuf> {
        let named = || self.command.path(self.command.args("--output").value("--output")?);
        output_file(self.command.invocation, self.script).or_else(named)
    }

    fn appends(&self) -> bool {
        let writes = &self.script.writes;
        let own = writes.get(writes.partition_point(|write| write.after <= self.command.invocation.index));
        own.is_some_and(|write| write.append)
    }

    /// Finishing or giving up a merge or one of its kin.
    fn ending(&self, args: &Args) -> Option<Reading<'a>> {
        let (verb, is_given_up) = (self.command.verb, args.has("--abort --skip"));
        if !(is_given_up || args.has("--continue")) || !self.command.repo()?.is_in(verb) {
            return None;
        }
        // A rebase resets hard. The others keep what was edited beside the conflicts.
        let how = Overwrite { takes_only_conflicts: verb != "rebase", ..overwrite(Layer::Both, None) };
        Some((if is_given_up { Action::Overwrite(how) } else { Action::Commit(Layer::Index) }, Vec::new()))
    }

    /// A `git apply` of what git pipes straight into it: a stash, or the reverse of the uncommitted changes.
    fn piped_patch(&self, is_reversed: bool) -> Option<Reading<'a>> {
        let writer = GitCommand::of(self.script.writer_of(self.command.invocation)?)?;
        let args = writer.args("");
        if writer.verb == "stash" && args.operand(0)? == "show" && !is_reversed {
            return Some((Action::Stash(Stash::Apply(stash_number(args.operand(1)))), Vec::new()));
        }
        let (revision, paths) =
            Line { command: &writer, script: self.script, host: self.host }.revision_and_paths(&args);
        let undoes =
            writer.verb == "diff" && is_reversed != args.has("-R") && revision.is_none_or(|it| it == "HEAD");
        undoes.then(|| (Action::Overwrite(overwrite(Layer::Disk, None)), paths))
    }

    /// `paths`, or those that `--pathspec-from-file` lists. `None` if there are none.
    fn with_listed(&self, paths: Vec<Word>, args: &Args) -> Option<Vec<Word>> {
        let Some(file) = args.value("--pathspec-from-file") else {
            return Some(paths).filter(|it| !it.is_empty());
        };
        // No pathspec means the whole tree, which is the safe reading of a list that came out empty.
        Some(
            self.script
                .read(self.command.invocation, file)
                .split_terminator(['\n', '\0'])
                .map(Word::from)
                .collect(),
        )
    }

    /// Splits operands as git does: by `--`, or else by whether the first names a file rather than a ref.
    fn revision_and_paths(&self, args: &Args<'a>) -> (Option<&'a str>, Vec<Word>) {
        let command = self.command;
        let is_path = |word: &Word| {
            let text = word.text.as_str();
            let is_ref = || command.repo().is_some_and(|repo| repo.has_ref(text));
            let is_file = || {
                // Codex may be running it in any directory.
                command.path(text).as_deref().is_some_and(Path::exists)
                    || self.host == Host::Codex && text.contains('.')
            };
            match word.known() {
                Some(_) => text.starts_with(':') || text.contains(['*', '?', '[']) || is_file() && !is_ref(),
                // A variable is likelier to hold a branch, and another program's output a list of files.
                None if starts_with_name(self.script, text) => false,
                None => {
                    command.invocation.wrappers.iter().any(|it| is_one_of(it, "xargs parallel find"))
                        || word.gaps().any(|gap| matches!(gap, Gap::Output(_)))
                }
            }
        };
        let revisions = args
            .separator
            .unwrap_or_else(|| usize::from(args.operands.first().is_some_and(|it| !is_path(it))));
        (args.operand(0).filter(|_| revisions > 0), owned(&args.operands[revisions..]))
    }

    fn checkout(&self) -> Option<Reading<'a>> {
        let command = self.command;
        let args = command.args("-b -B --orphan --conflict --pathspec-from-file");
        let (revision, paths) = self.revision_and_paths(&args);
        let Some(paths) =
            self.with_listed(paths, &args).filter(|_| !args.has("-b -B --orphan -t --track --detach"))
        else {
            return args.has("-f --force").then(|| whole_tree(args.operand(0)));
        };
        let layer = if revision.is_some() { Layer::Both } else { Layer::Disk };
        let (spares_added, picks_side) =
            (revision.is_some() && !args.has("--no-overlay"), args.has("--ours --theirs"));
        Some((Action::Overwrite(Overwrite { spares_added, picks_side, ..overwrite(layer, revision) }), paths))
    }

    fn restore(&self) -> Option<Reading<'a>> {
        let command = self.command;
        let args = command.args("-s --source --conflict --pathspec-from-file");
        let paths = self.with_listed(owned(&args.operands), &args)?;
        let layer = match (args.has("-S --staged"), args.has("-W --worktree")) {
            (true, false) => return Some((Action::Unstage, paths)),
            (true, true) => Layer::Both,
            (false, _) => Layer::Disk,
        };
        let how = Overwrite {
            picks_side: args.has("--ours --theirs"),
            ..overwrite(layer, args.value("-s --source"))
        };
        Some((Action::Overwrite(how), paths))
    }

    fn clean(&self) -> Option<Reading<'a>> {
        let command = self.command;
        let args = command.args("-e --exclude");
        let forces = args.count("-f --force");
        let config = command.config_after(self.script);
        let requires_force =
            config.iter().rfind(|(name, _)| name == "clean.requireforce").map(|it| is_true(it.1));
        if args.has("-n")
            || forces == 0 && requires_force == Some(true)
            || args.has("-i --interactive") && would_ask(command.invocation)
        {
            return None;
        }
        let clean = Clean {
            reach: if args.has("-x -X") { Reach::Ignored } else { Reach::Untracked },
            takes_untracked: !args.has("-X"),
            enters_directories: args.has("-d") || !args.operands.is_empty(),
            forces: forces.max(usize::from(requires_force == Some(false))),
            excluded: args.values("-e --exclude").collect(),
        };
        Some((
            Action::Clean(clean),
            if args.operands.is_empty() { vec![".".into()] } else { owned(&args.operands) },
        ))
    }

    fn stash(&self) -> Option<Reading<'a>> {
        let command = self.command;
        let args = command.args("-m --message");
        let verb = args.operand(0).filter(|_| args.separator != Some(0));
        let number = stash_number(args.operand(1));
        let stash = match verb.unwrap_or("push") {
            "push" | "save" if !args.has("-p --patch") => {
                let reach =
                    if args.has("-u --include-untracked") { Reach::Untracked } else { Reach::Tracked };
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
            // As in `git stash store $(git stash create)`.
            "store" if args.operands.get(1)?.known().is_none() => Stash::Push(Reach::Tracked, Layer::Both),
            "show" if args.has("-p --patch") => self.output_file().map(|_| Stash::Keep(number))?,
            _ => return None,
        };
        Some((Action::Stash(stash), Vec::new()))
    }
}

fn owned(words: &[&Word]) -> Vec<Word> {
    words.iter().copied().cloned().collect()
}

fn overwrite(layer: Layer, source: Option<&str>) -> Overwrite<'_> {
    let source = source.filter(|source| !is_one_of(source, "HEAD @ -"));
    Overwrite {
        layer,
        source,
        spares_added: false,
        picks_side: false,
        takes_only_conflicts: false,
        enters_submodules: false,
    }
}

fn whole_tree(source: Option<&str>) -> Reading<'_> {
    (Action::Overwrite(overwrite(Layer::Both, source)), Vec::new())
}

fn on_refs<'a>(verb: &str, args: &Args) -> Option<Action<'a>> {
    let branches = |names: &[&Word]| Action::DeleteBranches(names.iter().map(|it| it.text.clone()).collect());
    let is_forced = |upper, lower| args.has(upper) || args.has(lower) && args.has("-f --force");
    let expires_now = |when| is_one_of(when, "now all 0");
    Some(match verb {
        "branch" if args.has("-r --remotes") => return None,
        "branch" if is_forced("-D", "-d --delete") => branches(&args.operands),
        "branch"
            if (is_forced("-M", "-m --move") || is_forced("-C", "-c --copy")) && args.operands.len() == 2 =>
        {
            branches(&args.operands[1..])
        }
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

fn stash_number(name: Option<&str>) -> usize {
    name.and_then(|name| name.trim_matches(|c: char| !c.is_ascii_digit()).parse().ok()).unwrap_or(0)
}
