//! What a shell command or an edit sets out to do, in the few terms that are kept until its result is known.

mod changes;
mod tree;

use std::path::Path;

use serde::{Deserialize, Serialize};

pub use tree::tree_of;

use super::files::Written;
use crate::effects::Effect;
use crate::evidence::runners::{self, Role};
use crate::evidence::{Kind, Suite, mentions, source};
use crate::git::GitCommand;
use crate::host::{Change, FileEdit};
use crate::os::{Env, paths};
use crate::shell::{Input, Invocation, Script, Sink, Word};
use crate::text::{excerpt, fingerprint, is_one_of};

/// A generated script can hold thousands of steps. The last ones count.
const MOST_KEPT: usize = 16;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Act {
    pub steps: Vec<Step>,
    /// The last change of code.
    pub change: Option<Edit>,
    /// The last file of code that it deletes.
    pub removal: Option<Edit>,
    /// The last step that may put back an earlier state of the code.
    pub restoration: Option<usize>,
    pub writes: Vec<Written>,
    /// Fingerprints of the files that it prints, which may be the logs of earlier runs.
    pub shows: Vec<u64>,
    /// Fingerprints of the files that its steps print into.
    pub logs: Vec<u64>,
    /// The working tree that it starts in.
    pub tree: String,
    /// It tries other code than the tree holds, so a failure says nothing of the work.
    pub is_experiment: bool,
    /// It changes files other than our own notes and scratch files.
    pub is_work: bool,
    pub looks: Vec<Look>,
}

/// A way of finding something out that is no run of a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Look {
    /// Trying the code by hand, as a throwaway script does.
    Trial,
    GitStatus,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edit {
    pub step: usize,
    pub tree: String,
    pub path: String,
}

/// An invocation that could prove something.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    pub index: usize,
    pub tree: String,
    pub command: String,
    /// What it is for comes first. Empty for a program that could run anything.
    pub kinds: Vec<Kind>,
    pub is_filtered: bool,
    pub suite: Option<Suite>,
    pub exit: Exit,
    /// It is no check, unless its output says otherwise.
    pub is_trial: bool,
    /// Its success may print nothing.
    pub is_quiet: bool,
    /// What the next step prints before this one's exit code, as in `echo "exit=$?"`.
    pub exit_label: Option<String>,
}

/// What the exit code of the whole command says of one step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Exit {
    /// Nothing: a pipe or a later command hides the step's own.
    #[default]
    Hidden,
    /// Success is the step's too, and failure may be another's.
    Shared,
    /// It ends the chain, so on failure it either failed or never started.
    Own,
}

impl Act {
    pub fn is_idle(&self) -> bool {
        !self.is_work
            && self.looks.is_empty()
            && self.steps.is_empty()
            && self.writes.is_empty()
            && self.shows.is_empty()
    }

    /// An act that nothing is known of, but which may well have run checks.
    pub fn opaque(name: &str, cwd: &Path) -> Self {
        let tree = tree_of(cwd, cwd).unwrap_or_default();
        let step = Step { tree: tree.clone(), command: excerpt(name, 60), ..Step::default() };
        Self { steps: vec![step], tree, ..Self::default() }
    }

    pub fn showing(path: &Path, cwd: &Path) -> Self {
        let shows: Vec<_> = log_key(path).into_iter().collect();
        let tree = if shows.is_empty() { String::new() } else { tree_of(cwd, cwd).unwrap_or_default() };
        Self { shows, tree, ..Self::default() }
    }

    pub fn of_edits(edits: &[FileEdit], cwd: &Path) -> Self {
        let changes_code = |edit: &FileEdit| {
            code_edit(&edit.path, 0, cwd).filter(|_| source::changes_meaning(&edit.path, &edit.change))
        };
        let written = |edit: &FileEdit| {
            let content = match &edit.change {
                Change::Write(content) => Some(fingerprint(content)),
                Change::Replace(_) => None,
                Change::Delete | Change::Move => return None,
            };
            Some(Written {
                path: edit.path.to_string_lossy().into_owned(),
                is_whole: content.is_some(),
                content,
            })
        };
        let writes = edits.iter().rev().filter_map(written).take(MOST_KEPT).collect();
        Self {
            change: edits.iter().rev().find_map(changes_code),
            writes,
            is_work: edits.iter().any(|edit| is_lasting(&edit.path)),
            ..Self::default()
        }
    }

    pub fn of_script(script: &Script, cwd: &Path, env: &Env) -> Self {
        let last_decider = script.invocations.iter().rfind(|it| it.decides_exit && !cannot_fail(it));
        let mut looks = Vec::new();
        let step = |invocation: &Invocation| {
            let mut role = runners::role(&invocation.texts());
            let dir = invocation.dir.as_deref().unwrap_or(cwd);
            let is_scratch = match &role {
                Role::Opaque { script: Some(file) } => is_throwaway(&paths::join(dir, file), cwd, env),
                _ => false,
            };
            // A binary in temp was built from the project, and may be its tests.
            let is_binary = is_scratch
                && !invocation.program().contains('.')
                && matches!(&role, Role::Opaque { script: Some(file) } if *file == invocation.words[0].text);
            if is_binary {
                role = Role::Trial;
            }
            if (is_scratch || role == Role::Trial) && looks.is_empty() {
                looks.push(Look::Trial);
            }
            let exit = match last_decider {
                _ if !invocation.decides_exit => Exit::Hidden,
                Some(last) if last.index == invocation.index => Exit::Own,
                _ => Exit::Shared,
            };
            let step = Step::of(invocation, Some(role).filter(|_| is_binary || !is_scratch)?, cwd)?;
            Some(Step { exit, exit_label: exit_label(script, invocation), ..step })
        };
        let mut steps: Vec<_> = script.invocations.iter().rev().filter_map(step).take(MOST_KEPT).collect();
        steps.reverse();
        looks.extend(GitCommand::all(script).any(|git| git.verb == "status").then_some(Look::GitStatus));
        if script.unparsed.is_some() || script.past_limit.is_some() {
            steps.extend(Self::opaque("a script", cwd).steps);
        }

        let effects = script.files_changed();
        let known = || effects.iter().rev().filter_map(|it| Some((it.path.as_deref()?, it)));
        let kept = || known().filter(|(_, it)| it.effect != Effect::Removed);
        let written = |(path, it): (&Path, &crate::effects::FileEffect)| Written {
            path: path.to_string_lossy().into_owned(),
            is_whole: it.effect == Effect::Written,
            content: None,
        };
        let shown = script
            .invocations
            .iter()
            .filter(|it| is_one_of(it.program(), "cat tail head grep rg egrep less sed awk"));
        let shown = shown.flat_map(|it| it.args().iter().filter_map(|word| log_key(&it.path(word)?)));
        let mut act = Self {
            change: changes::last_change(script, &effects, cwd),
            removal: changes::last_removal(&effects, cwd),
            restoration: changes::last_restoration(script, cwd, env),
            writes: kept().take(MOST_KEPT).map(written).collect(),
            shows: shown.take(MOST_KEPT).collect(),
            logs: script
                .writes
                .iter()
                .filter_map(|it| log_key(it.path.as_deref()?))
                .take(if steps.is_empty() { 0 } else { MOST_KEPT })
                .collect(),
            is_experiment: GitCommand::all(script).any(|git| {
                git.verb == "bisect"
                    || git.verb == "stash"
                        && git.words.first().is_none_or(|word| !is_one_of(&word.text, "pop apply list"))
            }),
            is_work: effects.iter().any(|it| it.path.as_deref().is_none_or(is_lasting))
                || script.invocations.iter().any(is_work),
            looks,
            tree: String::new(),
            steps,
        };
        act.is_work |= act.change.is_some();
        if !act.is_idle() {
            act.tree = tree_of(cwd, cwd).unwrap_or_default();
        }
        act
    }
}

/// The fingerprint of a path whose name could be a log's.
pub fn log_key(path: &Path) -> Option<u64> {
    let name = path.file_name()?.to_str()?;
    let is_log = match name.rsplit_once('.') {
        Some((_, extension)) => is_one_of(extension, "log txt out output tap err"),
        None => ["log", "out", "result"].iter().any(|word| name.contains(word)),
    };
    is_log.then(|| fingerprint(&path.to_string_lossy()))
}

fn is_lasting(path: &Path) -> bool {
    let is_scratchpad = path.iter().any(|part| part == "scratchpad")
        && path.iter().any(|part| part.as_encoded_bytes().starts_with(b"claude-"));
    !is_scratchpad && path.iter().all(|part| part != ".anti-hall")
}

/// Whether it changes files in a way that [`Script::files_changed`] does not list.
fn is_work(invocation: &Invocation) -> bool {
    let names_lasting_path = || {
        invocation
            .args()
            .iter()
            .filter(|word| !word.text.starts_with('-'))
            .any(|word| invocation.path(word).is_none_or(|path| is_lasting(&path)))
    };
    is_one_of(invocation.program(), "mkdir chmod patch make")
        && (invocation.args().is_empty() || names_lasting_path())
        || invocation.changes_repository()
        || invocation.installs_packages()
}

fn cannot_fail(invocation: &Invocation) -> bool {
    is_one_of(invocation.program(), "cd echo printf export set source . true sleep mkdir tail head tee cat")
}

fn code_edit(path: &Path, step: usize, cwd: &Path) -> Option<Edit> {
    // The name alone rules out most paths, which spares looking for their repository.
    let tree = source::is_code(Path::new(path.file_name()?)).then(|| tree_of(path, cwd))??;
    let path = path.strip_prefix(&tree).ok().filter(|path| source::is_code(path))?;
    Some(Edit { step, path: excerpt(&path.to_string_lossy(), 80), tree })
}

/// The words that the step after `invocation` prints before its exit code.
fn exit_label(script: &Script, invocation: &Invocation) -> Option<String> {
    let next = script.invocations.get(invocation.index + 1).filter(|it| it.program() == "echo")?;
    let text = next.args().iter().map(Word::shown).collect::<Vec<_>>().join(" ");
    let label = text.strip_suffix('…').filter(|label| !label.contains('…') && label.len() < 40)?;
    let is_bare = label.is_empty() && matches!(invocation.stdout, Sink::File(_));
    (is_bare || mentions(label, "exit rc") && !matches!(invocation.stdout, Sink::Pipe(_)))
        .then(|| label.to_owned())
}

/// Whether the arguments or the inline code of a trial could start a check after all.
fn may_start_check(invocation: &Invocation) -> bool {
    const SIGNS: &str = "test tests pytest unittest doctest selftest xtask assert subprocess system execsync spawnsync \
                         exec spawn lint git";
    invocation.args().iter().any(|word| mentions(&word.text, SIGNS))
        || matches!(&invocation.stdin, Input::Text(code) if mentions(code, SIGNS))
}

impl Step {
    fn of(invocation: &Invocation, role: Role, cwd: &Path) -> Option<Self> {
        let dir = invocation.dir.as_deref().unwrap_or(cwd);
        let is_trial = role == Role::Trial && !may_start_check(invocation);
        let (kinds, is_filtered, suite) = match role {
            Role::Runs(run) => (run.kinds, run.filtered_by_name, run.suite),
            Role::Opaque { .. } | Role::Trial if invocation.stdout == Sink::Captured => return None,
            Role::Opaque { .. } | Role::Trial => (Vec::new(), false, None),
            Role::Formats | Role::Inert => return None,
        };
        let is_quiet_option = |word: &Word| {
            word.text == "--quiet"
                || word.text.starts_with('-') && word.text.len() < 6 && word.text.contains('q')
        };
        let dir = GitCommand::of(invocation).and_then(|git| git.dir).unwrap_or_else(|| dir.to_owned());
        Some(Self {
            index: invocation.index,
            tree: tree_of(&dir, cwd).unwrap_or_else(|| dir.to_string_lossy().into_owned()),
            command: excerpt(
                &invocation.words.iter().take(12).map(ToString::to_string).collect::<Vec<_>>().join(" "),
                60,
            ),
            kinds,
            is_filtered,
            suite,
            is_trial,
            is_quiet: invocation.args().iter().any(is_quiet_option)
                || matches!(invocation.stdout, Sink::File(_) | Sink::Captured),
            ..Self::default()
        })
    }
}

/// A script in temp is not the project's tests, unless the project itself lives there.
fn is_throwaway(path: &Path, cwd: &Path, env: &Env) -> bool {
    env.is_temp(path) && tree_of(path, cwd).is_none()
}
