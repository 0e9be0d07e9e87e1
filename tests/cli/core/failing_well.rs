//! Bad input and a bad machine: only a real block may exit 2, and the guards keep working where they can.

use serde_json::json;

use super::*;

const MB: usize = 1 << 20;

/// The agent works on, and the user sees one line.
#[track_caller]
fn assert_fails_with(run: &Run, cause: &str) {
    assert_eq!((run.code, run.stdout.as_str(), run.stderr.lines().count()), (1, "", 1), "{run:?}");
    assert_says(&run.stderr, cause);
}

/// A `PreToolUse` payload, as raw text, with `input` for the inside of its `tool_input`.
fn raw_call(tool: &str, input: &str) -> String {
    format!(r#"{{"hook_event_name":"PreToolUse","tool_name":"{tool}","tool_input":{{{input}}}}}"#)
}

fn force_push_with(rest: &str) -> String {
    raw_call("Bash", &format!(r#""command":"{FORCE_PUSH}"{rest}"#))
}

#[test]
fn input_that_is_no_event_exits_1_with_one_line() {
    let home = Home::bare();
    let inputs: [(&[u8], &str); 6] = [
        (b"", "no event on stdin"),
        (b" \r\n", "no event on stdin"),
        (b"[1]", "not a JSON object"),
        (b"\x00\xff\xfe\x1b[2J\n\x80", "not a JSON object"),
        (b"{\x00\xff\n}", "not valid"),
        (br#"{"hook_event_name": 7}"#, "not valid"),
    ];
    for (input, cause) in inputs {
        assert_fails_with(&feed(&home, &["hook"], input), cause);
    }
}

#[test]
fn a_payload_cut_anywhere_exits_1() {
    let home = Home::bare();
    let whole = force_push_with("");
    for length in (1..whole.len()).step_by(9) {
        assert_fails_with(&feed(&home, &["hook"], &whole[..length]), "not valid");
    }
}

#[test]
fn unknown_events_tools_and_fields_pass_in_silence() {
    let home = Home::bare();
    let mut with_news = bash("ls");
    with_news["new_field"] = json!({"deep": [null]});
    with_news["tool_input"]["new_option"] = true.into();
    let events = [
        json!({}),
        json!({"hook_event_name": "NewEvent", "prompt": 7, "source": {}}),
        crate::home::before("NewTool", &json!({"command": FORCE_PUSH})),
        with_news,
    ];
    for event in events {
        let run = home.hook(event.clone());
        assert!(run.is_silent(), "{event}: {run:?}");
    }
}

#[test]
fn odd_text_in_a_payload_does_not_hide_a_force_push() {
    let home = Home::bare();
    let payloads = [
        force_push_with(r#","description":"cut inside an emoji \ud83d""#).into_bytes(),
        raw_call("Bash", &format!(r#""command":"echo \udc00; {FORCE_PUSH}""#)).into_bytes(),
        raw_call("Bash", &format!(r#""command":"echo \u0000; {FORCE_PUSH}""#)).into_bytes(),
        force_push_with(r#","description":"?""#)
            .bytes()
            .map(|it| if it == b'?' { 0xff } else { it })
            .collect(),
        format!("\u{feff}{}\r\n", force_push_with("")).into_bytes(),
        force_push_with(&format!(r#","extra":{}{}"#, "[".repeat(100_000), "]".repeat(100_000))).into_bytes(),
    ];
    for (number, payload) in payloads.iter().enumerate() {
        let run = feed(&home, &["hook"], payload);
        assert!(run.code == 2 && run.stderr.starts_with("git-guard:"), "payload {number}: {run:?}");
    }
}

#[test]
fn a_payload_past_64_mb_is_refused_if_it_would_run_a_command() {
    let home = Home::bare();
    let filling = "x".repeat(65 * MB);

    let shell = feed(&home, &["hook"], raw_call("Bash", &format!(r#""command":"{filling}""#)));
    assert_says(&shell.block().unwrap(), "larger than 64 MB");
    let prompt = format!(r#"{{"hook_event_name":"UserPromptSubmit","prompt":"{filling}"}}"#);
    assert_fails_with(&feed(&home, &["hook"], prompt), "larger than 64 MB");
}

#[test]
fn a_command_past_a_limit_is_refused_with_the_limit() {
    let home = Home::bare();
    let nested =
        |open: &str, close: &str, depth| format!("{}true{}", open.repeat(depth), close.repeat(depth));
    assert_says(&home.hook(bash(&format!("echo {}", "x".repeat(MB)))).block().unwrap(), "longer than 1 MB");
    for depth in [100, 20_000] {
        for (open, close) in [("echo $(", ")"), ("( ", " )"), ("{ ", "; }"), ("if true; then ", "; fi")] {
            let run = home.hook(bash(&nested(open, close, depth)));
            assert!(run.code == 2 && run.stderr.contains("split it"), "{depth} of {open:?}: {run:?}");
        }
    }
    assert!(home.hook(bash(&nested("echo $(", ")", 8))).is_silent());
}

#[test]
fn a_command_that_parses_in_part_is_blocked_only_if_it_mentions_harm() {
    let home = Home::bare();
    assert_says(&home.hook(bash("echo 'open; git push -f")).block().unwrap(), "split it");
    assert!(home.hook(bash("echo 'open; ls")).is_silent());
}

#[test]
fn a_usage_error_never_exits_2() {
    let home = Home::bare();
    let mistakes = [
        (&["hook", "--hots", "claude"][..], "takes --host and --only"),
        (&["hook", "--host"], "needs a value"),
        (&["hook", "--host", "vim"], "takes claude or codex"),
        (&["hook", "--only", "gitguard"], "there is no check"),
        (&["git-guard", "extra"], "takes --host and --only"),
    ];
    for (args, cause) in mistakes {
        assert_fails_with(&feed(&home, args, force_push_with("")), cause);
    }
    assert_eq!(feed(&home, &["hook", "--json"], force_push_with("")).code, 2);
    for args in [&[][..], &["hoook"], &["--json", "hook"], &["settings", "set"]] {
        assert_eq!(feed(&home, args, force_push_with("")).code, 1, "{args:?}");
    }
}

#[test]
fn the_guards_work_in_a_deleted_directory() {
    let home = Home::bare();
    let from_nowhere = |mut event: serde_json::Value, names_it: bool| {
        if names_it {
            event["cwd"] = json!(home.project.join("gone"));
        }
        let script = r#"mkdir gone && cd gone && rmdir ../gone && exec "$0" hook"#;
        Run::of(home.command("sh").args(["-c", script, BINARY]), event.to_string().as_bytes())
    };
    for names_it in [true, false] {
        assert_says(&from_nowhere(bash(FORCE_PUSH), names_it).block().unwrap(), "git-guard");
        assert!(from_nowhere(bash("ls"), names_it).is_silent());
        assert_says(&from_nowhere(session_start(), names_it).advice().unwrap(), "VERIFY-FIRST");
    }
}

#[test]
fn the_stateless_checks_work_with_a_home_that_cannot_be_written() {
    // Permissions would not stop root, but nobody can make a directory below a file.
    let home = Home::bare();
    let file = home.write("../file", "");
    let home = home.with("HOME", file.to_str().unwrap());

    assert!(stops_force_push(&home));
    assert!(home.hook(bash("ls")).is_silent());
    assert_says(&home.hook(session_start()).advice().unwrap(), "VERIFY-FIRST");
    assert_eq!(
        home.hook(json!({"hook_event_name": "Stop", "last_assistant_message": "Hello."})).block(),
        None
    );
    assert_fails_with(&home.run(&["skip", "git-guard"]), "cannot write");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_or_a_closed_pipe_does_not_cost_a_block() {
    let home = Home::bare();
    home.sh("mkdir -p ~/.anti-hall/logs && ln -s /dev/full ~/.anti-hall/logs/decisions.ndjson");
    assert!(stops_force_push(&home));

    let script = r#"exec "$0" hook >&- 2>&-"#;
    assert_eq!(
        Run::of(home.command("sh").args(["-c", script, BINARY]), force_push_with("").as_bytes()).code,
        2
    );
}

#[test]
fn a_project_that_cannot_be_written_fails_no_hook() {
    // Permissions would not stop root, but nobody can make a directory below a file.
    let home = Home::new();
    home.write(".anti-hall", "");

    assert!(home.hook(json!({"hook_event_name": "TaskCompleted", "task_id": "1"})).is_silent());
    let compaction = home.hook(json!({"hook_event_name": "PreCompact"})).ok();
    assert_says(&compaction.notice().unwrap(), "no snapshot was saved");
}
