//! repair-on-reload: a new binary can arrive without `update`, and then its migrations have not run.

use anyhow::Result;

use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::host::{Sample, Trigger};
use crate::migrations;
use crate::settings::keys;
use crate::update::VERSION;

const START: Example = Example::of(&[Sample::SessionStart]);

pub static CHECK: Check = Check {
    name: "repair-on-reload",
    purpose: "Starts pending migrations in the background",
    triggers: &[Trigger::SessionStart, Trigger::Prompt],
    switch: Some(&keys::REPAIR_ON_RELOAD.spec),
    class: Class::Ordinary,
    fires: START.after("mkdir ~/.anti-hall && echo '{}' > ~/.anti-hall/jev.json"),
    passes: START,
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    let mut is_started = false;
    if !migrations::unstamped(ctx.env).is_empty() {
        migrations::BACKGROUND_RUN.answer_unless(ctx.env, VERSION, |_| {
            is_started = !ctx.is_paused(&CHECK);
            !is_started
        });
    }
    Ok(if is_started { Verdict::Record("started the pending migrations".into()) } else { Verdict::Pass })
}
