//! When the task checks stand back for someone else.

use std::path::Path;

use semver::Version;
use serde::Deserialize;

use crate::checks::Context;
use crate::host::claude::{plugins, wiring};
use crate::loose::Moment;
use crate::os::json::{self, Object};
use crate::os::{Millis, minutes};
use crate::settings::keys;
use crate::update::VERSION;

const OMC_MODES: &str = "ralph ultrawork autopilot ultraqa team ultrapilot pipeline omc-teams";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Loop {
    active: bool,
    session_id: Option<String>,
    last_checked_at: Option<Moment>,
    updated_at: Option<Moment>,
    started_at: Option<Moment>,
}

impl Loop {
    fn is_live(&self, session: Option<&str>, now: Millis) -> bool {
        let is_recent = |time: Millis| (0..minutes(120)).contains(&(now - time));
        self.active
            && self.session_id.as_deref().is_none_or(|id| Some(id) == session)
            && [&self.last_checked_at, &self.updated_at, &self.started_at]
                .into_iter()
                .filter_map(|moment| moment.as_ref()?.millis())
                .any(is_recent)
    }
}

/// Whether an oh-my-claudecode loop is driving this session, and deciding when it may stop.
pub fn is_omc_looping(ctx: &Context) -> bool {
    let (env, cwd) = (ctx.env, &ctx.event.cwd);
    let is_disabled = env.var("DISABLE_OMC") == Some("1")
        || env
            .var("OMC_SKIP_HOOKS")
            .is_some_and(|hooks| hooks.split(',').any(|hook| hook.trim() == "persistent-mode"));
    let dir = [cwd, &env.home].into_iter().map(|base| base.join(".omc/state")).find(|dir| dir.is_dir());
    let is_live = |dir: &Path, mode: &str| {
        json::read::<Loop>(&dir.join(format!("{mode}-state.json")))
            .is_ok_and(|it| it.is_live(ctx.event.session.as_deref(), env.now))
    };
    let enables_omc = |file: &Path| {
        let settings = json::read::<Object>(file).unwrap_or_default();
        settings.get("enabledPlugins").is_some_and(|enabled| enabled["oh-my-claudecode@omc"] == true)
    };
    !is_disabled
        && dir.is_some_and(|dir| OMC_MODES.split(' ').any(|mode| is_live(&dir, mode)))
        && plugins::settings_files(env, &ctx.project().root).iter().any(|file| enables_omc(file))
}

/// Whether a newer anti-hall has been installed since this one, whose false alarms may be fixed there.
pub fn is_outdated(ctx: &Context) -> bool {
    #[derive(Default, Deserialize)]
    struct Manifest {
        version: String,
    }
    let newer = || {
        let manifest: Manifest = json::read(&wiring::plugin_dir(ctx.env).join(wiring::MANIFEST_FILE)).ok()?;
        Some(Version::parse(&manifest.version).ok()? > Version::parse(VERSION).ok()?)
    };
    ctx.settings().get(&keys::STOP_HOOK_VERSION_DOWNGRADE) && newer() == Some(true)
}
