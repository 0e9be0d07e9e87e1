//! `debt`.

use super::*;

#[test]
fn markers_are_found_in_each_kind_of_comment_and_judged() {
    let home = Home::new();
    home.write("old.sql", "-- anti-hall: 10 rows, when it pages\n");
    home.sh("git add . && GIT_COMMITTER_DATE='2020-01-01T00:00:00Z' git commit -qm Old");
    home.write("a.rs", "\u{feff}// anti-hall: one thread, at 2 cores, or more\r\nlet a = 1; /* anti-hall: no retry */ let b, c;\r\n");
    home.write(
        "b.html",
        "<!-- anti-hall: English only, first translation -->\nanti-hall: prose, no marker\n",
    );
    home.write("c.py", b"x = '\xff'  #anti-hall: O(n),\n");
    let marker = "# anti-hall: hidden, never\n";
    for skipped in [".dot/a.py", ".env", "node_modules/a.js", "built/a.py"] {
        home.write(skipped, marker);
    }
    home.write(".gitignore", "built/\n!.env\n");
    home.write("binary", format!("{marker}\0"));
    home.write("large.py", marker.repeat(100_000));
    home.sh("ln -s c.py link.py");

    let found = home.run(&["debt", "--json"]).ok().json();

    let row = |it: &Value| json!([it["file"], it["line"], it["ceiling"], it["when"], it["rotRisk"]]);
    let rows: Value = found["markers"].as_array().unwrap().iter().map(row).collect();
    let wanted = json!([
        ["a.rs", 1, "one thread", "at 2 cores, or more", false],
        ["a.rs", 2, "no retry", null, true],
        ["b.html", 1, "English only", "first translation", false],
        ["c.py", 1, "O(n)", null, true],
        ["old.sql", 1, "10 rows", "when it pages", true],
    ]);
    assert_eq!(rows, wanted);
    assert_eq!(found["summary"], json!({"total": 5, "rotRisk": 3, "withTrigger": 3}));
    let text = home.run(&["debt", "--stale-days", "36500"]).ok().stdout;
    assert!(
        text.starts_with("FILE") && text.ends_with("5 markers, 3 with a trigger, 2 at risk of rot\n"),
        "{text}"
    );
    assert_eq!(home.run(&["debt", "--dir", ".dot", "--json"]).json()["summary"]["total"], 1);
    assert!(home.run(&["debt", "--dir", "nowhere"]).stderr.contains("nowhere is not a directory"));
}
