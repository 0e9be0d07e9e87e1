//! ship-it-guard: risky code is changed to a plan.

use std::path::Path;

use anyhow::Result;

use super::targets;
use crate::allow::glob_matches;
use crate::checks::{Check, Class, Context, Example, Verdict, quoted};
use crate::host::{Sample, Trigger};
use crate::os::{files, paths};
use crate::plan::{self, Phase, Plan};
use crate::settings::keys;
use crate::text::{is_one_of, mend_line_ends};

const MIGRATION: Example =
    Example::of(&[Sample::Write { path: "db/migrations/4.sql", content: "drop table a;" }])
        .with(&[("ANTIHALL_SHIPIT_GATE", "on")]);

pub static CHECK: Check = Check {
    name: "ship-it-guard",
    purpose: "Asks for a PLAN.md before changes to migrations, authentication, cryptography or CI",
    triggers: &[Trigger::Edit, Trigger::Shell],
    switch: Some(&keys::SHIPIT_GATE.spec),
    class: Class::Ordinary,
    fires: MIGRATION,
    passes: MIGRATION.after("echo '# Plan' > PLAN.md"),
    run,
};

const RISKY_DIRECTORIES: &str = "migration migrations migrate auth authn authz security crypto";
const RISKY_STEMS: &str = "migration auth login session password credential token secret";
const EXEMPT_DIRECTORIES: &str = "doc docs test tests __tests__ spec testdata .anti-hall .claude .omc";
const CODE: &str = "c cc cjs cpp cs css dart ex exs go h hpp java js jsx kt lua m mjs php py rb rs scala sh sql svelte \
                    swift tf ts tsx vue zig";

fn run(ctx: &Context) -> Result<Verdict> {
    let targets = targets::written(ctx);
    if targets.is_empty() {
        return Ok(Verdict::Pass);
    }
    let root = paths::real(&ctx.project().root);
    // The directories above the project say nothing about its code.
    let relative = |path: &Path| Some(paths::real(path).strip_prefix(&root).ok()?.to_str()?.to_owned());
    let targets: Vec<_> =
        targets.iter().filter_map(|path| relative(path)).filter(|it| !is_exempt(it)).collect();
    let Some(plan) = plan::find(&root) else {
        return Ok(targets.iter().find(|path| is_risky(path)).map_or(Verdict::Pass, |path| {
            let fact = format!("{} is risky code, and the project has no plan.", quoted(path));
            Verdict::block(
                fact,
                "write PLAN.md in the project's root first: the steps, their files and how to undo them.",
            )
        }));
    };
    let plan = mend_line_ends(files::read_text(&plan).ok().flatten().unwrap_or_default());
    let listed: Vec<_> = Plan::parse(&plan).phases.iter().flat_map(Phase::files).collect();
    let is_unplanned = |path: &&String| {
        !listed.is_empty()
            && (is_one_of(extension(path), CODE) || is_risky(path))
            && !listed.iter().any(|entry| covers(entry, path))
            && ctx.state().is_news(&format!("unplanned {path}"))
    };
    Ok(targets.iter().find(is_unplanned).map_or(Verdict::Pass, |path| {
        CHECK.advise(format!("no phase of PLAN.md lists {}. update the plan.", quoted(path)))
    }))
}

fn extension(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// The directories of a path, and its file's name without the last extension.
fn parts(path: &str) -> (impl Iterator<Item = &str>, &str) {
    let (directories, name) = path.rsplit_once('/').unwrap_or(("", path));
    (directories.split('/'), name.rsplit_once('.').map_or(name, |(stem, _)| stem))
}

fn is_exempt(path: &str) -> bool {
    let lower = path.to_lowercase();
    let (mut directories, stem) = parts(&lower);
    is_one_of(extension(&lower), "md mdx txt rst adoc")
        || directories.any(|directory| is_one_of(directory, EXEMPT_DIRECTORIES))
        || stem.starts_with("test_")
        || is_one_of(stem.rsplit(['.', '_', '-']).next().unwrap_or(stem), "test tests spec")
        || parts(path).1.trim_end_matches('s').ends_with("Test")
}

fn is_risky(path: &str) -> bool {
    let lower = path.to_lowercase();
    let (mut directories, stem) = parts(&lower);
    let stem = stem.strip_suffix('s').unwrap_or(stem);
    lower.starts_with(".github/workflows/")
        || directories.any(|directory| is_one_of(directory, RISKY_DIRECTORIES))
        || RISKY_STEMS.split(' ').any(|ending| stem.ends_with(ending))
}

/// The lists are prose, so an entry may be the end of a path, a directory or a glob.
fn covers(entry: &str, path: &str) -> bool {
    let entry = entry.trim_matches('/');
    format!("/{path}/").contains(&format!("/{entry}/"))
        || entry.ends_with(&format!("/{path}"))
        || glob_matches(&format!("**/{entry}"), path)
}
