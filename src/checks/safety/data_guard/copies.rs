//! The steps that copy, move or pack files.

use std::fs;
use std::path::{Path, PathBuf};

use super::clobbers::{SPARING, Writes};
use super::disposable::TEMPLATES;
use super::steps::{Step, Target};
use crate::os::paths;
use crate::shell::{Args, Invocation, Script, Sink, Syntax, Word};
use crate::text::is_one_of;

const COMPRESSORS: &str = "gzip bzip2 xz zstd";

pub fn step<'a>(invocation: &Invocation, script: &Script, writes: &Writes) -> Option<Step<'a>> {
    let args = |valued| Syntax::new(valued).parse(invocation.args());
    match invocation.program() {
        "cp" | "mv" => transfer(invocation, &args("-t -S --target-directory --suffix")),
        "install" | "scp" | "ditto" => transfer(invocation, &args("-g -i -m -o -t -P --mode")),
        // A variable holds the file until the command writes it back.
        "cat" if invocation.stdout == Sink::Captured => {
            let mut files = args("").operands;
            files.retain(|it| {
                invocation.path(it).is_some_and(|it| !writes.around(&it, invocation.index).1.is_empty())
            });
            Some(bundle(invocation, &files, Path::new("")))
        }
        "cat" => Some(bundle(invocation, &args("").operands, &output_file(invocation, script)?)),
        packer if is_one_of(packer, COMPRESSORS) && !args("").has("-d -t -l") => {
            let beside = |file: &Word| destination_of(invocation, &format!("{}.packed", file.text).into());
            let files = args("-o -S").operands;
            Some(bundle(invocation, &files, &beside(files.first()?)))
        }
        "rsync" => synchronise(invocation, &args("-e -f --rsh --exclude --include --filter --exclude-from")),
        "tar" | "zip" => archive(invocation, script, &args("-f -C -x --file --directory --exclude")),
        _ => None,
    }
}

/// The file that its output goes to, by a redirect or through `tee` or a compressor.
pub fn output_file(invocation: &Invocation, script: &Script) -> Option<PathBuf> {
    let file = match &invocation.stdout {
        Sink::File(Some(path)) => paths::real(path),
        // A name that cannot be known is a file all the same.
        Sink::File(None) => PathBuf::new(),
        _ => match script.reader_of(invocation)? {
            tee if tee.program() == "tee" => {
                destination_of(tee, Syntax::new("").parse(tee.args()).operands.first()?)
            }
            packer if is_one_of(packer.program(), COMPRESSORS) => return output_file(packer, script),
            _ => return None,
        },
    };
    Some(file).filter(|file| !file.starts_with("/dev"))
}

pub fn is_template_of(template: &Word, file: &Word) -> bool {
    template.text.strip_prefix(&file.text).is_some_and(|suffix| is_one_of(suffix, TEMPLATES))
}

fn transfer<'a>(invocation: &Invocation, args: &Args) -> Option<Step<'a>> {
    let moves = invocation.program() == "mv";
    // `cp .env.example .env` is meant to make the file, not to replace it.
    if let [template, file] = args.operands[..]
        && is_template_of(template, file)
        && !args.has(SPARING)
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
    let takes_directories =
        is_one_of(invocation.program(), "mv ditto") || args.has("-r -R -a --recursive --archive");
    let pair = |source: &&Word| {
        let from = Target::of(invocation, source)
            .map(|it| it.path)
            .filter(|from| takes_directories || !from.is_dir())?;
        let is_content =
            source.text.ends_with("/.") || invocation.program() == "rsync" && source.text.ends_with('/');
        let to = if is_into && !is_content { to.join(from.file_name()?) } else { to.clone() };
        Some((from, to))
    };
    Some(Step::Copy {
        pairs: sources.iter().filter_map(pair).collect(),
        moves,
        excluded: excluded_names(args),
    })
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

fn archive<'a>(invocation: &Invocation, script: &Script, args: &Args) -> Option<Step<'a>> {
    let (file, members) = match (invocation.program(), &args.operands[..]) {
        ("zip", [file, members @ ..]) => (file.text.as_str(), members),
        (_, members) if args.has("-c --create") => (args.value("-f --file").unwrap_or("-"), members),
        (_, [mode, file, members @ ..]) if mode.text.contains('c') && mode.text.contains('f') => {
            (&*file.text, members)
        }
        _ => return None,
    };
    let to =
        if file == "-" { output_file(invocation, script)? } else { destination_of(invocation, &file.into()) };
    let base = Path::new(args.value("-C --directory").unwrap_or(""));
    let members: Vec<Word> = members.iter().map(|it| base.join(&it.text).to_string_lossy().into()).collect();
    let takes_directories = invocation.program() == "tar" || args.has("-r -R --recurse-paths");
    let is_taken =
        |member: &&Word| takes_directories || !invocation.path(member).is_some_and(|it| it.is_dir());
    Some(bundle(invocation, &members.iter().filter(is_taken).collect::<Vec<_>>(), &to))
}

/// Copies all of `sources` into one file.
fn bundle<'a>(invocation: &Invocation, sources: &[&Word], file: &Path) -> Step<'a> {
    let sources = sources.iter().filter_map(|source| Target::of(invocation, source));
    let pairs = sources.map(|source| (source.path, file.to_owned())).collect();
    Step::Copy {
        pairs,
        moves: false,
        excluded: excluded_names(&Syntax::new("--exclude").parse(invocation.args())),
    }
}

/// The patterns of `--exclude` that hold at any depth, unless other rules could overrule them.
fn excluded_names(args: &Args) -> Vec<glob::Pattern> {
    let patterns = args.values("--exclude").map(|it| it.trim_end_matches('/'));
    let names = patterns.filter(|it| !it.contains('/') && !args.has("--include --include-from --filter"));
    names.filter_map(|it| glob::Pattern::new(it).ok()).collect()
}
