//! What the two lines show.

use anti_hall::os::Env;
use anti_hall::usage;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::{VERSION, add_program, draw, draw_with, eventually, payload, with_own_path};
use crate::home::{Home, SESSION, before};

/// Line 1, once git has named the user.
fn settled(home: &Home, payload: &Value) -> String {
    eventually(|| Some(draw(home, payload).remove(0)).filter(|line| line.contains("● Test")))
}

fn busy_home() -> (Home, Value) {
    let home = Home::new().with_origin();
    home.sh("git commit -qm Theirs --allow-empty && git push -q && git reset -q HEAD~
             git commit -qm One --allow-empty && git commit -qm Two --allow-empty
             echo x >> README.md && git stash -q
             echo x >> README.md && echo x >> src/app.py && git add src && echo y >> src/app.py
             mkdir -p src/api/v2 && touch a b \"$(printf 'c\\n? d')\"");
    home.write("../.claude.json", r#"{"oauthAccount":{"emailAddress":"dev@example.com"}}"#);
    let mut payload = payload(&home, 224_000);
    payload["workspace"]["current_dir"] = json!(home.project.join("src/api/v2"));
    settled(&home, &payload);
    (home, payload)
}

#[test]
fn a_wide_terminal_shows_everything() {
    let (home, payload) = busy_home();
    let first = format!(
        "▊ project/src ● Test │ 📂 api/v2 │ 🌿 main +1~2?3 ↑2 ↓1 📦 1 │ Opus 5.6 (medium) │ ⏱ 3m20s │ ● 56% ctx │ \
         $0.04 │ {VERSION} │ ✉ dev@example.com"
    );
    assert_eq!(draw(&home, &payload), [&first, "[███████████─────────] 56% context · 224k/400k tokens"]);

    home.set("statusline.noEmail", "true");
    assert!(draw(&home, &payload)[0].ends_with(VERSION));
}

#[test]
fn a_narrow_terminal_loses_the_least_useful_parts_first() {
    let (home, payload) = busy_home();
    let at = |columns: usize| {
        draw_with(
            &home,
            payload.to_string().as_bytes(),
            &[("NO_COLOR", "1"), ("COLUMNS", &columns.to_string())],
        )
    };
    for columns in [5, 12, 20, 40, 80, 100, 120] {
        let lines = at(columns);
        assert_eq!(lines.lines().count(), 2);
        assert!(lines.lines().all(|line| line.width() <= columns - 4), "{columns}: {lines}");
    }
    assert_eq!(
        at(58),
        "▊ project/src │ 🌿 main +1~2?3 ↑2 ↓1 📦 1 │ Opus 5.6\n[██████────] 56% context · 224k/400k tokens\n"
    );
}

#[test]
fn a_worktree_a_detached_head_and_a_checkout_show_at_once() {
    let home = Home::new();
    let mut payload = payload(&home, 12_100);
    settled(&home, &payload);
    home.sh("git checkout -qb feature/x && git worktree add -q ../fix -b hotfix");
    assert!(draw(&home, &payload)[0].contains("🌿 feature/x │"));

    let commit = home.sh("git checkout -q --detach && git rev-parse --short=7 HEAD");
    assert!(draw(&home, &payload)[0].contains(&format!("🌿 {commit} │")));

    payload["workspace"]["current_dir"] = json!(home.path.join("fix"));
    assert!(settled(&home, &payload).starts_with("▊ fix ● Test │ 🌳 fix@hotfix │"));
}

#[test]
fn a_git_that_hangs_is_started_once_and_never_waited_for() {
    let home = with_own_path(Home::new());
    add_program(&home, "git", "echo >> ~/calls; while [ -e ~/held ]; do sleep 0.1; done; exit 1");
    home.write("../held", "");
    draw(&home, &payload(&home, 12_100));
    eventually(|| home.path.join("calls").exists().then_some(()));
    for _ in 0..5 {
        assert!(draw(&home, &payload(&home, 12_100))[0].starts_with("▊ project │ 🌿 main │ Opus 5.6"));
    }
    assert_eq!(home.read("../calls"), "\n");
}

#[test]
fn the_context_turns_yellow_and_then_red() {
    let home = Home::bare();
    for (tokens, expected) in
        [(276_000, "\x1b[32m● 69%"), (280_000, "\x1b[33m● 70%"), (360_000, "\x1b[31m● 90%")]
    {
        let lines = draw_with(&home, payload(&home, tokens).to_string().as_bytes(), &[]);
        assert!(lines.contains(expected), "{lines:?}");
    }
}

#[test]
fn a_total_is_shown_only_if_it_agrees_with_the_percentage() {
    let home = Home::bare();
    let mut payload = payload(&home, 12_100);
    assert!(draw(&home, &payload)[1].ends_with("] 3% context · 12k tokens"));
    payload["context_window"]["context_window_size"] = 200_000.into();
    payload["context_window"]["used_percentage"] = 6.into();
    assert!(draw(&home, &payload)[1].ends_with("] 6% context · 12k/200k tokens"));
}

#[test]
fn the_zeros_after_a_compaction_are_no_reading() {
    let home = Home::bare();
    let percent = || usage::reading(&Env::bare(&home.path, 0), SESSION).map(|reading| reading.percent);
    let mut payload = payload(&home, 380_000);
    draw(&home, &payload);
    assert_eq!(percent(), Some(95.0));
    payload["context_window"] = json!({"used_percentage": 0, "current_usage": {"input_tokens": 0}});
    assert!(!draw(&home, &payload).concat().contains('%'));
    assert_eq!(percent(), None);
}

#[test]
fn any_payload_draws_what_it_can() {
    let home = Home::bare();
    let plain = |bytes: &[u8]| draw_with(&home, bytes, &[("NO_COLOR", "1")]);
    for junk in [&b""[..], b"{", b"[1]", b"null", b"\xff\xfe", br#"{"workspace":3,"context_window":null}"#] {
        assert_eq!(plain(junk), format!("▊ project │ {VERSION}\n"));
    }
    let odd = "\u{feff}{\"cost\":\"free\",\"model\":{\"display_name\":\"Opus\"},\"output_style\":{\"name\":\"Terse\"}}\r\n";
    assert_eq!(plain(odd.as_bytes()), format!("▊ project │ Opus (Terse) │ {VERSION}\n"));
}

#[test]
fn it_draws_without_a_writable_home() {
    let home = Home::new();
    home.write("../.anti-hall", "a file in the way");
    let lines = draw(&home, &payload(&home, 224_000));
    assert!(lines[0].contains("🌿 main") && lines[1].ends_with("56% context · 224k tokens"), "{lines:?}");
}

#[test]
fn hostile_text_stays_one_plain_line() {
    let home = Home::new();
    home.write(".git/HEAD", "ref: refs/heads/a\x1b[2Jb\x1b]0;title\x07c\u{202e}d\ne\u{200f}\n");
    let mut payload = payload(&home, 12_100);
    payload["model"]["display_name"] = "Opus\r\n\x1b[31m5".into();
    let lines = draw(&home, &payload);
    assert_eq!(lines.len(), 2);
    assert!(lines[0].contains("🌿 abc d e │ Opus 5 (medium)"), "{lines:?}");
}

#[test]
fn agents_show_while_they_run_and_in_their_own_session_only() {
    let home = Home::bare();
    let agent = |event: &str, id: &str| {
        home.hook(json!({"hook_event_name": event, "agent_id": id, "agent_type": "Explore"})).ok();
    };
    home.check("phase-tracker", before("Agent", &json!({"description": "Look", "prompt": "Look"}))).ok();
    agent("SubagentStart", "a");
    agent("SubagentStart", "b");
    let mut payload = payload(&home, 12_100);
    let lines = draw(&home, &payload);
    assert!(
        lines[0].contains("│ 🤖 2 │") && lines[1].ends_with("] orchestrating · 2 agents active"),
        "{lines:?}"
    );
    assert_eq!((lines[1].matches('█').count(), lines[1].matches('─').count()), (1, 19));

    let ours = payload["session_id"].take();
    payload["session_id"] = "another".into();
    let is_idle = |lines: Vec<String>| !lines[0].contains('🤖') && lines[1].contains("3% context");
    assert!(is_idle(draw(&home, &payload)));

    agent("SubagentStop", "a");
    agent("SubagentStop", "b");
    payload["session_id"] = ours;
    assert!(is_idle(draw(&home, &payload)));
}

#[test]
fn a_large_account_file_is_read_by_a_probe() {
    let home = Home::bare();
    let file = json!({"history": "x".repeat(200_000), "oauthAccount": {"emailAddress": "dev@example.com"}});
    home.write("../.claude.json", file.to_string());
    let has_email = || draw(&home, &payload(&home, 12_100))[0].ends_with("✉ dev@example.com");
    assert!(!has_email());
    eventually(|| has_email().then_some(()));
}
