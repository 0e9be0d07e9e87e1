use anti_hall::checks::tool::gitignore_hint::is_exposed;
use anti_hall::os::Env;
use anti_hall::project::Project;
use serde_json::json;

use crate::home::{BINARY, Home, Run};

fn is_hinted(home: &Home) -> bool {
    let start = json!({"hook_event_name": "SessionStart", "source": "startup"});
    home.check("gitignore-hint", start).advice().is_some_and(|advice| advice.contains("doctor --repair"))
}

#[test]
fn an_unignored_folder_is_mentioned_once_a_week() {
    let home = Home::new();
    assert!(!is_hinted(&home));
    home.write(".anti-hall/notes.md", "");
    assert!(is_hinted(&home));
    for (days_ago, expected) in [(1, false), (8, true)] {
        let then = chrono::Utc::now().timestamp_millis() - days_ago * 86_400_000;
        let hints = json!({"version": 1, "repos": {home.project.to_str().unwrap(): then}});
        home.write("../.anti-hall/gitignore-hints.json", hints.to_string());
        assert_eq!(is_hinted(&home), expected);
    }
}

#[test]
fn an_ignored_folder_is_not() {
    for (file, rules) in
        [(".gitignore", ".anti-hall/\n"), (".gitignore", "/.anti-hall/*\n"), (".anti-hall/.gitignore", "*\n")]
    {
        let home = Home::new();
        home.write(".anti-hall/notes.md", "");
        home.write(file, rules);
        assert!(!is_hinted(&home), "{rules}");
    }
    let outside_git = tempfile::tempdir().unwrap();
    std::fs::create_dir(outside_git.path().join(".anti-hall")).unwrap();
    let project = Project { root: outside_git.path().to_owned() };
    assert!(!is_exposed(&Env::bare(outside_git.path(), 0), &project).unwrap());
}

#[test]
fn the_repair_goes_to_the_shared_exclude_file_of_a_worktree() {
    let home = crate::ops::with_stand_in_scheduler(Home::new());
    home.write(".git/info/exclude", "*.log");
    home.sh("git worktree add -q ~/tree && mkdir ~/tree/.anti-hall && touch ~/tree/.anti-hall/notes.md");
    let (env, project) = (Env::bare(&home.path, 0), Project { root: home.path.join("tree") });
    assert!(is_exposed(&env, &project).unwrap());
    for _ in 0..2 {
        Run::of(
            home.command(BINARY).current_dir(&project.root).args(["doctor", "--repair", "--no-self-tests"]),
            b"",
        );
    }
    assert_eq!(home.read(".git/info/exclude"), "*.log\n.anti-hall/\n");
    assert_eq!(home.sh("git -C ~/tree status --porcelain"), "");
}
