//! Whether a commit is fit to merge, by what it changes. This needs only a repository.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::globs::Globs;
use crate::devswarm::refuse;
use crate::git::{Change, Git};
use crate::text::excerpt;

pub struct Rules<'a> {
    pub base: &'a str,
    /// Without any, every file is allowed.
    pub allowed: &'a [String],
    /// Folders in which nothing may be deleted.
    pub watched: &'a [String],
}

#[derive(Debug, Serialize)]
pub struct Readiness {
    pub sha: String,
    /// The base is an ancestor.
    pub ff: Option<bool>,
    pub files: Files,
    pub gitlinks: usize,
    pub deletions_under: usize,
    pub outside_allowed: Vec<String>,
    pub verdict: &'static str,
    pub reasons: Vec<&'static str>,
}

#[derive(Debug, Serialize)]
pub struct Files {
    pub count: usize,
    pub list: Vec<String>,
}

pub fn check(git: &Git, revision: &str, rules: &Rules) -> Result<Readiness> {
    let allowed = Globs::new(rules.allowed)?;
    let Some(sha) = git.commit(revision) else {
        refuse!(
            "unknown-commit",
            "{:?} is no commit here; if it was only pushed, add --fetch",
            excerpt(revision, 80)
        );
    };
    let ff = git.is_ancestor(rules.base, &sha);
    let changes = git
        .merge_base(rules.base, &sha)
        .map(|fork| git.changed_paths(&fork, &sha))
        .transpose()?
        .unwrap_or_default();

    let is_watched = |it: &Change| {
        rules.watched.iter().any(|dir| Path::new(".").join(&it.path).starts_with(Path::new(".").join(dir)))
    };
    let gitlinks = changes.iter().filter(|it| it.is_gitlink).count();
    let deletions_under = changes.iter().filter(|it| it.is_deleted && is_watched(it)).count();
    let list: Vec<_> = changes.into_iter().map(|it| it.path).collect();
    let outside_allowed: Vec<_> =
        list.iter().filter(|path| !rules.allowed.is_empty() && !allowed.covers(path)).cloned().collect();
    let all = [
        (ff == Some(false), "not-ff", "block"),
        (gitlinks > 0, "gitlinks-changed", "block"),
        (deletions_under > 0, "deletions-under-watched-dirs", "block"),
        (ff.is_none(), "ff-unknown", "review"),
        (!outside_allowed.is_empty(), "files-outside-allowed", "review"),
    ];
    let (reasons, verdicts): (_, Vec<_>) =
        all.into_iter().filter(|it| it.0).map(|(_, reason, verdict)| (reason, verdict)).unzip();
    let (files, verdict) = (Files { count: list.len(), list }, verdicts.first().copied().unwrap_or("ok"));
    Ok(Readiness { sha, ff, files, gitlinks, deletions_under, outside_allowed, verdict, reasons })
}
