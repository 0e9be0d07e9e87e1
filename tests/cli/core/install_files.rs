//! What `install` and `uninstall` do to files that are the user's.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::*;

const SETTINGS: &str =
    "{\n    \"zebra\": \"é\",\n    \"env\": {\"DEBUG\": \"1\"},\n    \"apple\": [1.5]\n}\n";
const HOOKS: &str =
    "{\"hooks\": {\n\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"own\"}]}]}}\n";
const CONFIG: &str = "# Mine.\nmodel = 'o' # Cheap.\n\n[tools]\nweb_search = true\n";
const USERS_FILES: [(&str, &str); 3] =
    [(CLAUDE_SETTINGS, SETTINGS), (CODEX_HOOKS, HOOKS), (CODEX_CONFIG, CONFIG)];

fn with_users_files(saved_as: impl Fn(&str) -> String) -> Home {
    let home = Home::bare();
    for (path, text) in USERS_FILES {
        home.write(path, saved_as(text));
    }
    home
}

#[test]
fn files_are_edited_however_they_were_saved_and_get_their_very_bytes_back() {
    let forms: [fn(&str) -> String; 5] = [
        str::to_owned,
        |text| format!("\u{feff}{text}"),
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}\r\n{}\r\n\r\n", text.replace('\n', "\r\n")),
        |text| text.trim_end().to_owned(),
    ];
    for form in forms {
        let home = with_users_files(form);
        let before = files(&home);
        install(&home, &["--preset", "team"]).ok();

        let settings = read_json(&home, CLAUDE_SETTINGS);
        assert!(settings.as_object().unwrap().keys().take(4).eq(["zebra", "env", "apple", "attribution"]));
        assert_eq!((&settings["zebra"], &settings["env"]["DEBUG"]), (&json!("é"), &json!("1")));
        assert_eq!(read_json(&home, CODEX_HOOKS)["hooks"]["Stop"][0]["hooks"][0]["command"], "own");
        assert_says(&home.read(CODEX_CONFIG), "model = 'o' # Cheap.");
        for (path, text) in USERS_FILES {
            assert_eq!(home.read(format!("{path}.bak-antihall")), form(text));
        }

        home.run(&["uninstall"]).ok();
        assert_eq!(files(&home), before);
    }
}

#[test]
fn blank_files_count_as_empty_and_are_kept() {
    let home = with_users_files(|_| " \n".into());
    let before = files(&home);
    install(&home, &["--preset", "team"]).ok();
    assert_says(&home.read(CODEX_HOOKS), "PreToolUse");
    home.run(&["uninstall"]).ok();
    assert_eq!(files(&home), before);
}

#[test]
fn a_symlinked_file_is_edited_through_its_link_and_keeps_its_mode() {
    let home = with_users_files(str::to_owned);
    home.sh(r#"mkdir ~/dotfiles; for file in ~/.claude/* ~/.codex/*; do
        chmod 640 "$file"; mv "$file" ~/dotfiles; ln -s "../dotfiles/${file##*/}" "$file"; done"#);
    let before = files(&home);

    install(&home, &["--preset", "team"]).ok();
    for (path, text) in USERS_FILES {
        let link = home.project.join(path);
        assert!(link.is_symlink() && home.read(path) != text, "{path}");
        assert_eq!(fs::metadata(link).unwrap().permissions().mode() & 0o777, 0o640);
    }
    home.run(&["uninstall"]).ok();
    assert_eq!(files(&home), before);
}

#[test]
fn a_link_to_a_file_that_is_not_there_yet_stays_a_link() {
    let home = with_clients();
    home.sh("mkdir ~/dotfiles && ln -s ../dotfiles/claude.json ~/.claude/settings.json");
    install(&home, &[]).ok();
    assert!(home.project.join(CLAUDE_SETTINGS).is_symlink());
    assert_says(&home.read("../dotfiles/claude.json"), "attribution");
}

#[test]
fn a_file_that_does_not_parse_is_left_alone_and_named() {
    let home = with_users_files(|text| format!("{text}\n// a remark"));

    let run = install(&home, &["--preset", "team"]);
    assert_eq!(run.code, 1, "Codex could not be wired");
    assert_says(&run.stdout, "settings.json is not valid: trailing characters at line 7");
    assert_says(&run.stdout, "hooks.json is not valid");
    assert!(exists(&home, CLAUDE_PLUGIN), "the plugin needs no entry in the settings");

    home.write(CODEX_HOOKS, HOOKS);
    assert_says(&install(&home, &["--preset", "team"]).ok().stdout, "config.toml is not valid");
    home.run(&["uninstall"]).ok();
    assert_eq!(home.read(CLAUDE_SETTINGS), format!("{SETTINGS}\n// a remark"));
    assert_eq!(home.read(CODEX_CONFIG), format!("{CONFIG}\n// a remark"));
}

#[test]
fn hooks_of_an_unexpected_shape_are_left_alone() {
    let home = with_clients();
    for text in ["[]", r#"{"hooks": []}"#, r#"{"hooks": {"Stop": {}}}"#] {
        home.write(CODEX_HOOKS, text);
        let run = install(&home, &["--codex"]);
        assert_eq!((run.code, home.read(CODEX_HOOKS).as_str()), (1, text));
        assert_says(&run.stdout, "hooks.json");
    }
}

#[test]
fn the_users_choice_of_attribution_stands() {
    for chosen in [json!({"attribution": {"commit": "mine"}}), json!({"includeCoAuthoredBy": true})] {
        let home = with_clients();
        home.write(CLAUDE_SETTINGS, chosen.to_string());
        install(&home, &[]).ok();
        home.run(&["uninstall"]).ok();
        assert_eq!(home.read(CLAUDE_SETTINGS), chosen.to_string());
    }
}

#[test]
fn what_the_user_changed_after_the_install_survives_uninstall() {
    let home = with_users_files(str::to_owned);
    install(&home, &["--preset", "team"]).ok();
    let mut settings = read_json(&home, CLAUDE_SETTINGS);
    settings["attribution"]["pr"] = "mine".into();
    settings["model"] = "opus".into();
    home.write(CLAUDE_SETTINGS, settings.to_string());
    home.write(CODEX_CONFIG, home.read(CODEX_CONFIG).replace("enabled = true", "enabled = false"));

    home.run(&["uninstall"]).ok();

    settings["env"] = json!({"DEBUG": "1"});
    settings.as_object_mut().unwrap().shift_remove("statusLine");
    assert_eq!(read_json(&home, CLAUDE_SETTINGS), settings);
    assert_says(&home.read(CODEX_CONFIG), "enabled = false");
}

#[test]
fn a_codex_hook_that_follows_ours_keeps_its_position_and_so_its_trust() {
    let home = with_clients();
    install(&home, &[]).ok();
    let own = json!({"hooks": [{"type": "command", "command": "own"}]});
    let mut hooks = read_json(&home, CODEX_HOOKS);
    hooks["hooks"]["Stop"].as_array_mut().unwrap().push(own.clone());
    home.write(CODEX_HOOKS, hooks.to_string());

    install(&home, &[]).ok();
    assert_eq!(read_json(&home, CODEX_HOOKS), hooks);
    home.run(&["uninstall"]).ok();
    assert_eq!(read_json(&home, CODEX_HOOKS), json!({"hooks": {"Stop": [{"hooks": []}, own]}}));
}
