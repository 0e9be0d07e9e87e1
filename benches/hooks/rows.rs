//! What is measured. To measure something more, add a line to one of these tables.

use std::fs;
use std::path::Path;

use anti_hall::os::files;
use anyhow::Result;

use crate::payload::Event::{
    self, FailedShell, PostShell, PostWrite, PreCompact, PreRead, PreShell, PreSpawn, PreWrite, Prompt,
    SessionEnd, SessionStart, Statusline, Stop, SubagentStart, SubagentStop, TaskCompleted, Verb,
};
use crate::row::Answer::{Block, Context};
use crate::row::State::{Cold, NewSession};
use crate::row::{Case, Row};
use crate::swarm::{self, Swarm};
use crate::transcript::{CLAIM, TEST_COMMAND, TEST_OUTPUT};

const MB: u64 = 1_000_000;

const LS: Event = PreShell("ls -la");
const SCRIPT: Event = PreShell(include_str!("script.sh"));
const PYTHON: Event = PreWrite(SOURCE);
const SOURCE: &str = "import json\nimport os\n\nprint(json.dumps(os.listdir(os.path.expanduser('~'))))\n";
const LISTING: Event = PostShell { command: "ls", output: "Cargo.toml\nsrc\n" };
const TEST_RUN: Event = PostShell { command: TEST_COMMAND, output: TEST_OUTPUT };
const PROMPT: Event = Prompt("Make the parser accept trailing commas. ");
const REPORT: Event = Stop(include_str!("reply.md"));

const HOOKS: &[Row] = &[
    Row::new("PreToolUse ls", LS).within(2.0),
    Row::new("PreToolUse git", PreShell("git status --short && git log --oneline -5")).within(2.0),
    Row::new("PreToolUse 60-line script", SCRIPT).within(3.0),
    Row::new("PreToolUse 600-line script", SCRIPT).scale(10),
    Row::new("PreToolUse force push", PreShell("git push --force origin main")).expect(Block).within(2.0),
    Row::new("PreToolUse reset, asking git", PreShell("git reset --hard")),
    Row::new("PreToolUse Python file", PYTHON).within(3.0),
    Row::new("PreToolUse Python file × 100", PYTHON).scale(100),
    Row::new("PreToolUse Read", PreRead),
    Row::new("PreToolUse spawn", PreSpawn).state(NewSession).before_each(forget_spawns),
    Row::new("PostToolUse ls", LISTING).within(2.5),
    Row::new("PostToolUse test run", TEST_RUN).within(2.5),
    Row::new("PostToolUse test run × 100", TEST_RUN).scale(100),
    Row::new("PostToolUse edit", PostWrite(SOURCE)).within(2.5),
    Row::new("PostToolUseFailure", FailedShell).within(2.5),
    Row::new("SessionStart", SessionStart).state(NewSession).expect(Context).within(3.0),
    Row::new("SessionStart, crowded", SessionStart).state(NewSession).expect(Context).crowded().within(3.0),
    Row::new("UserPromptSubmit", PROMPT).within(2.5),
    Row::new("UserPromptSubmit × 100", PROMPT).scale(100),
    Row::new("Stop 1 MB", Stop(CLAIM)).transcript(MB).within(3.0),
    Row::new("Stop 1 GB", Stop(CLAIM)).transcript(1_000 * MB).within(3.0),
    Row::new("Stop, a report", REPORT).transcript(MB).within(3.0),
    Row::new("Stop, a report × 10", REPORT).transcript(10 * MB).scale(10),
    Row::new("Stop, an unsupported figure", Stop("The index now has 73,519 rows."))
        .transcript(10 * MB)
        .within(3.0),
    Row::new("Stop 100 MB cold", Stop(CLAIM)).transcript(100 * MB).state(Cold).expect(Block).within_ms(200.0),
    Row::new("SubagentStart", SubagentStart).expect(Context),
    Row::new("SubagentStop", SubagentStop),
    Row::new("TaskCompleted", TaskCompleted),
    Row::new("PreCompact, asking git", PreCompact).transcript(MB),
    Row::new("SessionEnd", SessionEnd),
    Row::new("Statusline", Statusline).within(3.0),
    Row::new("Statusline, crowded", Statusline).crowded().within(3.0),
];

const CHILD: Swarm = Swarm::LARGE.child();
const SEND: Event = Verb("devswarm send --to worker --message hello");
const COUNT: Event = Verb("devswarm inbox count");
const READ: Event = Verb("devswarm inbox read-primary");

const DEVSWARM: &[Row] = &[
    Row::new("mesh: Primary's PreToolUse", LS).swarm(Swarm::LARGE).within(2.0),
    Row::new("mesh: Primary's PostToolUse", LISTING).swarm(Swarm::LARGE).within(2.5),
    Row::new("mesh: Primary's SessionStart", SessionStart).swarm(Swarm::LARGE).expect(Context),
    Row::new("mesh: Primary's prompt, 20 workspaces", PROMPT).swarm(Swarm::USUAL).within(10.0),
    Row::new("mesh: Primary's prompt, 200", PROMPT).swarm(Swarm::LARGE).within(10.0),
    Row::new("mesh: Primary's Stop", Stop(CLAIM)).swarm(Swarm::LARGE),
    Row::new("mesh: child's PreToolUse", LS).swarm(CHILD).within(2.0),
    Row::new("mesh: child's PostToolUse", LISTING)
        .swarm(CHILD)
        .after("cd ../worker; ah devswarm inbox ack")
        .within(2.5),
    Row::new("mesh: child's SessionStart", SessionStart).swarm(CHILD).expect(Context),
    Row::new("mesh: child's prompt", PROMPT).swarm(CHILD),
    Row::new("mesh: child's Stop", Stop(CLAIM)).swarm(CHILD),
    Row::new("mesh: send, 100 messages", SEND).swarm(Swarm::USUAL).syncing().within(5.0),
    Row::new("mesh: send, 1,000,000", SEND).swarm(Swarm::CHATTY).syncing().within(5.0),
    Row::new("mesh: inbox count, 100 messages", COUNT).swarm(Swarm::USUAL).within(5.0),
    Row::new("mesh: inbox count, 1,000,000", COUNT).swarm(Swarm::CHATTY).within(5.0),
    Row::new("mesh: inbox read-primary, 100 messages", READ).swarm(Swarm::USUAL).within(5.0),
    Row::new("mesh: inbox read-primary, 1,000,000", READ).swarm(Swarm::CHATTY).within(5.0),
    Row::new("mesh: inbox tick", Verb("devswarm inbox tick")).swarm(CHILD).within(5.0),
    Row::new("mesh: heartbeat", Verb("devswarm heartbeat --step 1")).swarm(CHILD),
    Row::new("mesh: mesh read", Verb("devswarm mesh read")).swarm(CHILD),
    Row::new("mesh: roster, 20 workspaces", Verb("devswarm roster")).swarm(Swarm::USUAL),
    Row::new("mesh: roster, 200", Verb("devswarm roster")).swarm(Swarm::LARGE),
    Row::new("mesh: workspaces, 200", Verb("devswarm workspaces")).swarm(Swarm::LARGE),
    Row::new("mesh: diagnose, 200", Verb("devswarm diagnose")).swarm(Swarm::LARGE),
    Row::new("lifecycle: plan show", Verb("devswarm plan show worker")).swarm(Swarm::LARGE),
    Row::new("lifecycle: gate", Verb("devswarm gate worker --set tests_passed")).swarm(Swarm::LARGE),
    Row::new("lifecycle: auto-archive, 200", Verb("devswarm auto-archive")).swarm(Swarm::LARGE),
    Row::new("lifecycle: a sweep, 200", Verb("devswarm supervisor run"))
        .swarm(Swarm::LARGE)
        .before_each(swarm::respond)
        .within(50.0),
    Row::new("lifecycle: a full app sync", Verb("devswarm app-sync"))
        .swarm(Swarm::LARGE)
        .before_each(swarm::forget_gaps)
        .within(50.0),
];

/// A decision log of 10,000 blocks.
const LOG: &str = r#"echo '{"hook_event_name":"PreToolUse","session_id":"s","tool_name":"Bash","tool_input":{"command":"git push -f"}}' | ah hook || :
    log=~/.anti-hall/logs/decisions.ndjson; yes "$(cat $log)" | head -n 10000 > ~/copy; mv ~/copy $log"#;

const VERBS: &[Row] = &[
    Row::verb("explain 'git status'"),
    Row::verb("settings get guards.claimGuard"),
    Row::verb("settings set guards.claimLedger false"),
    Row::verb("settings show"),
    Row::verb("skip claim-guard"),
    Row::verb("phase advance").after("ah phase set build Building 0 1000000"),
    Row::verb("agent-watchdog"),
    Row::verb("models"),
    Row::verb("briefing"),
    Row::verb("debt"),
    Row::verb("defect list"),
    Row::new("log, 10,000 lines", Verb("log")).after(LOG),
    Row::new("stats, 10,000 lines", Verb("stats")).after(LOG),
    Row::new("audit, 100 MB", Verb("audit ../transcript.jsonl"))
        .transcript(100 * MB)
        .state(Cold)
        .within_ms(1000.0),
    Row::verb("doctor").state(Cold),
];

/// swarm-guard would soon refuse a rate like the benchmark's.
fn forget_spawns(home: &Path, _call: usize) -> Result<()> {
    files::matching(home, ".anti-hall/*-spawns.json")
        .into_iter()
        .try_for_each(|path| Ok(fs::remove_file(path)?))
}

pub fn cases() -> Vec<Case> {
    [HOOKS, DEVSWARM, VERBS].into_iter().flatten().flat_map(Row::cases).collect()
}
