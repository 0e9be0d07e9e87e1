//! The statusline, the phase bar, the notices and the watchdog.

mod install;
mod limits;
mod lines;
mod notices;
mod phase;
mod watchdog;
mod wrapping;

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::home::{BINARY, Home, Run, SESSION};

const VERSION: &str = concat!("AH: V", env!("CARGO_PKG_VERSION"));

/// What Claude Code sends once its default model has used `tokens`.
fn payload(home: &Home, tokens: u64) -> Value {
    json!({
        "session_id": SESSION, "cwd": home.project, "effort": {"level": "medium"},
        "model": {"id": "claude-opus-5-6", "display_name": "Opus 5.6"},
        "workspace": {"current_dir": home.project, "project_dir": home.project},
        "output_style": {"name": "default"},
        "cost": {"total_cost_usd": 0.0384, "total_duration_ms": 200_000},
        "context_window": {
            "context_window_size": 1_000_000, "used_percentage": (tokens + 2000) / 4000,
            "current_usage": {
                "input_tokens": 100, "output_tokens": 20,
                "cache_creation_input_tokens": 2000, "cache_read_input_tokens": tokens - 2100,
            },
        },
    })
}

fn draw_with(home: &Home, payload: &[u8], variables: &[(&str, &str)]) -> String {
    let run = Run::of(home.command(BINARY).arg("statusline").envs(variables.iter().copied()), payload).ok();
    assert_eq!(run.stderr, "");
    run.stdout
}

/// The lines, without colours.
fn draw(home: &Home, payload: &Value) -> Vec<String> {
    draw_with(home, payload.to_string().as_bytes(), &[("NO_COLOR", "1")]).lines().map(str::to_owned).collect()
}

/// Repeats `look` until a detached probe has answered.
#[track_caller]
fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_mins(1);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "no probe answered");
        std::thread::sleep(Duration::from_millis(40));
    }
}

fn now() -> i64 {
    chrono::Utc::now().timestamp_millis()
}

/// A home whose `PATH` has `~/bin` and the system's own programs, and so no client.
fn with_own_path(home: Home) -> Home {
    let path = format!("{}/bin:/usr/bin:/bin", home.path.display());
    home.with("PATH", &path)
}

fn add_program(home: &Home, name: &str, script: &str) {
    home.write(format!("../{name}.sh"), format!("#!/bin/sh\n{script}\n"));
    // Copied by another process, since a file that this one has had open for writing may be busy.
    home.sh(&format!("mkdir -p ~/bin && install ~/{name}.sh ~/bin/{name}"));
}
