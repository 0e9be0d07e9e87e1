//! The files that a shell command would change, through redirects and the usual file tools.

use std::path::{Path, PathBuf};

use crate::git::GitCommand;
use crate::shell::{Invocation, Script, Syntax, Word};
use crate::text::is_one_of;

#[derive(Clone, Debug)]
pub struct FileEffect {
    /// `None` if it cannot be known. A glob is left as it was written.
    pub path: Option<PathBuf>,
    pub effect: Effect,
    /// How many invocations had started when it happened.
    pub after: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Made, or replaced whole.
    Written,
    /// Changed in place, appended to, or moved here.
    Edited,
    /// Deleted, or moved away.
    Removed,
}

impl Script {
    /// Devices are left out, and so is whatever git or a program unknown to us would change.
    pub fn files_changed(&self) -> Vec<FileEffect> {
        let redirects = self.writes.iter().map(|write| FileEffect {
            path: write.path.clone(),
            effect: if write.append { Effect::Edited } else { Effect::Written },
            after: write.after,
        });
        let tools = self.invocations.iter().flat_map(|invocation| {
            let after = invocation.index + 1;
            operands_changed(invocation).into_iter().map(move |(path, effect)| FileEffect {
                path,
                effect,
                after,
            })
        });
        redirects
            .chain(tools)
            .filter(|it| !it.path.as_deref().is_some_and(|path| path.starts_with("/dev")))
            .collect()
    }
}

impl Invocation {
    /// Whether it is a git command that changes the history, the stash or the working tree.
    pub fn changes_repository(&self) -> bool {
        const VERBS: &str =
            "commit rebase merge cherry-pick revert pull stash reset apply am checkout switch restore clean";
        let only_looks = |git: &GitCommand| {
            git.verb == "stash" && git.words.first().is_some_and(|word| is_one_of(&word.text, "list show"))
        };
        GitCommand::of(self).is_some_and(|git| is_one_of(git.verb, VERBS) && !only_looks(&git))
    }

    pub fn installs_packages(&self) -> bool {
        const MANAGERS: &str =
            "npm pnpm yarn bun pip pip3 uv poetry conda cargo go gem bundle composer apt apt-get brew";
        is_one_of(self.program(), MANAGERS)
            && self
                .args()
                .iter()
                .take(2)
                .any(|word| is_one_of(&word.text, "install i ci add get sync remove uninstall"))
            && self.args().first().is_some_and(|word| word.text != "run")
    }
}

type Changed = Vec<(Option<PathBuf>, Effect)>;

fn operands_changed(invocation: &Invocation) -> Changed {
    let words = invocation.args();
    let each = |files: &[&Word], effect| files.iter().map(|file| (invocation.path(file), effect)).collect();
    match invocation.program() {
        "rm" | "unlink" => each(&Syntax::new("").parse(words).operands, Effect::Removed),
        "touch" => each(&Syntax::new("-d -r -t --date --reference").parse(words).operands, Effect::Written),
        "truncate" => each(&Syntax::new("-s -r --size --reference").parse(words).operands, Effect::Edited),
        "sed" | "gsed" => each(
            &edited_in_place(
                words,
                Syntax::new("-e -f -l --expression --file").attached("-i"),
                "-e -f --expression --file",
            ),
            Effect::Edited,
        ),
        "perl" | "ruby" => each(
            &edited_in_place(words, Syntax::new("-e -E").attached("-i -I -M -m"), "-e -E"),
            Effect::Edited,
        ),
        "dd" => {
            let targets = words.iter().filter_map(|word| word.text.strip_prefix("of="));
            targets.map(|target| (invocation.path(&target.into()), Effect::Written)).collect()
        }
        "cp" | "mv" | "ln" => transferred(invocation, "-t -S --target-directory --suffix"),
        "install" => {
            transferred(invocation, "-t -S -m -o -g --target-directory --suffix --mode --owner --group")
        }
        "rsync" => {
            transferred(invocation, "-e -f --rsh --exclude --include --filter --exclude-from --files-from")
        }
        _ => Vec::new(),
    }
}

/// The files of a stream editor run with `-i`. Unless one of `script_options` is given, its script comes first.
fn edited_in_place<'a>(words: &'a [Word], syntax: Syntax, script_options: &str) -> Vec<&'a Word> {
    let args = syntax.parse(words);
    if !args.has("-i --in-place") {
        return Vec::new();
    }
    // BSD sed takes its backup suffix, usually empty, as a word of its own.
    let operands = args.operands.iter().copied().filter(|word| !word.text.is_empty());
    operands.skip(usize::from(!args.has(script_options))).collect()
}

fn transferred(invocation: &Invocation, valued: &'static str) -> Changed {
    let program = invocation.program();
    let mut args = Syntax::new(valued).parse(invocation.args());
    let directory = args.value("-t --target-directory").map(Word::from);
    let Some(target) = directory.clone().or_else(|| args.operands.pop().cloned()) else { return Vec::new() };
    let is_remote = target.text.split('/').next().is_some_and(|head| head.contains(':'));
    if program == "rsync" && (is_remote || args.has("-n --dry-run")) {
        return Vec::new();
    }
    let path = invocation.path(&target);
    let is_directory = directory.is_some()
        || target.text.ends_with('/')
        || args.operands.len() > 1
        || path.as_deref().is_some_and(Path::is_dir);
    let mut changed = Vec::new();
    for source in args.operands {
        let name = Path::new(&source.text).file_name().filter(|_| is_directory && source.known().is_some());
        let arrival = path.as_ref().map(|path| name.map_or_else(|| path.clone(), |name| path.join(name)));
        if program == "mv" {
            changed.extend([(invocation.path(source), Effect::Removed), (arrival, Effect::Edited)]);
        } else {
            changed.push((arrival, Effect::Written));
        }
    }
    changed
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::os::Env;

    #[test]
    fn each_tool_names_the_files_that_it_changes() {
        for (command, expected) in [
            ("echo x > a 2>/dev/null; echo y >> b", "Written /p/a, Edited /p/b"),
            ("sed -i '' -e s/a/b/ x y; sed -n 1p z", "Edited /p/x, Edited /p/y"),
            ("sed -i.bak s/a/b/ x; perl -pi -e 's/a/b/' y", "Edited /p/x, Edited /p/y"),
            ("cp -t d a; mv a b", "Written /p/d/a, Removed /p/a, Edited /p/b"),
            ("rsync -a src host:dst; dd if=a of=b; install -m 755 a bin/", "Written /p/b, Written /p/bin/a"),
        ] {
            let script = crate::shell::resolve(command, Path::new("/p"), &Env::bare(Path::new("/h"), 0));
            let show = |it: &FileEffect| format!("{:?} {}", it.effect, it.path.as_ref().unwrap().display());
            assert_eq!(script.files_changed().iter().map(show).collect::<Vec<_>>().join(", "), expected);
        }
    }
}
