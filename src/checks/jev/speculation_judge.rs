//! speculation-judge: an invention with no hedge in it takes a reader to find.

use anyhow::Result;

use super::{TAIL_BYTES, last_prompt};
use crate::checks::{Check, Class, Context, Example, Terms, Verdict};
use crate::evidence::prose;
use crate::host::transcript::{self, Entry};
use crate::host::{Sample, Status, Tool, Trigger};
use crate::jev::Mode;
use crate::jev::integrations::SPECULATION;
use crate::jev::judge::Case;
use crate::settings::keys;

const INVENTION: Example =
    Example::of(&[Sample::Reply("The cache is the cause.")]).with(&[("ANTIHALL_SEMANTIC_JUDGE", "on")]);

pub static CHECK: Check = Check {
    name: "speculation-judge",
    purpose: "Has an Anthropic model send back a confident claim that the tool output does not support",
    triggers: &[Trigger::Stop],
    switch: Some(&keys::SEMANTIC_JUDGE.spec),
    class: Class::Ordinary,
    // A self-test has no key and no network, so this one finds its judgement in the cache.
    fires: INVENTION.after(
        r#"mkdir -p ~/.anti-hall/cache && echo '{"version":1,"at":0,"value":[["40336cf02dec66bd",
           [{"ruling":"the cache is the cause","confidence":1}]]]}' > ~/.anti-hall/cache/jev-answers.json"#,
    ),
    passes: INVENTION,
    run,
};

const BUDGET: u32 = 3;
/// More than can fit in what the judge is shown.
const LATEST_PIECES: usize = 100;

fn run(ctx: &Context) -> Result<Verdict> {
    let reply = ctx.reply();
    let block = |claim: &str| {
        let terms = Terms { signature: Some(reply.to_owned()), budget: Some(BUDGET), ..Terms::default() };
        let claim =
            if claim.is_empty() { "a claim in this reply".to_owned() } else { format!("\"{claim}\"") };
        let fact = format!("no recent tool output supports {claim}.");
        Verdict::block_on(terms, fact, "check it with a tool, or say plainly that it is unverified.")
    };
    let is_guarded = ctx.settings().get(&keys::SPECULATION_GUARD)
        && (ctx.jev().mode(&SPECULATION) == Mode::On || prose::guess(reply).is_some());
    if reply.trim().is_empty()
        || is_guarded
        || ctx.is_paused(&CHECK)
        || !ctx.would_be_heard(&CHECK, &block(""))
        || !ctx.state().is_news(&format!("judged {reply}"))
    {
        return Ok(Verdict::Pass);
    }
    let claim = ctx.without_lock(|| {
        let tail = |path| transcript::tail(ctx.event.host, path, TAIL_BYTES);
        let entries = ctx.event.transcript.as_deref().map(tail).unwrap_or_default();
        let mut evidence: Vec<_> = entries.iter().rev().filter_map(as_evidence).take(LATEST_PIECES).collect();
        evidence.reverse();
        ctx.jev().unsupported_claim(&Case { reply, request: last_prompt(&entries), evidence: &evidence })
    });
    Ok(claim.as_deref().map_or(Verdict::Pass, block))
}

fn as_evidence(entry: &Entry) -> Option<String> {
    Some(match entry {
        Entry::Call(call) => match &call.tool {
            Tool::Shell { command, .. } => format!("$ {command}"),
            Tool::Read(path) => format!("read {}", path.display()),
            Tool::Edit(edits) => edits
                .iter()
                .map(|edit| format!("edited {}", edit.path.display()))
                .collect::<Vec<_>>()
                .join("\n"),
            _ => return None,
        },
        Entry::Result(_, outcome) => match outcome.status {
            Status::Failed { exit_code } => format!("{}\n(exit code {exit_code})", outcome.output),
            _ => outcome.output.clone(),
        },
        _ => return None,
    })
}
