//! What the statusline is sent, and the large repository and long history that must not slow it down.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

const OLD_SESSIONS: usize = 1_000;

/// The fields that Claude Code adds for a statusline. Only the clock moves, as between two replies.
pub fn fields(project: &Path, call: usize) -> Value {
    json!({
        "model": {"id": "claude-opus-5-6", "display_name": "Opus 5.6"},
        "effort": {"level": "medium"},
        "workspace": {"current_dir": project, "project_dir": project, "added_dirs": []},
        "output_style": {"name": "default"},
        "cost": {"total_cost_usd": 0.0384, "total_duration_ms": call * 1_000},
        "context_window": {
            "context_window_size": 1_000_000, "used_percentage": 28, "remaining_percentage": 72,
            "current_usage": {
                "input_tokens": 100, "output_tokens": 20,
                "cache_creation_input_tokens": 2_000, "cache_read_input_tokens": 110_000,
            },
        },
    })
}

pub fn add_files(project: &Path, count: usize) -> Result<()> {
    for number in 0..count {
        let folder = project.join(format!("data/{}", number / 500));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("{number}.txt")), "")?;
    }
    Ok(())
}

/// Gives a home the state of many old sessions, and a `.claude.json` of 4 MB.
pub fn add_history(home: &Path) -> Result<()> {
    for folder in ["sessions", "cache/usage"].map(|name| home.join(".anti-hall").join(name)) {
        fs::create_dir_all(&folder)?;
        (0..OLD_SESSIONS)
            .try_for_each(|number| fs::write(folder.join(format!("old-{number}.json")), "{}"))?;
    }
    let history = vec![json!({"display": "Make the parser accept trailing commas. ".repeat(10)}); 10_000];
    let account = json!({"history": history, "oauthAccount": {"emailAddress": "bench@example.com"}});
    Ok(fs::write(home.join(".claude.json"), account.to_string())?)
}
