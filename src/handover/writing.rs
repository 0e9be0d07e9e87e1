//! `handover new` and `handover check`: everything about writing one that takes no judgement.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::facts::task_table;
use super::format::{self, GAP, SECTIONS};
use super::shelf::FOLDER;
use super::{GitFacts, Handover, Shelf};
use crate::os::{Env, files, paths};
use crate::project::Project;
use crate::session::{self, State};
use crate::text::{excerpt, iso_time};
use crate::usage;

const DETAIL_FILES: [(&str, &str); 3] = [
    ("decisions.md", "Decisions, with their reasons"),
    ("trials.md", "What was tried and failed"),
    ("knowledge.md", "What was learnt about the project"),
];

/// Why a handover is being written, and how full the context is.
pub struct Cause<'a> {
    trigger: &'a str,
    percent: Option<u64>,
}

impl<'a> Cause<'a> {
    /// Without a `trigger`, it is the threshold if the context has passed it.
    pub fn of(state: &State, session: &str, trigger: Option<&'a str>, env: &Env) -> Self {
        let alarm = state.carry.alarm.as_ref();
        #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the cast saturates")]
        let measured = usage::reading(env, session).map(|it| it.percent as u64);
        Self {
            trigger: trigger.unwrap_or(if alarm.is_some() { "auto-threshold" } else { "user-request" }),
            percent: measured.or(alarm.map(|it| it.reminded_percent)),
        }
    }
}

/// The session that last worked in `project`, for a caller that names none.
pub fn latest_session(project: &Project, env: &Env) -> Option<String> {
    session::latest(env, |state| {
        state.carry.cwd.as_ref().is_some_and(|cwd| paths::real(Path::new(cwd)).starts_with(&project.root))
    })
}

/// Writes the skeleton of the next handover and the files beside it. One that is under way is kept as it is.
pub fn start(shelf: &Shelf, state: &State, cause: &Cause, cwd: &Path, env: &Env) -> Result<PathBuf> {
    let (number, name) = shelf.next();
    let (project, folder) = (&shelf.project, shelf.folder());
    let path = project.prepare(&name)?;
    if path.exists() {
        return Ok(path);
    }
    let git = GitFacts::gather(cwd, None, env);
    let agents: Vec<_> = state
        .agents
        .running()
        .map(|it| format!("{} \"{}\"", excerpt(&it.id, 40), it.brief.description))
        .collect();
    let snapshot = format!(
        "## seq {number} · {}\n\n{}\n\nRunning agents: {}\n\n### Task list snapshot\n\n{}\n",
        iso_time(env.now),
        GitFacts::describe(git.as_ref()),
        if agents.is_empty() { "none".to_owned() } else { agents.join(", ") },
        task_table(&state.tasks),
    );
    project.append(&folder.join("state.md"), &snapshot)?;
    for (file, title) in DETAIL_FILES {
        if !project.dir().join(&folder).join(file).exists() {
            project.append(&folder.join(file), &format!("# {title}"))?;
        }
    }

    let resumed = || Handover::at(Path::new(&state.carry.resumed.as_ref()?.path));
    let draft = Draft { state, cause, git, predecessor: shelf.own().or_else(resumed) };
    let date = folder.parent().and_then(Path::file_name).unwrap_or_default().display();
    let sections = SECTIONS.map(|name| format!("## {name}\n\n{}\n", draft.section(name))).join("\n");
    files::replace(
        &path,
        format!("# Handover — {} · seq {number} · {date}\n\n{sections}", shelf.stem).as_bytes(),
    )?;
    Ok(path)
}

struct Draft<'a> {
    state: &'a State,
    cause: &'a Cause<'a>,
    git: Option<GitFacts>,
    predecessor: Option<Handover>,
}

impl Draft<'_> {
    fn section(&self, name: &str) -> String {
        let gap = |what: &str| format!("{GAP} {what}>");
        let lines = match name {
            "Situation" => {
                let percent =
                    self.cause.percent.map_or_else(|| "unknown".to_owned(), |percent| format!("{percent}%"));
                vec![
                    gap("where things stand, in a few lines"),
                    String::new(),
                    format!("Trigger: {} · context: {percent}", self.cause.trigger),
                ]
            }
            "Next action" => vec![gap("the one next step, with its command or file")],
            "Goal + definition of done" => vec![gap("what the user wants, and how to tell that it is done")],
            "Session rules (verbatim)" => {
                [self.carried(name), vec![gap("each rule that the user gave, in their words, or none")]]
                    .concat()
            }
            "Done + Verified" => {
                let runs = self.state.ledger.passes().map(|(run, is_fresh)| {
                    let age = if is_fresh { "" } else { "; code has changed since" };
                    format!("- `{}`: {} at {}{age}", run.command, run.proof, iso_time(run.origin.at))
                });
                [self.carried(name), runs.collect(), vec![gap("finished work, each item with its evidence")]]
                    .concat()
            }
            "NOT verified / gaps" => vec![gap("what was done but not checked, or none")],
            "Open items" => self
                .state
                .tasks
                .open()
                .map(|task| format!("- {task} ({})", task.status.label()))
                .chain([gap("anything else that is open, or none")])
                .collect(),
            "Decisions summary" => vec![gap("one line each, with the reasons in decisions.md, or none")],
            "Do-not-repeat summary" => {
                vec![gap("one line for each dead end, with the detail in trials.md, or none")]
            }
            "Detail files" => vec![
                "state.md (git state and tasks), decisions.md, trials.md and knowledge.md, in this folder."
                    .to_owned(),
            ],
            "Predecessor" => vec![
                self.predecessor
                    .as_ref()
                    .map_or_else(|| "none".to_owned(), |it| it.path.display().to_string()),
            ],
            _ => {
                let git = self
                    .git
                    .iter()
                    .map(|git| format!("- [ ] `git status` and `git log -1` agree with: {}", git.summary()));
                git.chain([gap("a command or two that prove the state described above")]).collect()
            }
        };
        lines.join("\n")
    }

    /// The predecessor's lines under this heading, each tagged with the file that first held it.
    fn carried(&self, name: &str) -> Vec<String> {
        let Some(earlier) = &self.predecessor else { return Vec::new() };
        let tag = format!("(carried from {})", earlier.link());
        let is_content = |line: &&str| {
            !line.contains(GAP) && !line.trim_matches(['-', ' ', '.']).eq_ignore_ascii_case("none")
        };
        let tagged = |line: &str| match line.strip_suffix('|') {
            _ if line.contains("(carried from ") || line.chars().all(|c| "|-: `".contains(c)) => {
                line.to_owned()
            }
            Some(row) => format!("{row}{tag} |"),
            None => format!("{line} {tag}"),
        };
        format::section(&earlier.text, name).filter(is_content).map(tagged).collect()
    }
}

/// Lists a finished handover in the index, once. Without `outcome`, the first line of its Situation stands in.
pub fn index(shelf: &Shelf, handover: &Handover, outcome: Option<&str>, subsystems: &str) -> Result<()> {
    let field = |text: &str| excerpt(text, 120).replace('·', "-");
    let outcome = outcome.or_else(|| format::section(&handover.text, "Situation").next()).unwrap_or_default();
    let link = handover.link();
    let date = link.split('/').next().unwrap_or_default();
    let row = format!(
        "- {date} · {} · seq {} · {} · [{}] · [main]({link})",
        handover.session(),
        handover.number,
        field(outcome),
        field(subsystems)
    );
    shelf.project.append_once(&Path::new(FOLDER).join("INDEX.md"), &row, &format!("({link})"))
}
