//! claim-ledger: figures and commit ids that appear nowhere else in the session are written down, never blocked.

use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::Result;
use memchr::memmem;
use serde::Serialize;

use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::evidence::prose::{self, Particular, Sought};
use crate::host::{Sample, Trigger};
use crate::jev::integrations::CLAIM_LEDGER;
use crate::os::{files, lines};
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
const NEAR: u64 = 96 << 10;
const WIDE: u64 = 2 << 20;

#[derive(Serialize)]
struct Row<'a> {
    version: u32,
    ts: String,
    session: &'a str,
    hash: String,
    tools_this_turn: u32,
    msg_chars: usize,
    evidence_chars: u64,
    window_truncated: bool,
    flags: &'a [Particular],
}

fn run(ctx: &Context) -> Result<Verdict> {
    let reply = ctx.reply();
    let Some((session, transcript)) = ctx.event.session.as_deref().zip(ctx.event.transcript.as_deref())
    else {
        return Ok(Verdict::Pass);
    };
    let tools_this_turn = ctx.session().turn.calls;
    let mut sought: Vec<_> =
        prose::particulars(reply).into_iter().filter_map(|it| Sought::new(it, tools_this_turn > 0)).collect();
    let Ok(length) = drop_supported(&mut sought, transcript, reply) else { return Ok(Verdict::Pass) };
    let mut flags: Vec<_> = sought.into_iter().map(|it| it.particular).collect();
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
        evidence_chars: length.min(WIDE),
        window_truncated: length > WIDE,
        flags: &flags,
    };
    let path = ctx.env.data_dir().join(format!("claim-ledger/{}.jsonl", session::file_stem(session)));
    // A measurement that cannot be kept is not worth a failed hook, and doctor reports the unwritable home.
    files::append_log(&path, &serde_json::to_string(&row)?).ok();
    Ok(Verdict::Record(list(&flags.iter().map(|flag| &flag.token).collect::<Vec<_>>(), 5)))
}

/// Drops what the end of the transcript bears out, before the reply itself. Returns its length.
fn drop_supported(sought: &mut Vec<Sought>, transcript: &Path, reply: &str) -> Result<u64> {
    if sought.is_empty() {
        return Ok(0);
    }
    let mut source = BufReader::with_capacity(lines::CHUNK, files::open_regular(transcript)?);
    let length = source.get_ref().metadata()?.len();
    let quoted = serde_json::to_string(reply)?;
    let reply = memmem::Finder::new(quoted.trim_matches('"'));
    let mut end = length;
    for window in [NEAR, WIDE] {
        let mut start = source.seek(SeekFrom::Start(length.saturating_sub(window)))?;
        if start > 0 {
            start += source.skip_until(b'\n')? as u64;
        }
        let mut is_past_reply = false;
        lines::visit_blocks(
            source.by_ref().take(end.saturating_sub(start)),
            usize::try_from(WIDE)?,
            |block| {
                // The reply bears itself out, so it need only be looked for where something was found.
                if !is_past_reply && sought.iter().any(|it| it.is_in(block)) {
                    let start = reply.find(block);
                    sought.retain(|it| !it.is_in(&block[..start.unwrap_or(block.len())]));
                    is_past_reply = start.is_some();
                }
            },
        )?;
        if sought.is_empty() {
            break;
        }
        end = start;
    }
    Ok(length)
}
