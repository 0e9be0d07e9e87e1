//! `roster --watch`: the roster, drawn again whenever it changes.

use std::io::{self, IsTerminal};
use std::time::Duration;

use anyhow::Result;

use super::{Answer, Call};
use crate::cli::devswarm::answer::print_line;
use crate::cli::devswarm::roster::Sheet;
use crate::cli::report::{Report, local_time};
use crate::devswarm::Mesh;
use crate::devswarm::lifecycle::later;
use crate::text::excerpt;

const REFRESH: Duration = Duration::from_secs(1);
const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

/// Runs until it is interrupted, or nobody reads it any more. It changes nothing, and marks no mail as read.
pub fn run(call: &Call, with_archived: bool) -> Result<Answer> {
    let here = call.mesh()?.here;
    let clear = if io::stdout().is_terminal() { CLEAR_SCREEN } else { "" };
    let mut shown = None;
    loop {
        let env = later(call.env);
        let mesh = Mesh::at(&env, call.settings, here.clone());
        let draw = |roster: Vec<_>| {
            // Without the app's database, finding the unregistered would start `hivecontrol` every second.
            let strangers = mesh.app().map(|_| mesh.unregistered_children(&roster)).unwrap_or_default();
            Sheet::of(&mesh, &roster, &strangers, with_archived)
        };
        let sheet = mesh.roster().map(draw).map_err(|error| excerpt(&format!("{error:#}"), 300));
        if shown.as_ref() != Some(&sheet) {
            if print_line(format!("{clear}{}, changed {}", here.repo_key, local_time(env.now))).is_err() {
                return Ok(Answer::default().shown());
            }
            let report = &mut Report::new(false);
            match &sheet {
                Ok(sheet) => sheet.print(report),
                Err(error) => report.line(error),
            }
            shown = Some(sheet);
        }
        drop(mesh);
        std::thread::sleep(REFRESH);
    }
}
