//! `briefing` and `completions`.

use anti_hall::{checks, skills};

use super::*;

#[test]
fn the_briefing_lists_every_check_skill_and_verb_with_its_state() {
    let home = Home::bare();
    home.set("safety.gitGuard", "off");
    let before = snapshot(&home);

    let briefing = home.run(&["briefing", "--json"]).ok().json();

    let by_event = briefing["hooksByEvent"].as_object().unwrap();
    let hooks: Vec<_> = by_event.values().flat_map(|it| it.as_array().unwrap()).collect();
    assert!(checks::all().all(|check| hooks.iter().any(|it| it["name"] == check.name)));
    let guard =
        by_event["PreToolUse"].as_array().unwrap().iter().find(|it| it["name"] == "git-guard").unwrap();
    assert_eq!(
        json!([guard["matcher"], guard["setting"], guard["on"]]),
        json!(["Bash", "safety.gitGuard", false])
    );
    let listed = briefing["skills"].as_array().unwrap();
    assert_eq!(listed.len(), skills::ALL.len());
    assert!(listed.iter().all(|it| it["description"].as_str().unwrap().len() > 20));
    assert!(briefing["devswarm"]["verbs"].as_array().unwrap().iter().any(|it| it["name"] == "send"));
    assert!(
        home.run(&["briefing"])
            .ok()
            .stdout
            .lines()
            .any(|it| it.starts_with("  off") && it.contains("git-guard"))
    );
    assert_eq!(snapshot(&home), before);
}

#[test]
fn bash_completes_a_flag_and_each_verb_has_a_man_page() {
    let home = Home::bare();
    home.write("complete.bash", home.run(&["completions", "bash"]).ok().stdout);
    let ask = r#". ./complete.bash; COMP_WORDS=(anti-hall doctor --prune); COMP_CWORD=2
        $(complete -p anti-hall | sed 's/.*-F \([^ ]*\).*/\1/') anti-hall --prune doctor; echo "${COMPREPLY[@]}""#;
    assert_eq!(home.sh(ask), "--prune-cache");
    for shell in ["zsh", "FISH"] {
        assert!(home.run(&["completions", shell]).ok().stdout.contains("cc-primary"), "{shell}");
    }
    assert!(home.run(&["completions", "man"]).ok().stdout.contains(".TH anti-hall 1"));
    home.run(&["completions", "man", "--dir", "man1"]).ok();
    assert!(home.read("man1/anti-hall-reaper-install.1").contains("crontab"));
    assert_eq!(home.run(&["completions", "tcsh"]).code, 1);
}
