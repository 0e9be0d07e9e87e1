//! The parts of a handover or a snapshot that take no judgement.

use std::path::Path;
use std::time::{Duration, Instant};

use crate::git::{Git, Repo};
use crate::os::{Env, Millis};
use crate::session::Tasks;
use crate::text::excerpt;

/// A session must not wait longer for facts that it can get for itself.
const PATIENCE: Duration = Duration::from_secs(3);
const MOST_FILES: usize = 50;

pub struct GitFacts {
    pub head: String,
    branch: String,
    /// `None` where git gave no answer.
    dirty: Option<Vec<String>>,
    pub commits_since: Option<usize>,
}

impl GitFacts {
    /// `None` outside a repository. With `since`, the commits made after it are counted.
    pub fn gather(dir: &Path, since: Option<Millis>, env: &Env) -> Option<Self> {
        let repo = Repo::around(dir)?;
        let mut env = env.clone();
        env.deadline = Some(Instant::now() + env.patience(PATIENCE));
        let git = Git::of(&env, &repo);
        let head = git.head_commit().ok().flatten();
        let changed =
            |it: crate::git::StatusEntry| format!("{}{} {}", it.index, it.tree, excerpt(&it.path, 200));
        Some(Self {
            commits_since: since.zip(head.as_ref()).and_then(|(since, (_, made))| {
                if *made <= since { Some(0) } else { Some(git.commits_since(since + 1000).ok()?.len()) }
            }),
            head: head.map_or_else(|| "no commit".to_owned(), |(id, _)| id.chars().take(12).collect()),
            branch: git
                .current_branch()
                .ok()
                .flatten()
                .map_or_else(|| "(detached)".to_owned(), |name| excerpt(&name, 100)),
            dirty: git.status(&[], &[]).ok().map(|entries| entries.into_iter().map(changed).collect()),
        })
    }

    pub fn summary(&self) -> String {
        let dirty = self
            .dirty
            .as_ref()
            .map_or_else(|| "changes unknown".to_owned(), |it| crate::text::counted(it.len(), "dirty file"));
        format!("branch {}, HEAD {}, {dirty}", self.branch, self.head)
    }

    /// In Markdown, with the dirty files.
    pub(super) fn describe(facts: Option<&Self>) -> String {
        let Some(facts) = facts else { return "Not a git repository.".to_owned() };
        let files = facts
            .dirty
            .iter()
            .flatten()
            .take(MOST_FILES)
            .flat_map(|file| ["\n    ", file])
            .collect::<String>();
        format!("{}\n{files}", facts.summary()).trim_end().to_owned()
    }
}

/// Text as one cell of a Markdown table.
pub(super) fn cell(text: &str) -> String {
    text.replace('|', "\\|")
}

pub(super) fn task_table(tasks: &Tasks) -> String {
    if tasks.all().is_empty() {
        return "No tasks.".to_owned();
    }
    let rows = tasks.all().iter().map(|task| {
        let cells = [
            &task.id,
            &task.subject,
            task.status.label(),
            &format!("P{}", task.priority),
            &task.blocked_by.join(", "),
        ];
        ["\n| ", &cells.map(cell).join(" | "), " |"].concat()
    });
    format!(
        "| id | subject | status | priority | blocked-by |\n|---|---|---|---|---|{}",
        rows.collect::<String>()
    )
}
