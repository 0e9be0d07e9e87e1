use std::path::Path;

use anti_hall::host::Host;
use anti_hall::os::files;
use anti_hall::skills;
use serde_json::{Value, json};

use super::{ROOT, run};
use crate::home::Home;

fn folders(dir: &Path) -> Vec<String> {
    let pages = files::matching(dir, "*/SKILL.md");
    pages.iter().map(|page| page.parent().unwrap().file_name().unwrap().to_str().unwrap().into()).collect()
}

#[test]
fn every_skill_in_the_tree_is_embedded_and_documented() {
    let mut embedded: Vec<_> = skills::ALL.iter().map(|skill| skill.name).collect();
    embedded.sort_unstable();
    assert_eq!(folders(&Path::new(ROOT).join("skills")), embedded);
    let page = std::fs::read_to_string(Path::new(ROOT).join("docs/skills.md")).unwrap();
    for skill in skills::ALL {
        assert!(page.contains(&format!("| `{}` |", skill.name)), "docs/skills.md lacks {}", skill.name);
        // Either would end a plain YAML value.
        let description = skill.description();
        assert!(
            description.len() > 40 && !description.contains(": ") && !description.contains(" #"),
            "{description}"
        );
    }
}

#[test]
fn each_client_gets_its_own_skills_and_they_name_only_what_it_has() {
    let home = Home::bare();
    run(&home, "install --claude --codex --no-self-tests").ok();
    let plugin = home.path.join(".claude/skills/anti-hall");
    let places = [
        (Host::Claude, plugin.join("skills"), "deadly-loop-multi", "omx", "sandbox cannot"),
        (
            Host::Codex,
            home.path.join(".codex/skills"),
            "anti-hall-omx",
            "anti-hall-deadly-loop-multi",
            "Workflow",
        ),
    ];
    for (host, dir, own, foreign, foreign_word) in places {
        let installed = folders(&dir);
        assert!(installed.contains(&own.into()) && !installed.contains(&foreign.into()), "{installed:?}");
        for folder in &installed {
            let text = home.read(dir.join(folder).join("SKILL.md"));
            assert!(text.starts_with(&format!("---\nname: {folder}\ndescription: ")), "{folder}");
            assert!(!text.contains("{{") && !text.contains(foreign_word), "{folder}: {text}");
            for name in text.split('`').filter_map(|span| span.strip_prefix(&host.skill(""))) {
                let is_workflow =
                    host == Host::Claude && plugin.join(format!("workflows/{name}.js")).exists();
                assert!(is_workflow || skills::of(host).any(|it| it.name == name), "{folder} names {name}");
            }
        }
    }
    assert!(home.read(plugin.join("agents/flutter-debug.md")).contains("model: sonnet"));

    run(&home, "uninstall --claude --codex").ok();
    assert!(!plugin.exists() && folders(&home.path.join(".codex/skills")).is_empty());
}

#[test]
fn session_start_names_six_skills_in_2500_bytes() {
    let home = Home::bare();
    for (host, transcript) in [(Host::Claude, "/none/a.jsonl"), (Host::Codex, "/none/rollout-a.jsonl")] {
        let start =
            json!({"hook_event_name": "SessionStart", "source": "startup", "transcript_path": transcript});
        let text = ["verify-first-session", "verify-first-orchestration"]
            .map(|check| home.check(check, start.clone()).advice().unwrap())
            .join("\n\n");
        let named =
            skills::ALL.iter().map(|it| it.name).filter(|it| text.contains(&format!("{} ", host.skill(it))));
        assert_eq!(
            named.collect::<Vec<_>>().join(" "),
            "root-cause handover orchestration deadly-loop ship-it system-briefing"
        );
        assert!(text.len() <= 2500, "{} bytes", text.len());
    }
}

#[test]
fn activation_is_noted_once_per_client_and_lists_what_is_off() {
    let home = Home::bare();
    let first = run(&home, "activate --json").ok().json();
    assert_eq!((&first["earlier"], &first["modelRouting"]), (&Value::Null, &json!("strict")));
    assert!(first["off"].to_string().contains("guards.shipitGate"));
    let note: Value = serde_json::from_str(&home.read("../.anti-hall/activated.json")).unwrap();
    assert_eq!(note["version"], env!("CARGO_PKG_VERSION"));

    home.set("guards.shipitGate", "on");
    let second = run(&home, "activate --json").ok().json();
    assert_eq!(second["earlier"], note["activatedAt"]);
    assert!(!second["off"].to_string().contains("guards.shipitGate"));

    let old = r#"{"activatedAt":"2026-03-01T10:00:00Z","version":"0.108.0"}"#;
    home.write("../.anti-hall/codex-activated.json", old);
    assert!(run(&home, "activate --host codex").ok().stdout.contains("2026-03-01T10:00:00Z"));
    assert_eq!(home.read("../.anti-hall/codex-activated.json"), old);
}
