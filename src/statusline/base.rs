//! The user's own statusline, run in place of our first line.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anstream::adapter::strip_str;
use serde::Deserialize;
use unicode_width::UnicodeWidthStr;

use super::layout::{DIM, PLAIN, Terminal};
use super::session_line::{VERSION, star_for_release};
use crate::os::{Env, json, process};
use crate::settings::{Settings, keys};

const PATIENCE: Duration = Duration::from_secs(3);
/// Set for the base command, so that one which calls us back does not go on for ever.
const WRAPPED: &str = "ANTIHALL_STATUSLINE_WRAPPED";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    /// Shown as it is.
    Whole,
    /// Followed by our version.
    Consolidated,
}

impl Base {
    pub fn file(self, env: &Env) -> PathBuf {
        env.data_dir().join(if self == Self::Whole {
            "base-statusline.json"
        } else {
            "consolidated-base.json"
        })
    }

    fn saved(self, env: &Env) -> Option<String> {
        #[derive(Default, Deserialize)]
        struct File {
            command: String,
        }
        json::read::<File>(&self.file(env)).ok().map(|file| file.command)
    }

    /// The command that draws line 1.
    pub fn in_force(env: &Env, settings: &Settings) -> Option<(Self, String)> {
        let usable = |base, command: String| (!command.trim().is_empty()).then_some((base, command));
        let saved = |base: Self| usable(base, base.saved(env)?);
        saved(Self::Whole)
            .or_else(|| usable(Self::Consolidated, settings.get(&keys::STATUSLINE_BASE)))
            .or_else(|| saved(Self::Consolidated))
    }
}

pub(super) fn is_wrapped(env: &Env) -> bool {
    env.var(WRAPPED).is_some()
}

/// What the base command prints, all its lines and colours kept. `None` if it fails, hangs or prints nothing.
pub(super) fn line(env: &Env, settings: &Settings, payload: &[u8], terminal: Terminal) -> Option<String> {
    let (base, command) = Base::in_force(env, settings).filter(|_| !is_wrapped(env))?;
    let mut shell = Command::new("/bin/sh");
    let output = process::run(shell.args(["-c", &command]).env(WRAPPED, "1"), payload, PATIENCE).ok()?;
    let coloured = String::from_utf8_lossy(&output.stdout).replace('\r', "");
    let plain = strip_str(&coloured).to_string();
    let used = plain.trim_end().lines().last().filter(|_| output.status.success())?.width();

    // A colour that it left on must not run into our text.
    let (mut line, dim) = if terminal.has_colour {
        (format!("{}{}", coloured.trim_end(), anstyle::Reset), DIM)
    } else {
        (plain.trim_end().to_owned(), PLAIN)
    };
    if base == Base::Consolidated {
        let (colour, star) = star_for_release(env, settings);
        let colour = if dim == PLAIN || star.is_empty() { PLAIN } else { colour };
        if used + " │ ".width() + VERSION.len() + star.width() <= terminal.width {
            write!(line, "{dim} │ {VERSION}{dim:#}{colour}{star}{colour:#}").ok();
        }
    }
    Some(line)
}
