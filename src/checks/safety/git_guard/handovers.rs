//! Commits that would put a session's private notes into history.

use anyhow::Result;

use crate::checks::{Context, Verdict};
use crate::git::{COMMIT, GitCommand, Pathspec, Repo, StatusEntry};
use crate::os::paths;
use crate::text::{excerpt, list};

pub const PATHSPECS: [&str; 5] = [
    ":(top,glob)**/.anti-hall/handovers/**",
    ":(top,glob)HANDOVER.md",
    ":(top,glob)HANDOVER-*.md",
    ":(top,glob)CONTINUE-HERE.md",
    ":(top,glob)*.continue-here.md",
];

fn is_handover(path: &str) -> bool {
    let is_root_note = path.strip_suffix(".md").filter(|stem| !stem.contains('/')).is_some_and(|stem| {
        matches!(stem, "HANDOVER" | "CONTINUE-HERE")
            || stem.starts_with("HANDOVER-")
            || stem.ends_with(".continue-here")
    });
    is_root_note || format!("/{path}").contains("/.anti-hall/handovers/")
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Outside,
    /// The index has the file, but not these changes.
    Indexed,
    Staged,
}

/// A handover that differs from `HEAD`, as the command's steps stage and unstage it.
struct Note {
    path: String,
    is_committed: bool,
    is_ignored: bool,
    place: Place,
}

impl Note {
    fn new(entry: StatusEntry) -> Self {
        Self {
            is_committed: !"?!A".contains(entry.index) && entry.tree != 'A',
            is_ignored: entry.index == '!',
            place: match entry.index {
                '?' | '!' | 'D' => Place::Outside,
                'A' | 'M' | 'T' => Place::Staged,
                _ => Place::Indexed,
            },
            path: entry.path,
        }
    }

    fn is_indexed(&self) -> bool {
        self.place != Place::Outside
    }

    fn unstage(&mut self) {
        self.place = if self.is_committed { Place::Indexed } else { Place::Outside };
    }
}

pub fn judge(ctx: &Context) -> Result<Verdict> {
    let commands: Vec<_> = GitCommand::all(ctx.script()).collect();
    let mut asked: Vec<Repo> = Vec::new();
    for commit in commands.iter().filter(|command| command.verb == "commit") {
        let Some(repo) = commit.repo().filter(|repo| !asked.contains(repo) && !repo.is_mid_operation())
        else {
            continue;
        };
        let steps: Vec<_> = commands.iter().filter(|step| step.repo().as_ref() == Some(&repo)).collect();
        let mut notes = notes(ctx, commit, &repo, &steps)?;
        if let Some(verdict) = steps.iter().find_map(|step| apply(step, &repo, &mut notes)) {
            return Ok(verdict);
        }
        asked.push(repo);
    }
    Ok(Verdict::Pass)
}

fn notes(ctx: &Context, commit: &GitCommand, repo: &Repo, steps: &[&GitCommand]) -> Result<Vec<Note>> {
    let adds: Vec<_> = steps.iter().filter(|step| matches!(step.verb, "add" | "stage")).collect();
    let untracked = if adds.is_empty() { "--untracked-files=no" } else { "--untracked-files=all" };
    let ignored =
        if adds.iter().any(|add| add.args("").has("-f --force")) { "--ignored" } else { "--ignored=no" };
    let git = commit.git(ctx.env);
    let entries = git.status(&[untracked, ignored, "--ignore-submodules"], &PATHSPECS)?;
    let is_removal = |entry: &StatusEntry| entry.index == 'D' || entry.tree == 'D' && entry.index == ' ';
    let mut notes: Vec<_> = entries.into_iter().filter(|entry| !is_removal(entry)).map(Note::new).collect();

    for file in ctx.script().writes.iter().filter_map(|write| write.path.as_deref()).map(paths::real) {
        let path = file.strip_prefix(&repo.root).unwrap_or(&file).to_string_lossy().into_owned();
        if file.starts_with(&repo.root) && is_handover(&path) && notes.iter().all(|note| note.path != path) {
            let is_ignored = git.is_ignored(&file)?;
            let is_committed = file.exists() && !is_ignored && !adds.is_empty();
            let mut note = Note { path, is_committed, is_ignored, place: Place::Outside };
            note.unstage();
            notes.push(note);
        }
    }
    Ok(notes)
}

/// Plays one git command on the notes. A commit that would take any of them is the verdict.
fn apply(step: &GitCommand, repo: &Repo, notes: &mut [Note]) -> Option<Verdict> {
    let args = if step.verb == "commit" { COMMIT.parse(step.words) } else { step.args("-s --source") };
    let revisions = usize::from(step.verb == "reset" && args.operand(0) == Some("HEAD"));
    let pathspec = Pathspec::new(step, repo, &args.operands[revisions..]);
    let named = notes.iter_mut().filter(|note| pathspec.matches(&note.path));
    match step.verb {
        _ if args.has("--dry-run") => {}
        "add" | "stage"
            if !args.has("-n") && (args.has("-A --all -u --update") || !args.operands.is_empty()) =>
        {
            let takes_new =
                |note: &Note| !args.has("-u --update") && (!note.is_ignored || args.has("-f --force"));
            for note in named.filter(|note| note.is_indexed() || takes_new(note)) {
                note.place = Place::Staged;
            }
        }
        "rm" => named.for_each(|note| note.place = Place::Outside),
        "reset" | "restore" if !args.has("--soft") && (step.verb == "reset" || args.has("-S --staged")) => {
            named.for_each(Note::unstage);
        }
        "commit" => {
            let by_name = !args.operands.is_empty();
            let takes_index = !by_name || args.has("-i --include");
            let is_taken = |note: &&Note| {
                takes_index && note.place == Place::Staged
                    || note.is_indexed() && (args.has("-a --all") || by_name && pathspec.matches(&note.path))
            };
            return refusal(&notes.iter().filter(is_taken).collect::<Vec<_>>());
        }
        _ => {}
    }
    None
}

fn refusal(taken: &[&Note]) -> Option<Verdict> {
    let undo = if taken.first()?.is_committed { "git rm --cached" } else { "git restore --staged" };
    let names: Vec<_> = taken.iter().map(|note| excerpt(&note.path, 120)).collect();
    let fact = format!("this commit would hold session notes: {}.", list(&names, 5));
    Some(Verdict::block(
        fact,
        format!("leave them out: `{undo}` takes them off the index, then add files by name."),
    ))
}
