//! A session's progress and history files, in the project's `.anti-hall/`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::os::{HOUR, Millis, files};
use crate::project::Project;
use crate::session::file_stem;
use crate::text::iso_time;

const IDLE_MS: Millis = 6 * HOUR;

#[derive(Clone, Copy)]
pub enum Book {
    /// The agent rewrites it: done, in progress, next.
    Progress,
    /// Only ever appended to.
    History,
}

/// The two files of one session. They keep the date on which it started.
pub struct Trail<'a> {
    project: &'a Project,
    date: String,
    stem: String,
}

impl Book {
    fn name(self) -> &'static str {
        match self {
            Self::Progress => "progress",
            Self::History => "history",
        }
    }
}

fn utc_date(time: Millis) -> String {
    iso_time(time).chars().take_while(|&c| c != 'T').collect()
}

impl<'a> Trail<'a> {
    /// A file that the agent has already filed under today is kept to.
    pub fn new(project: &'a Project, session: &str, started: Millis, now: Millis) -> Self {
        let on = |time| Self { project, date: utc_date(time), stem: file_stem(session) };
        Some(on(now)).filter(|today| today.path(Book::Progress).exists()).unwrap_or_else(|| on(started))
    }

    fn link(&self) -> String {
        format!("{}/{}.md", self.date, self.stem)
    }

    pub fn path(&self, book: Book) -> PathBuf {
        self.project.dir().join(book.name()).join(self.link())
    }

    /// Lists the file in its book's index, if it exists and is not listed yet.
    pub fn index(&self, book: Book) -> Result<()> {
        if !self.path(book).is_file() {
            return Ok(());
        }
        let line = format!("- {} · {} · [{}]({})", self.date, self.stem, book.name(), self.link());
        self.project.append_once(
            &Path::new(book.name()).join("INDEX.md"),
            &line,
            &format!("({})", self.link()),
        )
    }

    pub fn add_to_history(&self, text: &str) -> Result<()> {
        self.project.append(&Path::new(Book::History.name()).join(self.link()), text)?;
        self.index(Book::History)
    }
}

/// Moves the progress files of earlier days into their history files, and returns how many.
pub fn prune(project: &Project, now: Millis) -> Result<usize> {
    let mut pruned = 0;
    for path in files::matching(&project.dir(), "progress/????-??-??/*.md") {
        let name = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let day = path.parent().unwrap_or(&path);
        let trail = Trail { project, date: name(day), stem: name(&path) };
        let is_idle = files::modified(&path).is_some_and(|modified| now - modified >= IDLE_MS);
        // Only a file that is really ours is removed, and never one that a link points to.
        let is_ours = || {
            path.canonicalize().ok()
                == project
                    .root
                    .canonicalize()
                    .ok()
                    .zip(path.strip_prefix(&project.root).ok())
                    .map(|(root, rest)| root.join(rest))
        };
        if trail.date < utc_date(now)
            && is_idle
            && is_ours()
            && let Ok(Some(text)) = files::read_text(&path)
        {
            let quoted = text.lines().flat_map(|line| ["\n> ", line]).collect::<String>();
            trail.add_to_history(&format!("\n## Archived progress (pruned {})\n{quoted}", iso_time(now)))?;
            fs::File::open(trail.path(Book::History))?.sync_all()?;
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
            fs::remove_dir(day).ok();
            pruned += 1;
        }
    }
    Ok(pruned)
}
