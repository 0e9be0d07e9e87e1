//! The text that an argument or a file would hold when the command gets to it.

use std::cell::OnceCell;
use std::path::PathBuf;

use crate::checks::Context;
use crate::checks::safety::probe::Probe;
use crate::git::GitCommand;
use crate::os::Env;
use crate::shell::{Filter, Invocation, Reader, Script, Syntax};
use crate::text::is_one_of;

pub struct Text<'a, 'e> {
    pub script: &'a Script,
    /// Without it, neither git nor the disk is asked, and only what the command's own text shows is known.
    ctx: Option<&'a Context<'e>>,
    project: OnceCell<PathBuf>,
}

impl<'a, 'e> Text<'a, 'e> {
    pub fn new(ctx: &'a Context<'e>, script: &'a Script) -> Self {
        Self { ctx: Some(ctx), ..Self::alone(script) }
    }

    pub fn alone(script: &'a Script) -> Self {
        Self { script, ctx: None, project: OnceCell::new() }
    }

    pub fn env(&self) -> Option<&'a Env> {
        Some(self.ctx?.env)
    }

    /// `text` with what its substitutions would print.
    pub fn fill(&self, text: &str) -> String {
        self.follow(|reader| reader.fill(text))
    }

    /// What `invocation` would get from `file`, where `-` is its stdin.
    pub fn read(&self, invocation: &Invocation, file: &str) -> String {
        self.follow(|reader| reader.read(invocation, file))
    }

    fn follow(&self, read: impl FnOnce(&mut Reader) -> String) -> String {
        let probe = OnceCell::new();
        let output = |source: &Invocation| {
            let ctx = self.ctx.filter(|_| Filter::of(source).is_some() || self.quotes_commits(source));
            let Some(ctx) = ctx else { return jq_arguments(source) };
            let new = || Probe::new(ctx.env, self.project.get_or_init(|| ctx.project().root));
            probe.get_or_init(new).output(source).ok()?
        };
        read(&mut Reader::new(self.script, self.ctx.is_some()).asking(&output))
    }

    /// Whether it prints the bodies of commits that are there already.
    fn quotes_commits(&self, source: &Invocation) -> bool {
        GitCommand::of(source).is_some_and(|git| {
            let has_body = |format: &str| ["%b", "%B", "%("].iter().any(|part| format.contains(part));
            is_one_of(git.verb, "log show")
                && git.args("").value("--format --pretty").is_some_and(has_body)
                && !git.follows_new_head(self.script)
        })
    }
}

/// A `jq -n` has no text but what its words give it, so those stand for its output.
fn jq_arguments(source: &Invocation) -> Option<String> {
    let args = (source.program() == "jq").then(|| Syntax::new("").parse(source.args()))?;
    let is_closed = args.has("-n --null-input") && !args.has("--rawfile --slurpfile -f --from-file");
    is_closed.then(|| args.operands.iter().flat_map(|word| [&word.text, "\n"]).collect())
}
