//! What the checks of one event share. Each thing is loaded on first use, and once.

use std::cell::{OnceCell, RefCell, RefMut};

use anyhow::Result;

use super::Verdict;
use crate::git::Aliases;
use crate::host::Event;
use crate::os::Env;
use crate::project::Project;
use crate::session::{Session, State};
use crate::settings::Settings;
use crate::shell::{self, Script};

pub struct Context<'a> {
    pub event: &'a Event,
    pub env: &'a Env,
    settings: OnceCell<Settings<'a>>,
    script: OnceCell<Script>,
    session: OnceCell<RefCell<Session>>,
}

impl<'a> Context<'a> {
    pub fn new(event: &'a Event, env: &'a Env) -> Self {
        Self { event, env, settings: OnceCell::new(), script: OnceCell::new(), session: OnceCell::new() }
    }

    pub fn settings(&self) -> &Settings<'a> {
        self.settings.get_or_init(|| Settings::load(self.env))
    }

    /// What the event's shell command would run, git's aliases followed. Empty for other events.
    pub fn script(&self) -> &Script {
        self.script.get_or_init(|| {
            let Some(command) = self.event.command() else { return Script::default() };
            let aliases = Aliases::new(self.env);
            shell::resolve_with(command, &self.event.cwd, self.env, &|invocation| aliases.follow(invocation))
        })
    }

    pub fn project(&self) -> Project {
        Project::around(&self.event.cwd, self.env)
    }

    /// A safety guard's answer to a command that could not be read in full: a block if it is past a limit, or
    /// if the words of the unread text `mention` what the guard protects.
    pub fn refuse_unread(&self, mention: impl Fn(&[&str]) -> bool) -> Option<Verdict> {
        const REMEDY: &str = "split it into simpler commands, and put long content in a file.";
        if let Some(limit) = self.script().past_limit {
            return Some(Verdict::block(format!("this command {limit}."), REMEDY));
        }
        let is_separator = |c: char| c.is_whitespace() || "\"'`;&|(){}".contains(c);
        let words: Vec<_> =
            self.script().unparsed.as_ref()?.split(is_separator).filter(|it| !it.is_empty()).collect();
        mention(&words)
            .then(|| Verdict::block("this command parses only in part, and the rest may do harm.", REMEDY))
    }

    /// The session's state. The first use takes its lock, and the pipeline saves it.
    pub fn state(&self) -> RefMut<'_, State> {
        let open = || RefCell::new(Session::open(self.env, self.event.session.as_deref()));
        RefMut::map(self.session.get_or_init(open).borrow_mut(), |session| &mut session.state)
    }

    pub fn save(&self) -> Result<()> {
        self.session.get().map_or(Ok(()), |session| session.borrow_mut().save())
    }
}
