//! From the checks' findings to one reply and the lines of the decision log.

use super::Finding;
use super::log::{self, Action};
use crate::checks::{Block, Check, Context, Verdict};
use crate::host::{Host, Occasion, Reply, Response};
use crate::text::excerpt;

/// Past 10,000, both clients cut a hook's context.
const CONTEXT_BYTES: usize = 9500;

/// A block as the agent reads it.
pub fn block_message(check: &Check, block: &Block, host: Host) -> String {
    let Block { fact, remedy, .. } = block;
    let name = check.name;
    let skip = match host {
        Host::Claude => format!("only if the user asks: `anti-hall skip {name}`"),
        // Codex's sandbox cannot write our home.
        Host::Codex => {
            format!("the user can pause this check in their own terminal: `anti-hall skip {name}`")
        }
    };
    format!("{name}: {fact}\n{remedy} ({skip})")
}

fn append(part: &mut Option<String>, text: &str) {
    match part {
        Some(earlier) => earlier.extend(["\n", text]),
        None => *part = Some(text.to_owned()),
    }
}

pub fn respond(ctx: &Context, findings: &[Finding]) -> Response {
    let is_stop = matches!(ctx.event.occasion, Occasion::Stop(_));
    let is_refused =
        !is_stop && findings.iter().any(|it| !it.is_skipped && matches!(it.verdict, Ok(Verdict::Block(_))));
    let mut reply = Reply::default();
    let mut failure = None;
    for finding in findings {
        let name = finding.check.name;
        let (action, text) = match &finding.verdict {
            Ok(Verdict::Block(block)) if finding.is_skipped => (Action::Skipped, block.fact.clone()),
            Ok(Verdict::Block(block)) => {
                (Action::Blocked, block_message(finding.check, block, ctx.event.host))
            }
            Ok(Verdict::Advise(text) | Verdict::Tell(text)) if finding.is_skipped => {
                (Action::Skipped, text.clone())
            }
            Err(error) => (Action::Failed, excerpt(&format!("{name}: {error:#}"), 300)),
            Ok(Verdict::Advise(text)) if !is_refused => (Action::Advised, text.clone()),
            Ok(Verdict::Tell(text)) if !is_refused => (Action::Told, format!("anti-hall: {text}")),
            Ok(_) => continue,
        };
        match action {
            Action::Blocked => append(&mut reply.block, &text),
            Action::Advised if reply.context.as_ref().map_or(0, String::len) + text.len() > CONTEXT_BYTES => {
                continue;
            }
            Action::Advised => append(&mut reply.context, &text),
            Action::Told => append(&mut reply.notice, &text),
            Action::Failed => failure = Some(text.clone()),
            Action::Skipped => {}
        }
        log::record(ctx, finding, action, &text);
    }
    match (failure, reply.encode(ctx.event)) {
        (Some(line), response) if response == Response::default() => Response::failure(&line),
        (_, response) => response,
    }
}
