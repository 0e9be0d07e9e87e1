//! devswarm-read-guard and inbox-read-guard: mail is read through the verbs, which alone keep positions.

use std::path::Path;

use anyhow::Result;

use super::{examples, is_active, launcher};
use crate::checks::{Check, Class, Context, Example, Verdict, quoted};
use crate::devswarm;
use crate::devswarm::invocation::Words;
use crate::host::{Sample, Tool, Trigger};
use crate::os::paths;
use crate::settings::keys;
use crate::shell::{Input, Invocation};
use crate::text::{excerpt, is_one_of};

const CONSUMING: &str = "monitor read-messages";
const READERS: &str = "cat tac head tail less more bat nl grep egrep fgrep rg ag sed awk gawk cut sort uniq jq yq \
                       strings xxd od hexdump base64 sqlite3 diff";
const RAW: &str = "the mesh's own files, which do not show what is unread";

pub static SHELL: Check = Check {
    name: "devswarm-read-guard",
    purpose: "Stops commands that consume DevSwarm's own queue or read the mesh's files",
    triggers: &[Trigger::Shell],
    switch: None,
    class: Class::Safety,
    fires: Example::of(&[Sample::Shell("hivecontrol workspace read-messages")]).with(examples::PRIMARY),
    passes: Example::of(&[Sample::Shell("hivecontrol workspace message-count")]).with(examples::PRIMARY),
    run: judge_command,
};

pub static READ_TOOL: Check = Check {
    name: "inbox-read-guard",
    purpose: "Stops the Read tool on the mesh's files",
    triggers: &[Trigger::Read],
    switch: Some(&keys::INBOX_READ_GUARD.spec),
    class: Class::Ordinary,
    fires: Example::of(&[READ_STORE]).with(examples::PRIMARY),
    passes: Example::of(&[READ_STORE]),
    run: judge_read,
};

const READ_STORE: Sample = Sample::Other {
    what: "the agent reads a store in `~/.anti-hall/devswarm/mesh/`",
    payload: r#"{"hook_event_name":"PreToolUse","tool_name":"Read","tool_input":{"file_path":"../.anti-hall/devswarm/mesh/demo.db"}}"#,
};

fn judge_command(ctx: &Context) -> Result<Verdict> {
    if !is_active(ctx) {
        return Ok(Verdict::Pass);
    }
    for invocation in &ctx.script().invocations {
        if Words::of_hivecontrol(invocation).is_some_and(|words| is_one_of(words.verb().0, CONSUMING)) {
            let fact = format!("{} would consume mail that nothing else can then read.", quoted(invocation));
            let remedy =
                format!("run `{} inbox pull`, then `{}`. do not delegate it.", launcher(ctx), reader(ctx));
            return Ok(Verdict::block(fact, remedy));
        }
        if reads_raw(ctx, invocation) {
            return Ok(Verdict::block(
                format!("{} would read {RAW}.", quoted(invocation)),
                format!("run `{}`. do not delegate it.", reader(ctx)),
            ));
        }
    }
    let mentions =
        |words: &[&str]| words.windows(2).any(|pair| pair[0] == "workspace" && is_one_of(pair[1], CONSUMING));
    Ok(ctx.refuse_unread(mentions).unwrap_or(Verdict::Pass))
}

fn judge_read(ctx: &Context) -> Result<Verdict> {
    Ok(match ctx.event.tool() {
        Some(Tool::Read(path)) if is_active(ctx) && is_raw(ctx, path) => {
            Verdict::block(format!("that is one of {RAW}."), format!("run `{}`.", reader(ctx)))
        }
        _ => Verdict::Pass,
    })
}

fn reads_raw(ctx: &Context, invocation: &Invocation) -> bool {
    // A name with a gap in it still says which folder it is in.
    let is_named = || {
        let dir = invocation.dir.as_deref().unwrap_or(Path::new("/"));
        invocation
            .args()
            .iter()
            .any(|word| !word.text.starts_with('-') && is_raw(ctx, &paths::join(dir, &word.text)))
    };
    matches!(&invocation.stdin, Input::File(Some(path)) if is_raw(ctx, path)) && invocation.program() != "wc"
        || is_one_of(invocation.program(), READERS) && is_named()
}

/// Our stores, and the Node plugin's stores and inbox files. A batch that could not be parsed is there to be read.
fn is_raw(ctx: &Context, path: &Path) -> bool {
    let dir = devswarm::dir(ctx.env);
    let is_in = |path: &Path, dir: &Path| {
        ["mesh", "store", "inbox"].iter().any(|name| path.starts_with(dir.join(name)))
    };
    let is_linked = || path.canonicalize().is_ok_and(|real| is_in(&real, &paths::real(&dir)));
    (is_in(path, &dir) || is_linked()) && path.extension().is_none_or(|extension| extension != "unparsed")
}

fn reader(ctx: &Context) -> String {
    let own = excerpt(&ctx.settings().get(&keys::INBOX_CMD), 300);
    if own.is_empty() { format!("{} inbox read-primary", launcher(ctx)) } else { own }
}
