//! Recognising our verbs and DevSwarm's in a shell command.

use crate::shell::{Invocation, Script};
use crate::text::is_one_of;

/// The words that follow the program, in a call that does more than ask for help.
pub struct Words<'a>(Vec<&'a str>);

impl<'a> Words<'a> {
    /// A call of `anti-hall devswarm`, by any of its names or as the Node plugin's script.
    pub fn of_mesh(invocation: &'a Invocation) -> Option<Self> {
        let words = || invocation.args().iter().map(|word| word.text.as_str());
        let is_script = |word: &str| word.rsplit('/').next() == Some("devswarm.js");
        match invocation.program() {
            "anti-hall" => Self::new(words().skip_while(|word| *word != "devswarm").skip(1)),
            "devswarm" | "anti-hall-devswarm" | "devswarm.js" => Self::new(words()),
            "node" => Self::new(words().skip_while(|word| !is_script(word)).skip(1)),
            _ => None,
        }
    }

    /// A call of `hivecontrol workspace`, whose program is also called `devswarm`.
    pub fn of_hivecontrol(invocation: &'a Invocation) -> Option<Self> {
        let words = invocation.args().iter().map(|word| word.text.as_str());
        let mut words = is_one_of(invocation.program(), "hivecontrol devswarm").then_some(words)?;
        words.find(|word| !word.starts_with('-')).filter(|word| *word == "workspace")?;
        Self::new(words)
    }

    fn new(words: impl Iterator<Item = &'a str>) -> Option<Self> {
        let words: Vec<_> = words.collect();
        let mut options = words.iter().take_while(|word| **word != "--");
        (!words.is_empty() && !options.any(|word| is_one_of(word, "--help -h"))).then_some(Self(words))
    }

    /// The verb and the word after it, or empty words.
    pub fn verb(&self) -> (&'a str, &'a str) {
        let mut plain = self.0.iter().copied().filter(|word| !word.starts_with('-'));
        (plain.next().unwrap_or_default(), plain.next().unwrap_or_default())
    }

    /// Whether one of the space-separated `options` is given.
    pub fn has(&self, options: &str) -> bool {
        self.0.iter().any(|word| is_one_of(word.split('=').next().unwrap_or(word), options))
    }
}

/// Whether a command only looks at the mailbox or reports life, perhaps through a filter.
pub fn is_ping(script: &Script) -> bool {
    let is_mailbox = |invocation: &Invocation| {
        Words::of_mesh(invocation)
            .is_some_and(|it| is_one_of(it.verb().0, "inbox mesh roster heartbeat wake-watch wake-directive"))
    };
    let is_filter = |invocation: &Invocation| is_one_of(invocation.program(), "grep head tail wc");
    script.invocations.iter().any(is_mailbox)
        && script.invocations.iter().all(|it| is_mailbox(it) || is_filter(it))
}
