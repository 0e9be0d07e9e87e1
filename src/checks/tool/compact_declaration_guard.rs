//! compact-declaration-guard: work done after "safe to compact" is in no handover.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use memchr::memmem;

use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::evidence::prose::{self, Stance};
use crate::git::GitCommand;
use crate::host::transcript::{self, Entry};
use crate::host::{Sample, Tool, Trigger};
use crate::os::files;
use crate::settings::keys;
use crate::shell::{Invocation, Syntax};
use crate::text::is_one_of;

const DECLARED: &str =
    r#"echo '{"type":"assistant","message":{"content":"Safe to compact."}}' > ~/transcript.jsonl"#;

pub static CHECK: Check = Check {
    name: "compact-declaration-guard",
    purpose: "Stops new work once the agent has said that it is safe to compact",
    triggers: &[Trigger::Shell, Trigger::Edit, Trigger::Spawn],
    switch: Some(&keys::COMPACT_DECLARATION_GUARD.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::Write { path: "src/app.py", content: "print(1)" }]).after(DECLARED),
    passes: Example::of(&[Sample::Shell("git log")]).after(DECLARED),
    run,
};

const TAIL_BYTES: u64 = 256 << 10;
/// How long a reply can take to reach the transcript.
const LAG: Duration = Duration::from_millis(200);

fn run(ctx: &Context) -> Result<Verdict> {
    let path = ctx.event.transcript.as_deref().filter(|_| ctx.event.agent.is_none() && changes_state(ctx));
    if !path.is_some_and(|path| stands_declared(ctx, path) && still_stands(ctx, path)) {
        return Ok(Verdict::Pass);
    }
    Ok(Verdict::block(
        "you have said that it is safe to compact, and more work would make the handover stale.",
        "stop here, or write `RETRACT SAFE TO COMPACT` on a line of its own and refresh the handover afterwards.",
    ))
}

/// A retraction is usually in the very reply that makes this call, which the client may not have written yet.
fn still_stands(ctx: &Context, path: &Path) -> bool {
    std::thread::sleep(LAG);
    stands_declared(ctx, path)
}

fn stands_declared(ctx: &Context, path: &Path) -> bool {
    let tail = files::read_tail(path, TAIL_BYTES).unwrap_or_default();
    // Nothing before the first line with the word can matter, and most transcripts have none.
    let first = ["safe", "Safe", "SAFE"].iter().filter_map(|word| memmem::find(&tail, word.as_bytes())).min();
    let Some(first) = first else { return false };
    let start = memchr::memrchr(b'\n', &tail[..first]).map_or(0, |newline| newline + 1);
    let mut entries = Vec::new();
    transcript::read(ctx.event.host, &tail[start..], |line| entries.extend(line.entries)).ok();
    let this_turn = entries.iter().rev().take_while(|entry| !matches!(entry, Entry::Prompt(_)));
    let mut stances = this_turn.filter_map(|entry| match entry {
        Entry::Reply(text) => prose::compact_stance(text).filter(|stance| *stance != Stance::Advises),
        _ => None,
    });
    stances.next() == Some(Stance::Declares)
}

fn changes_state(ctx: &Context) -> bool {
    let is_work = |path: &Path| !path.iter().any(|part| part == ".anti-hall");
    match ctx.event.tool() {
        Some(Tool::Edit(edits)) => edits.iter().any(|edit| is_work(&edit.path)),
        Some(Tool::Shell { .. }) => {
            let script = ctx.script();
            script.invocations.iter().any(acts)
                || script.files_changed().iter().any(|change| change.path.as_deref().is_none_or(is_work))
        }
        _ => true,
    }
}

/// Whether it changes a repository, installs something, or creates or merges a pull request.
fn acts(invocation: &Invocation) -> bool {
    let is_call = |syntax: Syntax, group: &str, verbs: &str| {
        let args = syntax.parse(invocation.args());
        args.operand(0) == Some(group) && args.operand(1).is_some_and(|verb| is_one_of(verb, verbs))
    };
    match invocation.program() {
        "gh" => is_call(Syntax::new("-R --repo"), "pr", "create new merge"),
        python if python.starts_with("python") => is_call(Syntax::new(""), "pip", "install uninstall"),
        _ => {
            invocation.changes_repository()
                || invocation.installs_packages()
                || GitCommand::of(invocation).is_some_and(|git| changes_index_or_refs(&git))
        }
    }
}

fn changes_index_or_refs(git: &GitCommand) -> bool {
    let args = || git.args("-m --message --contains --merged --no-merged --points-at --sort --format");
    match git.verb {
        "add" | "mv" | "rm" | "push" => !args().has("-n --dry-run"),
        "branch" | "tag" => args().operand(0).is_some() && !args().has("-l --list"),
        "worktree" => args().operand(0).is_some_and(|action| action != "list"),
        _ => false,
    }
}
