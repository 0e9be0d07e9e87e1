//! What a kill, a full disk, a clock set back or an odd path leaves behind does no lasting harm.

use serde_json::json;

use super::*;
use crate::home::before;
use crate::transcript::{ran, stop};

/// Runs the binary where no file can grow past `blocks`, which fails writes as a full disk does.
fn with_little_room(home: &Home, blocks: u32, args: &[&str], input: &str) -> Run {
    let script = format!(r#"trap '' XFSZ; ulimit -f {blocks}; exec "$0" "$@""#);
    Run::of(home.command("bash").args(["-c", &script, BINARY]).args(args), input.as_bytes())
}

#[test]
fn old_leftovers_of_a_killed_write_go_and_nothing_else_does() {
    let home = Home::bare();
    home.sh("mkdir -p ~/.anti-hall/cache && cd ~/.anti-hall
        touch -t 202001011200 .anti-hall-tmp-old cache/.anti-hall-tmp-old .tmpOther && touch .anti-hall-tmp-new");
    home.run(&["skip", "api-guard"]).ok();
    home.hook(session_start());
    let left = home.sh("cd ~/.anti-hall && find . -name '.*tmp*' | sort");
    assert_eq!(left, "./.anti-hall-tmp-new\n./.tmpOther");
}

#[test]
fn an_install_that_was_killed_at_its_first_write_can_be_run_again() {
    let home = with_clients();
    home.write(format!("{CLAUDE_PLUGIN}/.anti-hall-tmp-abcdef"), "{");
    install(&home, &["--claude"]).ok();
    assert!(exists(&home, &format!("{CLAUDE_PLUGIN}/hooks/hooks.json")));
}

#[test]
fn a_backup_is_whole_or_absent() {
    let home = with_clients();
    let (hooks, backup) =
        (json!({"note": "x".repeat(5000)}).to_string(), format!("{CODEX_HOOKS}.bak-antihall"));
    home.write(CODEX_HOOKS, &hooks);
    assert_eq!(with_little_room(&home, 1, &["install", "--codex", "--no-self-tests"], "").code, 1);
    assert!(!exists(&home, &backup));
    install(&home, &["--codex"]).ok();
    assert_eq!(home.read(backup), hooks);
}

#[test]
fn a_project_folder_made_on_a_full_disk_still_ignores_itself() {
    let (home, args) = (Home::new(), ["phase", "set", "P1", "Start", "0", "3"]);
    assert_eq!(with_little_room(&home, 0, &args, "").code, 1);
    home.run(&args).ok();
    assert_eq!(home.sh("git status --porcelain"), "");
}

#[test]
fn a_log_line_that_did_not_fit_does_not_spoil_the_next() {
    let (home, log) = (Home::bare(), "../.anti-hall/logs/decisions.ndjson");
    home.write(log, "{}\n".repeat(330));
    assert_eq!(with_little_room(&home, 1, &["hook"], &bash(FORCE_PUSH).to_string()).code, 2);
    assert!(stops_force_push(&home));
    let last: Value = serde_json::from_str(home.read(log).lines().last().unwrap()).unwrap();
    assert_eq!(last["check"], "git-guard");
}

#[test]
fn runs_and_edits_keep_their_order_when_the_clock_is_set_back() {
    fn move_on_a_day(value: &mut Value) {
        let now = chrono::Utc::now().timestamp_millis();
        match value {
            Value::Object(fields) => fields.values_mut().for_each(move_on_a_day),
            Value::Array(items) => items.iter_mut().for_each(move_on_a_day),
            _ => match value.as_i64() {
                Some(time) if (time / 60_000).abs_diff(now / 60_000) < 60 => {
                    *value = (time + 86_400_000).into();
                }
                Some(minute) if minute.abs_diff(now / 60_000) < 60 => *value = (minute + 24 * 60).into(),
                _ => {}
            },
        }
    }
    let mut edit =
        before("Edit", &json!({"file_path": "src/app.py", "old_string": "hello", "new_string": "hi"}));
    edit["hook_event_name"] = "PostToolUse".into();
    let run = ran("pytest", 0, "3 passed in 0.1s");

    for (first, second, is_proven) in [(&edit, &run, true), (&run, &edit, false)] {
        let (home, path) = (Home::new(), "../.anti-hall/sessions/session-1.json");
        home.hook(session_start());
        home.hook(first.clone());
        let mut state = read_json(&home, path);
        move_on_a_day(&mut state);
        home.write(path, state.to_string());
        home.hook(second.clone());
        assert_eq!(home.check("claim-guard", stop("All tests pass.")).block().is_none(), is_proven);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn work_is_guarded_in_a_directory_whose_name_is_not_utf8() {
    use std::os::unix::ffi::OsStrExt;

    let home = Home::new();
    let dir = home.path.join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    home.sh("git clone -q . ~/clone && echo more >> ~/clone/README.md");
    fs::rename(home.path.join("clone"), &dir).unwrap();
    let mut event = bash("git reset --hard");
    event["cwd"] = dir.to_string_lossy().into();
    let run = Run::of(home.command(BINARY).arg("hook").current_dir(dir), event.to_string().as_bytes());
    assert_says(&run.block().unwrap(), "README.md");
}

#[test]
fn doctor_names_a_skip_file_that_does_not_parse() {
    let home = without_clients();
    home.write("../.anti-hall/skip.json", r#"{"git-guard": 4000000000000,}"#);
    assert!(stops_force_push(&home));
    assert_says(&home.run(&["doctor"]).stdout, "skip.json is not valid");
}

#[test]
fn doctor_names_a_base_statusline_that_does_not_parse() {
    let home = Home::bare();
    home.write("../.anti-hall/base-statusline.json", r#"{"command": "echo mine",}"#);
    assert_says(&home.run(&["doctor", "--no-self-tests"]).stdout, "base-statusline.json is not valid");
}

#[test]
fn a_clock_set_back_revives_no_pause() {
    let home = Home::bare();
    let tomorrow = chrono::Utc::now() + chrono::Days::new(1);
    let path =
        home.write("../.anti-hall/skip.json", json!({"git-guard": tomorrow.timestamp_millis()}).to_string());
    assert!(!stops_force_push(&home));
    fs::File::open(path).unwrap().set_modified(tomorrow.into()).unwrap();
    assert!(stops_force_push(&home));
    home.run(&["skip", "api-guard"]).ok();
    assert!(stops_force_push(&home));
    home.run(&["skip", "git-guard"]).ok();
    assert!(!stops_force_push(&home));
}

#[test]
fn an_install_that_could_not_write_the_clients_settings_is_finished_by_the_next() {
    let home = with_clients();
    let original = json!({"note": "x".repeat(200_000)}).to_string();
    home.write(CLAUDE_SETTINGS, &original);
    assert_eq!(with_little_room(&home, 150, &["install", "--claude", "--no-self-tests"], "").code, 1);
    assert!(exists(&home, &format!("{CLAUDE_PLUGIN}/hooks/hooks.json")));
    install(&home, &["--claude"]).ok();
    assert!(read_json(&home, CLAUDE_SETTINGS)["statusLine"].is_object());
    home.run(&["uninstall"]).ok();
    assert!(home.read(CLAUDE_SETTINGS) == original);
}

#[test]
fn an_install_that_was_killed_before_its_last_receipt_is_undone() {
    let home = with_clients();
    home.write(CLAUDE_SETTINGS, r#"{"model": "opus"}"#);
    home.write(CODEX_CONFIG, "# mine\n");
    let original = files(&home);
    install(&home, &["--preset", "team"]).ok();
    for dir in [CLAUDE_PLUGIN, "../.codex"] {
        let path = format!("{dir}/.anti-hall-install.json");
        let added = read_json(&home, &path)["added_settings"].take();
        home.write(path, json!({"version": 1, "intended_settings": added}).to_string());
    }
    home.run(&["uninstall"]).ok();
    assert_eq!(files(&home), original);
}

#[test]
fn the_log_is_read_from_its_end_across_damage_and_both_files() {
    let (home, log) = (Home::bare(), "../.anti-hall/logs/decisions.ndjson");
    let line = |n: usize| {
        let decision = json!({"version": 1, "at": n, "session": format!("s\"{n}"), "event": "Stop", "check": "gone",
            "action": "blocked", "bytes": 1, "signature": "0", "summary": "é".repeat(n % 97)});
        format!("{decision}\n")
    };
    home.write(format!("{log}.1"), (0..700).map(line).collect::<String>());
    let [earlier, later] = [700..1500, 1500..2000].map(|range| range.map(line).collect::<String>());
    home.write(log, [earlier.as_bytes(), &vec![0xff; 200_000], b"\n", later.as_bytes(), b"{\"at\""].concat());
    for limit in [3, 1400, 5000] {
        let shown = home.run(&["log", "--json", "--check", "gone", "-n", &limit.to_string()]).ok().json();
        let times = shown.as_array().unwrap().iter().map(|it| it["at"].as_u64().unwrap());
        assert!(times.eq(2000_u64.saturating_sub(limit)..2000), "{limit}");
    }
    assert_eq!(home.run(&["stats", "--json"]).json()["gone"]["obeyed"], 2000);
}

#[test]
fn git_never_sees_a_snapshot_even_in_a_folder_that_the_user_made() {
    let home = Home::new();
    home.write(".anti-hall/protected-stashes", "");
    home.hook(json!({"hook_event_name": "PreCompact", "trigger": "auto"})).ok();
    home.sh("test -s .anti-hall/handovers/*/*/PRECOMPACT-1.md");
    assert_eq!(home.sh("git status --porcelain -uall"), "?? .anti-hall/protected-stashes");
}
