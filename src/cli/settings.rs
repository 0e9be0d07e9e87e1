//! `settings`.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::report::Report;
use crate::os::Env;
use crate::os::json::{self, Object};
use crate::settings::{self, Changed, Settings, Source, Spec, keys};
use crate::text::excerpt;
use crate::{checks, jev};

#[derive(clap::Args)]
pub struct SettingsVerb {
    #[command(subcommand)]
    action: Option<Action>,
    /// The user has accepted the consequence of a risky change
    #[arg(long, global = true)]
    confirmed: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the settings with their values and sources
    Show {
        /// Advanced settings too
        #[arg(long)]
        all: bool,
        /// Only this section, such as `guards`
        #[arg(long)]
        section: Option<String>,
    },
    /// Print one setting
    Get {
        /// Such as guards.claimGuard
        key: String,
    },
    /// Save a value in settings.json
    Set {
        /// Such as guards.claimGuard
        key: String,
        /// A list is one argument with commas
        #[arg(allow_negative_numbers = true)]
        value: String,
    },
    /// Remove a value from settings.json
    Reset {
        /// Such as guards.claimGuard
        key: String,
    },
    #[command(flatten)]
    Trust(super::trust::TrustVerb),
}

impl SettingsVerb {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        match self.action.unwrap_or(Action::Show { all: false, section: None }) {
            Action::Show { all, section } => show(env, all, section.as_deref(), report),
            Action::Get { key } => get(env, keys::find(&key)?, report),
            Action::Set { key, value } => {
                let spec = keys::find(&key)?;
                change(env, spec, Some(&spec.parse(&value)?), self.confirmed, report)
            }
            Action::Reset { key } => change(env, keys::find(&key)?, None, self.confirmed, report),
            Action::Trust(trust) => trust.run(env, report),
        }
    }
}

fn shown(value: &Value) -> String {
    match value {
        Value::Null => "(empty)".to_owned(),
        Value::String(text) if text.is_empty() => "(empty)".to_owned(),
        Value::String(text) => excerpt(text, 2000),
        other => other.to_string(),
    }
}

pub fn load<'a>(env: &'a Env, report: &mut Report) -> Settings<'a> {
    let settings = Settings::load(env);
    if let Some(problem) = &settings.problem {
        report.warn(format_args!("{problem}; it is ignored"));
    }
    settings
}

fn show(env: &Env, all: bool, only: Option<&str>, report: &mut Report) -> Result<ExitCode> {
    let settings = load(env, report);
    let in_section =
        |spec: &&Spec| only.is_none_or(|only| spec.section_and_key().0.eq_ignore_ascii_case(only));
    let chosen: Vec<&Spec> = keys::all().into_iter().filter(in_section).collect();
    ensure!(
        !chosen.is_empty(),
        "there is no section {:?}; `anti-hall settings show` lists them",
        only.unwrap_or_default()
    );
    let (listed, hidden): (Vec<_>, Vec<_>) = chosen.into_iter().partition(|spec| all || !spec.is_advanced);

    let mut sections = Object::new();
    for group in listed.chunk_by(|a, b| a.section_and_key().0 == b.section_and_key().0) {
        let section = group[0].section_and_key().0;
        report.heading(format_args!("## {section}\n"));
        report.line("| Setting | Value | Default | Source | Description |\n|---|---|---|---|---|");
        for spec in group {
            let ((value, source), default) = (settings.resolve(spec), spec.default_value());
            let cells =
                [spec.name, &shown(&value).replace('|', "\\|"), &shown(&default), source.label(), spec.about];
            report.line(format_args!("| {} |", cells.join(" | ")));
            let row = json!({
                "value": value, "default": default, "source": source,
                "advanced": spec.is_advanced, "locked": spec.risk.is_some(),
            });
            json::child(&mut sections, section).insert(spec.section_and_key().1.to_owned(), row);
        }
        report.line("");
    }
    if !hidden.is_empty() {
        report.line(format_args!("{} advanced settings are hidden; --all shows them.", hidden.len()));
    }
    if only.is_none_or(|only| only.to_lowercase().starts_with("jev")) {
        report.line(format_args!("Jev's modes in force: {}.", jev::integrations::summary(&settings)));
    }
    if only.is_none() {
        let fixed: Vec<_> =
            checks::all().filter(|check| check.switch.is_none()).map(|check| check.name).collect();
        report.line(format_args!("Checks with no switch of their own: {}.", fixed.join(", ")));
    }
    report.json(&sections)?;
    Ok(ExitCode::SUCCESS)
}

fn get(env: &Env, spec: &Spec, report: &mut Report) -> Result<ExitCode> {
    let ((value, source), default) = (load(env, report).resolve(spec), spec.default_value());
    let (section, key) = spec.section_and_key();
    report.line(format_args!(
        "{} = {} (source: {}, default: {})",
        spec.name,
        shown(&value),
        source.label(),
        shown(&default)
    ));
    report.json(
        &json!({"section": section, "key": key, "value": value, "source": source, "default": default}),
    )?;
    Ok(ExitCode::SUCCESS)
}

fn change(
    env: &Env,
    spec: &Spec,
    value: Option<&Value>,
    is_confirmed: bool,
    report: &mut Report,
) -> Result<ExitCode> {
    let effective = match save(env, spec, value, is_confirmed, report)? {
        Changed::Done { effective: (effective, _), .. } => effective,
        Changed::NeedsConfirmation(consequence) => return ask_to_confirm(consequence, report),
    };
    match value {
        Some(value) => report.line(format_args!("{} = {}", spec.name, shown(value))),
        None => report.line(format_args!("{} reset -> {}", spec.name, shown(&effective))),
    }
    let (section, key) = spec.section_and_key();
    report
        .json(&json!({"ok": true, "section": section, "key": key, "value": value.unwrap_or(&effective)}))?;
    Ok(ExitCode::SUCCESS)
}

/// Changes a setting, and warns of a file that was set aside and of a variable that outranks the new value.
pub fn save(
    env: &Env,
    spec: &Spec,
    value: Option<&Value>,
    is_confirmed: bool,
    report: &mut Report,
) -> Result<Changed> {
    let changed = settings::change(env, spec, value, is_confirmed)?;
    if let Changed::Done { effective: (effective, source), set_aside } = &changed {
        if let Some(path) = set_aside {
            report.warn(format_args!("settings.json did not parse, and is kept as {}", path.display()));
        }
        if value.is_some() && *source == Source::Env {
            let variables = spec.variables().collect::<Vec<_>>().join(" or ");
            let variables = if variables.is_empty() { "a variable" } else { &variables };
            report.warn(format_args!("{variables} is set, and keeps it at {}", shown(effective)));
        }
    }
    Ok(changed)
}

pub fn confirmation_request(consequence: &str) -> String {
    format!("nothing was changed: {consequence}. if the user accepts that, repeat with --confirmed.")
}

pub fn ask_to_confirm(consequence: &str, report: &mut Report) -> Result<ExitCode> {
    let warning = confirmation_request(consequence);
    report.line(&warning);
    report.json(&json!({"ok": false, "needsConfirmation": true, "warning": warning}))?;
    Ok(ExitCode::FAILURE)
}
