//! What every verb is given, and the one shape in which they all answer.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::{Value, json};

use crate::cli::report::Report;
use crate::devswarm::log::{self, Entry, Level};
use crate::devswarm::{Mesh, Refusal, Worktree};
use crate::os::Env;
use crate::os::json::Object;
use crate::settings::Settings;

pub struct Call<'a> {
    pub env: &'a Env,
    pub settings: &'a Settings<'a>,
    pub action: String,
    pub is_json: bool,
}

#[derive(Default)]
pub struct Answer {
    fields: Object,
    failure: Option<Refusal>,
    is_shown: bool,
}

impl Answer {
    /// `fields` is a JSON object.
    pub fn of(fields: Value) -> Self {
        Self::default().and(fields)
    }

    pub fn and(mut self, fields: Value) -> Self {
        if let Value::Object(more) = fields {
            self.fields.extend(more);
        }
        self
    }

    pub fn failure(error: &anyhow::Error) -> Self {
        Self::default().failing(Refusal::of(error))
    }

    /// Keeps the fields, and with a refusal exits 2.
    pub fn failing(self, refusal: impl Into<Option<Refusal>>) -> Self {
        Self { failure: refusal.into(), ..self }
    }

    /// The verb has printed for itself.
    pub fn shown(self) -> Self {
        Self { is_shown: true, ..self }
    }

    pub fn refusal(&self) -> Option<&Refusal> {
        self.failure.as_ref()
    }

    pub fn into_json(self, action: &str) -> Value {
        let mut all = Self::of(json!({"ok": self.failure.is_none(), "action": action}));
        if let Some(Refusal { reason, message, details }) = self.failure {
            all = all.and(json!({"error": message, "reason": reason})).and(details.into());
        }
        all.and(self.fields.into()).fields.into()
    }
}

impl<'a> Call<'a> {
    pub fn cwd() -> PathBuf {
        // A directory that has been deleted is in no worktree.
        std::env::current_dir().unwrap_or_default()
    }

    pub fn mesh(&self) -> Result<Mesh<'a>> {
        Mesh::around(self.env, self.settings, &Self::cwd())
    }

    /// Lets `show` print the answer for a person, unless JSON was asked for.
    pub fn text(&self, answer: Answer, show: impl FnOnce(&mut Report)) -> Answer {
        if self.is_json {
            return answer;
        }
        show(&mut Report::new(false));
        answer.shown()
    }

    /// Prints an answer now. Unlike other printing this can fail, for verbs that consume what they show.
    pub fn print(&self, answer: Answer) -> Result<Answer> {
        print_json(&answer.into_json(&self.action)).map(|()| Answer::default().shown())
    }

    pub fn finish(&self, outcome: Result<Answer>) -> ExitCode {
        let answer = outcome.unwrap_or_else(|error| Answer::failure(&error));
        let code = answer.refusal().map_or(ExitCode::SUCCESS, |refusal| {
            let entry = Entry {
                level: Level::Error,
                component: "devswarm-cli".to_owned(),
                op: self.action.clone(),
                repo_key: Worktree::around(&Self::cwd()).map(|worktree| worktree.repo_key),
                reason: Some(refusal.reason.to_owned()),
                msg: refusal.message.clone(),
                ..Entry::default()
            };
            log::record(self.env, entry);
            ExitCode::from(2)
        });
        if !answer.is_shown {
            self.print(answer).ok();
        }
        code
    }
}

fn print_json(value: &impl Serialize) -> Result<()> {
    print_line(serde_json::to_string(value)?)
}

pub fn print_line(mut line: String) -> Result<()> {
    line.push('\n');
    let mut out = io::stdout().lock();
    out.write_all(line.as_bytes()).and_then(|()| out.flush()).context("cannot print")
}
