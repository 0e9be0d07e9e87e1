//! Inputs that once crashed, stalled or misled the binary.

use serde_json::json;

use super::FORCE_PUSH;
use crate::home::{Home, SESSION, bash, before};
use crate::transcript::{Transcript, stop};

/// Sends `text` before a force push and after one.
#[track_caller]
fn assert_hides_no_push(text: &str) {
    let home = Home::new();
    for command in [format!("{FORCE_PUSH}\n{text}"), format!("{text}\n{FORCE_PUSH}")] {
        let run = home.check("git-guard", bash(&command));
        assert_eq!(run.code, 2, "{command:.80}: {run:?}");
    }
}

#[test]
fn a_chain_of_words_that_take_a_command_overflows_no_stack() {
    for link in
        ["time ", "time ! ", "time a | ", "time\n", "coproc ", "f() ", "f()", "f() a | ", "function f\n"]
    {
        assert_hides_no_push(&format!("{}a", link.repeat(5000)));
    }
}

#[test]
fn functions_do_not_multiply_the_depth_of_such_chains() {
    let define = |index| format!("f{index}() {{ {} f{}; }}; ", "time ".repeat(100), index + 1);
    assert_hides_no_push(&((0..60).map(define).collect::<String>() + "f0"));
}

#[test]
fn functions_without_braces_count_as_nesting() {
    let define = |index| format!("f{index}() f{}; ", index + 1);
    assert_hides_no_push(&((0..6000).map(define).collect::<String>() + "f0"));
}

#[test]
fn a_file_that_only_looks_like_such_a_chain_can_be_written() {
    for line in ["step()\n", "fn f() {\n"] {
        let command = format!("cat > steps <<'EOF'\n{}EOF", line.repeat(1000));
        assert!(Home::new().hook(bash(&command)).block().is_none(), "{line}");
    }
}

#[test]
fn a_panic_in_the_shell_parser_leaves_the_command_unread() {
    const WORD: &str = "${${}\\`\u{fffd}`$(";
    let home = Home::new();
    assert!(home.hook(bash(WORD)).is_silent());
    assert!(home.hook(bash(&format!("{FORCE_PUSH}\n{WORD}"))).block().is_some());
}

#[test]
fn open_braces_are_not_searched_for_ever() {
    for opener in ["{", "{a ", "${a:-", "${a["] {
        assert_hides_no_push(&format!("echo {}", opener.repeat(100_000)));
    }
}

#[test]
fn nested_brace_lists_are_not_expanded_for_ever() {
    assert_hides_no_push(&format!("echo {}b{}", "{a,".repeat(50), "}".repeat(50)));
}

#[test]
fn a_range_may_have_any_width() {
    assert_hides_no_push(&format!("echo {{{}1..2}}", "0".repeat(70_000)));
}

#[test]
fn a_range_may_count_down() {
    assert!(Home::new().hook(bash("git push origin +v{2..1}:main")).block().is_some());
}

#[test]
fn a_path_that_no_system_opens_is_not_walked_for_ever() {
    let patch = format!("*** Begin Patch\n*** Add File: {}a.py\n+a = 1\n*** End Patch", "a/".repeat(1 << 20));
    let run = Home::new().hook(before("apply_patch", &json!({"command": patch})));
    assert!(matches!(run.code, 0 | 2), "{run:?}");
}

#[test]
fn a_call_without_an_id_counts_once_when_its_transcript_is_read_again() {
    let home = Home::new();
    let transcript = Transcript::new(&home);
    let call = json!({"type": "tool_use", "id": "", "name": "Bash", "input": {"command": "pytest"}});
    let result = json!({"type": "tool_result", "tool_use_id": "", "content": "3 passed in 0.1s"});
    transcript.row(json!({"type": "assistant", "message": {"content": [call]}}));
    transcript.row(json!({"type": "user", "message": {"content": [result]}}));
    let shorter = home.read(&transcript.path);
    transcript.say("The tests pass.").send("claim-guard", stop("The tests pass.")).ok();

    home.write(&transcript.path, shorter);
    transcript.send("claim-guard", stop("The tests pass.")).ok();
    let state = home.read(format!("../.anti-hall/sessions/{SESSION}.json"));
    assert_eq!(state.matches(r#""command":"pytest""#).count(), 1, "{state}");
}

#[test]
fn nested_substitutions_in_a_variable_are_read_only_so_deep() {
    let nested = |depth| format!("echo {}x{}\n", "${a/b/".repeat(depth), "}".repeat(depth));
    let verdict = |depth| Home::new().check("git-guard", bash(&(nested(depth) + FORCE_PUSH))).stderr;
    assert!(verdict(16).contains("would overwrite history"));
    assert!(verdict(250).contains("parses only in part"));
}

#[test]
fn line_ends_in_inline_code_do_not_lengthen_a_quotation() {
    let home = Home::new();
    let session = Transcript::new(&home);
    let reply = format!("It prints \"`{}`. All tests pass.\"", "x\r\n".repeat(250));
    assert!(session.edited("src/app.py").send("claim-guard", stop(&reply)).is_silent());
}
