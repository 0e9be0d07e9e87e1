//! defect-nudge: reports wait for the maintainer, and rulings for the reporter. It gives only counts, since a
//! report is another agent's text.

use std::time::Duration;

use anyhow::Result;

use crate::cache::{self, Slot};
use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::defects::{self, Defect, Register};
use crate::host::{Sample, Trigger};
use crate::os::Millis;
use crate::settings::keys;
use crate::text::counted;

const RULED_ON: &str = r#"mkdir -p ~/.anti-hall/defects && printf '%s\n' \
    '{"t":"report","at":"2026-01-01T00:00:00Z","proj":"project"}' \
    '{"t":"ruling","at":"2026-01-02T00:00:00Z","status":"ack"}' > ~/.anti-hall/defects/0123456789ab.jsonl"#;

pub static CHECK: Check = Check {
    name: "defect-nudge",
    purpose: "Says, at most daily, that defect reports wait or have been ruled on",
    triggers: &[Trigger::SessionStart],
    switch: Some(&keys::DEFECT_NUDGE.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::SessionStart]).after(RULED_ON),
    passes: Example::of(&[Sample::SessionStart]),
    run,
};

fn run(ctx: &Context) -> Result<Verdict> {
    let register = Register::new(ctx.env);
    if !register.exists() {
        return Ok(Verdict::Pass);
    }
    let project = ctx.project();
    let spoken = Slot::<()>::keyed(ctx.env, CHECK.name, &project.root.to_string_lossy());
    let spoken_at = spoken.read().map(|saved| saved.at);
    if spoken_at.is_some_and(|at| cache::is_recent(ctx.env, at, Duration::from_hours(24))) {
        return Ok(Verdict::Pass);
    }
    let all = register.all();
    let news =
        if project.is_anti_hall() { waiting(&all, ctx.env.now) } else { answered(ctx, &all, spoken_at) };
    // A nudge that cannot be remembered would be given at every start.
    let news = news.filter(|_| !ctx.is_paused(&CHECK) && spoken.write(ctx.env, &()).is_ok());
    Ok(news.map_or(Verdict::Pass, |news| CHECK.advise(news)))
}

fn waiting(all: &[Defect], now: Millis) -> Option<String> {
    let open: Vec<_> = all.iter().filter(|it| matches!(&it.status[..], "open" | "regressed")).collect();
    let days = open.iter().map(|it| it.age_in_days(now)).max()?.try_into().ok()?;
    Some(format!(
        "{} without a ruling, the oldest {} old. `anti-hall defect list --unfinished` shows them.",
        counted(open.len(), "defect"),
        counted(days, "day")
    ))
}

/// Speaks only if a ruling has come `since` it last did.
fn answered(ctx: &Context, all: &[Defect], since: Option<Millis>) -> Option<String> {
    let names = defects::project_names(ctx.settings(), &ctx.event.cwd);
    let rulings: Vec<_> = all.iter().filter_map(|it| it.answered_at(&names)).collect();
    (rulings.iter().copied().max() > since).then(|| {
        let reports = counted(rulings.len(), "defect report");
        format!("{reports} from this project got a ruling. `anti-hall defect list --mine` shows them.")
    })
}
