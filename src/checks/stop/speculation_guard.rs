//! speculation-guard: a guess must not pass for a finding.

use anyhow::Result;

use crate::checks::{Check, Class, Context, Example, Terms, Verdict};
use crate::evidence::prose::{self, Guess};
use crate::host::transcript::Entry;
use crate::host::{Sample, Trigger};
use crate::jev::Outcome;
use crate::jev::integrations::{SPECULATION, SPECULATION_FRAMED};
use crate::settings::keys;
use crate::text::{excerpt, is_one_of};

pub static CHECK: Check = Check {
    name: "speculation-guard",
    purpose: "Sends back a guess at a cause, or at the result of the agent's own work",
    triggers: &[Trigger::Stop],
    switch: Some(&keys::SPECULATION_GUARD.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::Reply("The timeout is probably caused by the cache.")]),
    passes: Example::of(&[Sample::Reply("It is probably the cache; I haven't checked.")]),
    run,
};

const BUDGET: u32 = 3;
const FRAMES: &str = "plan plans planned expect expected expectation expectations prediction predictions hypothesis \
                      hypotheses";

fn run(ctx: &Context) -> Result<Verdict> {
    let (reply, jev) = (ctx.reply(), ctx.jev());
    let block = |fact: String| {
        let terms = Terms { signature: Some(reply.to_owned()), budget: Some(BUDGET), ..Terms::default() };
        Verdict::block_on(terms, fact, "check it with a tool, or say plainly that it is unverified.")
    };
    let guess = prose::guess(reply);
    jev.settle(&SPECULATION, || outcome(ctx, guess.is_some()));
    let Some(Guess { hedge, quote }) = guess else {
        let added = block("Jev reads this reply as claiming something without evidence.".to_owned());
        let is_added = ctx.jev_overrules(&CHECK, &SPECULATION, &added, || [reply.to_owned()]);
        return Ok(if is_added { added } else { Verdict::Pass });
    };
    jev.observe(&SPECULATION, Some(true), || (!ctx.is_paused(&CHECK)).then_some(reply));
    let verdict =
        block(format!("\"{}\" stands in for a check: \"{}\"", excerpt(&hedge, 30), excerpt(&quote, 140)));
    let framed = || is_framed(reply, &quote).then(|| format!("hedged sentence: {quote}\n\nmessage: {reply}"));
    Ok(if ctx.jev_overrules(&CHECK, &SPECULATION_FRAMED, &verdict, framed) { Verdict::Pass } else { verdict })
}

/// Whether the nearest heading or lead-in above `quote` announces a plan or an expectation.
fn is_framed(reply: &str, quote: &str) -> bool {
    // The quote has lost its markup, so lines are compared by their letters.
    let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).take(2000).collect::<String>();
    let opening: String = letters(quote).chars().take(16).collect();
    let lines: Vec<_> = reply.lines().map(str::trim).collect();
    let Some(at) = lines.iter().position(|line| letters(line).contains(&opening)) else { return false };
    let is_heading = |line: &&str| line.starts_with('#') || line.ends_with(':') || line.ends_with("**");
    let lead_in = lines[at].split_once(':').map(|(lead_in, _)| lead_in);
    let mut frames = lead_in.into_iter().chain(lines[..at].iter().copied().rfind(is_heading));
    frames.any(|frame| {
        frame.to_lowercase().split(|c: char| !c.is_alphabetic()).any(|word| is_one_of(word, FRAMES))
    })
}

/// What the agent made of a block that Jev added, as far as its next attempt to stop shows.
fn outcome(ctx: &Context, is_guessing: bool) -> Option<Outcome> {
    if ctx.is_paused(&CHECK) {
        return Some(Outcome::UserOverride);
    }
    ctx.event.stop().filter(|stop| stop.is_continuation)?;
    let entries = ctx.recent_entries();
    let is_this_reply = |entry: &Entry| matches!(entry, Entry::Reply(text) if text == ctx.reply());
    let repeats = entries.iter().rev().take_while(|entry| is_this_reply(entry)).count();
    if is_guessing || repeats > 1 {
        return Some(Outcome::RepeatSpeculation);
    }
    let before = entries.iter().rev().nth(repeats);
    matches!(before, Some(Entry::Call(_) | Entry::Result(..))).then_some(Outcome::EvidenceAdded)
}
