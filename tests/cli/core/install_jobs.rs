//! `uninstall` and the background jobs, with a stand-in for cron. No job is ever run.

use crate::home::{BINARY, Home};

const CRONTAB: &str = r#"if [ "$1" = -l ]; then /bin/cat ~/table; else /bin/cat > ~/table; fi"#;
const FOREIGN: &str =
    "@daily backup\n* * * * * /usr/bin/node /plugin/ingest.js # anti-hall-devswarm-ingest-old\n";

#[test]
fn uninstall_removes_our_jobs_and_leaves_the_others() {
    let home = Home::new();
    home.sh(&format!(
        "mkdir ~/bin; printf '#!/bin/sh\\n%s\\n' '{CRONTAB}' > ~/bin/crontab; chmod +x ~/bin/crontab
        ln -s $(command -v git) $(command -v sh) $(command -v bash) ~/bin/"
    ));
    let path = format!("{}/bin", home.path.display());
    let home = home.with("PATH", &path).with("ANTIHALL_INGEST_ALLOW_TMP_HOME", "1");
    home.write("../table", FOREIGN);
    for companion in ["supervisor", "ingest"] {
        home.run(&["devswarm", companion, "install"]).ok();
    }
    let reaper = home.run(&["reaper", "install", "--json"]).ok().json();
    let table = format!("{}{}\n", home.read("../table"), reaper["cronLine"].as_str().unwrap());
    home.write("../table", &table);
    assert_eq!(table.matches(BINARY).count(), 3);

    let consent = home.path.join(".anti-hall/reaper.json");
    for option in ["--dry-run", "--codex"] {
        home.run(&["uninstall", option]).ok();
        assert!(home.read("../table") == table && consent.exists());
    }
    let said = home.run(&["uninstall"]).ok().stdout;
    assert!(said.contains("anti-hall-devswarm-ingest-old runs another program"), "{said}");
    assert_eq!(home.read("../table"), FOREIGN);
    assert!(!consent.exists());
}
