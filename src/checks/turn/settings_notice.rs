//! settings-notice: a settings file that does not parse leaves the defaults in force, which the user must know.

use crate::checks::{Check, Class, Example, Verdict};
use crate::host::{Sample, Trigger};

pub static CHECK: Check = Check {
    name: "settings-notice",
    purpose: "Tells the user when the settings file is ignored because it does not parse",
    triggers: &[Trigger::SessionStart],
    switch: None,
    class: Class::Notice,
    fires: Example::of(&[Sample::SessionStart])
        .after("mkdir ~/.anti-hall && echo '{' > ~/.anti-hall/settings.json"),
    passes: Example::of(&[Sample::SessionStart]),
    run: |ctx| {
        let problem = ctx.settings().problem.as_ref();
        Ok(problem
            .map_or(Verdict::Pass, |cause| Verdict::Tell(format!("{cause}. the defaults are in force."))))
    },
};
