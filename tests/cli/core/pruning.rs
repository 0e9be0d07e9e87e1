//! What is kept only for a while goes when its time is up.

use serde_json::json;

use crate::home::Home;

#[test]
fn a_session_that_is_idle_for_a_month_loses_its_state_and_its_ledger() {
    let home = Home::bare();
    home.sh("mkdir -p ~/.anti-hall/sessions ~/.anti-hall/claim-ledger; cd ~/.anti-hall
        touch sessions/live.json claim-ledger/stateless.jsonl
        touch -t 202001010000 sessions/idle.json sessions/idle.json.lock sessions/live.json.lock
        cd claim-ledger; touch -t 202001010000 idle.jsonl idle.jsonl.1 live.jsonl live.jsonl.1 lost.jsonl notes.txt");
    home.hook(json!({"hook_event_name": "SessionStart", "source": "startup"})).ok();
    assert_eq!(home.sh("cd ~/.anti-hall/sessions; echo [il]*"), "live.json live.json.lock");
    assert_eq!(
        home.sh("cd ~/.anti-hall/claim-ledger; echo *"),
        "live.jsonl live.jsonl.1 notes.txt stateless.jsonl"
    );
}
