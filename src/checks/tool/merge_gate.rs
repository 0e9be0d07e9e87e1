//! merge-gate: work that the agent called unfinished is merged only on the user's word.

use anyhow::Result;

use super::branch;
use crate::checks::{Check, Class, Context, Example, Verdict, quoted};
use crate::evidence::prose;
use crate::git::GitCommand;
use crate::host::transcript::{self, Entry};
use crate::host::{Sample, Trigger};
use crate::jev::integrations::MERGE_GATE_HEDGE;
use crate::settings::keys;
use crate::shell::{Invocation, Syntax};
use crate::text::{excerpt, is_one_of};

const MERGE: Example = Example::of(&[Sample::Shell("gh pr merge 4")]).with(&[("ANTIHALL_MERGE_GATE", "on")]);

pub static CHECK: Check = Check {
    name: "merge-gate",
    purpose: "Stops a merge of work that the agent called unfinished, until the user signs it off",
    triggers: &[Trigger::Shell],
    switch: Some(&keys::MERGE_GATE.spec),
    class: Class::Ordinary,
    fires: MERGE
        .after(r#"echo '{"type":"assistant","message":{"content":"This is a first-pass fix."}}' > ~/transcript.jsonl"#),
    passes: MERGE,
    run,
};

const TAIL_BYTES: u64 = 128 << 10;

fn run(ctx: &Context) -> Result<Verdict> {
    let merge = ctx.script().invocations.iter().find(|invocation| is_merge(ctx, invocation));
    let Some((merge, path)) = merge.zip(ctx.event.transcript.as_deref()) else { return Ok(Verdict::Pass) };
    let entries = transcript::tail(ctx.event.host, path, TAIL_BYTES);
    let is_sign_off = |entry: &Entry| matches!(entry, Entry::Prompt(text) if prose::signs_off(text));
    let unsigned = entries.rsplit(is_sign_off).next().unwrap_or_default();
    let replies =
        || unsigned.iter().filter_map(|it| if let Entry::Reply(text) = it { Some(&**text) } else { None });
    let hedge = replies().rev().find_map(prose::unfinished);
    let said = || (!ctx.is_paused(&CHECK)).then(|| replies().collect::<Vec<_>>().join("\n\n"));
    ctx.jev().observe(&MERGE_GATE_HEDGE, Some(hedge.is_some()), said);
    Ok(hedge.map_or(Verdict::Pass, |hedge| {
        Verdict::block(
            format!("{} would merge work of which you said \"{}\".", quoted(merge), excerpt(&hedge, 120)),
            "ask the user to sign it off, for instance by typing \"approved\".",
        )
    }))
}

fn is_merge(ctx: &Context, invocation: &Invocation) -> bool {
    let is_call = |group: &str, verbs: &str| {
        let args = Syntax::new("-R --repo -b --body -t --subject").parse(invocation.args());
        let is_named =
            args.operand(0) == Some(group) && args.operand(1).is_some_and(|verb| is_one_of(verb, verbs));
        Some(args).filter(|args| is_named && !args.has("-h --help --disable-auto"))
    };
    match invocation.program() {
        "gh" => {
            is_call("pr", "merge").is_some()
                || is_call("pr", "review").is_some_and(|it| it.has("-a --approve"))
        }
        "hivecontrol" | "devswarm" => is_call("workspace", "merge-into-source merge-from-source").is_some(),
        _ => GitCommand::of(invocation).is_some_and(|git| {
            git.verb == "merge"
                && !git.args("-m --message -F --file").has("--abort --quit -h --help")
                && branch::at(ctx, &git).is_some_and(|branch| is_one_of(&branch, "main master develop"))
        }),
    }
}
