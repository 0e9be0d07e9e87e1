//! What doctor says of DevSwarm. It says nothing on a machine that does not use it, and changes no mail.

use super::app::{self, Brief, Snapshot};
use super::hivecontrol::Hivecontrol;
use super::log::Level;
use super::native;
use super::store::{self, Store};
use crate::os::Env;
use crate::settings::Settings;
use crate::text::{counted, excerpt, list};

pub struct Remark {
    pub level: Level,
    pub text: String,
}

pub fn run(env: &Env) -> Vec<Remark> {
    let (settings, projects) = (Settings::load(env), store::repo_keys(env));
    let mut remarks = Vec::new();
    if projects.is_empty() && !super::is_active(env, &settings) {
        return remarks;
    }
    let mut say = |level, text: String| remarks.push(Remark { level, text: excerpt(&text, 600) });

    let mut sound = 0;
    for project in &projects {
        match Store::open(env, project).and_then(|store| store.map(|store| store.verify()).transpose()) {
            Ok(_) => sound += 1,
            Err(error) => say(Level::Error, format!("{error:#}")),
        }
        for batch in native::unparsed_batches(env, project) {
            say(
                Level::Warn,
                format!(
                    "{} holds native mail that could be read only in part; look at it, then delete it",
                    batch.display()
                ),
            );
        }
    }
    if sound > 0 {
        say(Level::Info, format!("{} passed SQLite's check", counted(sound, "store")));
    }

    match Hivecontrol::find(env, &settings).map(|hive| hive.capabilities()) {
        Some(Ok(found)) if !found.missing().is_empty() => {
            say(
                Level::Warn,
                format!(
                    "hivecontrol has no {}, so what needs that is off; update DevSwarm",
                    list(&found.missing(), 11)
                ),
            );
        }
        Some(Err(error)) => say(Level::Warn, format!("{error:#}")),
        _ => {}
    }

    let Some(app) = Snapshot::take(env) else {
        if let Some(path) = app::database_path(env).filter(|path| path.exists()) {
            say(
                Level::Warn,
                format!("{} cannot be read, so titles and archivings are unknown", path.display()),
            );
        }
        return remarks;
    };
    if !app.missing.is_empty() {
        say(Level::Warn, format!("DevSwarm app schema changed: {}", list(&app.missing, 10)));
    }
    for builder in app.builders.iter().filter(|builder| builder.is_active) {
        if matches!(app.brief(builder, env.now), Some(Brief::NotDelivered | Brief::Withheld)) {
            let name = builder.label.as_ref().unwrap_or(&builder.id);
            say(Level::Warn, format!("{name:?} has not received its brief; open its tab in the app"));
        }
    }
    remarks
}
