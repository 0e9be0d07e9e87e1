//! The report, the rollups, cost and reminders.

use std::fmt::Write;

use super::*;

const HOUR: i64 = 3_600_000;

fn ago(hours: i64) -> String {
    anti_hall::text::iso_time(chrono::Utc::now().timestamp_millis() - hours * HOUR)
}

fn row(id: &str, hash: usize, hours: i64, fields: &Value) -> Value {
    let mut row = json!({"ts": ago(hours), "id": id, "h": format!("{hash:016x}"), "mode": "on", "jev": true,
                         "backend": "jev", "ms": 100, "project": "app", "sessionId": "s1"});
    row.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    row
}

fn outcome(hash: usize, outcome: &str) -> Value {
    json!({"ts": ago(0), "type": "outcome", "id": "speculation", "h": format!("{hash:016x}"), "outcome": outcome})
}

fn lines(rows: impl IntoIterator<Item = Value>) -> String {
    rows.into_iter().fold(String::new(), |mut text, row| {
        writeln!(text, "{row}").unwrap();
        text
    })
}

fn figures(home: &Home, options: &str) -> Value {
    home.jev(&format!("report --json {options}")).ok().json()["integrations"].clone()
}

#[test]
fn the_figures_match_a_log_worked_out_on_paper() {
    let home = Home::bare();
    let row = |hash, fields: Value| row("speculation", hash, 1, &fields);
    let older = [
        row(1, json!({"compare": false, "changed": "added", "ms": 10, "costUsd": 0.25})),
        row(1, json!({"compare": false, "changed": "added", "ms": 20, "costUsd": 0.25})),
        row(1, json!({"compare": false, "changed": "added", "ms": 0, "cached": true, "backend": "cache"})),
        row(2, json!({"compare": true, "ms": 30})),
        outcome(1, "repeat-speculation"),
    ];
    let newer = [
        row(3, json!({"mode": "shadow", "compare": false, "wouldChange": "added", "ms": 40})),
        row(
            4,
            json!({"jev": null, "compare": false, "reason": "timeout", "backend": "baseline-only", "ms": 1500}),
        ),
        row(5, json!({"jev": false, "compare": false, "ms": 50, "costUsd": 0.5})),
        row(6, json!({"v": 2})),
        outcome(2, "user-override"),
        outcome(3, "evidence-added"),
    ];
    home.write(format!("{DECISIONS}.1"), format!("\u{feff}{}", lines(older).replace('\n', "\r\n")));
    home.write(DECISIONS, format!("not json\n\n{}{{\"ts\":", lines(newer)));
    for label in ["fp", "tp"] {
        home.jev(&format!("label 0000000000000001 {label}")).ok();
    }
    let wanted = json!([{
        "id": "speculation", "calls": 7, "fresh": 6, "cached": 1, "decisions": 5, "answeredRate": 6.0 / 7.0,
        "agreement": 0.5, "changedRate": 0.4, "goodOutcomeRate": 2.0 / 3.0, "failureRate": 1.0 / 6.0, "tp": 2, "fp": 1,
        "answers": {"false": 1, "true": 4}, "p50": 30, "p95": 1500, "costUsd": 1.0, "verdict": "REVIEW", "why": "under 50 calls",
    }]);
    assert_eq!(
        figures(&home, "").to_string(),
        serde_json::from_str::<Value>(&wanted.to_string()).unwrap().to_string()
    );
    assert!(home.jev("report").ok().stdout.contains("30/1500 ms  $1.0000  REVIEW: under 50 calls"));
    assert_eq!(home.jev("label 00000000000000ff tp").code, 1);
}

/// A log of `calls` decisions, of which the first are changed, labelled or failed.
fn scored(mode: &str, [calls, changed, good, bad, failed]: [usize; 5]) -> String {
    let decision = |hash: usize| {
        let change = (hash < changed).then_some("added");
        let reason = (hash >= calls - failed).then_some("timeout");
        let fields = json!({"mode": mode, "changed": change, "wouldChange": change, "reason": reason, "jev": reason.is_none().then_some(true)});
        row("speculation", hash, 1, &fields)
    };
    let outcomes = (0..good + bad)
        .map(|hash| outcome(hash, if hash < good { "evidence-added" } else { "user-override" }));
    lines((0..calls).map(decision).chain(outcomes))
}

#[test]
fn the_first_matching_verdict_applies() {
    let home = Home::bare();
    for (counts, verdict) in [
        ([49, 30, 30, 0, 0], "REVIEW"),
        ([200, 30, 0, 19, 0], "REVIEW"),
        ([200, 30, 11, 9, 0], "REMOVE"),
        ([199, 30, 11, 9, 0], "REVIEW"),
        ([200, 30, 12, 8, 0], "REVIEW"),
        ([200, 30, 20, 0, 41], "REMOVE"),
        ([200, 10, 16, 4, 40], "KEEP"),
        ([200, 9, 20, 0, 0], "REVIEW"),
        ([200, 1, 20, 0, 0], "REVIEW"),
    ] {
        home.write(DECISIONS, scored("on", counts));
        assert_eq!(figures(&home, "")[0]["verdict"], verdict, "{counts:?}");
    }
}

#[test]
fn a_report_can_be_narrowed_and_split() {
    let home = Home::bare();
    let other = json!({"project": "we\"b", "sessionId": "s2"});
    home.write(
        DECISIONS,
        lines(
            [(1, &json!({})), (30, &json!({})), (100, &other), (400, &other)]
                .map(|(hours, it)| row("triage", 1, hours, it)),
        ),
    );
    for (options, calls) in [
        (String::new(), vec![4]),
        ("--window 24h".into(), vec![1]),
        ("--weekly".into(), vec![3]),
        ("--days 2".into(), vec![2]),
        ("--project we\"b --window 7d".into(), vec![1]),
        ("--exclude-project app".into(), vec![2]),
        (format!("--since {} --until {}", ago(200), ago(10)), vec![2]),
        (format!("--exclude-window {}..{}", ago(200), ago(10)), vec![2]),
        ("--until 2001-01-01".into(), vec![]),
        ("--by session --days 7".into(), vec![2, 1]),
    ] {
        let found: Vec<_> =
            figures(&home, &options).as_array().unwrap().iter().map(|it| it["calls"].clone()).collect();
        assert_eq!(found, calls, "{options}");
    }
    assert_eq!(figures(&home, "--by project")[1]["group"], "we\"b");
    assert_eq!(home.jev("report --since yesterday").code, 1);
}

#[test]
fn a_full_log_is_rolled_up_before_it_is_rotated() {
    let server = StandIn::answering(0.99);
    let home = speculating(&server);
    home.set("jev.logRotatedFiles", "2");
    home.set("jev.rollupRetentionDays", "30");
    let expired = home.write("../.anti-hall/logs/jev-daily/2001-01-01.json", "{}");
    let date = ago(72)[..10].to_owned();
    for ms in [10, 20, 30] {
        let fields = json!({"ts": format!("{date}T12:00:00Z"), "ms": ms, "changed": "added", "costUsd": 0.5, "padding": "x".repeat(1 << 20)});
        home.write(DECISIONS, lines([1, 2].map(|hash| row("speculation", hash, 0, &fields))));
        assert!(home.invents());
        assert_eq!(home.decisions().len(), 1);
    }
    let day: Value =
        serde_json::from_str(&home.read(format!("../.anti-hall/logs/jev-daily/{date}.json"))).unwrap();
    let fields = ["id", "backend", "mode", "calls", "changes", "timeouts", "costUsd", "p50", "p95"];
    assert_eq!(
        json!(fields.map(|name| &day["groups"][0][name])),
        json!(["speculation", "jev", "on", 6, 6, 0, 3.0, 20, 30])
    );
    assert_eq!(figures(&home, "")[0]["calls"], 5, "two generations and the new log");
    assert!(!expired.exists());
}

#[test]
fn cost_comes_from_the_gateway_then_the_table_then_the_prices() {
    let cost = |prices: Value, change: fn(&mut Value)| {
        let server = StandIn::new(move |request| {
            let mut reply = request.reply(0.99);
            change(&mut reply);
            Response::json(200, &reply)
        });
        let home = speculating(&server);
        home.write("../.anti-hall/jev.json", json!({"prices": prices}).to_string());
        assert!(home.invents());
        home.decisions()[0]["costUsd"].as_f64().map(|usd| format!("{usd:.6}"))
    };
    let table = json!({"jev-1.13.0": {"inPerMTok": 2, "outPerMTok": 10}, "default": {"inPerMTok": 1}});
    let charged = |reply: &mut Value| reply["provider_metadata"] = json!({"gateway": {"cost": "0.5"}});
    assert_eq!(cost(table.clone(), charged).unwrap(), "0.500000");
    assert_eq!(cost(table.clone(), |_| {}).unwrap(), "0.003000");
    assert_eq!(cost(table, |reply| reply["model"] = "jev-2".into()).unwrap(), "0.001000");
    assert_eq!(cost(Value::Null, |_| {}).unwrap(), "0.000042");
    assert_eq!(cost(Value::Null, |reply| reply["usage"] = Value::Null), None);
}

#[test]
fn the_prices_can_be_set() {
    let server = StandIn::answering(0.99);
    let home = speculating(&server).with("ANTIHALL_JEV_PRICE_USD_PER_M_INPUT", "0");
    home.set("jev.priceUsdPerMOutput", "5000");
    assert!(home.invents());

    let mut settings: Value = serde_json::from_str(&home.read("../.anti-hall/settings.json")).unwrap();
    settings["jev"]["prices"] = json!({"default": {"inPerMTok": 2000}});
    home.write("../.anti-hall/settings.json", settings.to_string());
    assert!(home.invents());
    let costs: Vec<_> = home.decisions().iter().map(|row| row["costUsd"].clone()).collect();
    assert_eq!(costs, [0.5, 2.0], "jev.prices outranks the price of a token");
}

#[test]
fn a_budget_warns_and_never_turns_jev_off() {
    let server = StandIn::new(|request| match request.line.as_str() {
        "GET /v1/credits" => Response::json(200, &json!({"balance": "1.50", "total_used": "4.50"})),
        _ => request.answer(0.99),
    });
    let home = speculating(&server).with("ANTIHALL_JEV_PRICE_USD_PER_M_INPUT", "1000");
    let limits = [
        ("jev.budget.usdPerDay", "1.5", "9"),
        ("jev.budget.usdPerWeek", "3", "9"),
        ("jev.budget.minCreditUsd", "2", "1"),
    ];
    for (key, tight, _) in limits {
        home.set(key, tight);
    }
    let warnings = || home.jev("report --json").ok().json()["warnings"].as_array().unwrap().len();
    assert!(home.invents() && warnings() == 0);
    home.set("jev.budget.mode", "watch");
    assert!((0..3).all(|_| home.invents()));
    let logged: Vec<_> = home.decisions().into_iter().filter(|row| row["type"] == "budget").collect();
    assert!(logged.len() == 1 && logged[0]["spentUsd"] == 2.0, "{logged:?}");
    for ((key, _, ample), left) in limits.into_iter().zip([3, 2, 1]) {
        assert_eq!(warnings(), left, "{key}");
        home.set(key, ample);
    }
    assert_eq!(warnings(), 0);
    assert_eq!(home.jev("status --json").json()["balanceUsd"], 1.5);
    assert_eq!(server.lines().iter().filter(|line| line.starts_with("GET")).count(), 1);
}

fn reminder(home: &Home) -> String {
    let run = home.check("jev-reminders", json!({"hook_event_name": "SessionStart", "source": "startup"}));
    assert_eq!(run.advice(), None, "it costs the model nothing");
    run.notice().unwrap_or_default()
}

#[test]
fn jev_is_recommended_once_and_only_to_a_person() {
    let home = Home::bare();
    assert_eq!(reminder(&home), "");
    let home = home.with("CLAUDE_CODE_ENTRYPOINT", "cli").with("ANTIHALL_JEV_RECOMMEND_NOTICE", "off");
    assert_eq!(reminder(&home), "");
    let home = home.with("ANTIHALL_JEV_RECOMMEND_NOTICE", "on");
    assert!(reminder(&home).contains("$0.042 per million tokens, and sends redacted prompts"));
    assert_eq!(reminder(&home), "");
}

#[test]
fn a_verdict_that_disagrees_with_a_mode_is_named_weekly() {
    let server = StandIn::answering(0.99);
    let home =
        Home::bare().asking(&server, &[("speculation", "shadow")]).with("CLAUDE_CODE_ENTRYPOINT", "cli");
    home.write(DECISIONS, scored("shadow", [60, 20, 20, 0, 0]));
    let home = home.with("DEVSWARM_REPO_ID", "repo").with("DEVSWARM_SOURCE_BRANCH", "main");
    assert_eq!(reminder(&home), "");
    let home = home.with("DEVSWARM_REPO_ID", "").with("DEVSWARM_SOURCE_BRANCH", "");
    home.set("jev.weeklyNotice", "off");
    assert_eq!(reminder(&home), "");
    home.set("jev.weeklyNotice", "on");
    assert!(reminder(&home).contains("`anti-hall jev mode speculation on`"));
    assert_eq!(reminder(&home), "");
    assert!(home.jev("report --weekly").stdout.contains("jev mode speculation on"));
    assert_eq!(home.jev("status --json").json()["modes"]["speculation"], "shadow");
}

#[test]
fn a_review_is_due_after_enough_time_and_decisions_in_shadow() {
    let server = StandIn::answering(0.99);
    let ids = ["newRequest", "claimLedger", "modelRouting", "triage", "speculation"];
    let home =
        Home::bare().asking(&server, &ids.map(|id| (id, "shadow"))).with("CLAUDE_CODE_ENTRYPOINT", "cli");
    let shadow =
        |id, count, hours| (0..count).map(move |hash| row(id, hash, hours, &json!({"mode": "shadow"})));
    let rows =
        [(ids[0], 30, 200), (ids[1], 30, 200), (ids[2], 29, 200), (ids[3], 30, 160), (ids[4], 30, 200)];
    let rows = rows.into_iter().flat_map(|(id, count, hours)| shadow(id, count, hours));
    home.write(DECISIONS, lines(rows.chain([row(ids[4], 1, 5, &json!({}))])));
    let due = || crate::mesh::swarm::column(&home.jev("review-due --json").json()["due"], "id");

    assert_eq!(due(), ["claimLedger", "newRequest"]);
    home.set("jev.reviewReminder", "off");
    assert_eq!(reminder(&home), "");
    home.set("jev.reviewReminder", "on");
    assert!(reminder(&home).contains("review: claimLedger, newRequest."));
    assert_eq!(reminder(&home), "");
    home.jev("snooze claimledger --days 2").ok();
    assert_eq!(due(), ["newRequest"]);
    home.jev("reviewed newRequest").ok();
    assert_eq!(due(), [""; 0]);
    assert_eq!(home.jev("reviewed nothing").code, 1);
    home.set("jev.reviewMinDecisions", "29");
    assert_eq!(due(), ["modelRouting"]);
    home.set("jev.reviewAfterDays", "6");
    assert!(due().contains(&"triage".to_owned()));
}

#[test]
fn snippets_are_kept_on_request_and_can_be_pruned() {
    const SNIPPETS: &str = "../.anti-hall/logs/jev-audit.ndjson";
    let server = StandIn::answering(0.99);
    let home = speculating(&server);
    assert!(home.invents() && home.rows_of(SNIPPETS).is_empty());
    home.write(SNIPPETS, lines([json!({"ts": ago(100), "h": "old", "snippet": "old"})]));
    let home = home.with("ANTIHALL_JEV_AUDIT_SNIPPETS", "1");
    assert!(home.invents());
    assert_eq!(home.jev("prune-audit --days 2 --json").json()["dropped"], 1);
    let kept = home.rows_of(SNIPPETS);
    let shown = home.jev(&format!("label {}", kept[0]["h"].as_str().unwrap())).ok().stdout;
    assert!(kept.len() == 1 && shown.contains("(speculation): no label\nThe cache is the cause."), "{shown}");
}
