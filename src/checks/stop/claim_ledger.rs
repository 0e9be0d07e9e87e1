//! claim-ledger: figures and commit ids that appear nowhere else in the session are written down, never blocked.

use std::path::Path;

use anyhow::Result;
use memchr::memmem;
use serde::Serialize;

use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::evidence::prose::{self, Particular};
use crate::host::{Sample, Trigger};
use crate::jev::integrations::CLAIM_LEDGER;
use crate::os::files;
use crate::session;
use crate::settings::keys;
use crate::text::{excerpt, fingerprint, list};

pub static CHECK: Check = Check {
    name: "claim-ledger",
    purpose: "Records figures, commit ids and states in a reply that nothing in the session supports",
    triggers: &[Trigger::Stop],
    switch: Some(&keys::CLAIM_LEDGER.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::Reply("That touched 314 files.")]).after("echo '{}' > ~/transcript.jsonl"),
    passes: Example::of(&[Sample::Reply("That touched 314 files.")])
        .after("echo '\"314 files changed\"' > ~/transcript.jsonl"),
    run,
};

const VERSION: u32 = 1;
const MOST_FLAGS: usize = 40;
/// Most figures come from the latest output, so the wide window is seldom read.
const WINDOWS: [u64; 2] = [96 << 10, 2 << 20];

#[derive(Serialize)]
struct Row<'a> {
    version: u32,
    ts: String,
    session: &'a str,
    hash: String,
    tools_this_turn: u32,
    msg_chars: usize,
    evidence_chars: usize,
    window_truncated: bool,
    flags: &'a [Particular],
}

fn run(ctx: &Context) -> Result<Verdict> {
    let reply = ctx.reply();
    let Some((session, transcript)) = ctx.event.session.as_deref().zip(ctx.event.transcript.as_deref())
    else {
        return Ok(Verdict::Pass);
    };
    let mut flags = prose::particulars(reply);
    let tools_this_turn = ctx.session().turn.calls;
    let (mut evidence_chars, mut window_truncated) = (0, true);
    for window in WINDOWS {
        if flags.is_empty() || !window_truncated {
            break;
        }
        let Some((evidence, is_cut)) = before_reply(transcript, window, reply) else {
            return Ok(Verdict::Pass);
        };
        flags = prose::unsupported(flags, &evidence, tools_this_turn > 0);
        (evidence_chars, window_truncated) = (evidence.len(), is_cut);
    }
    if flags.is_empty() || ctx.is_paused(&CHECK) || !ctx.state().is_news(&format!("ledger {reply}")) {
        return Ok(Verdict::Pass);
    }

    flags.truncate(MOST_FLAGS);
    for flag in &mut flags {
        (flag.token, flag.context) = (excerpt(&flag.token, 60), excerpt(&flag.context, 160));
    }
    let claims = || flags.iter().map(|flag| format!("detail: {}\nin: {}", flag.token, flag.context));
    ctx.jev().observe(&CLAIM_LEDGER, Some(true), claims);
    let row = Row {
        version: VERSION,
        ts: crate::text::iso_time(ctx.env.now),
        session,
        hash: format!("{:012x}", fingerprint(reply)),
        tools_this_turn,
        msg_chars: reply.chars().count(),
        evidence_chars,
        window_truncated,
        flags: &flags,
    };
    let path = ctx.env.data_dir().join(format!("claim-ledger/{}.jsonl", session::file_stem(session)));
    // A measurement that cannot be kept is not worth a failed hook, and doctor reports the unwritable home.
    files::append_log(&path, &serde_json::to_string(&row)?).ok();
    Ok(Verdict::Record(list(&flags.iter().map(|flag| &flag.token).collect::<Vec<_>>(), 5)))
}

/// The end of the transcript up to the reply itself, and whether there is more before that.
fn before_reply(transcript: &Path, window: u64, reply: &str) -> Option<(Vec<u8>, bool)> {
    let mut tail = files::read_tail(transcript, window).ok()?;
    let is_cut = tail.len() as u64 == window;
    let escaped = serde_json::to_string(reply).ok()?;
    tail.truncate(memmem::find(&tail, escaped.trim_matches('"').as_bytes()).unwrap_or(tail.len()));
    Some((tail, is_cut))
}
