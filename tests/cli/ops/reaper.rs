//! The reaper on real processes. Each test has a pid namespace of its own, so it can see and signal no others.

use super::*;
use crate::home::BINARY;

/// `serve NAME [TRAP]` leaves an orphan, and `alive` lists those that still run. `quit REASON` ends a session.
const PRELUDE: &str = r#"
test $$ = 1 || exit 9
mkdir ~/pids; mkfifo ~/never ~/ready; exec 3<> ~/ready
unset ANTIHALL_REAPER_EXCLUDE ANTIHALL_REAPER_CODEX_BROKER
serve() {
    (bash -c 'exec -a "$0" bash -c "$1; echo > ~/ready; read <> ~/never" "${@:2}"' "$1" "${2:-:}" "${@:3}" & echo $! > ~/pids/"$1")
    read <&3
}
alive() { for file in ~/pids/*; do case $(cat /proc/$(cat $file)/stat 2> /dev/null) in *") "[SRD]*) echo -n "${file##*/} ";; esac; done; echo; }
quit() { echo '{"hook_event_name":"SessionEnd","reason":"'$1'"}' | "$AH" session-end-mcp-reaper; }
export MCP_REAP_GRACE=0.2 ANTI_HALL_SESSION_END_REAPER_MIN_AGE_S=0
"#;

/// What `script` prints as PID 1 under this name. `None` where the kernel allows no such namespace.
fn as_pid_one(home: &Home, name: &str, script: &str) -> Option<Vec<String>> {
    let unshare = || {
        let mut command = home.command("unshare");
        command.args(["--user", "--map-root-user", "--pid", "--cgroup", "--kill-child", "--mount-proc"]);
        command
    };
    if !unshare().args(["sh", "-c", ":"]).output().is_ok_and(|it| it.status.success()) {
        eprintln!("skipped: no pid namespace can be made here");
        return None;
    }
    home.write("../script", format!("{PRELUDE}{script}"));
    let run = Run::of(
        unshare().env("AH", BINARY).args(["bash", "-c", &format!("exec -a {name} bash -e ~/script")]),
        b"",
    );
    Some(run.ok().stdout.lines().map(|line| line.trim().to_owned()).collect())
}

#[test]
fn nothing_is_ended_until_the_reaper_is_installed_and_then_only_servers() {
    let home = with_systemd();
    let script = r#"
        serve mcp-server-a : --token=ghp_x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1
        serve mcp-server-stubborn 'trap "" TERM'; serve mcp-server-kept; serve editor; serve custom
        export ANTIHALL_REAPER_EXCLUDE=KEPT
        quit other; "$AH" reaper run --quiet; "$AH" reaper run --quiet; alive
        "$AH" doctor --no-self-tests --json > ~/report
        "$AH" reaper install > /dev/null
        "$AH" reaper run --quiet --dry-run; MCP_REAP_DRYRUN=1 "$AH" reaper run --quiet
        ANTI_HALL_SESSION_END_REAPER_MIN_AGE_S=3600 "$AH" reaper run --quiet
        echo { > ~/.anti-hall/settings.json; "$AH" reaper run --quiet; rm ~/.anti-hall/settings.json
        ANTIHALL_REAPER_EXCLUDE='(' "$AH" reaper run 2>&1 || alive
        "$AH" reaper run --quiet; alive
        "$AH" reaper uninstall > /dev/null; export ANTIHALL_REAPER_MATCH=^Custom
        "$AH" reaper run --quiet; alive
        "$AH" reaper install > /dev/null; "$AH" reaper run --quiet; alive"#;
    let Some(lines) = as_pid_one(&home, "init", script) else { return };

    let (all, spared) =
        ("custom editor mcp-server-a mcp-server-kept mcp-server-stubborn", "custom editor mcp-server-kept");
    let refusal = "error: guards.reaperExclude is not a valid regex; set it again";
    assert_eq!(lines, [all, refusal, all, spared, spared, "editor mcp-server-kept"]);
    let log = home.read("../.anti-hall/mcp-reaper.log");
    assert_eq!(
        ["found", "terminated", "killed", "ghp_x1"].map(|word| log.matches(word).count()),
        [3, 2, 1, 0],
        "{log}"
    );
    let report = serde_json::from_str(&home.read("../report")).unwrap();
    assert_finds(
        &report,
        &["warn reaper: orphaned MCP servers: …mcp-server-a…`anti-hall reaper install` ends them"],
    );
}

#[test]
fn the_end_of_a_session_reaps_a_few_and_only_on_quitting() {
    let home = with_systemd();
    let script = r#"
        serve mcp-server-a; serve mcp-server-b; "$AH" reaper install > /dev/null
        quit clear; ANTI_HALL_SESSION_END_REAPER=0 quit other; alive
        ANTI_HALL_SESSION_END_REAPER_MAX=1 quit prompt_input_exit; alive"#;
    let Some(lines) = as_pid_one(&home, "systemd", script) else { return };
    assert_eq!(lines, ["mcp-server-a mcp-server-b", "mcp-server-b"]);
    assert!(home.read("../.anti-hall/logs/session-end-reaper.log").contains("terminated"));
}

#[test]
fn a_container_is_exempt_and_a_broker_is_only_reported() {
    let home = with_systemd();
    let script = r#"
        serve mcp-server-a; serve node : /codex/app-server-broker.mjs --cwd /gone; "$AH" reaper install > /dev/null
        "$AH" reaper run; export ANTIHALL_REAPER_CODEX_BROKER_MIN_AGE_S=0
        ANTIHALL_REAPER_CODEX_BROKER=0 "$AH" reaper run; "$AH" reaper run; quit other; alive
        "$AH" doctor --no-self-tests --json > ~/report"#;
    let Some(lines) = as_pid_one(&home, "tini", script) else { return };
    assert_eq!(lines[..2], ["No orphaned MCP servers."; 2]);
    assert!(lines[2].starts_with("abandoned-broker"), "{lines:?}");
    assert_eq!(lines[3..], ["mcp-server-a node"]);
    assert_finds(
        &serde_json::from_str(&home.read("../report")).unwrap(),
        &["warn reaper: abandoned Codex brokers"],
    );
}

#[test]
fn what_launchd_runs_is_spared_and_so_is_everything_if_it_does_not_answer() {
    let home = isolated(Home::new());
    stand_in(
        &home,
        "launchctl",
        r#"test -e ~/answers && echo "$(cat ~/pids/mcp-server-agent) 0 com.example""#,
    );
    let script = r#"
        serve mcp-server-agent; serve mcp-server-b; "$AH" reaper install --cron > /dev/null
        "$AH" reaper run 2> /dev/null || alive
        touch ~/answers; "$AH" reaper run --quiet; alive"#;
    let Some(lines) = as_pid_one(&home, "launchd", script) else { return };
    assert_eq!(lines, ["mcp-server-agent mcp-server-b", "mcp-server-agent"]);
}
