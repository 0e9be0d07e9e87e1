//! Claude Code.

mod api;

use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use super::client::Client;
use super::machine::{Machine, write};

const DUMMY_KEY: &str = "dummy-key-for-tests";

pub struct Claude;

impl Client for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn program_variable(&self) -> &'static str {
        "CLAUDE_BIN"
    }

    fn hooks_file(&self) -> &'static str {
        ".claude/settings.json"
    }

    fn task_tool(&self) -> &'static str {
        "TaskCreate"
    }

    fn prepare(&self, machine: &Machine) {
        let state = json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": {"approved": [DUMMY_KEY], "rejected": []},
            "projects": {machine.project.to_str().unwrap(): {"hasTrustDialogAccepted": true}},
        });
        write(&machine.home.join(".claude.json"), &state.to_string());
        std::fs::create_dir(machine.home.join(".claude")).unwrap();
    }

    fn trust_hooks(&self, _: &Machine) {}

    fn headless(&self, machine: &Machine, prompt: &str, resume: bool) -> Command {
        let mut command = self.interactive(machine);
        command.args(resume.then_some("--continue")).args(["--print", prompt]);
        command
    }

    fn interactive(&self, machine: &Machine) -> Command {
        let mut command = machine.client_command();
        // With the tools allowed, a refusal can only have come from a hook.
        command.args(["--allowedTools", "Bash,Write", "--permission-mode", "manual"]).envs([
            ("ANTHROPIC_BASE_URL", machine.model.url.as_str()),
            ("ANTHROPIC_API_KEY", DUMMY_KEY),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ("DISABLE_AUTOUPDATER", "1"),
            ("DISABLE_ERROR_REPORTING", "1"),
            ("DISABLE_TELEMETRY", "1"),
        ]);
        command
    }

    fn ready_text(&self) -> &'static str {
        // The hint about shortcuts gives way to a statusline.
        "manual mode on"
    }

    fn transcripts(&self, machine: &Machine) -> PathBuf {
        machine.home.join(".claude/projects")
    }

    fn turn_end_text(&self) -> &'static str {
        r#""subtype":"turn_duration""#
    }
}
