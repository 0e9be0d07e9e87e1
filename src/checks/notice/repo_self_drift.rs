//! repo-self-drift: anti-hall's own docs make claims too.

use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, NaiveDate};

use crate::cache;
use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::host::{Sample, Trigger};
use crate::os::{Env, files};
use crate::settings::keys;

const DOCUMENTS: &str = "README.md AGENTS.md llms.txt";
const GUIDANCE_PAGE: &str = "docs/checks/repo-self-drift.md";
const GUIDANCE_MARK: &str = "The model guidance dates from ";
const GUIDANCE_DAYS: i64 = 60;

pub static CHECK: Check = Check {
    name: "repo-self-drift",
    purpose: "Says when the docs in anti-hall's own checkout have a wrong count or old model guidance",
    triggers: &[Trigger::SessionStart],
    switch: Some(&keys::REPO_SELF_DRIFT.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::SessionStart]).after(
        r#"mkdir -p docs/checks && echo 'name = "anti-hall"' > Cargo.toml && echo 'It has 3 skills.' > README.md"#,
    ),
    passes: Example::of(&[Sample::SessionStart]).after("echo 'It has 3 skills.' > README.md"),
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    let project = ctx.project();
    let root = &project.root;
    if !root.join("docs/checks").is_dir() || !project.is_anti_hall() {
        return Ok(Verdict::Pass);
    }
    let mut findings = wrong_counts(root);
    findings.extend(old_guidance(ctx.env, root));
    findings.retain(|finding| cache::is_news(ctx.env, finding));
    if findings.is_empty() {
        return Ok(Verdict::Pass);
    }
    Ok(CHECK.advise(format!("{}. tell the user, and offer to fix it.", findings.join("; "))))
}

fn read(root: &Path, name: &str) -> String {
    String::from_utf8_lossy(&files::read_tail(&root.join(name), 1 << 20).unwrap_or_default()).into_owned()
}

/// The checkout is counted, since the running binary may be of another commit.
fn wrong_counts(root: &Path) -> Vec<String> {
    let pages = files::matching(root, "docs/checks/*.md");
    let checks = pages.iter().filter(|page| !page.ends_with("README.md")).count();
    let skills = files::matching(root, "skills/*/SKILL.md").len();
    let mut findings = Vec::new();
    for name in DOCUMENTS.split(' ') {
        let text = read(root, name);
        for (noun, actual) in [("checks", checks), ("skills", skills)] {
            // A page that has the total right may well count a few of them elsewhere.
            let stated = stated_counts(&text, noun);
            if let Some(largest) = stated.iter().max().filter(|_| !stated.contains(&actual)) {
                findings.push(format!("{name} says {largest} {noun}, and there are {actual}"));
            }
        }
    }
    findings
}

/// The numbers that stand right before `noun`.
fn stated_counts(text: &str, noun: &str) -> Vec<usize> {
    let number_before = |at: usize| {
        let word = text[..at].split_whitespace().next_back()?;
        word.trim_matches(['*', '(', '[']).parse().ok()
    };
    memchr::memmem::find_iter(text.as_bytes(), noun).filter_map(number_before).collect()
}

fn old_guidance(env: &Env, root: &Path) -> Option<String> {
    let page = read(root, GUIDANCE_PAGE);
    let date: NaiveDate = page.split_once(GUIDANCE_MARK)?.1.get(..10)?.parse().ok()?;
    let age = DateTime::from_timestamp_millis(env.now)?.date_naive() - date;
    (age.num_days() > GUIDANCE_DAYS).then(|| {
        format!("the model guidance dates from {date}, over {GUIDANCE_DAYS} days ago (see {GUIDANCE_PAGE})")
    })
}
