//! Every check's switch silences the example on which it fires.

use anti_hall::checks::{self, Check};

use crate::home::{BINARY, Home};

/// Whether the check logs anything over its example, after `switch` is turned off.
fn fires(check: &Check, switch: Option<&anti_hall::settings::Spec>) -> bool {
    let home = Home::new();
    home.sh(&format!("mkdir ~/own && ln -s '{BINARY}' ~/own/anti-hall"));
    let path = format!("{0}/bin:{0}/own:{1}", home.path.display(), std::env::var("PATH").unwrap());
    // A variable would outrank the file.
    let is_kept = |name: &str| switch.is_none_or(|switch| switch.variables().all(|own| own != name));
    let variables = check.fires.env.iter().filter(|(name, _)| is_kept(name));
    let home = variables.fold(home.with("PATH", &path), |home, (name, value)| home.with(name, value));
    home.sh(check.fires.setup);
    if let Some(switch) = switch {
        home.set(switch.name, "off");
    }
    for (number, step) in check.fires.steps.iter().enumerate() {
        // A release build can answer twice in the millisecond by which a session orders its events.
        std::thread::sleep(std::time::Duration::from_millis(1));
        let payload = step.payload("self-test", number, &home.project).to_string();
        crate::home::Run::of(home.command(BINARY).args(["hook", "--only", check.name]), payload.as_bytes());
    }
    home.run(&["log", "--json", "--check", check.name]).json() != serde_json::json!([])
}

#[test]
fn each_switch_silences_its_check() {
    let switched = checks::all().filter(|check| check.switch.is_some());
    let outcomes = switched.map(|check| (check.name, fires(check, None), fires(check, check.switch)));
    let wrong: Vec<_> = outcomes.filter(|&(_, when_on, when_off)| !when_on || when_off).collect();
    assert_eq!(wrong, []);
}
