//! The record that is made before every compaction, in case no handover was.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::facts::task_table;
use super::shelf::FOLDER;
use super::{GitFacts, Shelf};
use crate::host::transcript::{self, Entry, Line};
use crate::host::{Event, Occasion};
use crate::os::{Env, files};
use crate::project::Project;
use crate::session::Tasks;
use crate::text::{excerpt, iso_time, redact};

const MESSAGES: usize = 10;
const MESSAGE_CHARS: usize = 4000;

pub fn write(shelf: &Shelf, event: &Event, tasks: &Tasks, env: &Env) -> Result<PathBuf> {
    let (trigger, instructions) = match &event.occasion {
        Occasion::BeforeCompaction { is_automatic: true, instructions } => ("auto", instructions.as_deref()),
        Occasion::BeforeCompaction { instructions, .. } => ("manual", instructions.as_deref()),
        _ => ("manual", None),
    };
    let number = shelf.snapshot().map_or(1, |(last, _)| last.saturating_add(1));
    let messages = last_messages(event)
        .into_iter()
        .zip(1..)
        .map(|(text, n): (_, u32)| format!("### {n}\n\n{}", fenced(&text)));
    let parts = [
        format!("# Snapshot before compaction — {} · {number}", shelf.stem),
        format!(
            "- time: {}\n- trigger: {trigger}\n- newest handover: {}\n- cwd: {}",
            iso_time(env.now),
            shelf.own().map_or_else(|| "none".to_owned(), |own| own.path.display().to_string()),
            excerpt(&event.cwd.to_string_lossy(), 1000),
        ),
        format!("## Git\n\n{}", GitFacts::describe(GitFacts::gather(&event.cwd, None, env).as_ref())),
        format!(
            "## Instructions for the compaction\n\n{}",
            instructions.filter(|it| !it.is_empty()).map_or_else(|| "None.".to_owned(), fenced)
        ),
        format!("## Task list snapshot\n\n{}", task_table(tasks)),
        "## The user's last messages, oldest first".to_owned(),
    ];
    hide_from_git(&shelf.project)?;
    let path = shelf.project.prepare(&shelf.folder().join(format!("PRECOMPACT-{number}.md")))?;
    files::replace(
        &path,
        (parts.into_iter().chain(messages).collect::<Vec<_>>().join("\n\n") + "\n").as_bytes(),
    )?;
    Ok(path)
}

/// A snapshot quotes the user unasked. A folder that we made ignores itself, but one that the user made does not.
fn hide_from_git(project: &Project) -> Result<()> {
    let own_rules = files::read_text(&project.create_dir()?.join(".gitignore")).unwrap_or_default();
    let rules = Path::new(FOLDER).join(".gitignore");
    if own_rules.is_some_and(|text| text.lines().any(|rule| rule == "*"))
        || project.dir().join(&rules).exists()
    {
        return Ok(());
    }
    files::replace(&project.prepare(&rules)?, b"/.gitignore\nPRECOMPACT-*.md\n")
}

fn last_messages(event: &Event) -> VecDeque<String> {
    let mut messages = VecDeque::new();
    let keep = |line: Line| {
        for entry in line.entries {
            if let Entry::Prompt(text) = entry
                && !text.starts_with("<command-name>/compact")
            {
                messages.drain(..messages.len().saturating_sub(MESSAGES - 1));
                messages.push_back(text);
            }
        }
    };
    // With no transcript to read, the rest of the snapshot is still worth having.
    let file = event.transcript.as_deref().and_then(|path| files::open_regular(path).ok());
    file.map(|file| transcript::read(event.host, file, keep));
    messages
}

/// The text word for word but for its secrets, in a fence that nothing in it can close.
fn fenced(text: &str) -> String {
    let clean = redact(text);
    let kept: String = clean.chars().take(MESSAGE_CHARS).collect();
    let longest_run = kept.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{kept}{}\n{fence}", if kept.len() < clean.len() { "\n[cut]" } else { "" })
}
