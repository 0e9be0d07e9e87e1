//! The project that doctor was called in.

use std::path::Path;

use anyhow::Result;

use super::Level::Warn;
use super::{Finding, Patient, Repair};
use crate::allow;
use crate::checks::safety::HANDOVER_PATHSPECS;
use crate::checks::tool::gitignore_hint;
use crate::git::Repo;
use crate::install::Plan;
use crate::os::{Env, files};
use crate::project::Project;
use crate::settings::Settings;
use crate::text::{excerpt, iso_time, list};

/// Where agents leave handovers that no later session looks for.
const STRAYS: &str = "HANDOVER.md HANDOVER-*.md CONTINUE-HERE.md .anti-hall/HANDOVER*.md \
                      .anti-hall/handovers/HANDOVER*.md .anti-hall/handovers/*/HANDOVER*.md";

pub fn examine(patient: &Patient, _: &Settings) -> Vec<Finding> {
    let (env, project) = (patient.env, Project::around(&patient.cwd, patient.env));
    let mut findings = Vec::new();
    if gitignore_hint::is_exposed(env, &project).unwrap_or(false) {
        let text = "git does not ignore it, so session notes could be committed; add it to .gitignore";
        findings.push(Warn.of(".anti-hall/", text).mended_by(Some(Repair::Ignore)));
    }
    findings.extend(allow::problems(env, &project.root).into_iter().map(|text| Warn.of("allow files", text)));
    findings.extend(tracked_handovers(env, &project.root));
    for path in STRAYS.split_ascii_whitespace().flat_map(|pattern| files::matching(&project.root, pattern)) {
        let name = excerpt(&path.strip_prefix(&project.root).unwrap_or(&path).to_string_lossy(), 120);
        let day = &iso_time(files::modified(&path).unwrap_or(env.now))[..10];
        let text =
            format!("no session will find {name}; move it to .anti-hall/handovers/{day}/SESSION/HANDOVER.md");
        findings.push(Warn.of("handovers", text));
    }
    findings
}

pub fn ignore_our_folder(Patient { env, cwd, .. }: &Patient) -> Result<()> {
    let (project, mut plan) = (Project::around(cwd, env), Plan::default());
    // To git a link is no directory.
    plan.exclude(env, &project.root, if project.dir().is_symlink() { ".anti-hall" } else { ".anti-hall/" })?;
    plan.apply(env)
}

fn tracked_handovers(env: &Env, root: &Path) -> Option<Finding> {
    let tracked = Repo::at(root)?.git(env).tracked(&HANDOVER_PATHSPECS).ok()?;
    let names: Vec<_> = tracked.iter().map(|name| excerpt(name, 120)).collect();
    let text =
        format!("git tracks {}; `git rm --cached` takes a file out and keeps it on disk", list(&names, 5));
    (!names.is_empty()).then(|| Warn.of("handovers", text))
}
