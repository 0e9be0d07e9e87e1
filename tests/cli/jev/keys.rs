//! Which key goes where.

use super::*;

fn enabled(server: &StandIn) -> Home {
    let home = Home::bare().pointed_at(server);
    home.jev("enable --fallback typesafe").ok();
    home.set("jev.timeoutMs", PATIENT);
    home
}

/// What `jev test` sends to each vendor that has a key.
fn keys_sent(home: &Home, server: &StandIn) -> String {
    let earlier = server.requests().len();
    let run = home.jev("test");
    assert!(!format!("{run:?}").contains("k-"), "{run:?}");
    let sent = |it: &Request| format!("{}={}", &it.line[6..], &it.header("authorization").unwrap()[7..]);
    server.requests()[earlier..].iter().map(sent).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_key_goes_only_to_its_own_vendor() {
    let server = StandIn::answering(0.99);
    let home = enabled(&server).with("CLAUDE_PLUGIN_OPTION_ANTHROPIC_API_KEY", "k-anthropic");
    assert_eq!(keys_sent(&home, &server), "");
    assert!(!home.invents() && home.decisions()[0]["reason"] == "no-key");

    let home = home.with("CLAUDE_PLUGIN_OPTION_JEV_API_KEY", "k-generic");
    assert_eq!(keys_sent(&home, &server), "vercel=k-generic");
    let home = home.with("CLAUDE_PLUGIN_OPTION_JEV_GENERIC_KEY_VENDOR", "typesafe");
    assert_eq!(home.jev("bind-generic-key --vendor typesafe --json").json()["needsConfirmation"], true);
    assert_eq!(keys_sent(&home, &server), "vercel=k-generic");
    home.jev("bind-generic-key --vendor typesafe --confirmed").ok();
    assert_eq!(keys_sent(&home, &server), "typesafe=k-generic");
    home.set("jev.genericKeyVendor", "vercel");
    assert_eq!(keys_sent(&home, &server), "vercel=k-generic");

    let home = home.with("CLAUDE_PLUGIN_OPTION_JEV_VERCEL_API_KEY", "k-v");
    let home = home.with("CLAUDE_PLUGIN_OPTION_JEV_TYPESAFE_API_KEY", "k-t");
    assert_eq!(keys_sent(&home, &server), "vercel=k-v typesafe=k-t");
    home.set("jev.transport", "typesafe");
    assert_eq!(keys_sent(&home, &server), "typesafe=k-t");
}

#[test]
fn the_vendors_own_variables_and_files_need_the_opt_in() {
    let server = StandIn::answering(0.99);
    let home = enabled(&server).with("TYPESAFE_API_KEY", "k-env");
    let home = home.with("CLAUDE_PLUGIN_OPTION_JEV_ALLOW_LEGACY_KEY_READ", "true");
    home.write("../.config/vercel/ai-gateway-key", "\u{feff}k-file\r\n");
    assert_eq!(keys_sent(&home, &server), "");
    home.set("jev.allowLegacyKeyRead", "on");
    assert_eq!(keys_sent(&home, &server), "vercel=k-file typesafe=k-env");

    home.write("../.config/named", "k-named");
    home.write("../outside", "k-outside");
    home.write("../.config/two", "k-one k-two");
    home.write("../.config/long", "k-".repeat(2049));
    home.sh("ln -s ~/outside ~/.config/link && mkfifo ~/.config/pipe");
    home.set("jev.keyFile", "~/.config/named");
    assert_eq!(keys_sent(&home, &server), "vercel=k-named typesafe=k-env");
    for (file, why) in [
        ("../outside", "outside ~"),
        ("link", "outside ~"),
        ("two", "one word"),
        ("long", "4096"),
        ("pipe", "regular"),
    ] {
        home.set("jev.keyFile", &format!("~/.config/{file}"));
        assert_eq!(keys_sent(&home, &server), "typesafe=k-env");
        assert!(home.jev("test").stdout.contains(why), "{file}");
    }
}

#[test]
fn set_key_reads_stdin_alone_and_keeps_the_key_private() {
    let server = StandIn::answering(0.99);
    let home = enabled(&server);
    let runs = [
        home.jev_with("set-key", "k-first\n").ok(),
        home.jev_with("set-key --transport typesafe --json", " k-second\r\n").ok(),
        home.jev("set-key k-argument"),
        home.jev_with("set-key", "k-two words"),
        home.jev_with("set-key", "\n"),
        home.jev("status").ok(),
    ];
    assert_eq!(runs.iter().map(|run| run.code).collect::<Vec<_>>(), [0, 0, 1, 1, 1, 0]);
    assert!(!format!("{runs:?}").contains("k-"), "{runs:?}");
    assert_eq!(keys_sent(&home, &server), "vercel=k-first typesafe=k-second");
    assert_eq!(home.sh("find ~/.anti-hall/keys ! -perm 600 ! -perm 700"), "");
}

#[test]
fn the_manifest_declares_each_secret_as_sensitive() {
    let options = anti_hall::host::claude::wiring::manifest()["userConfig"].clone();
    for name in ["jev_vercel_api_key", "jev_typesafe_api_key", "anthropic_api_key", "jev_api_key"] {
        assert_eq!(options[name]["sensitive"], true, "{name}");
    }
    assert_eq!(options["jev_enabled"]["default"], false);
}
