//! The verbs that are measured.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::payload::Event::{self, Verb};
use crate::row::Row;
use crate::row::State::Cold;
use crate::rows::MB;
use crate::swarm::{self, Swarm};

const SEND: Event = Verb("devswarm send --to worker --message hello");
const COUNT: Event = Verb("devswarm inbox count");
const READ: Event = Verb("devswarm inbox read-primary");

pub const DEVSWARM: &[Row] = &[
    Row::new("mesh: send, 100 messages", SEND).swarm(Swarm::USUAL).syncing().within(5.0),
    Row::new("mesh: send, 1,000,000", SEND).swarm(Swarm::CHATTY).syncing().within(5.0),
    Row::new("mesh: inbox count, 100 messages", COUNT).swarm(Swarm::USUAL).within(5.0),
    Row::new("mesh: inbox count, 1,000,000", COUNT).swarm(Swarm::CHATTY).within(5.0),
    Row::new("mesh: inbox read-primary, 100 messages", READ).swarm(Swarm::USUAL).within(5.0),
    Row::new("mesh: inbox read-primary, 1,000,000", READ).swarm(Swarm::CHATTY).within(5.0),
    Row::new("mesh: inbox tick", Verb("devswarm inbox tick")).swarm(Swarm::CHILD).within(5.0),
    Row::new("mesh: heartbeat", Verb("devswarm heartbeat --step 1")).swarm(Swarm::CHILD),
    Row::new("mesh: mesh read", Verb("devswarm mesh read")).swarm(Swarm::CHILD),
    Row::new("mesh: roster, 20 workspaces", Verb("devswarm roster")).swarm(Swarm::USUAL),
    Row::new("mesh: roster, 200", Verb("devswarm roster")).swarm(Swarm::LARGE),
    Row::new("mesh: workspaces, 200", Verb("devswarm workspaces")).swarm(Swarm::LARGE),
    Row::new("mesh: diagnose, 200", Verb("devswarm diagnose")).swarm(Swarm::LARGE),
    Row::new("mesh: send --broadcast", Verb("devswarm send --broadcast --message hello"))
        .swarm(Swarm::LARGE)
        .syncing(),
    Row::new("mesh: done", Verb("devswarm done")).swarm(Swarm::CHILD),
    Row::new("mesh: inbox peek-primary", Verb("devswarm inbox peek-primary"))
        .swarm(Swarm::CHATTY)
        .within(5.0),
    Row::new("mesh: inbox messages --tail 20", Verb("devswarm inbox messages --tail 20"))
        .swarm(Swarm::CHATTY)
        .within(5.0),
    Row::new("mesh: inbox wait", Verb("devswarm inbox wait")).swarm(Swarm::LARGE).within(5.0),
    Row::new("mesh: inbox ack", Verb("devswarm inbox ack")).swarm(Swarm::LARGE).within(5.0),
    Row::new("mesh: ensure", Verb("devswarm ensure worker")).swarm(Swarm::CHILD),
    Row::new("mesh: register-primary", Verb("devswarm register-primary")).swarm(Swarm::LARGE),
    Row::new("mesh: primary status", Verb("devswarm primary status")).swarm(Swarm::LARGE),
    Row::new("mesh: wake-directive", Verb("devswarm wake-directive")).swarm(Swarm::CHILD),
    Row::new("mesh: app-state, 200", Verb("devswarm app-state")).swarm(Swarm::LARGE),
    Row::new("mesh: notice --list", Verb("devswarm notice --list")).swarm(Swarm::LARGE),
    Row::new("mesh: logs", Verb("devswarm logs")).swarm(Swarm::LARGE),
    Row::new("mesh: reap-stale, 200", Verb("devswarm reap-stale")).swarm(Swarm::LARGE),
    Row::new("lifecycle: plan set", Verb("devswarm plan set --steps '1. Write 2. Test'")).swarm(Swarm::CHILD),
    Row::new("lifecycle: scope add", Verb("devswarm scope add --glob src/** --note asked"))
        .swarm(Swarm::CHILD),
    Row::new("lifecycle: ready-check, asking git", Verb("devswarm ready-check HEAD --base main"))
        .swarm(Swarm::CHILD),
    Row::new("lifecycle: archive-request", Verb("devswarm archive-request worker")).swarm(Swarm::LARGE),
    Row::new("lifecycle: supervision-report, 200", Verb("devswarm supervision-report")).swarm(Swarm::LARGE),
    Row::new("lifecycle: retention status", Verb("devswarm retention status")).swarm(Swarm::LARGE),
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

/// A plan of 20 phases that has been started.
const PLAN: &str = r"{
    echo '# Plan'
    printf '## %s\nSome.\n' Intent Decisions 'Blast radius' Phases
    for n in $(seq 20); do
        printf '### Phase %s: Part\n- files: src/%s.rs\n- steps: write it\n- acceptance: tests pass\n' $n $n
        printf -- '- %s: none\n' depends_on parallel_group read_first edge_cases
    done
    printf '## Goal coverage\n- All: Phase 1\n## Progress\n## Owner actions\n'
} > PLAN.md; ah ship-it start";

pub const OTHERS: &[Row] = &[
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
    Row::verb("auto-handover get"),
    Row::new("handover new, asking git", Verb("handover new --session s")).before_each(forget_handovers),
    Row::verb("ship-it check").after(PLAN),
    Row::verb("ship-it status").after(PLAN),
    Row::verb("ship-it mark 1 running").after(PLAN),
    Row::new("deadly-loop target, asking git", Verb("deadly-loop target")),
    Row::verb("jev status"),
    Row::verb("reaper run"),
    Row::new("defect report", Verb("defect report --class doc --sev p2 --sym typo --repro read")).state(Cold),
    Row::verb("defect list"),
    Row::new("log, 10,000 lines", Verb("log")).after(LOG),
    Row::new("stats, 10,000 lines", Verb("stats")).after(LOG),
    Row::new("audit, 100 MB", Verb("audit ../transcript.jsonl"))
        .transcript(100 * MB)
        .state(Cold)
        .within_ms(1000.0),
    Row::verb("doctor").state(Cold),
];

/// `handover new` would otherwise only name the skeleton that is there.
fn forget_handovers(home: &Path, call: usize) -> Result<()> {
    if call > 1 {
        fs::remove_dir_all(home.with_file_name("project/.anti-hall/handovers"))?;
    }
    Ok(())
}
