//! The user's own statusline as line 1.

use serde_json::json;

use super::{VERSION, draw, draw_with, payload};
use crate::home::{BINARY, Home};

fn set_base(home: &Home, file: &str, command: &str) {
    home.write(format!("../.anti-hall/{file}.json"), format!("\u{feff}{}\r\n", json!({"command": command})));
}

fn first_line(home: &Home) -> String {
    draw(home, &payload(home, 12_100)).remove(0)
}

#[test]
fn the_bases_are_tried_in_order() {
    let home = Home::bare();
    set_base(&home, "consolidated-base", "echo third");
    assert_eq!(first_line(&home), format!("third │ {VERSION}"));
    home.set("statusline.base", "echo second");
    assert_eq!(first_line(&home), format!("second │ {VERSION}"));
    set_base(&home, "base-statusline", "echo first");
    assert_eq!(first_line(&home), "first");
}

#[test]
fn a_base_gets_the_payload_and_keeps_its_lines_and_colours() {
    let home = Home::bare();
    set_base(&home, "base-statusline", r"cat > seen; printf '\033[35mone\r\ntwo\n'");
    let payload = payload(&home, 12_100);
    assert_eq!(draw(&home, &payload), ["one", "two", "[█───────────────────] 3% context · 12k tokens"]);
    assert_eq!(home.read("seen"), payload.to_string());
    assert!(draw_with(&home, b"{}", &[]).starts_with("\x1b[35mone\ntwo\x1b[0m\n"));
}

#[test]
fn a_base_that_fails_is_silent_or_hangs_gives_way_to_ours() {
    let home = Home::bare();
    for command in ["echo half; exit 1", "no-such-program", "echo", "sleep 600"] {
        set_base(&home, "base-statusline", command);
        assert!(first_line(&home).starts_with("▊ project │"), "{command}");
    }
}

#[test]
fn a_base_that_calls_us_back_does_not_loop() {
    let home = Home::bare();
    set_base(&home, "base-statusline", &format!("'{BINARY}' statusline"));
    let lines = draw(&home, &payload(&home, 12_100));
    assert!(lines.len() == 2 && lines[0].starts_with("▊ project │"), "{lines:?}");
}
