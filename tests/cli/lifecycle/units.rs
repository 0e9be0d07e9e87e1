//! The schedulers are scripts here, on a `PATH` that holds nothing else but git.

use serde_json::{Value, json};

use super::yard::{Started, Yard, install_script, text, until};
use crate::home::{BINARY, Run};
use crate::mesh::swarm::{Terminal, column};

const LOGGER: &str = "#!/bin/sh\necho \"$*\" >> ~/calls\n! [ -e ~/broken ]\n";
const CRONTAB: &str = r#"#!/bin/sh
[ ! -e ~/broken ] || { echo 'permission denied' >&2; exit 1; }
if [ "$1" = - ]; then /bin/cat > ~/table; elif [ -e ~/table ]; then /bin/cat ~/table; else echo 'no crontab for me' >&2; exit 1; fi
"#;

fn with_scheduler<'a>(yard: &'a Yard, name: &str, script: &str) -> Terminal<'a> {
    let home = &yard.swarm.home;
    install_script(home, name, script);
    install_script(home, "node", "#!/bin/sh\n");
    home.sh("ln -s $(command -v git) ~/app/hivecontrol ~/bin/");
    yard.primary()
        .with("PATH", home.path.join("bin").to_str().unwrap())
        .with("ANTIHALL_INGEST_ALLOW_TMP_HOME", "1")
}

fn ingest_name(shell: &Terminal) -> String {
    format!("anti-hall-devswarm-ingest-{}", text(&shell.ok("ingest status")["repoKey"]))
}

fn units(shell: &Terminal) -> Value {
    shell.ok("supervisor status")["units"].clone()
}

#[test]
fn systemd_units_replace_the_node_plugins_and_come_off_again() {
    let yard = Yard::new();
    let (shell, home) = (with_scheduler(&yard, "systemctl", LOGGER), &yard.swarm.home);
    let own = format!("anti-hall-devswarm-ingest-{}", &shell.id()["primary-".len()..]);
    for name in [&own, "anti-hall-devswarm-ingest-0badf00d", "anti-hall-devswarm-supervisor"] {
        home.write(
            format!("../.config/systemd/user/{name}.service"),
            "[Service]\nExecStart=\"/bin/sh\" \"/gone/old.js\"\n",
        );
    }
    assert_eq!(
        (&units(&shell)[2]["outdated"], &units(&shell)[2]["leak"]),
        (&json!(true), &json!("/gone/old.js is gone"))
    );
    home.sh("rm ~/calls");
    assert!(
        shell.run("supervisor install --dry-run").ok().stdout.contains("would write")
            && !home.path.join("calls").exists()
    );

    for _ in 0..2 {
        shell.with("ANTIHALL_DEVSWARM_INTERVAL", "75").ok("supervisor install --json");
        shell.ok("ingest install --json");
    }
    let (ingest, installed) = (ingest_name(&shell), units(&shell));
    assert_eq!(
        column(&installed, "unit"),
        ["anti-hall-devswarm-ingest-0badf00d", &ingest, "anti-hall-devswarm-supervisor"]
    );
    assert_eq!(column(&installed, "outdated"), ["false"; 3]);
    let service = home.read(format!("../.config/systemd/user/{ingest}.service"));
    let bin = home.path.join("bin").display().to_string();
    for part in [
        &format!("ExecStart=\"{BINARY}\""),
        "Restart=always",
        "ANTIHALL_CALLER=ingest",
        &format!("\"PATH={bin}:"),
        &format!("HIVECONTROL={bin}/hivecontrol"),
    ] {
        assert!(service.contains(part), "{part} in {service}");
    }
    assert!(
        home.read("../.config/systemd/user/anti-hall-devswarm-supervisor.timer")
            .contains("OnUnitActiveSec=75")
    );
    let calls = home.read("../calls");
    assert!(
        calls.contains(&format!("disable --now {own}.service"))
            && calls.contains("restart anti-hall-devswarm-supervisor.timer")
    );

    for line in ["supervisor uninstall", "ingest install --uninstall", "ingest uninstall"] {
        shell.run(line).ok();
    }
    assert_eq!(home.sh("ls ~/.config/systemd/user"), "anti-hall-devswarm-ingest-0badf00d.service");
    home.sh("touch ~/broken");
    assert_eq!(shell.refused("supervisor install"), "failed");
    assert_eq!(units(&shell)[1]["loaded"], false);
}

#[test]
fn a_launch_agent_runs_as_its_plist_says() {
    let yard = Yard::new();
    let (shell, home) = (with_scheduler(&yard, "launchctl", LOGGER), &yard.swarm.home);
    shell.run("supervisor install").ok();
    let path = home.path.join("Library/LaunchAgents/com.anti-hall.devswarm-supervisor.plist");
    assert_eq!(
        home.read("../calls"),
        format!("load -w {}\nlist com.anti-hall.devswarm-supervisor\n", path.display())
    );

    let agent = plist::Value::from_file(&path).unwrap().into_dictionary().unwrap();
    let words: Vec<_> =
        agent["ProgramArguments"].as_array().unwrap().iter().map(|it| it.as_string().unwrap()).collect();
    let variables = agent["EnvironmentVariables"]
        .as_dictionary()
        .unwrap()
        .iter()
        .map(|(name, it)| (name, it.as_string().unwrap()));
    let mut job = home.command(words[0]);
    job.args(&words[1..])
        .env_clear()
        .envs(variables)
        .current_dir(agent["WorkingDirectory"].as_string().unwrap());
    assert!(shell.ok("supervisor status")["lastSweepAt"].is_null());
    Run::of(&mut job, b"").ok();
    assert!(shell.ok("supervisor status")["lastSweepAt"].is_i64());
    shell.run("supervisor uninstall").ok();
    assert!(!path.exists() && home.read("../calls").contains("unload"));
}

#[test]
fn reinstalling_under_cron_leaves_one_line_and_one_daemon() {
    let yard = Yard::new();
    let (shell, home) = (with_scheduler(&yard, "crontab", CRONTAB), &yard.swarm.home);
    home.set("devswarm.monitorTimeoutSec", "1");
    shell.run("ingest install").ok();
    home.sh("echo '0 3 * * * backup' >> ~/table");
    let minute = || {
        let line =
            home.sh("grep ingest ~/table").replacen("* * * * * ", "", 1).replacen("&& ", "&& exec env ", 1);
        Started(home.command("sh").args(["-c", &line]).spawn().unwrap())
    };
    let mut first = minute();
    until(|| shell.ok("ingest status")["status"] == "healthy");
    assert!(minute().0.wait().unwrap().success() && first.is_running());

    shell.run("ingest install").ok();
    let mut second = minute();
    until(|| !first.is_running() && shell.ok("ingest status")["pid"] == second.0.id());
    assert_eq!(home.sh(&format!("grep -c '# {}$' ~/table", ingest_name(&shell))), "1");
    shell.run("ingest uninstall").ok();
    until(|| !second.is_running());
    assert_eq!(home.read("../table"), "0 3 * * * backup\n");

    home.sh("touch ~/broken");
    assert!(text(&shell.run("supervisor install").json()["error"]).contains("cannot read the crontab"));
}

#[test]
fn nothing_is_installed_unasked_or_in_a_temporary_home() {
    let yard = Yard::new();
    let (shell, home) = (with_scheduler(&yard, "systemctl", LOGGER), &yard.swarm.home);
    let temporary =
        shell.with("ANTIHALL_INGEST_ALLOW_TMP_HOME", "").with("TMPDIR", home.path.to_str().unwrap());
    for companion in ["supervisor", "ingest"] {
        assert_eq!(temporary.refused(&format!("{companion} install")), "temporary-path");
    }
    shell.in_app("x").check("hook", json!({"hook_event_name": "SessionStart"}));
    shell.ok("supervisor run");
    assert!(units(&shell) == json!([]) && !home.path.join("calls").exists());
}
