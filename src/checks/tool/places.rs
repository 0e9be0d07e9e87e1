//! The places that the delegation guards treat specially: the project, temp and the scratchpad.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::checks::Context;
use crate::git::Repo;
use crate::host::Event;
use crate::os::{Env, paths};

pub struct Places<'a> {
    event: &'a Event,
    env: &'a Env,
    /// The roots of the project that the agent is in, and of the one that the session started in.
    pub projects: Vec<PathBuf>,
}

impl<'a> Places<'a> {
    pub fn new(ctx: &Context<'a>) -> Self {
        let root = ctx.project().root;
        let projects = match ctx.event.host.started_in(ctx.env) {
            Some(started) if started == root => vec![root],
            Some(started) if Repo::at(&root).is_some() => vec![root, started.to_owned()],
            // A `cd` to a directory without a repository does not make a project of it.
            Some(started) => vec![started.to_owned()],
            None => vec![root],
        };
        Self { event: ctx.event, env: ctx.env, projects }
    }

    pub fn is_in_project(&self, path: &Path) -> bool {
        let is_linked_in = || {
            let real = paths::real(path);
            self.projects.iter().any(|root| real.starts_with(paths::real(root)))
        };
        (self.projects.iter().any(|root| path.starts_with(root)) || is_linked_in()) && !self.is_temp(path)
    }

    /// A project or a home that lies in temp is not temp.
    pub fn is_temp(&self, path: &Path) -> bool {
        let env = self.env;
        let (real, temp) = (paths::real(path), paths::real(env.temp_dir()));
        let claims = |owner: &PathBuf| {
            let owner = paths::real(owner);
            real.starts_with(&owner) && !(temp.starts_with(&owner) && real.starts_with(&temp))
        };
        (env.is_temp(&real) || real.starts_with(&temp))
            && !self.projects.iter().chain([&env.home]).any(claims)
    }

    /// Whether `path` is a plain file of the directory that Claude Code gives this session for scratch work.
    pub fn is_in_scratchpad(&self, path: &Path) -> bool {
        let event = self.event;
        let project = event.transcript.as_deref().and_then(|transcript| transcript.parent()?.file_name());
        let Some((project, session)) = project.zip(event.session.as_deref()) else { return false };
        if !path.iter().any(|part| part == "scratchpad") {
            return false;
        }
        let user = format!("claude-{}", rustix::process::getuid().as_raw());
        [self.env.temp_dir(), "/tmp".as_ref(), "/private/tmp".as_ref()].iter().any(|temp| {
            plainly_below(path, &temp.join(&user).join(project).join(session).join("scratchpad")).is_some()
        })
    }
}

/// `path` from `base`, unless a symlink below `base` or a second hard link could make it another file too.
/// `base` itself may be reached through symlinks, as everything in macOS's `/tmp` is.
pub fn plainly_below<'p>(path: &'p Path, base: &Path) -> Option<&'p str> {
    let relative = path.strip_prefix(base).ok().or_else(|| {
        let base = paths::real(base);
        paths::real(path).starts_with(&base).then_some(())?;
        path.strip_prefix(path.ancestors().filter(|dir| paths::real(dir) == base).last()?).ok()
    })?;
    let is_linked = path.ancestors().take(relative.components().count()).any(|step| {
        fs::symlink_metadata(step).is_ok_and(|meta| meta.is_symlink() || meta.is_file() && meta.nlink() > 1)
    });
    relative.to_str().filter(|_| !is_linked)
}
