//! Playing a command's steps, and collecting what they would lose.

mod git;
mod removal;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::git_steps::GitStep;
use super::loss::{self, Cause, Loss, NAMED};
use super::refs::Refs;
use super::steps::Step;
use super::timeline::Timeline;
use super::tree::Tree;
use crate::checks::safety::git_stash_guard;
use crate::checks::{Context, Verdict};
use crate::git::Repo;
use crate::os::paths;

pub struct World<'a, 'e> {
    ctx: &'a Context<'e>,
    cwd: PathBuf,
    home: PathBuf,
    project: PathBuf,
    /// The paths that the command names outright.
    named: HashSet<PathBuf>,
    timeline: Timeline<'a>,
    /// The number of the step that is being played.
    now: usize,
    /// By the top of the working tree.
    trees: HashMap<PathBuf, Tree>,
    /// Harmless steps wait here, so that git is asked about a tree only once something in it is at stake.
    waiting: Vec<(usize, Repo, &'a GitStep<'a>)>,
    refs: Vec<(Repo, Refs)>,
    /// Whether a step has discarded anything from a working tree.
    has_discarded: bool,
    surroundings: Option<removal::Surroundings>,
    losses: Vec<Loss>,
}

impl<'a, 'e> World<'a, 'e> {
    pub fn new(ctx: &'a Context<'e>, named: HashSet<PathBuf>) -> Self {
        Self {
            ctx,
            cwd: paths::real(&ctx.event.cwd),
            home: paths::real(&ctx.env.home),
            project: paths::real(&ctx.project().root),
            named,
            timeline: Timeline::default(),
            now: 0,
            trees: HashMap::new(),
            waiting: Vec::new(),
            refs: Vec::new(),
            has_discarded: false,
            surroundings: None,
            losses: Vec::new(),
        }
    }

    pub fn play(mut self, steps: &'a [Step<'a>]) -> Result<Verdict> {
        self.timeline = Timeline::of(steps);
        for (now, step) in steps.iter().enumerate() {
            self.now = now;
            match step {
                Step::Remove { targets, recursive } => {
                    targets.iter().try_for_each(|target| self.remove_target(target, *recursive))?;
                }
                // What is moved is lost if a later step removes it from its new place.
                Step::Copy { pairs, moves: true, .. } => {
                    pairs.iter().try_for_each(|(from, _)| self.remove(from, true))?;
                }
                Step::Copy { .. } => {}
                Step::Clobber(_) if self.has_enough() => {}
                // Without an answer it is taken for an edit, as most overwrites are.
                Step::Clobber(clobber) => drop(self.clobber(clobber)),
                Step::Git(step) => self.git_step(step)?,
            }
        }
        for (repo, refs) in &self.refs {
            self.losses.extend(refs.losses(&repo.git(self.ctx.env), !self.has_discarded)?);
        }
        Ok(loss::verdict(&self.losses, || self.saving()))
    }

    fn saving(&self) -> loss::Saving {
        let repo = Repo::around(&self.cwd);
        if repo.as_ref().is_some_and(Repo::is_mid_operation) {
            loss::Saving::Copy
        } else if git_stash_guard::is_armed(self.ctx, repo) {
            loss::Saving::Commit
        } else {
            loss::Saving::Stash
        }
    }

    /// Whether there is already more than a message can name.
    fn has_enough(&self) -> bool {
        self.losses.len() > NAMED
    }

    fn lose(&mut self, path: &Path, cause: Cause) {
        let shown = match (path.strip_prefix(&self.cwd), path.strip_prefix(&self.home)) {
            (Ok(below), _) if below != Path::new("") => below.to_owned(),
            (_, Ok(below)) => Path::new("~").join(below),
            _ => path.to_owned(),
        };
        let loss = Loss { name: shown.to_string_lossy().into_owned(), cause };
        if !self.losses.contains(&loss) {
            self.losses.push(loss);
        }
    }
}
