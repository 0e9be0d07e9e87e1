//! What all checks together add to a model's context under default settings.

use serde_json::{Value, json};

use super::*;

const HOSTS: [&str; 2] = ["claude", "codex"];

fn attended_home() -> Home {
    Home::new().with("CLAUDE_CODE_ENTRYPOINT", "cli")
}

fn injected(home: &Home, host: &str, mut event: Value) -> String {
    event["session_id"] = host.into();
    event["cwd"] = json!(home.project);
    feed(home, &["hook", "--host", host], event.to_string()).ok().advice().unwrap_or_default()
}

#[test]
fn every_session_start_gives_the_protocol_in_5500_bytes() {
    let home = attended_home();
    for host in HOSTS {
        for source in ["startup", "compact", "clear"] {
            let text = injected(&home, host, json!({"hook_event_name": "SessionStart", "source": source}));
            assert_says(&text, "VERIFY-FIRST");
            assert!(text.len() <= 5500, "{host}, {source}: {} bytes", text.len());
        }
    }
}

#[test]
fn a_subagent_gets_the_protocol_in_2000_bytes() {
    let home = attended_home();
    for host in HOSTS {
        let start = json!({"hook_event_name": "SubagentStart", "agent_id": "a1", "agent_type": "worker"});
        let text = injected(&home, host, start);
        assert_says(&text, "VERIFY-FIRST");
        assert!(text.len() <= 2000 && !text.contains("ORCHESTRATION"), "{host}: {} bytes", text.len());
    }
}

#[test]
fn thirty_quiet_prompts_cost_100_bytes_each() {
    let home = attended_home();
    for host in HOSTS {
        injected(&home, host, session_start());
        let turn_field = if host == "claude" { "prompt_id" } else { "turn_id" };
        let prompt = |number: usize| {
            let text = format!("What is {number} squared?");
            json!({"hook_event_name": "UserPromptSubmit", "prompt": text, turn_field: number.to_string()})
        };
        let bytes: usize = (0..30).map(|number| injected(&home, host, prompt(number)).len()).sum();
        assert!(bytes <= 30 * 100, "{host}: {bytes} bytes");
    }
}
