//! `briefing`: what this build holds, read from its own tables.

use std::collections::BTreeMap;
use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;
use serde::Serialize;
use serde_json::json;

use super::Cli;
use super::report::{GOOD, NOTABLE, PLAIN, Report};
use crate::checks::{self, Check};
use crate::host::claude::triggers;
use crate::os::Env;
use crate::settings::{Settings, Skips};
use crate::skills::{self, Skill};
use crate::text::is_one_of;
use crate::update::VERSION;

#[derive(Serialize)]
struct Hook {
    name: &'static str,
    matcher: Option<String>,
    purpose: &'static str,
    setting: Option<&'static str>,
    on: bool,
    paused: bool,
}

#[derive(Serialize)]
struct Item {
    name: String,
    description: String,
}

pub fn run(env: &Env, report: &mut Report) -> Result<ExitCode> {
    let hooks = hooks_by_event(env);
    let skills: Vec<_> = skills::ALL.iter().map(describe).collect();
    let mut command = Cli::command();
    command.build();
    let own_verbs = verbs(&command);
    let mesh_verbs = command.find_subcommand("devswarm").map(verbs).unwrap_or_default();
    let (companions, mesh_verbs): (Vec<_>, Vec<_>) =
        mesh_verbs.into_iter().partition(|verb| is_one_of(&verb.name, "supervisor ingest recover"));

    report.line(format_args!("anti-hall {VERSION}"));
    for (event, hooks) in &hooks {
        report.heading(format_args!("\n{event}"));
        report.table(hooks.iter().map(|hook| {
            let (style, state) = match (hook.on, hook.paused) {
                (false, _) => (NOTABLE, "  off"),
                (true, true) => (NOTABLE, "  paused"),
                (true, false) => (GOOD, "  on"),
            };
            (style, [state, hook.name, hook.setting.unwrap_or("-"), hook.purpose].map(str::to_owned))
        }));
    }
    let lists = [
        ("Skills", &skills),
        ("Verbs", &own_verbs),
        ("DevSwarm verbs", &mesh_verbs),
        ("Companions", &companions),
    ];
    for (title, items) in lists {
        report.heading(format_args!("\n{title}"));
        report.table(items.iter().map(|it| (PLAIN, [format!("  {}", it.name), it.description.clone()])));
    }
    let mesh_hooks: Vec<_> = checks::devswarm::CHECKS.iter().map(|check| check.name).collect();
    report.json(&json!({
        "version": VERSION, "hooksByEvent": hooks, "skills": skills, "verbs": own_verbs,
        "devswarm": {"hooks": mesh_hooks, "verbs": mesh_verbs, "companions": companions},
    }))?;
    Ok(ExitCode::SUCCESS)
}

fn hooks_by_event(env: &Env) -> BTreeMap<&'static str, Vec<Hook>> {
    let (settings, skips) = (Settings::load(env), Skips::load(env));
    let mut hooks = BTreeMap::<_, Vec<_>>::new();
    for check in checks::all() {
        for (event, tools) in tools_by_event(check) {
            hooks.entry(event).or_default().push(Hook {
                name: check.name,
                matcher: (!tools.is_empty()).then(|| tools.join("|")),
                purpose: check.purpose,
                setting: check.switch.map(|switch| switch.name),
                on: check.switch.is_none_or(|switch| settings.is_on(switch)),
                paused: check.is_paused(&skips),
            });
        }
    }
    hooks
}

fn tools_by_event(check: &Check) -> BTreeMap<&'static str, Vec<&'static str>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for (events, tools) in check.triggers.iter().copied().map(triggers::event_of) {
        events.split('|').for_each(|event| found.entry(event).or_default().extend(tools));
    }
    found
}

fn describe(skill: &Skill) -> Item {
    Item { name: skill.name.to_owned(), description: skill.description().to_owned() }
}

fn verbs(command: &clap::Command) -> Vec<Item> {
    let shown = command.get_subcommands().filter(|verb| !verb.is_hide_set() && verb.get_name() != "help");
    let item = |verb: &clap::Command| Item {
        name: verb.get_name().to_owned(),
        description: verb.get_about().map(ToString::to_string).unwrap_or_default(),
    };
    shown.map(item).collect()
}
