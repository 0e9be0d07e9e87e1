//! An event in our own terms, whichever client sent it.

use std::path::PathBuf;

use super::{Host, TaskCall, codex};
use crate::os::Env;

#[derive(Debug)]
pub struct Event {
    pub host: Host,
    /// The client's name for the event, which a reply must repeat.
    pub name: String,
    pub session: Option<String>,
    /// The client's id for the user's current turn.
    pub turn: Option<String>,
    pub transcript: Option<PathBuf>,
    pub cwd: PathBuf,
    /// The subagent that the event is about. `None` is the main thread.
    pub agent: Option<String>,
    /// The main thread was started as a named agent, which may be anyone's worker.
    pub is_named_agent: bool,
    pub is_planning: bool,
    pub model: Option<String>,
    /// The size of the context window, which can be far above the point where the client compacts.
    pub window_size: Option<u64>,
    pub occasion: Occasion,
}

#[derive(Debug)]
pub enum Occasion {
    SessionStart(Start),
    /// What the user typed.
    Prompt(String),
    Notification(Vec<Notification>),
    BeforeTool(Call),
    AfterTool(Call, Outcome),
    SubagentStart,
    Stop(Stop),
    BeforeCompaction {
        is_automatic: bool,
        instructions: Option<String>,
    },
    /// A task has been created or completed, as the event's name says.
    TaskNews {
        id: Option<String>,
        teammate: Option<String>,
        subject: Option<String>,
    },
    SessionEnd {
        /// The client is quitting, and not just starting over.
        is_exit: bool,
    },
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    Fresh,
    Resumed,
    Cleared,
    Compacted,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub id: String,
    pub tool: Tool,
}

#[derive(Clone, Debug)]
pub enum Tool {
    Shell {
        command: String,
        in_background: bool,
    },
    Edit(Vec<FileEdit>),
    Read(PathBuf),
    Spawn(Spawn),
    Ask(Question),
    Task(TaskCall),
    Skill(String),
    /// Asking the user to approve a plan.
    ProposePlan,
    /// Stopping the agent or background command with this name or id.
    StopAgent(String),
    MessageAgent(String),
    /// A tool of another program's, which could do anything.
    External(String),
    Other,
}

#[derive(Clone, Debug)]
pub struct FileEdit {
    /// Absolute.
    pub path: PathBuf,
    pub change: Change,
}

#[derive(Clone, Debug)]
pub enum Change {
    Write(String),
    Replace(Vec<Replacement>),
    Delete,
    /// The file is renamed, and an entry for its new path follows.
    Move,
}

#[derive(Clone, Debug, Default)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    pub everywhere: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Spawn {
    pub name: Option<String>,
    pub description: String,
    pub prompt: String,
    pub agent_type: Option<String>,
    pub model: Option<String>,
    pub is_isolated: bool,
}

/// The first question of a call that asks the user.
#[derive(Clone, Debug, Default)]
pub struct Question {
    pub header: String,
    pub text: String,
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub status: Status,
    pub output: String,
    /// Where the client keeps the output that it cut, or that a background command is still writing.
    pub output_file: Option<PathBuf>,
    /// The id of the agent, background command or task that the call started.
    pub started: Option<String>,
    /// A write made a file that was not there.
    pub is_new_file: bool,
    /// The task that was asked for does not exist, or the list is empty.
    pub found_no_task: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    Succeeded,
    Failed {
        exit_code: i32,
    },
    /// It ended, and the client did not say how.
    #[default]
    Unknown,
    /// It goes on in the background.
    Running,
    /// It was declined, interrupted or could not start.
    Abandoned,
}

/// Word that a background agent or command has ended.
#[derive(Clone, Debug)]
pub struct Notification {
    pub task: String,
    /// The same for each report of one ending.
    pub digest: u64,
    pub status: Status,
    pub output_file: Option<PathBuf>,
}

#[derive(Debug)]
pub struct Stop {
    pub reply: Option<String>,
    /// The turn is already going on because a Stop hook blocked it.
    pub is_continuation: bool,
    /// The transcript of the subagent that is stopping.
    pub agent_transcript: Option<PathBuf>,
    /// The ids of agents and commands still running, where the client lists them.
    pub running: Option<Vec<String>>,
}

/// The kinds of event that a check can ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    SessionStart,
    SubagentStart,
    /// The user has typed something.
    Prompt,
    /// The client wakes the agent because background work has ended.
    Notification,
    Shell,
    Edit,
    Read,
    MessageAgent,
    Spawn,
    Ask,
    StopAgent,
    AfterShell,
    AfterSpawn,
    AfterOtherTool,
    Stop,
    SubagentStop,
    TaskNews,
    BeforeCompaction,
    SessionEnd,
}

impl Trigger {
    pub fn label(self) -> &'static str {
        match self {
            Self::SessionStart => "session start",
            Self::SubagentStart => "subagent start",
            Self::Prompt => "each prompt",
            Self::Notification => "when background work ends",
            Self::Read => "before a file is read",
            Self::MessageAgent => "before a message to an agent",
            Self::AfterOtherTool => "after any other tool",
            Self::TaskNews => "when a task is created or completed",
            Self::BeforeCompaction => "before compaction",
            Self::SessionEnd => "session end",
            Self::Shell => "before a shell command",
            Self::Edit => "before an edit",
            Self::Spawn => "before a spawn",
            Self::Ask => "before a question to the user",
            Self::StopAgent => "before an agent is stopped",
            Self::AfterShell => "after a shell command",
            Self::AfterSpawn => "after a spawn",
            Self::Stop => "end of a turn",
            Self::SubagentStop => "end of a subagent",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The main thread of a session that a person attends.
    Coordinator,
    Subagent,
    /// Escapes the rules for both.
    Unknown,
}

impl Event {
    pub fn trigger(&self) -> Option<Trigger> {
        Some(match &self.occasion {
            Occasion::SessionStart(_) => Trigger::SessionStart,
            Occasion::TaskNews { .. } => Trigger::TaskNews,
            Occasion::BeforeCompaction { .. } => Trigger::BeforeCompaction,
            Occasion::SessionEnd { .. } => Trigger::SessionEnd,
            // Codex's older protocol delivers a subagent's brief as a prompt.
            Occasion::Prompt(_) if self.agent.is_none() => Trigger::Prompt,
            Occasion::Notification(_) => Trigger::Notification,
            Occasion::SubagentStart => Trigger::SubagentStart,
            Occasion::BeforeTool(call) => match call.tool {
                Tool::Shell { .. } => Trigger::Shell,
                Tool::Edit(_) => Trigger::Edit,
                Tool::Read(_) => Trigger::Read,
                Tool::MessageAgent(_) => Trigger::MessageAgent,
                Tool::Spawn(_) => Trigger::Spawn,
                Tool::Ask(_) => Trigger::Ask,
                Tool::StopAgent(_) => Trigger::StopAgent,
                _ => return None,
            },
            Occasion::AfterTool(Call { tool: Tool::Shell { .. }, .. }, _) => Trigger::AfterShell,
            Occasion::AfterTool(Call { tool: Tool::Spawn(_), .. }, _) => Trigger::AfterSpawn,
            Occasion::AfterTool(..) => Trigger::AfterOtherTool,
            Occasion::Stop(_) if self.agent.is_some() => Trigger::SubagentStop,
            Occasion::Stop(_) => Trigger::Stop,
            _ => return None,
        })
    }

    pub fn tool(&self) -> Option<&Tool> {
        match &self.occasion {
            Occasion::BeforeTool(call) | Occasion::AfterTool(call, _) => Some(&call.tool),
            _ => None,
        }
    }

    pub fn command(&self) -> Option<&str> {
        match self.tool()? {
            Tool::Shell { command, .. } => Some(command),
            _ => None,
        }
    }

    pub fn outcome(&self) -> Option<&Outcome> {
        match &self.occasion {
            Occasion::AfterTool(_, outcome) => Some(outcome),
            _ => None,
        }
    }

    pub fn prompt(&self) -> Option<&str> {
        match &self.occasion {
            Occasion::Prompt(text) => Some(text),
            _ => None,
        }
    }

    pub fn stop(&self) -> Option<&Stop> {
        match &self.occasion {
            Occasion::Stop(stop) => Some(stop),
            _ => None,
        }
    }

    /// Who is calling. On Codex this reads the head of the transcript.
    pub fn role(&self, env: &Env) -> Role {
        let is_attended = || match self.host {
            Host::Claude => env.var("CLAUDE_CODE_ENTRYPOINT").is_some_and(super::claude::is_attended),
            Host::Codex => !self.transcript.as_deref().is_some_and(codex::is_headless),
        };
        match self.agent {
            Some(_) => Role::Subagent,
            None if !self.is_named_agent && is_attended() => Role::Coordinator,
            None => Role::Unknown,
        }
    }
}
