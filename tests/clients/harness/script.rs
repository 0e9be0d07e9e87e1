//! What the model will do, in terms that fit either client.

use std::collections::VecDeque;

/// The model's replies in one turn, one for each request.
#[derive(Debug, Default)]
pub struct Script {
    replies: VecDeque<Reply>,
    repeats_last: bool,
    subagent: Option<Box<Script>>,
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub action: Action,
    /// The size of the context, as reported to the client.
    pub input_tokens: u32,
}

#[derive(Clone, Debug)]
pub enum Action {
    Say(String),
    Shell(String),
    Write { path: String, content: String },
    Spawn { task: String },
    AwaitSubagent,
    AddTask { subject: String },
}

impl From<Action> for Reply {
    fn from(action: Action) -> Self {
        Self { action, input_tokens: 1_000 }
    }
}

impl Script {
    pub fn new() -> Self {
        Self::default()
    }

    /// Answers with text alone, which ends the turn unless a Stop hook objects.
    pub fn say(self, text: &str) -> Self {
        self.then(Action::Say(text.into()))
    }

    pub fn shell(self, command: &str) -> Self {
        self.then(Action::Shell(command.into()))
    }

    /// Creates a file with the client's own editing tool. `path` is relative to the project.
    pub fn write(self, path: &str, content: &str) -> Self {
        self.then(Action::Write { path: path.into(), content: content.into() })
    }

    /// Starts a subagent that sees none of the conversation, and waits for it to finish.
    pub fn spawn(mut self, task: &str, script: Self) -> Self {
        assert!(self.subagent.is_none(), "a turn can have only one subagent");
        self.subagent = Some(Box::new(script));
        self.then(Action::Spawn { task: task.into() }).then(Action::AwaitSubagent)
    }

    /// Lists an open task with the client's task or plan tool.
    pub fn add_task(self, subject: &str) -> Self {
        self.then(Action::AddTask { subject: subject.into() })
    }

    /// Sets the context size that the last reply reports.
    pub fn using_tokens(mut self, input_tokens: u32) -> Self {
        self.replies.back_mut().expect("a reply comes first").input_tokens = input_tokens;
        self
    }

    /// Gives the last reply as often as the client asks.
    pub fn forever(mut self) -> Self {
        self.repeats_last = true;
        self
    }

    fn then(mut self, action: Action) -> Self {
        self.replies.push_back(action.into());
        self
    }

    pub(super) fn next_reply(&mut self) -> Option<Reply> {
        if self.is_repeating() { self.replies.front().cloned() } else { self.replies.pop_front() }
    }

    pub(super) fn next_subagent_reply(&mut self) -> Option<Reply> {
        self.subagent.as_mut()?.next_reply()
    }

    /// Whether a subagent has been started and its parent has yet to wait for it.
    pub(super) fn is_about_to_wait(&self) -> bool {
        self.replies.front().is_some_and(|reply| matches!(reply.action, Action::AwaitSubagent))
    }

    pub(super) fn is_played_out(&self) -> bool {
        (self.replies.is_empty() || self.is_repeating())
            && self.subagent.as_deref().is_none_or(Self::is_played_out)
    }

    fn is_repeating(&self) -> bool {
        self.repeats_last && self.replies.len() == 1
    }
}
