//! From the checks' findings to one reply and the lines of the decision log.

use super::log::{self, Action};
use super::{Fate, Finding};
use crate::checks::{Block, Check, Context, Verdict};
use crate::host::{Host, Reply, Response};
use crate::settings::keys;
use crate::text::excerpt;

/// Past 10,000, both clients cut a hook's context.
const CONTEXT_BYTES: usize = 9500;

/// How to quiet a check, for when the user wants that.
fn way_out(command: &str, host: Host) -> String {
    match host {
        Host::Claude => format!("only if the user asks: `anti-hall {command}`"),
        // Codex's sandbox cannot write our home.
        Host::Codex => format!("the user can quiet this in their own terminal: `anti-hall {command}`"),
    }
}

/// A block as the agent reads it.
pub fn block_message(ctx: &Context, check: &Check, block: &Block) -> String {
    let Block { fact, remedy, terms } = block;
    let name = check.name;
    let command = if terms.is_ackable && ctx.settings().get(&keys::STOP_ACK) {
        format!("ack {name} {:012x}", block.signature(check))
    } else {
        format!("skip {name}")
    };
    format!("{name}: {fact}\n{remedy} ({})", way_out(&command, ctx.event.host))
}

fn append(part: &mut Option<String>, text: &str) {
    match part {
        Some(earlier) => earlier.extend(["\n", text]),
        None => *part = Some(text.to_owned()),
    }
}

/// What a finding comes to, and its text. A refused call says nothing but why.
fn wording(ctx: &Context, finding: &Finding, is_refused: bool) -> Option<(Action, String)> {
    let for_user = |text: &str| format!("anti-hall: {text}");
    Some(match (&finding.verdict, finding.fate) {
        (Err(error), _) => (Action::Failed, excerpt(&format!("{}: {error:#}", finding.check.name), 300)),
        (Ok(Verdict::Advise(text)), Fate::Held) => (Action::Deferred, text.clone()),
        (Ok(Verdict::Pass), _) | (_, Fate::Held) => return None,
        (Ok(Verdict::Block(block)), Fate::Heard) => {
            (Action::Blocked, block_message(ctx, finding.check, block))
        }
        (Ok(Verdict::Block(block)), Fate::Ignored) => {
            (Action::Ignored, block.terms.if_ignored.as_deref().map(for_user).unwrap_or_default())
        }
        (
            Ok(Verdict::Block(Block { fact: text, .. }) | Verdict::Advise(text) | Verdict::Tell(text)),
            Fate::Skipped,
        ) => (Action::Skipped, text.clone()),
        (Ok(Verdict::Record(text)), _) => (Action::Recorded, text.clone()),
        _ if is_refused => return None,
        (Ok(Verdict::Advise(text)), _) => (Action::Advised, text.clone()),
        (Ok(Verdict::Tell(text)), _) => (Action::Told, for_user(text)),
    })
}

pub fn respond(ctx: &Context, findings: &[Finding]) -> Response {
    let is_stop = ctx.event.stop().is_some();
    let is_block = |it: &Finding| it.fate == Fate::Heard && matches!(it.verdict, Ok(Verdict::Block(_)));
    let is_refused = !is_stop && findings.iter().any(is_block);
    let mut reply = Reply::default();
    let mut failure = None;
    for finding in findings {
        let Some((action, text)) = wording(ctx, finding, is_refused) else { continue };
        match action {
            Action::Blocked => append(&mut reply.block, &text),
            Action::Advised if is_stop => append(&mut reply.block, &text),
            Action::Advised if reply.context.as_ref().map_or(0, String::len) + text.len() > CONTEXT_BYTES => {
                continue;
            }
            Action::Advised => append(&mut reply.context, &text),
            Action::Told | Action::Ignored if !text.is_empty() => append(&mut reply.notice, &text),
            Action::Failed => failure = Some(text.clone()),
            _ => {}
        }
        log::record(ctx, finding, action, &text);
    }
    match (failure, reply.encode(ctx.event)) {
        (Some(line), response) if response == Response::default() => Response::failure(&line),
        (_, response) => response,
    }
}
