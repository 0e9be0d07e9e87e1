//! Codex.

mod api;
mod trust;

use std::path::PathBuf;
use std::process::Command;

use super::client::Client;
use super::machine::{Machine, write};

pub struct Codex;

impl Client for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn program_variable(&self) -> &'static str {
        "CODEX_BIN"
    }

    fn hooks_file(&self) -> &'static str {
        ".codex/hooks.json"
    }

    fn task_tool(&self) -> &'static str {
        "update_plan"
    }

    /// The sandbox is the usual one, opened only as far as a commit and a push need. `/tmp` is left out of it
    /// because the home directory is in there, and a real user's is read-only to the model.
    fn prepare(&self, machine: &Machine) {
        let (url, project, remote) =
            (&machine.model.url, machine.project.display(), machine.remote.display());
        let git_dir = machine.git(&["rev-parse", "--path-format=absolute", "--git-common-dir"]);
        let config = format!(
            r#"
            model_provider = "scripted"
            sandbox_mode = "workspace-write"
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false

            [model_providers.scripted]
            name = "scripted"
            base_url = "{url}/v1"
            wire_api = "responses"
            env_key = "SCRIPTED_API_KEY"
            request_max_retries = 0
            stream_max_retries = 0

            [sandbox_workspace_write]
            writable_roots = ["{git_dir}", "{remote}"]
            exclude_slash_tmp = true

            [projects."{project}"]
            trust_level = "trusted"
            "#
        );
        write(&machine.home.join(".codex/config.toml"), &config);
    }

    fn trust_hooks(&self, machine: &Machine) {
        trust::grant(machine);
    }

    fn headless(&self, machine: &Machine, prompt: &str, resume: bool) -> Command {
        let mut command = self.interactive(machine);
        command.args(if resume { &["exec", "resume", "--last"][..] } else { &["exec"] }).arg(prompt);
        command
    }

    fn interactive(&self, machine: &Machine) -> Command {
        let mut command = machine.client_command();
        command.env("SCRIPTED_API_KEY", "dummy");
        command
    }

    fn ready_text(&self) -> &'static str {
        "for shortcuts"
    }

    fn transcripts(&self, machine: &Machine) -> PathBuf {
        machine.home.join(".codex/sessions")
    }

    fn turn_end_text(&self) -> &'static str {
        r#""type":"task_complete""#
    }
}
