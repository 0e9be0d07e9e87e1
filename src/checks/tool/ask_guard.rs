//! ask-guard: work does not stall on a question, and does not run on unseen while one waits.

use anyhow::Result;
use serde_json::json;

use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::host::{Question, Sample, Tool, Trigger};
use crate::os::files;
use crate::settings::keys;
use crate::text::{counted, excerpt, iso_time, list};

const BLOCKING: &[(&str, &str)] = &[("ANTIHALL_NO_BLOCKING_QUESTIONS", "block")];

pub static CHECK: Check = Check {
    name: "ask-guard",
    purpose: "Has the agent decide instead of stopping to ask, and names the agents that work on meanwhile",
    triggers: &[Trigger::Ask],
    // Each of its two rules has a setting.
    switch: None,
    class: Class::Ordinary,
    fires: Example::of(&[Sample::Ask("Which colour?")]).with(BLOCKING),
    passes: Example::of(&[Sample::Ask("CREDENTIAL: API key?")]).with(BLOCKING),
    run,
};

const FACT: &str = "a question stops the work until the user is back.";
const DECIDE: &str =
    "take the recommended option, say which, and continue; list irreversible steps as awaiting approval.";
const MARKERS: &str = "to ask about a destructive step or a credential, start the question with `DESTRUCTIVE:` or \
                       `CREDENTIAL:`.";

fn run(ctx: &Context) -> Result<Verdict> {
    let Some(Tool::Ask(question)) = ctx.event.tool() else { return Ok(Verdict::Pass) };
    let mut notes = Vec::new();
    let decide = || {
        let is_child = ctx.devswarm_role() == Some(crate::devswarm::Role::Child);
        let ask_primary =
            " what you must ask, ask your Primary: `anti-hall devswarm send --to-primary --question`.";
        format!("{DECIDE}{}", if is_child { ask_primary } else { "" })
    };
    match (ctx.settings().get(&keys::NO_BLOCKING_QUESTIONS).as_str(), marker(question)) {
        ("block", None) => return Ok(Verdict::block(FACT, format!("{} {MARKERS}", decide()))),
        ("block", Some(marker)) => log_use(ctx, marker, question),
        ("advise", _) => notes.push(format!("{FACT} where you can, {}", decide())),
        _ => {}
    }
    if ctx.settings().get(&keys::QUESTION_AGENTS_NOTE) {
        notes.extend(agents_note(ctx));
    }
    Ok(if notes.is_empty() { Verdict::Pass } else { CHECK.advise(notes.join(" ")) })
}

/// Only the exact marker counts: what a question is really about cannot be told from its words.
fn marker(question: &Question) -> Option<&'static str> {
    let opens = |marker: &&str| {
        [&question.header, &question.text].iter().any(|it| it.trim_start().starts_with(marker))
    };
    ["DESTRUCTIVE:", "CREDENTIAL:"].into_iter().find(opens)
}

fn log_use(ctx: &Context, marker: &str, question: &Question) {
    let line = json!({
        "version": 1,
        "ts": iso_time(ctx.env.now),
        "session": ctx.event.session,
        "marker": marker.trim_end_matches(':'),
        "question": excerpt(&question.text, 200),
    });
    files::append_log(&ctx.env.data_dir().join("logs/ask-guard.ndjson"), &line.to_string()).ok();
}

fn agents_note(ctx: &Context) -> Option<String> {
    let names: Vec<_> = super::running_agents(ctx).iter().map(super::label).collect();
    let (count, listed) = (counted(names.len(), "agent"), list(&names, 5));
    (!names.is_empty()).then(|| {
        format!("{count} still running: {listed}. pause any that the answer could affect until it comes.")
    })
}
