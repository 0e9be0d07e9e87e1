//! All that differs between the clients.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use super::machine::Machine;
use super::script::Reply;
use super::turn::Thread;

/// How to set a client up and start it.
pub trait Client: Api {
    /// As in `anti-hall install --<name>`.
    fn name(&self) -> &'static str;

    /// The environment variable that holds the path of the client's executable.
    fn program_variable(&self) -> &'static str;

    /// The file in which a user keeps hooks of their own, relative to the home directory.
    fn hooks_file(&self) -> &'static str;

    /// Its tool for keeping a list of tasks.
    fn task_tool(&self) -> &'static str;

    /// Points the client at the machine's model and answers its first-run questions.
    fn prepare(&self, machine: &Machine);

    /// Does what the client asks of a user before it will run new hooks.
    fn trust_hooks(&self, machine: &Machine);

    /// The command that runs one turn without a terminal.
    fn headless(&self, machine: &Machine, prompt: &str, resume: bool) -> Command;

    /// The command that opens the terminal interface.
    fn interactive(&self, machine: &Machine) -> Command;

    /// What the terminal interface shows once it takes a prompt.
    fn ready_text(&self) -> &'static str;

    /// The directory that holds transcripts, at any depth.
    fn transcripts(&self, machine: &Machine) -> PathBuf;

    /// What the terminal interface writes to the transcript when a turn is over, Stop hooks included.
    fn turn_end_text(&self) -> &'static str;
}

/// The model's side of the protocol that a client speaks.
pub trait Api: Sync {
    /// The one path that the model serves.
    fn endpoint(&self) -> &'static str;

    /// Who is asking.
    fn thread(&self, http: &tiny_http::Request, body: &Value) -> Thread;

    /// A reply as server-sent events. The client copies `id` and the name of the `model` to its transcript.
    fn events(&self, reply: &Reply, id: &str, model: &Value) -> Vec<Value>;
}

pub fn header<'a>(http: &'a tiny_http::Request, name: &'static str) -> Option<&'a str> {
    http.headers().iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str())
}
