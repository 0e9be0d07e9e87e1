//! Other plugins that answer the same events, or have a skill of the same name. That is never a failure of ours.

use super::Level::{Note, Warn};
use super::{Finding, Patient};
use crate::host::Host;
use crate::host::claude::plugins::{self, Hook, Plugin};
use crate::project::Project;
use crate::settings::Settings;
use crate::skills;
use crate::text::excerpt;

pub fn examine(patient: &Patient, _: &Settings) -> Vec<Finding> {
    let enabled = plugins::enabled(patient.env, &Project::around(&patient.cwd, patient.env).root);
    enabled.iter().filter(|plugin| plugin.name() != "anti-hall").flat_map(overlaps).collect()
}

fn overlaps(plugin: &Plugin) -> Vec<Finding> {
    let name = excerpt(plugin.name(), 60);
    let remedy = format!("if they clash, run `claude plugin disable {}`", excerpt(&plugin.id, 120));
    let of_hook = |hook: Hook| {
        let script = excerpt(&hook.script, 60);
        Some(match hook.event.as_str() {
            "PreToolUse" if hook.matches("Bash") => {
                let matcher =
                    if hook.matcher.is_empty() { "*".to_owned() } else { excerpt(&hook.matcher, 60) };
                Warn.of(
                    &name,
                    format!("{script} also judges shell commands (PreToolUse, {matcher}); {remedy}"),
                )
            }
            "Stop" => Warn.of(&name, format!("{script} can also hold up the end of a turn (Stop); {remedy}")),
            event @ ("UserPromptSubmit" | "SessionStart") => {
                Note.of(&name, format!("{script} also runs at {event}, which does not compete"))
            }
            _ => return None,
        })
    };
    let shared =
        plugin.skills().into_iter().filter(|skill| skills::of(Host::Claude).any(|ours| ours.name == skill));
    let of_skill =
        |skill| Warn.of(&name, format!("it has a skill called {skill} too; call ours as /anti-hall:{skill}"));
    plugin.hooks().into_iter().filter_map(of_hook).chain(shared.map(of_skill)).collect()
}
