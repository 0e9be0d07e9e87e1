//! What the checks of one event share. Each thing is loaded on first use, and once.

use std::cell::{Cell, OnceCell, RefCell, RefMut};

use anyhow::Result;

use super::{Check, Verdict};
use crate::devswarm::{self, Mesh, Role};
use crate::git::Aliases;
use crate::host::Event;
use crate::host::transcript::{self, Entry};
use crate::os::{Env, minutes};
use crate::project::Project;
use crate::session::{Cadence, Report, Session, State};
use crate::settings::{Settings, Skips, keys};
use crate::shell::{Script, Source};

pub struct Context<'a> {
    pub event: &'a Event,
    pub env: &'a Env,
    settings: &'a Settings<'a>,
    mesh: OnceCell<Option<Mesh<'a>>>,
    skips: OnceCell<Skips>,
    source: OnceCell<Source>,
    script: OnceCell<Script>,
    other_readings: OnceCell<Vec<Script>>,
    project: OnceCell<Project>,
    session: OnceCell<RefCell<Session>>,
    is_caught_up: Cell<bool>,
    reply: OnceCell<String>,
}

impl<'a> Context<'a> {
    pub fn new(event: &'a Event, env: &'a Env, settings: &'a Settings<'a>) -> Self {
        Self {
            event,
            env,
            settings,
            mesh: OnceCell::new(),
            skips: OnceCell::new(),
            source: OnceCell::new(),
            script: OnceCell::new(),
            other_readings: OnceCell::new(),
            project: OnceCell::new(),
            session: OnceCell::new(),
            is_caught_up: Cell::new(false),
            reply: OnceCell::new(),
        }
    }

    pub fn settings(&self) -> &Settings<'a> {
        self.settings
    }

    pub fn is_on(&self, check: &Check) -> bool {
        check.switch.is_none_or(|switch| self.settings().is_on(switch))
    }

    /// The pipeline asks this once a check has spoken. A check that writes something asks it first.
    pub fn is_paused(&self, check: &Check) -> bool {
        check.is_paused(self.skips.get_or_init(|| Skips::load(self.env)))
    }

    /// The event's shell command, parsed.
    pub fn source(&self) -> &Source {
        self.source.get_or_init(|| Source::of(self.event.command().unwrap_or_default()))
    }

    /// What the event's shell command would run, git's aliases followed. Empty for other events.
    pub fn script(&self) -> &Script {
        let resolve = |_| {
            let aliases = Aliases::new(self.env);
            self.source().resolve(&self.event.cwd, self.env, &|it| aliases.follow(it))
        };
        self.script.get_or_init(|| self.event.command().map(resolve).unwrap_or_default())
    }

    /// The script, then what it would be had earlier branches decided its variables.
    pub fn readings(&self) -> impl Iterator<Item = &Script> {
        let others = self.other_readings.get_or_init(|| {
            let aliases = Aliases::new(self.env);
            self.source().other_readings(self.script(), &self.event.cwd, self.env, &|it| aliases.follow(it))
        });
        std::iter::once(self.script()).chain(others)
    }

    /// `None` outside DevSwarm.
    pub fn mesh(&self) -> Option<&Mesh<'a>> {
        self.mesh.get_or_init(|| Mesh::of_event(self.event, self.env, self.settings)).as_ref()
    }

    /// `None` outside DevSwarm.
    pub fn devswarm_role(&self) -> Option<Role> {
        devswarm::role(self.env, self.settings(), self.event.host, &self.event.cwd)
    }

    pub fn project(&self) -> Project {
        self.project.get_or_init(|| Project::around(&self.event.cwd, self.env)).clone()
    }

    /// A safety guard's answer to a command that could not be read in full: a block if it is past a limit, or
    /// if the words of the unread text `mention` what the guard protects.
    pub fn refuse_unread(&self, mention: impl Fn(&[&str]) -> bool) -> Option<Verdict> {
        const REMEDY: &str = "split it into simpler commands, and put long content in a file.";
        if let Some(limit) = self.script().past_limit {
            return Some(Verdict::block(format!("this command {limit}."), REMEDY));
        }
        mention(&rough_words(self.script().unparsed.as_ref()?))
            .then(|| Verdict::block("this command parses only in part, and the rest may do harm.", REMEDY))
    }

    /// The session's state, for what a check keeps there itself. The first use takes its lock, and the pipeline
    /// saves it.
    pub fn state(&self) -> RefMut<'_, State> {
        let open = || RefCell::new(Session::open(self.env, self.event.session.as_deref()));
        RefMut::map(self.session.get_or_init(open).borrow_mut(), |session| &mut session.state)
    }

    /// The state with every fact that the transcript holds so far.
    pub fn session(&self) -> RefMut<'_, State> {
        let mut state = self.state();
        if !self.is_caught_up.replace(true) {
            state.catch_up(self.event, self.env);
        }
        state
    }

    /// Waits for something slow while the session's other hooks go on. The state is saved first and read anew after.
    pub fn without_lock<T>(&self, wait: impl FnOnce() -> T) -> T {
        let Some(session) = self.session.get().filter(|_| self.save().is_ok()) else { return wait() };
        session.replace(Session::open(self.env, None));
        let result = wait();
        session.replace(Session::open(self.env, self.event.session.as_deref()));
        result
    }

    /// Whether text that every prompt would carry is to be sent now: when its `content` has changed, and
    /// otherwise every few turns.
    pub fn is_due(&self, name: &str, content: &str) -> bool {
        let settings = self.settings();
        let cadence = Cadence {
            turns: settings.get(&keys::INJECTION_REPEAT_EVERY),
            blind_ms: minutes(settings.get(&keys::DEDUPE_WINDOW_MIN)),
        };
        !settings.get(&keys::EMIT_DEDUPE)
            || cadence.blind_ms == 0
            || self.session().is_due(name, content, cadence, self.env.now)
    }

    /// Adds the event to its session.
    pub fn record(&self) {
        if let Some(report) = Report::of(self.event, self.env, || self.script()) {
            // What the transcript holds from before a clock was set back has to move with the rest.
            let reads_first = report.builds_on_the_past() || self.state().is_ahead_of(self.env.now);
            let mut state = if reads_first { self.session() } else { self.state() };
            state.follow_clock(self.env.now);
            state.record(&report, self.env.now);
        }
    }

    /// The message that the agent is ending its turn with. Empty for other events.
    pub fn reply(&self) -> &str {
        let Some(stop) = self.event.stop() else { return "" };
        stop.reply.as_ref().unwrap_or_else(|| {
            self.reply.get_or_init(|| {
                let path = stop.agent_transcript.as_ref().or(self.event.transcript.as_ref());
                let entries = path.map(|path| transcript::tail(self.event.host, path, 512 << 10));
                match entries.unwrap_or_default().pop() {
                    Some(Entry::Reply(text)) => text,
                    _ => String::new(),
                }
            })
        })
    }

    pub fn save(&self) -> Result<()> {
        self.session.get().map_or(Ok(()), |session| session.borrow_mut().save())
    }
}

/// The words of shell text that has not been parsed. An assignment is one word, since its value runs nothing.
fn rough_words(text: &str) -> Vec<&str> {
    let is_separator = |c: char| c.is_whitespace() || "\"'`;&|(){}".contains(c);
    text.split(is_separator).filter(|it| !it.is_empty()).collect()
}
