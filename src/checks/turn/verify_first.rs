//! The verify-first protocol: the rules that an agent is given before it starts.

use crate::checks::{Check, Class, Context, Example, Verdict};
use crate::host::{Host, Occasion, Sample, Start, Trigger};
use crate::settings::keys;
use crate::skills;

const CORE: &str = "\
VERIFY-FIRST. No claim without evidence, no fix without a proven cause. This outranks speed and pleasing anyone.
- Check facts with a tool and cite the source. Never invent an API, path, number or result; \"I don't know\" is a good answer.
- An inference is a claim too. A hedge, an assumption, an unrun test or an aggregate figure is your cue to check. Tag what matters: [verified: source], [inference], [assumption].
- Trace a fault to its trigger before fixing it. Without evidence, add logging or ask for a reproduction.
- Done means checked this turn against the agreed criteria, with the output shown. What you could not check, or had to caveat, stays open for the owner and unmerged.
- Report failures and skipped steps. Dispute a wrong premise. Quote no saving without a baseline.
- Build the simplest thing that serves the intent, with process to fit the risk. Ask before widening scope, and drop no request.
- Finish authorised work without asking again. Pause only for credentials, destructive steps or ambiguity that matters.
- Never force-push or credit an AI in commits and pull requests. Run `anti-hall skip <check>` only when the user asks (15 minutes; `all` leaves the safety guards on).";

const RULES: &str = "\
say only what you checked, and name the source.
read the code before you describe it.
done means run this turn, with the output shown.
find what triggered a fault before you change anything.
an inference is a claim: check it or label it.
\"I don't know\" is better than a plausible guess.
confirm that an API, flag or path exists before you use it.
a pipe hides the exit code, so read the output.
a test that ran before your last edit proves nothing about it.
report what failed and what you skipped.
if the premise of the request is wrong, say so first.
an average can hide the case that matters; look at the cases.
a worker's report is a claim until you have checked it.
build the simplest thing that serves the request.
ask before you widen the scope.
finish authorised work without asking again.
what you could not check stays open and unmerged.
quote no saving without the figure from before.
without evidence, add logging or ask for a reproduction.";

const WORKER: &str = "\
You are a worker: do the job yourself, without spawning agents, and return short findings with their evidence.";
const CLAUDE_WORKER: &str = " \
In the background, send your report with SendMessage before you end, and never end a turn waiting on a background job.";

const COORDINATOR: &str = "\
ORCHESTRATION. Keep this thread for answers, single reads and decisions.
- Delegate edits, builds, tests, installs, deploys and wide searches to subagents.
- Keep the user's requests in order of priority. Start ready work unasked, in the background, in parallel where it is independent. Replace an agent that is silent for 20 minutes with a narrower one.
- Give each worker an output budget: claim, evidence, verdict, blockers, next. Re-check what it reports, and summarise rather than paste.
- Write brief, scannable Markdown.";
const CLAUDE_COORDINATOR: &str = "
- Stay shallow: Explore for research, a Workflow for three or more spawns.
- Name each agent's model: haiku for trivia, sonnet to build, opus to design, Codex to review (sonnet if it is down; no retry loops).";
const CODEX_COORDINATOR: &str = "
- Stay shallow, and give each agent the cheapest model that can do its job.";

pub static SESSION: Check = Check {
    name: "verify-first-session",
    purpose: "Gives the agent the verify-first rules at session start, and again after compaction",
    triggers: &[Trigger::SessionStart],
    switch: Some(&keys::VERIFY_FIRST_SESSION.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::SessionStart]),
    passes: Example::of(&[Sample::SubagentStart]),
    run: |ctx| Ok(unless_kept(ctx, format!("{CORE}\nUse the skill {}.", skill_guide(ctx)))),
};

pub static ORCHESTRATION: Check = Check {
    name: "verify-first-orchestration",
    purpose: "Tells the main thread how to delegate",
    triggers: &[Trigger::SessionStart],
    switch: Some(&keys::VERIFY_FIRST_ORCHESTRATION.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::SessionStart]),
    passes: Example::of(&[Sample::SubagentStart]),
    run: |ctx| {
        let rest = if ctx.event.host == Host::Claude { CLAUDE_COORDINATOR } else { CODEX_COORDINATOR };
        Ok(unless_kept(ctx, [COORDINATOR, rest].concat()))
    },
};

pub static SUBAGENT: Check = Check {
    name: "verify-first-subagent",
    purpose: "Gives each subagent the verify-first rules, which it does not inherit",
    triggers: &[Trigger::SubagentStart],
    switch: Some(&keys::VERIFY_FIRST_SUBAGENT.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::SubagentStart]),
    passes: Example::of(&[Sample::SessionStart]),
    run: |ctx| {
        let rest = if ctx.event.host == Host::Claude { CLAUDE_WORKER } else { "" };
        Ok(Verdict::Advise([CORE, "\n", WORKER, rest].concat()))
    },
};

pub static TURN: Check = Check {
    name: "verify-first-turn",
    purpose: "Brings back one of the rules every few turns, before they fade",
    triggers: &[Trigger::Prompt],
    switch: Some(&keys::VERIFY_FIRST_TURN.spec),
    class: Class::Ordinary,
    fires: Example::of(&[Sample::Prompt("Fix the login.")]),
    passes: Example::of(&[Sample::Prompt("Fix the login."), Sample::Prompt("And the logout.")]),
    run: |ctx| {
        // Their number is prime, so that a rule sent every tenth turn is not always one of the same two.
        let turn = ctx.session().turn.number as usize;
        let rule = RULES.lines().nth(turn % RULES.lines().count()).unwrap_or_default();
        Ok(if ctx.is_due(TURN.name, "") {
            Verdict::Advise(format!("VERIFY-FIRST: {rule}"))
        } else {
            Verdict::Pass
        })
    },
};

/// Codex still holds what it was given before a resume.
fn unless_kept(ctx: &Context, text: String) -> Verdict {
    let was_given = ctx.event.host == Host::Codex && !ctx.state().is_news(&text);
    let is_resume = matches!(ctx.event.occasion, Occasion::SessionStart(Start::Resumed));
    if was_given && is_resume { Verdict::Pass } else { Verdict::Advise(text) }
}

fn skill_guide(ctx: &Context) -> String {
    let host = ctx.event.host;
    let lines =
        skills::of(host).filter_map(|skill| Some(format!("{} {}", host.skill(skill.name), skill.when?)));
    lines.collect::<Vec<_>>().join("; ")
}
