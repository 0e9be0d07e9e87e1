//! How much of a running Flutter app an agent could see and drive, and what would let it see more.

mod app;
mod servers;

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use semver::Version;
use serde::Serialize;

use crate::host::Host;
use crate::os::{Env, process};
use crate::project::Project;
use crate::versions;
use app::App;
use servers::Servers;

/// The first with `dart mcp-server`.
const MIN_DART: Version = Version::new(3, 9, 0);
const PREFERRED_DART: Version = Version::new(3, 12, 0);
const MIN_MARIONETTE: Version = Version::new(0, 4, 0);
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Preflight {
    /// `full-visual`, `coordinate-visual`, `error-only` or `blocked`.
    pub tier: &'static str,
    pub dart: Option<String>,
    /// The version that pub has activated. A project may run another.
    pub marionette: Option<String>,
    /// Those of `dart`, `marionette` and `ios-simulator` that are registered.
    pub servers: Vec<&'static str>,
    pub app: App,
    /// What would raise the tier, in order.
    pub steps: Vec<String>,
}

impl Preflight {
    pub fn run(env: &Env, host: Host, dir: &Path) -> Result<Self> {
        let app = App::around(dir)?;
        let registered = Servers::registered(env, host, &[&app.dir, &Project::around(&app.dir, env).root])?;
        let known = [
            ("dart", "dart mcp-server"),
            ("marionette", "marionette_mcp"),
            ("ios-simulator", "ios-simulator-mcp"),
        ];
        let servers: Vec<_> = known
            .into_iter()
            .filter(|(name, command)| registered.has(name, command))
            .map(|it| it.0)
            .collect();
        let dart = versions::installed(env, "dart").and_then(|version| Version::parse(&version).ok());
        let marionette = dart.as_ref().and_then(|_| activated_marionette(env));

        let has_dart = dart.as_ref().is_some_and(|version| *version >= MIN_DART);
        let is_marionette_old = marionette.as_ref().is_some_and(|version| *version < MIN_MARIONETTE);
        let has = |name| servers.contains(&name);
        let tier = if !has_dart || !has("dart") {
            "blocked"
        } else if has("marionette") && !is_marionette_old && app.has_package && app.has_binding {
            "full-visual"
        } else if has("ios-simulator") {
            "coordinate-visual"
        } else {
            "error-only"
        };

        let register = |name: &str, command: &str| match host {
            Host::Claude => format!("run `claude mcp add --scope <local|user> {name} -- {command}`"),
            Host::Codex => format!("run `codex mcp add {name} -- {command}`, which holds for every project"),
        };
        let upgrade = match &dart {
            None => Some("install Flutter, and put its `dart` on PATH".to_owned()),
            Some(found) if !has_dart => {
                Some(format!("upgrade Flutter: Dart {found} has no MCP server, {MIN_DART} has"))
            }
            Some(found) if *found < PREFERRED_DART => {
                Some(format!("optional: upgrade Flutter, from Dart {found} to {PREFERRED_DART} or later"))
            }
            Some(_) => None,
        };
        let needs_marionette = is_marionette_old || (marionette.is_none() && !has("marionette"));
        let binding = if app.is_main_standard {
            "start MarionetteBinding in lib/main.dart, which is standard"
        } else {
            "ask the user where to start MarionetteBinding: lib/main.dart is not standard"
        };
        let steps = [
            upgrade,
            (!has("dart")).then(|| register("dart", "dart mcp-server")),
            needs_marionette.then(|| "run `dart pub global activate marionette_mcp`".to_owned()),
            (!has("marionette")).then(|| register("marionette", "dart pub global run marionette_mcp")),
            (!app.has_package).then(|| "run `flutter pub add marionette_flutter`".to_owned()),
            (!app.has_binding).then(|| binding.to_owned()),
        ];
        let [dart, marionette] = [dart, marionette].map(|found| found.map(|version| version.to_string()));
        Ok(Self { tier, dart, marionette, servers, app, steps: steps.into_iter().flatten().collect() })
    }
}

fn activated_marionette(env: &Env) -> Option<Version> {
    let output =
        process::run(Command::new(env.which("dart")?).args(["pub", "global", "list"]), b"", PATIENCE).ok()?;
    let list = String::from_utf8_lossy(&output.stdout);
    let rest = list.lines().find_map(|line| line.strip_prefix("marionette_mcp "))?;
    Version::parse(rest.split_whitespace().next()?).ok()
}
