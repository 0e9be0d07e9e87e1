//! The events that are measured.

use std::fs;
use std::path::Path;

use anti_hall::os::files;
use anyhow::Result;

use crate::payload::Event::{
    self, FailedShell, PostShell, PostWrite, PreCompact, PreRead, PreShell, PreSpawn, PreWrite, Prompt,
    SessionEnd, SessionStart, Statusline, Stop, SubagentStart, SubagentStop, TaskCompleted,
};
use crate::row::Answer::{Block, Context};
use crate::row::State::{Cold, NewSession};
use crate::row::{Case, Row};
use crate::swarm::Swarm;
use crate::transcript::{CLAIM, TEST_COMMAND, TEST_OUTPUT};
use crate::verbs;

pub const MB: u64 = 1_000_000;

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

/// For a hook that reads and writes the mesh and reads the app's database.
const WITH_DATABASES: f64 = 10.0;

const DEVSWARM: &[Row] = &[
    Row::new("mesh: Primary's PreToolUse", LS).swarm(Swarm::LARGE).within(2.0),
    Row::new("mesh: Primary's PostToolUse", LISTING).swarm(Swarm::LARGE).within(2.5),
    Row::new("mesh: Primary's SessionStart", SessionStart)
        .swarm(Swarm::LARGE)
        .expect(Context)
        .within(WITH_DATABASES),
    Row::new("mesh: Primary's prompt, 20 workspaces", PROMPT).swarm(Swarm::USUAL).within(WITH_DATABASES),
    Row::new("mesh: Primary's prompt, 200", PROMPT).swarm(Swarm::LARGE).within(WITH_DATABASES),
    Row::new("mesh: Primary's Stop", Stop(CLAIM)).swarm(Swarm::LARGE).within(WITH_DATABASES),
    Row::new("mesh: child's PreToolUse", LS).swarm(Swarm::CHILD).within(2.0),
    Row::new("mesh: child's PostToolUse", LISTING)
        .swarm(Swarm::CHILD)
        .after("cd ../worker; ah devswarm inbox ack")
        .within(2.5),
    Row::new("mesh: child's SessionStart", SessionStart)
        .swarm(Swarm::CHILD)
        .expect(Context)
        .within(WITH_DATABASES),
    Row::new("mesh: child's prompt", PROMPT).swarm(Swarm::CHILD).within(WITH_DATABASES),
    Row::new("mesh: child's Stop", Stop(CLAIM)).swarm(Swarm::CHILD).within(WITH_DATABASES),
];

/// swarm-guard would soon refuse a rate like the benchmark's.
fn forget_spawns(home: &Path, _call: usize) -> Result<()> {
    files::matching(home, ".anti-hall/*-spawns.json")
        .into_iter()
        .try_for_each(|path| Ok(fs::remove_file(path)?))
}

pub fn cases() -> Vec<Case> {
    [HOOKS, DEVSWARM, verbs::DEVSWARM, verbs::OTHERS].into_iter().flatten().flat_map(Row::cases).collect()
}
