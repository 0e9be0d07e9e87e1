//! A conversation with a client, one prompt at a time.

use std::fs;

use super::machine::Machine;
use super::process::succeed;
use super::script::Script;
use super::terminal::Terminal;
use super::turn::Turn;

pub struct Session<'a> {
    machine: &'a Machine,
    interface: Interface<'a>,
}

enum Interface<'a> {
    /// One process for each turn; the later ones resume the machine's latest session.
    Headless {
        has_begun: bool,
    },
    Interactive(Terminal<'a>),
}

impl<'a> Session<'a> {
    pub(super) fn headless(machine: &'a Machine) -> Self {
        Self { machine, interface: Interface::Headless { has_begun: false } }
    }

    pub(super) fn interactive(machine: &'a Machine) -> Self {
        let terminal = Terminal::open(machine, &machine.client.interactive(machine));
        terminal.wait_to_show(machine.client.ready_text());
        Self { machine, interface: Interface::Interactive(terminal) }
    }

    #[track_caller]
    pub fn terminal(&self) -> &Terminal<'a> {
        let Interface::Interactive(terminal) = &self.interface else { panic!("this session is headless") };
        terminal
    }

    /// Sends a prompt, has the model answer with `script`, and waits for the turn to end.
    ///
    /// Fails unless the client asks for exactly the replies in the script.
    #[track_caller]
    pub fn ask(&mut self, prompt: &str, script: Script) -> Turn {
        let machine = self.machine;
        machine.model.begin_turn(script);
        match &mut self.interface {
            Interface::Headless { has_begun } => {
                succeed(&mut machine.client.headless(machine, prompt, *has_begun));
                *has_begun = true;
            }
            Interface::Interactive(terminal) => {
                terminal.submit(prompt);
                // Codex can drop an Enter just after it has opened a new conversation.
                terminal.press_enter_until("the prompt to be sent", || machine.model.is_asked());
                terminal.wait_until("the turn to end", || is_turn_over(machine));
            }
        }
        machine.model.end_turn()
    }
}

/// The screen looks idle while Stop hooks run, so this asks the transcript.
fn is_turn_over(machine: &Machine) -> bool {
    let Some(reply) = machine.model.final_reply_id() else { return false };
    let pattern = machine.client.transcripts(machine).join("**/*.jsonl");
    let paths = glob::glob(pattern.to_str().unwrap()).unwrap().flatten();
    paths.flat_map(fs::read_to_string).any(|transcript| {
        transcript.split_once(&reply).is_some_and(|(_, rest)| rest.contains(machine.client.turn_end_text()))
    })
}
