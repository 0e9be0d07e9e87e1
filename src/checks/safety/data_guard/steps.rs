//! An invocation as what it does to files.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::clobbers::{Clobber, Writes};
use super::copies::{self, is_template_of};
use super::git_steps::GitStep;
use crate::checks::Context;
use crate::os::paths;
use crate::shell::{Args, Input, Invocation, Script, Sink, Syntax, Word};

pub enum Step<'a> {
    Remove {
        targets: Vec<Target>,
        recursive: bool,
    },
    /// Each source with its destination, which may be an archive.
    Copy {
        pairs: Vec<(PathBuf, PathBuf)>,
        moves: bool,
        /// The names that it leaves out of directories.
        excluded: Vec<glob::Pattern>,
    },
    Clobber(Clobber),
    Git(Box<GitStep<'a>>),
}

pub struct Target {
    /// With symlinks resolved, except one that is itself the target.
    pub path: PathBuf,
    pub is_relative: bool,
}

impl Target {
    pub fn at(path: &Path) -> Self {
        let resolved = path.parent().zip(path.file_name()).map(|(dir, name)| paths::real(dir).join(name));
        Self { path: resolved.unwrap_or_else(|| path.to_owned()), is_relative: false }
    }

    pub fn of(invocation: &Invocation, word: &Word) -> Option<Self> {
        let path = invocation.path(word).filter(|_| !word.text.is_empty())?;
        // A closing slash looks through a symlink.
        let is_followed = word.text.ends_with('/') || word.text.ends_with("/.");
        let path = if is_followed { paths::real(&path) } else { Self::at(&path).path };
        Some(Self { path, is_relative: !word.text.starts_with('/') })
    }
}

impl Step<'_> {
    pub fn destroys(&self) -> bool {
        match self {
            Self::Remove { .. } | Self::Clobber(_) => true,
            Self::Copy { .. } => false,
            Self::Git(step) => step.destroys(),
        }
    }
}

/// The invocations that are worth a closer look. This is all that a harmless command costs.
pub fn suspects<'a>(script: &'a Script, ctx: &Context) -> impl Iterator<Item = &'a Invocation> {
    script.invocations.iter().filter(|it| may_destroy(it, script, ctx))
}

fn may_destroy(invocation: &Invocation, script: &Script, ctx: &Context) -> bool {
    let has = |start: &str| invocation.args().iter().any(|word| word.text.starts_with(start));
    match invocation.program() {
        "rm" | "grm" | "unlink" | "shred" | "rimraf" | "truncate" => true,
        "find" => has("-delete"),
        "rsync" => has("--del"),
        "cp" => matches!(invocation.args(), [.., template, file] if is_template_of(template, file)),
        // Only a rehearsal can tell which file this replaces.
        "git" if invocation.stdout == Sink::File(None) && has("show") && has("HEAD:") => true,
        _ => GitStep::of(invocation, script, ctx).is_some_and(|step| step.destroys()),
    }
}

/// The steps of a rehearsed command. One that saves work is left out if destruction is its alternative, as in
/// `make test && git commit -a || git reset --hard`.
pub fn all<'a>(script: &'a Script, clobbers: Vec<Clobber>, ctx: &Context) -> Vec<Step<'a>> {
    let clobbers = clobbers.into_iter().map(|it| (it.after, Step::Clobber(it)));
    let writes = Writes::of(script);
    let launched =
        script.invocations.iter().filter_map(|it| Some((it.index, step(it, script, &writes, ctx)?)));
    let mut steps: Vec<_> = clobbers.chain(launched).collect();
    steps.sort_by_key(|(index, _)| *index);

    let destructive: BTreeSet<_> =
        steps.iter().filter(|(_, step)| step.destroys()).map(|(index, _)| *index).collect();
    let doubted =
        script.alternatives.iter().filter(|[_, second]| destructive.range(second.clone()).next().is_some());
    let doubted: HashSet<_> = doubted.flat_map(|[first, _]| first.clone()).collect();
    steps.retain(|(index, step)| step.destroys() || !doubted.contains(index));
    steps.into_iter().map(|(_, step)| step).collect()
}

fn step<'a>(invocation: &'a Invocation, script: &Script, writes: &Writes, ctx: &Context) -> Option<Step<'a>> {
    let args = |valued| Syntax::new(valued).parse(invocation.args());
    let remove = |args: &Args, recursive| {
        let targets = args.operands.iter().filter_map(|word| Target::of(invocation, word)).collect();
        (!args.has("--help --version")).then_some(Step::Remove { targets, recursive })
    };
    match invocation.program() {
        "rm" | "grm" | "unlink" => {
            let mut args = args("");
            // These it refuses.
            let is_dots =
                |word: &Word| matches!(word.text.trim_end_matches('/').rsplit('/').next(), Some("." | ".."));
            args.operands.retain(|word| !is_dots(word));
            let is_declined = args.is_on("-i", "-f --force") && would_ask(invocation);
            remove(&args, args.has("-r -R --recursive")).filter(|_| !is_declined)
        }
        "rimraf" => remove(&args(""), true),
        "shred" => remove(&args("-n -s --iterations --size"), false),
        "truncate" => {
            let args = args("-s --size");
            remove(&args, false).filter(|_| args.value("-s --size") == Some("0"))
        }
        _ => GitStep::of(invocation, script, ctx)
            .map(|step| Step::Git(Box::new(step)))
            .or_else(|| copies::step(invocation, script, writes)),
    }
}

/// Whether nobody would answer its questions, which it takes for a no.
pub fn would_ask(invocation: &Invocation) -> bool {
    invocation.stdin == Input::Inherited
}
