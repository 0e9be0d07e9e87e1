//! Each integration in each mode, with a stand-in that contradicts the rule.

use super::*;
use crate::home::{bash, before};
use crate::transcript::{Transcript, prompt, ran, stop_again};

pub const YES: f64 = 0.99;
pub const NO: f64 = 0.01;

/// Plays a scene with Jev off, and then with the integration off, in shadow and on. `effect` says whether what the
/// agent sees with it on, and what it sees without Jev, differ as they may.
#[track_caller]
pub fn in_each_mode(
    id: &str,
    answer: f64,
    scene: impl Fn(&Home) -> String,
    effect: impl Fn(&str, &str) -> bool,
) {
    let play = |is_enabled: bool, mode: &str| {
        let server = StandIn::answering(answer);
        let home = Home::new().asking(&server, &[(id, mode)]).with("ANTIHALL_JEV", &is_enabled.to_string());
        let seen = scene(&home).replace(home.path.to_str().unwrap(), "~");
        if is_enabled && mode != "off" {
            await_that(|| home.decisions().iter().any(|row| row["id"] == id));
        }
        (seen, home.decisions().into_iter().find(|row| row["id"] == id), server.requests(), server)
    };
    let (baseline, .., disabled) = play(false, "on");
    let (seen, .., off) = play(true, "off");
    assert_eq!(seen, baseline, "{id} off");

    let (seen, row, requests, _) = play(true, "shadow");
    let row = row.unwrap();
    assert_eq!(seen, baseline, "{id} in shadow");
    assert!(row["changed"].is_null() && row["final"] == row["base"] && row["backend"] == "jev", "{row}");
    assert!(requests.iter().all(|request| !request.text().is_empty()), "{requests:?}");

    let (seen, on, ..) = play(true, "on");
    assert!(effect(&seen, &baseline), "{id} on: {seen:?}, against {baseline:?}");
    assert_eq!(on.unwrap()["changed"], row["wouldChange"], "{id}");
    assert_eq!(row["wouldChange"].is_null(), seen == baseline, "{id}");
    // Last, so that a detached call has had its time.
    assert!(disabled.requests().is_empty() && off.requests().is_empty(), "{id} sent something while off");
}

fn seen(run: &Run) -> String {
    [run.block(), run.advice(), run.notice()].into_iter().flatten().collect()
}

fn is_added(on: &str, baseline: &str) -> bool {
    baseline.is_empty() && on.contains("Jev reads")
}

fn is_lifted(on: &str, baseline: &str) -> bool {
    on.is_empty() && !baseline.is_empty()
}

fn is_same(on: &str, baseline: &str) -> bool {
    on == baseline
}

fn after_edits(home: &Home) -> Transcript<'_> {
    let session = Transcript::new(home);
    session.edited("src/app.py").edited("src/a.py").edited("src/b.py");
    session
}

#[test]
fn speculation_adds_a_block() {
    in_each_mode(
        "speculation",
        YES,
        |home| seen(&home.check("speculation-guard", stop(INVENTION))),
        is_added,
    );
}

#[test]
fn speculation_framed_lifts_a_block_under_a_plan_alone() {
    let reply = "## Hypothesis\n\nThe timeout is probably caused by the **cache**.";
    in_each_mode(
        "speculationFramed",
        NO,
        |home| seen(&home.check("speculation-guard", stop(reply))),
        is_lifted,
    );

    let server = StandIn::answering(NO);
    let home = Home::bare().asking(&server, &[("speculation", "on"), ("speculationFramed", "on")]);
    assert!(
        home.check("speculation-guard", stop(&reply.replace("Hypothesis", "Findings"))).block().is_some()
    );
    let rows = home.await_decisions(1);
    assert!(rows.iter().all(|row| row["id"] == "speculation" && row["final"] == true), "{rows:?}");
}

#[test]
fn git_guard_self_credit_adds_a_block() {
    let scene =
        |home: &Home| seen(&home.check("git-guard", bash("git commit -m 'Fix it, with help from my robot'")));
    in_each_mode("gitGuardSelfCredit", YES, scene, is_added);
}

#[test]
fn no_answer_lifts_a_block_by_a_safety_guard() {
    let all_on: Vec<_> = anti_hall::jev::integrations::ALL.iter().map(|row| (row.id(), "on")).collect();
    for answer in [YES, NO] {
        let server = StandIn::answering(answer);
        let home = Home::new().asking(&server, &all_on);
        home.write("README.md", "changed\n");
        for (command, guard) in [
            ("git commit -m 'Fix\n\nCo-Authored-By: Claude <noreply@anthropic.com>'", "git-guard"),
            ("git commit -m Fix && git push --force origin main", "git-guard"),
            ("git reset --hard", "data-guard"),
        ] {
            assert!(home.hook(bash(command)).block().unwrap().starts_with(guard), "{command}");
        }
        assert_eq!(server.lines(), [""; 0]);
    }
}

#[test]
fn at_most_eight_texts_of_a_command_are_sent_and_none_of_other_commands() {
    let server = StandIn::answering(NO);
    let home = Home::new().asking(&server, &[("gitGuardSelfCredit", "on")]);
    assert!(home.check("git-guard", bash("git status && gh pr list")).is_silent());
    home.write("body.md", "the body");
    let parts = ["a", "b", "c", "d", "e", "f", "g", "h", "i"].join(" -m ");
    assert!(
        home.check("git-guard", bash(&format!("gh pr create -F body.md; git commit -m {parts}"))).is_silent()
    );
    let requests = server.requests();
    assert!(requests.len() == 8 && requests.iter().any(|it| it.text() == "the body"), "{requests:?}");
}

#[test]
fn model_routing_softens_a_block_to_advice() {
    let scene = |home: &Home| {
        let spawn =
            before("Agent", &json!({"description": "Logs", "prompt": "Download the logs", "model": "opus"}));
        let run = home.check("model-routing-guard", spawn);
        format!("{} {}", run.code, seen(&run))
    };
    in_each_mode("modelRouting", NO, scene, |on, baseline| {
        on.starts_with("0 model-routing") && baseline.starts_with('2')
    });
}

#[test]
fn tasklist_trivial_skips_the_nudge() {
    let scene = |home: &Home| {
        let block = seen(&after_edits(home).send("tasklist-guard", stop("That is all.")));
        block.lines().take(1).collect()
    };
    in_each_mode("tasklistTrivial", NO, scene, is_lifted);
}

#[test]
fn codex_nudge_substantial_skips_the_nudge() {
    let scene = |home: &Home| {
        let session = after_edits(home);
        home.sh("mkdir ~/bin && ln -s /bin/sh ~/bin/codex");
        let event = json!({"hook_event_name": "Stop", "last_assistant_message": "That is all.", "session_id": "session-1",
                           "cwd": home.project, "transcript_path": session.path});
        let mut hook = home.command(BINARY);
        Run::of(hook.arg("codex-nudge").env("PATH", home.path.join("bin")), event.to_string().as_bytes())
            .ok();
        seen(&session.send("codex-nudge", prompt("Go on.")))
    };
    in_each_mode("codexNudgeSubstantial", NO, scene, is_lifted);
}

#[test]
fn claim_ledger_only_logs() {
    let scene =
        |home: &Home| seen(&Transcript::new(home).send("claim-ledger", stop("That touched 314 files.")));
    in_each_mode("claimLedger", NO, scene, is_same);
}

#[test]
fn merge_gate_hedge_only_logs() {
    let scene = |home: &Home| {
        home.set("guards.mergeGate", "on");
        seen(
            &Transcript::new(home).say("This is a first-pass fix.").send("merge-gate", bash("gh pr merge 4")),
        )
    };
    in_each_mode("mergeGateHedge", NO, scene, |on, baseline| on == baseline && on.contains("first-pass"));
}

#[test]
fn new_request_only_logs() {
    in_each_mode("newRequest", YES, |home| seen(&home.hook(prompt("Fix the login."))), is_same);
}

#[test]
fn output_verify_guard_only_logs() {
    let scene = |home: &Home| {
        seen(&home.check("output-verify-guard", ran("pytest | tail", 0, "1 failed, 7 passed in 0.4s")))
    };
    in_each_mode("outputVerifyGuard", YES, scene, |on, baseline| on == baseline && on.contains("1 failed"));
}

#[test]
fn post_handover_gate_only_logs() {
    let scene = |home: &Home| {
        let alarm = json!({"raised_at": 1, "baseline": [1, 86]});
        assert!(home.check("jev-observer", prompt("Before the handover.")).is_silent());
        assert_eq!(home.decisions(), [Value::Null; 0]);
        let state = json!({"version": 1, "state": {"carry": {"alarm": alarm}}});
        home.write("../.anti-hall/sessions/session-1.json", state.to_string());
        seen(&home.check("jev-observer", prompt("Now rewrite the parser.")))
    };
    in_each_mode("postHandoverGate", NO, scene, is_same);
}

fn dispatch_line(home: &Home) -> String {
    let created = json!({"hook_event_name": "PostToolUse", "tool_name": "TaskCreate",
                         "tool_input": {"subject": "Port the parser"}, "tool_response": {"task": {"id": "1"}}});
    assert!(home.check("task-tracker", created).is_silent());
    if !home.run(&["settings", "show"]).stdout.contains("in force: all off") {
        home.await_decisions(1);
    }
    seen(&home.check("task-tracker", prompt("Go on.")))
}

#[test]
fn dispatch_tier_annotates_the_dispatch_line() {
    let is_annotated = |on: &str, baseline: &str| on == format!("{baseline} Jev suggests #1 as a workspace.");
    in_each_mode("dispatchTier", YES, dispatch_line, is_annotated);
}

#[test]
fn no_workspace_is_suggested_where_the_project_wants_none() {
    let server = StandIn::answering(YES);
    let tier = |prepare: fn(&Home)| {
        let home = Home::bare().asking(&server, &[("dispatchTier", "on")]);
        prepare(&home);
        dispatch_line(&home).rsplit(' ').next().unwrap().to_owned()
    };
    assert_eq!(tier(|home| home.set("jev.dispatchTierNoWorkspaceRepos", "other, project")), "subagent.");
    assert_eq!(tier(|home| home.set("jev.dispatchTierNoWorkspaceRepos", "~/project")), "subagent.");
    assert_eq!(tier(|home| home.set("jev.dispatchTierNoWorkspaceRepos", "ject")), "workspace.");
    assert_eq!(tier(|home| drop(home.write("AGENTS.md", "No workspaces\r\nfor real work."))), "subagent.");
    let undetected = |home: &Home| {
        home.write("AGENTS.md", "No workspaces for real work.");
        home.set("jev.dispatchTierDetectNoWorkspaces", "off");
    };
    assert_eq!(tier(undetected), "workspace.");
}

#[test]
fn finding_dedup_suggests_groups() {
    let findings = json!([{"id": "a", "file": "x.rs", "line": 1, "text": "leak"}, {"id": 2, "file": "x.rs", "line": "41", "text": "leak"}]);
    let scene = |home: &Home| home.jev_with("dedup", &findings.to_string()).ok().json()["groups"].to_string();
    let group = json!([{"ids": ["a", 2], "pairs": [{"a": "a", "b": 2, "confidence": 0.98}]}]).to_string();
    in_each_mode("findingDedup", YES, scene, |on, baseline| on == group && baseline == "[]");
}

#[test]
fn an_answer_counts_from_its_threshold_and_is_paid_for_once() {
    for (probability, is_blocked) in [(0.925, true), (0.92, false), (0.5, false), (NO, false)] {
        assert_eq!(speculating(&StandIn::answering(probability)).invents(), is_blocked, "{probability}");
    }
    let unsure = StandIn::answering(0.8);
    let trusting = speculating(&unsure);
    trusting.set("jev.confidenceThreshold", "0.5");
    assert!(trusting.invents());

    let server = StandIn::answering(NO);
    let home = speculating(&server);
    for _ in 0..2 {
        assert!(home.check("speculation-guard", stop(INVENTION)).is_silent());
    }
    let (requests, rows) = (server.requests(), home.decisions());
    assert_eq!(requests.len(), 1);
    assert_eq!(requests[0].header("content-type"), Some("application/json"));
    assert_eq!((&requests[0].body["model"], requests[0].text()), (&json!("typesafe-ai/jev"), INVENTION));
    let question = &requests[0].body["questions"]["decision"];
    assert!(question["type"] == "noul" && question["criteria"]["false"].is_string(), "{question}");
    assert!(rows[0]["h"] == rows[1]["h"] && rows[0]["h"].as_str().unwrap().len() == 16);
    assert!(
        rows[0]["project"] == "project" && rows[0]["sessionId"] == "session-1" && rows[0]["conf"] == 0.98
    );
    assert!(
        rows[1]["backend"] == "cache" && rows[1]["cached"] == true && rows[1]["costUsd"] == 0.0,
        "{rows:?}"
    );
}

#[test]
fn what_follows_an_added_block_is_its_outcome() {
    let outcome = |go_on: fn(&Transcript) -> &'static str| {
        let server = StandIn::answering(YES);
        let home = speculating(&server);
        let session = Transcript::new(&home);
        assert!(session.say(INVENTION).send("speculation-guard", stop(INVENTION)).block().is_some());
        let reply = go_on(&session);
        assert!(session.say(reply).send("speculation-guard", stop_again(reply)).block().is_none());
        assert_eq!(server.requests().len(), 1, "a block that cannot be heard is not worth a call");
        let rows = home.decisions();
        assert!(rows.iter().all(|row| row["h"] == rows[0]["h"]));
        rows.get(1).map(|row| row["outcome"].as_str().unwrap().to_owned()).unwrap_or_default()
    };
    assert_eq!(outcome(|it| (it.ran("cat cache.log", 0, "stale"), "The log shows it.").1), "evidence-added");
    assert_eq!(outcome(|_| INVENTION), "repeat-speculation");
    assert_eq!(outcome(|it| (it.home.run(&["skip", "speculation-guard"]), "As I said.").1), "user-override");
    assert_eq!(outcome(|_| "That is unverified."), "");
}
