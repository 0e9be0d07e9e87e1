//! Our triggers in Claude Code's words.

use crate::host::Trigger;

/// The event that causes `trigger`, and the tools that it is limited to.
pub fn event_of(trigger: Trigger) -> (&'static str, Option<&'static str>) {
    match trigger {
        Trigger::SessionStart => ("SessionStart", None),
        Trigger::SubagentStart => ("SubagentStart", None),
        Trigger::Prompt | Trigger::Notification => ("UserPromptSubmit", None),
        Trigger::Shell => ("PreToolUse", Some("Bash")),
        Trigger::Edit => ("PreToolUse", Some("Write|Edit|MultiEdit|NotebookEdit")),
        Trigger::Read => ("PreToolUse", Some("Read")),
        Trigger::MessageAgent => ("PreToolUse", Some("SendMessage")),
        Trigger::Spawn => ("PreToolUse", Some("Agent")),
        Trigger::Ask => ("PreToolUse", Some("AskUserQuestion")),
        Trigger::StopAgent => ("PreToolUse", Some("TaskStop")),
        Trigger::AfterShell => ("PostToolUse", Some("Bash")),
        Trigger::AfterSpawn => ("PostToolUse", Some("Agent")),
        Trigger::AfterOtherTool => ("PostToolUse", Some("*")),
        Trigger::Stop => ("Stop", None),
        Trigger::SubagentStop => ("SubagentStop", None),
        Trigger::TaskNews => ("TaskCreated|TaskCompleted", None),
        Trigger::BeforeCompaction => ("PreCompact", None),
        Trigger::SessionEnd => ("SessionEnd", None),
    }
}
