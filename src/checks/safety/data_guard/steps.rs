//! An invocation as what it does to files.

use std::fs;
use std::path::{Path, PathBuf};

use super::disposable::TEMPLATES;
use super::git_steps::GitStep;
use crate::checks::Context;
use crate::os::paths;
use crate::shell::{Args, Invocation, Script, Syntax, Word};
use crate::text::is_one_of;

pub enum Step<'a> {
    Remove {
        targets: Vec<Target>,
        recursive: bool,
    },
    /// Each source with its destination, which may be an archive.
    Copy {
        pairs: Vec<(PathBuf, PathBuf)>,
        moves: bool,
    },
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
            Self::Remove { .. } => true,
            Self::Copy { .. } => false,
            Self::Git(step) => step.destroys(),
        }
    }
}

/// Whether the invocation is worth a closer look. This is all that a harmless command costs.
pub fn may_destroy(invocation: &Invocation, ctx: &Context) -> bool {
    let has = |start: &str| invocation.args().iter().any(|word| word.text.starts_with(start));
    match invocation.program() {
        "rm" | "grm" | "unlink" | "shred" | "rimraf" | "truncate" => true,
        "find" => has("-delete"),
        "rsync" => has("--del"),
        "cp" => matches!(invocation.args(), [.., template, file] if is_template_of(template, file)),
        _ => GitStep::of(invocation, ctx).is_some_and(|step| step.destroys()),
    }
}

/// The steps of a rehearsed command. One that saves work is left out if destruction is its alternative, as in
/// `make test && git commit -a || git reset --hard`.
pub fn all<'a>(script: &'a Script, ctx: &Context) -> Vec<Step<'a>> {
    let mut steps: Vec<_> =
        script.invocations.iter().filter_map(|it| Some((it.index, step(it, ctx)?))).collect();
    let destructive: Vec<_> =
        steps.iter().filter(|(_, step)| step.destroys()).map(|(index, _)| *index).collect();
    for [first, second] in &script.alternatives {
        if destructive.iter().any(|index| second.contains(index)) {
            steps.retain(|(index, step)| step.destroys() || !first.contains(index));
        }
    }
    steps.into_iter().map(|(_, step)| step).collect()
}

fn step<'a>(invocation: &'a Invocation, ctx: &Context) -> Option<Step<'a>> {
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
            remove(&args, args.has("-r -R --recursive"))
        }
        "rimraf" => remove(&args(""), true),
        "shred" => remove(&args("-n -s --iterations --size"), false),
        "truncate" => {
            remove(&args("-s --size"), false).filter(|_| args("-s --size").value("-s --size") == Some("0"))
        }
        "cp" | "mv" => transfer(invocation, &args("-t -S --target-directory --suffix")),
        "rsync" => synchronise(invocation, &args("-e -f --rsh --exclude --include --filter --exclude-from")),
        "tar" | "zip" => archive(invocation, &args("-f -C -x --file --directory --exclude")),
        _ => GitStep::of(invocation, ctx).map(|step| Step::Git(Box::new(step))),
    }
}

fn is_template_of(template: &Word, file: &Word) -> bool {
    template.text.strip_prefix(&file.text).is_some_and(|suffix| is_one_of(suffix, TEMPLATES))
}

fn transfer<'a>(invocation: &Invocation, args: &Args) -> Option<Step<'a>> {
    let moves = invocation.program() == "mv";
    // `cp .env.example .env` is meant to make the file, not to replace it.
    if let [template, file] = args.operands[..]
        && is_template_of(template, file)
        && !args.has("-n -i -u -b --no-clobber --interactive --update --backup")
    {
        return Some(Step::Remove { targets: vec![Target::of(invocation, file)?], recursive: false });
    }
    let directory = args.value("-t --target-directory").map(Word::from);
    let (destination, sources) = match &directory {
        Some(directory) => (directory, &args.operands[..]),
        None => args.operands.split_last().map(|(last, rest)| (*last, rest))?,
    };
    let to = destination_of(invocation, destination);
    let is_into = directory.is_some() || sources.len() > 1 || destination.text.ends_with('/') || to.is_dir();
    let pair = |source: &&Word| {
        let from = Target::of(invocation, source)?.path;
        let is_content =
            source.text.ends_with("/.") || invocation.program() == "rsync" && source.text.ends_with('/');
        let to = if is_into && !is_content { to.join(from.file_name()?) } else { to.clone() };
        Some((from, to))
    };
    Some(Step::Copy { pairs: sources.iter().filter_map(pair).collect(), moves })
}

/// A place that cannot be known, such as `backup-$(date +%s)`, is a place all the same.
fn destination_of(invocation: &Invocation, word: &Word) -> PathBuf {
    paths::real(&paths::join(invocation.dir.as_deref().unwrap_or(Path::new("/")), &word.text))
}

fn synchronise<'a>(invocation: &Invocation, args: &Args) -> Option<Step<'a>> {
    let copy = transfer(invocation, args).filter(|_| !args.has("-n --dry-run"))?;
    let is_remote = args.operands.iter().any(|word| word.text.contains(':'));
    let deletes = args.options.iter().any(|(name, _)| name.starts_with("--del")) && !args.has("-b --backup");
    match &copy {
        Step::Copy { pairs, .. }
            if deletes
                && !is_remote
                && let [(from, to)] = &pairs[..]
                && from.is_dir() =>
        {
            let spared =
                args.values("--exclude").filter_map(|it| glob::Pattern::new(it.trim_matches('/')).ok());
            let mut targets = Vec::new();
            extraneous(from, to, &spared.collect::<Vec<_>>(), &mut targets);
            Some(if targets.is_empty() { copy } else { Step::Remove { targets, recursive: true } })
        }
        _ => Some(copy),
    }
}

/// What `to` has and `from` lacks.
fn extraneous(from: &Path, to: &Path, spared: &[glob::Pattern], found: &mut Vec<Target>) {
    for entry in fs::read_dir(to).into_iter().flatten().flatten() {
        let source = from.join(entry.file_name());
        if spared.iter().any(|pattern| pattern.matches(&entry.file_name().to_string_lossy())) {
            continue;
        }
        if source.symlink_metadata().is_err() {
            found.push(Target { path: entry.path(), is_relative: false });
        } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            extraneous(&source, &entry.path(), spared, found);
        }
    }
}

fn archive<'a>(invocation: &Invocation, args: &Args) -> Option<Step<'a>> {
    let (file, members) = match (invocation.program(), &args.operands[..]) {
        ("zip", [file, members @ ..]) => (file.text.as_str(), members),
        (_, members) if args.has("-c --create") => (args.value("-f --file")?, members),
        (_, [mode, file, members @ ..]) if mode.text.contains('c') && mode.text.contains('f') => {
            (&*file.text, members)
        }
        _ => return None,
    };
    let to = destination_of(invocation, &file.into());
    let base = Path::new(args.value("-C --directory").unwrap_or(""));
    let from = |member: &&Word| Target::of(invocation, &base.join(&member.text).to_string_lossy().into());
    let pairs = members.iter().filter_map(from).map(|source| (source.path, to.clone())).collect();
    Some(Step::Copy { pairs, moves: false })
}
