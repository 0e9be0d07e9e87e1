//! edit-guard: the main thread keeps its plan and notes, and hands every other file change to a subagent.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::delegation::{self, OTHERWISE};
use super::places::{Places, plainly_below};
use super::{command_guard, targets};
use crate::allow::{AllowFile, Kind, glob_matches};
use crate::checks::{ATTENDED, Check, Class, Context, Example, Verdict, quoted};
use crate::handover::Shelf;
use crate::host::{Sample, Trigger};
use crate::os::paths;
use crate::project::Project;
use crate::settings::keys;
use crate::text::{excerpt, is_one_of};

pub static CHECK: Check = Check {
    name: "edit-guard",
    purpose: "Has the main thread hand file changes to a subagent",
    triggers: &[Trigger::Edit, Trigger::Shell],
    switch: Some(&keys::EDIT_GUARD.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::Write { path: "src/app.py", content: "print(1)" }]).with(ATTENDED),
    passes: Example::of(&[Sample::Write { path: "PLAN.md", content: "# Plan" }]).with(ATTENDED),
    run,
};

const OWN_FILES: &str = "CLAUDE.md AGENTS.md GEMINI.md PLAN.md plan.md STATE.json";
const OWN_DIRECTORIES: &str = ".claude .omc .anti-hall";

enum Refusal {
    AllowFile,
    StrayHandover,
    Delegate,
}

fn run(ctx: &Context) -> Result<Verdict> {
    let targets = targets::written(ctx);
    if targets.is_empty() || !delegation::is_coordinator(ctx) {
        return Ok(Verdict::Pass);
    }
    let rules = Rules { ctx, places: Places::new(ctx) };
    let is_shell = ctx.event.command().is_some();
    let judged = targets.iter().filter(|path| !is_shell || rules.places.is_in_project(path));
    let mut can_spawn = None;
    let refused = judged.filter_map(|path| Some((path, rules.refusal(path)?))).find(|(_, refusal)| {
        !matches!(refusal, Refusal::Delegate) || *can_spawn.get_or_insert_with(|| delegation::can_spawn(ctx))
    });
    Ok(match refused {
        Some((path, refusal)) if command_guard::trusted_pattern(ctx).is_none() => {
            rules.explain(path, &refusal)
        }
        _ => Verdict::Pass,
    })
}

struct Rules<'c, 'e> {
    ctx: &'c Context<'e>,
    places: Places<'e>,
}

fn has_extension(path: &Path, extensions: &str) -> bool {
    path.extension().is_some_and(|it| is_one_of(&it.to_string_lossy().to_lowercase(), extensions))
}

impl Rules<'_, '_> {
    /// The first rule that matches decides.
    fn refusal(&self, path: &Path) -> Option<Refusal> {
        let ctx = self.ctx;
        let honours_project = ctx.settings().get(&keys::PROJECT_EDIT_ALLOW);
        let is_allow_file =
            |path: &Path| Path::new(&path.to_string_lossy().to_lowercase()).ends_with(Kind::Edits.file());
        if honours_project && (is_allow_file(path) || is_allow_file(&paths::real(path))) {
            return Some(Refusal::AllowFile);
        }
        let roots = self.places.projects.iter().chain([&ctx.event.cwd]);
        let relative: Vec<_> = roots.filter_map(|root| plainly_below(path, root)).collect();
        let is_in_project = self.places.is_in_project(path);
        // Outside the project, only the file itself can be told from the way to it.
        let is_plain = if is_in_project {
            self.places.projects.iter().any(|root| plainly_below(path, root).is_some())
        } else {
            path.parent().is_some_and(|parent| plainly_below(path, parent).is_some())
        };
        if is_plain
            && (relative.iter().any(|relative| is_own(relative))
                || self.is_clients(path)
                || self.is_allowed_by_user(path, &relative)
                || honours_project && self.is_allowed_by_project(path))
        {
            return None;
        }
        if is_in_project && is_plain && is_handover(path, &relative) {
            return (!path.exists()).then_some(Refusal::StrayHandover);
        }
        let is_draft = ctx.event.is_planning && is_plain && has_extension(path, "md mdx txt rst");
        (!is_draft).then_some(Refusal::Delegate)
    }

    /// The client's memory, plans and scratchpad.
    fn is_clients(&self, path: &Path) -> bool {
        // Resolving links takes a system call for each directory, so the path's names are looked at first.
        let below = |name: &str| {
            path.iter()
                .any(|part| part == name)
                .then(|| plainly_below(path, &self.ctx.env.claude_dir().join(name)))?
        };
        below("projects").is_some_and(|relative| glob_matches("*/memory/**", relative))
            || has_extension(path, "md") && below("plans").is_some()
            || self.places.is_in_scratchpad(path)
    }

    fn is_allowed_by_user(&self, path: &Path, relative: &[&str]) -> bool {
        let whole =
            [path.file_name(), Some(path.as_os_str())].into_iter().flatten().filter_map(|it| it.to_str());
        let names: Vec<_> = whole.chain(relative.iter().copied()).collect();
        let globs = self.ctx.settings().get(&keys::EDIT_GUARD_ALLOW);
        globs
            .iter()
            .flat_map(|entry| entry.split(':'))
            .any(|glob| names.iter().any(|name| glob_matches(glob, name)))
    }

    fn is_allowed_by_project(&self, path: &Path) -> bool {
        self.places.projects.iter().any(|root| {
            let file = || AllowFile::trusted(self.ctx.env, root, Kind::Edits);
            plainly_below(path, root)
                .is_some_and(|it| file().is_some_and(|file| file.pattern_for(it).is_some()))
        })
    }

    fn handover_directory(&self) -> PathBuf {
        let project = Project { root: self.places.projects[0].clone() };
        project.dir().join(Shelf::new(project, self.ctx.event.session.as_deref(), self.ctx.env.now).folder())
    }

    fn explain(&self, path: &Path, refusal: &Refusal) -> Verdict {
        let shown =
            |path: &Path| path.strip_prefix(&self.ctx.event.cwd).unwrap_or(path).display().to_string();
        let name = quoted(&shown(path));
        match refusal {
            Refusal::AllowFile => Verdict::block(
                format!(
                    "{name} decides what the main thread may edit, so the main thread may not change it."
                ),
                "show the user the change; they make it and run `anti-hall trust-edit-allow`.",
            ),
            Refusal::StrayHandover
                if let handovers = self.handover_directory()
                    && self.refusal(&handovers.join("HANDOVER.md")).is_none() =>
            {
                Verdict::block(
                    format!("{name} would be a new handover where the next session does not look."),
                    format!("write it in `{}/`.", excerpt(&shown(&handovers), 300)),
                )
            }
            _ if self.ctx.event.is_planning => Verdict::block(
                format!("{name} is not a document, and the session is in plan mode."),
                "put the change in the plan, and delegate it to a subagent once the plan is approved.",
            ),
            _ => Verdict::block(
                format!("{name} would be changed by the main thread, which delegates edits."),
                format!("delegate the change to {}; {OTHERWISE}", delegation::subagent(self.ctx, "sonnet")),
            ),
        }
    }
}

fn is_own(relative: &str) -> bool {
    is_one_of(relative, OWN_FILES)
        || is_one_of(relative.split('/').next().unwrap_or_default(), OWN_DIRECTORIES)
}

fn is_handover(path: &Path, relative: &[&str]) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    has_extension(path, "md")
        && (["handover", "handoff", "compact-prep"].iter().any(|mark| name.contains(mark))
            || name.ends_with("continue-here.md") && relative.iter().any(|it| !it.contains('/')))
}
