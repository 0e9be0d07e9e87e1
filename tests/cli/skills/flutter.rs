use serde_json::json;

use super::{assert_fails, run, stand_in, without_programs};
use crate::home::Home;

const PUBSPEC: &str = "name: demo\r\ndependencies:\r\n  flutter:\r\n    sdk: flutter\r\n";

fn install_dart(home: &Home, version: &str, activated: &str) {
    let banner =
        format!("Dart SDK version: {version} (stable) (Tue May 5 00:00:00 2026 -0700) on \"linux_x64\"");
    stand_in(
        home,
        "dart",
        &format!("case $1 in --version) echo '{banner}';; pub) echo '{activated}';; esac"),
    );
}

#[track_caller]
fn expect(home: &Home, host: &str, tier: &str, step: &str) {
    let answer = run(home, &format!("flutter --json --host {host}"));
    assert_eq!(answer.code, i32::from(tier == "blocked"), "{answer:?}");
    assert_eq!(answer.json()["tier"], tier, "{answer:?}");
    assert!(answer.json()["steps"].to_string().contains(step), "{answer:?}");
}

#[test]
fn each_step_raises_the_tier() {
    let home = without_programs();
    assert_fails(&run(&home, "flutter"), "no pubspec.yaml");
    home.write("pubspec.yaml", "name: demo\n# sdk: flutter\n");
    assert_fails(&run(&home, "flutter"), "does not depend on Flutter");
    home.write("pubspec.yaml", PUBSPEC);
    expect(&home, "claude", "blocked", "install Flutter");

    let dart = json!({"command": "/sdk/bin/dart", "args": ["mcp-server"]});
    let user = json!({"projects": {home.project.to_str().unwrap(): {"mcpServers": {"sdk": dart}}}});
    install_dart(&home, "3.10.0", "");
    expect(&home, "claude", "blocked", "dart -- dart mcp-server");
    home.write("../.claude.json", user.to_string());
    expect(&home, "claude", "error-only", "optional: upgrade");
    install_dart(&home, "3.8.1", "");
    expect(&home, "claude", "blocked", "3.8.1 has no MCP server");

    install_dart(&home, "3.12.0", "marionette_mcp 0.3.0");
    let simulator = json!({"command": "npx", "args": ["-y", "ios-simulator-mcp"]});
    home.write(".mcp.json", json!({"mcpServers": {"sim": simulator, "marionette": {}}}).to_string());
    expect(&home, "claude", "coordinate-visual", "flutter pub add marionette_flutter");
    home.write("pubspec.yaml", format!("{PUBSPEC}  marionette_flutter: ^0.4.0\n"));
    home.write("lib/boot/start.dart", "void start() { MarionetteBinding.ensureInitialized(); }");
    expect(&home, "claude", "coordinate-visual", "activate marionette_mcp");
    install_dart(&home, "3.12.0", "marionette_mcp 0.4.1");
    expect(&home, "claude", "full-visual", "[]");

    expect(&home, "codex", "blocked", "codex mcp add dart");
    home.write("../.codex/config.toml", "[mcp_servers.dart]\n[mcp_servers.marionette]\nenabled = false\n");
    expect(&home, "codex", "error-only", "codex mcp add marionette");
    home.write("../.codex/config.toml", "[mcp_servers");
    assert_fails(&run(&home, "flutter --host codex"), "config.toml is not valid");
}

#[test]
fn only_a_main_with_one_run_app_is_standard() {
    let home = without_programs();
    home.write("pubspec.yaml", PUBSPEC);
    let sources = [
        (
            "// runApp(Old()); MarionetteBinding.ensureInitialized();\nvoid main() => runApp(App(domain()));",
            "is standard",
        ),
        ("void main() { if (a) { runApp(A()); } else { runApp (B()); } }", "not standard"),
        ("void main() => bootstrap();", "not standard"),
    ];
    for (source, verdict) in sources {
        home.write("lib/main.dart", source);
        expect(&home, "claude", "blocked", verdict);
    }
}
