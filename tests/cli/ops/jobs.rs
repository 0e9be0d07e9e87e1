//! Installing background jobs, and doctor's look at them, with stand-ins for each scheduler. No job is ever run.

use super::*;

const UNITS: &str = "../.config/systemd/user";
const CONSENT: &str = ".anti-hall/reaper.json";

#[test]
fn the_reaper_is_installed_healed_and_removed_under_systemd_and_launchd() {
    let plist = "Library/LaunchAgents/com.anti-hall.mcp-reaper.plist";
    let service = ".config/systemd/user/anti-hall-mcp-reaper.service";
    for (name, script, file) in [("systemctl", SYSTEMCTL, service), ("launchctl", LAUNCHCTL, plist)] {
        let home = isolated(Home::new());
        stand_in(&home, name, script);
        assert_only_reports(&home, &["note anti-hall-mcp-reaper: not installed…`anti-hall reaper install`"]);
        home.run(&["reaper", "install", "--dry-run"]).ok();
        assert!(!exists(&home, ".anti-hall"));

        home.run(&["reaper", "install"]).ok();
        assert_finds(&doctor(&home, &[]), &["ok anti-hall-mcp-reaper: installed"]);
        home.sh("rm -r ~/started");
        assert_repairs(&home, &["warn anti-hall-mcp-reaper: installed, but not running"], 1);
        let path = format!("../{file}");
        home.write(&path, home.read(&path).replace(crate::home::BINARY, "/gone/anti-hall"));
        assert_repairs(&home, &["warn anti-hall-mcp-reaper: /gone/anti-hall cannot be run"], 1);

        home.run(&["reaper", "uninstall"]).ok();
        assert!(!exists(&home, file) && !exists(&home, CONSENT));
    }
}

#[test]
fn a_scheduler_that_refuses_leaves_nothing_installed_and_cron_gets_a_line() {
    let home = with_systemd();
    home.write("../no-bus", "");
    let refused = home.run(&["reaper", "install"]);
    assert!(
        refused.code == 1 && refused.stderr.contains("connect to bus") && refused.stderr.contains("--cron")
    );
    assert!(!exists(&home, CONSENT) && !exists(&home, ".config/systemd/user/anti-hall-mcp-reaper.timer"));

    home.sh("rm ~/bin/systemctl");
    stand_in(&home, "crontab", CRONTAB);
    home.write("../crontab", "@daily backup\n");
    let line =
        home.run(&["reaper", "install", "--json"]).ok().json()["cronLine"].as_str().unwrap().to_owned();
    assert_eq!(home.read("../crontab"), "@daily backup\n");
    home.write("../crontab", format!("@daily backup\n{line}\n"));
    assert_finds(&doctor(&home, &[]), &["ok anti-hall-mcp-reaper: installed"]);
    home.run(&["reaper", "uninstall"]).ok();
    assert_eq!(home.read("../crontab"), "@daily backup\n");
}

#[test]
fn a_repair_that_does_not_take_is_a_failure() {
    let home = with_systemd();
    home.write("../ignore-starts", "");
    home.run(&["reaper", "install"]).ok();
    let report = doctor(&home, &["--repair"]);
    assert_eq!(
        (&report["ok"], &report["repairs"][0]["error"]),
        (&json!(false), &json!("the fault is still there"))
    );
}

#[test]
fn leaked_jobs_and_the_node_plugins_reaper_are_only_reported() {
    let home = with_systemd();
    let unit = |name: &str, dir: &str| {
        home.write(
            format!("{UNITS}/anti-hall-{name}.service"),
            format!("[Service]\nExecStart=/bin/sh\nWorkingDirectory={dir}\n"),
        );
    };
    unit("devswarm-ingest-a", "/gone");
    unit("devswarm-ingest-b", "/tmp");
    unit("mcp-reaper", "/");
    assert_only_reports(
        &home,
        &[
            "warn anti-hall-devswarm-ingest-a: leaked, since /gone is gone…systemctl --user disable --now…mv ….quarantined",
            "warn anti-hall-devswarm-ingest-b: leaked, since /tmp is temporary",
            "warn anti-hall-mcp-reaper: …`anti-hall reaper install` replaces it",
        ],
    );
}
