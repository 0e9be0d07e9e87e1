//! Claude Code's statusline: where the session is, and how far it has come.
//!
//! The client runs it every second, so it reads a few small files, takes no lock and waits for no git.

pub mod base;
mod input;
mod layout;
pub mod phase;
mod place;
mod progress;
mod session_line;

pub use place::{WORKING_TREE, repository};

use crate::os::Env;
use crate::settings::Settings;
use crate::{session, usage};
use input::Input;
use layout::Terminal;

/// The lines for one payload. It cannot fail: what is unreadable is left out.
pub fn draw(env: &Env, payload: &[u8]) -> String {
    let input = Input::decode(payload);
    if let Some(id) = &input.session {
        usage::record(env, id, &input.usage).ok();
    }
    let state = input.session.as_deref().and_then(|id| session::peek(env, id));
    let agents = state.map(|state| state.agents).filter(|agents| !agents.all().is_empty());
    let agents = agents.map(|agents| agents.running().count());
    let (settings, terminal) = (Settings::load(env), Terminal::of(env));

    let first = base::line(env, &settings, payload, terminal).unwrap_or_else(|| {
        terminal.fit(&session_line::parts(env, &settings, &input, agents.unwrap_or(0), terminal))
    });
    // Inside another statusline of ours, which draws the second line itself.
    let second =
        (!base::is_wrapped(env)).then(|| terminal.fit(&progress::parts(env, &input, agents, terminal)));
    [Some(first), second]
        .into_iter()
        .flatten()
        .filter(|line| !line.is_empty())
        .map(|line| line + "\n")
        .collect()
}
