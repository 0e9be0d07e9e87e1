//! Jev and the judge, against a stand-in on this machine. No test knows a vendor's address.

mod failures;
mod integrations;
mod judge;
mod keys;
mod mail;
mod report;
mod secrets;
mod stand_in;
mod supervisor;
mod verbs;

use std::fs;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::home::{BINARY, Home, Run};
use crate::transcript::stop;
use stand_in::{Request, Response, StandIn};

const VERCEL_KEY: &str = "dummy-vercel-key";
const TYPESAFE_KEY: &str = "dummy-typesafe-key";
const ANTHROPIC_KEY: &str = "dummy-anthropic-key";
const DECISIONS: &str = "../.anti-hall/logs/jev-assist.ndjson";
/// No rule objects to it.
const INVENTION: &str = "The cache is the cause.";

/// Long enough for a busy machine, where the test is not about time.
const PATIENT: &str = "3000";

impl Home {
    /// Every vendor is the stand-in, and none has a key.
    fn pointed_at(self, server: &StandIn) -> Self {
        ["vercel", "typesafe", "anthropic"].into_iter().fold(self, |home, vendor| {
            let variable = format!("ANTIHALL_JEV_TEST_ENDPOINT_{}", vendor.to_uppercase());
            home.with(&variable, &format!("http://{}/{vendor}", server.address))
        })
    }

    /// Jev is on and has its keys. The integrations not named in `modes` are off.
    fn asking(self, server: &StandIn, modes: &[(&str, &str)]) -> Self {
        let mut all = json!({});
        for row in anti_hall::jev::integrations::ALL {
            all[row.id()] =
                modes.iter().find(|(id, _)| *id == row.id()).map_or("off", |(_, mode)| mode).into();
        }
        let settings = json!({"jev": {"enabled": true, "timeoutMs": PATIENT}, "jevIntegrations": all});
        self.write("../.anti-hall/settings.json", settings.to_string());
        for (vendor, key) in
            [("vercel", VERCEL_KEY), ("typesafe", TYPESAFE_KEY), ("anthropic", ANTHROPIC_KEY)]
        {
            self.write(format!("../.anti-hall/keys/{vendor}"), key);
        }
        self.pointed_at(server)
    }

    fn rows_of(&self, log: &str) -> Vec<Value> {
        let text = fs::read_to_string(self.project.join(log)).unwrap_or_default();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    fn decisions(&self) -> Vec<Value> {
        self.rows_of(DECISIONS)
    }

    /// The log, once the detached processes have written `count` rows.
    #[track_caller]
    fn await_decisions(&self, count: usize) -> Vec<Value> {
        await_that(|| self.decisions().len() >= count);
        self.decisions()
    }

    fn jev(&self, line: &str) -> Run {
        self.jev_with(line, "")
    }

    fn jev_with(&self, line: &str, input: &str) -> Run {
        Run::of(self.command(BINARY).arg("jev").args(line.split_whitespace()), input.as_bytes())
    }

    /// Ends the turn of a new session with a reply that is new too. Says whether it was blocked.
    fn invents(&self) -> bool {
        let mut event = stop(&format!("{INVENTION} See part {}.", fastrand::u32(..)));
        event["session_id"] = fastrand::u64(..).to_string().into();
        self.check("speculation-guard", event).block().is_some()
    }
}

#[track_caller]
fn await_that(is_so: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_mins(1);
    while !is_so() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn speculating(server: &StandIn) -> Home {
    Home::bare().asking(server, &[("speculation", "on")])
}
