//! Turning Jev on, and seeing that it works.

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use rustix::termios::{self, LocalModes, OptionalActions};
use serde_json::{Value, json};

use crate::cli::report::{BAD, GOOD, HEADING, NOTABLE, PLAIN, Report, exit_code};
use crate::cli::settings::{self, ask_to_confirm};
use crate::jev::report::{self, Filter};
use crate::jev::{self, Jev, Mode, Vendor, credentials, integrations};
use crate::os::DAY;
use crate::os::json::Object;
use crate::settings::{Settings, Spec, keys};

const TRANSPORTS: [&str; 2] = ["vercel", "typesafe"];

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Show the switch, the vendors, their keys, the modes and the last day's calls
    Status,
    /// Turn Jev on, and list what it will be sent
    Enable {
        /// The vendor to call
        #[arg(long, value_parser = TRANSPORTS, ignore_case = true)]
        transport: Option<String>,
        /// The vendor that gets one retry
        #[arg(long, value_parser = ["none", "vercel", "typesafe"], ignore_case = true)]
        fallback: Option<String>,
    },
    /// Turn Jev off
    Disable,
    /// Set one integration to on, shadow or off
    Mode {
        /// The integration, as `jev status` lists it
        id: String,
        /// on, shadow or off
        mode: String,
    },
    /// Save a vendor's key from stdin
    SetKey {
        /// Whose key it is; without it, jev.transport's
        #[arg(long, value_parser = ["vercel", "typesafe", "anthropic"], ignore_case = true)]
        transport: Option<String>,
        // Clap's own error would print a key that was given as an argument.
        #[arg(hide = true)]
        mistaken: Vec<String>,
    },
    /// Name the one vendor that gets the generic key
    BindGenericKey {
        /// The vendor that issued it
        #[arg(long, value_parser = TRANSPORTS, ignore_case = true)]
        vendor: String,
        /// The user has accepted the consequence
        #[arg(long)]
        confirmed: bool,
    },
    /// Ask each vendor one harmless question
    Test,
}

impl Verb {
    pub fn run(self, jev: &Jev, report: &mut Report) -> Result<ExitCode> {
        let mut set = |spec: &Spec, value: &str| save(jev, spec, value, report);
        match self {
            Self::Status => status(jev, report)?,
            Self::Enable { transport, fallback } => {
                transport.map(|vendor| set(&keys::JEV_TRANSPORT.spec, &vendor)).transpose()?;
                fallback.map(|vendor| set(&keys::JEV_FALLBACK.spec, &vendor)).transpose()?;
                set(&keys::JEV_ENABLED.spec, "true")?;
                disclose(&Jev { settings: &Settings::load(jev.env), ..*jev }, report)?;
            }
            Self::Disable => {
                set(&keys::JEV_ENABLED.spec, "false")?;
                if jev.settings.get(&keys::SEMANTIC_JUDGE) {
                    report
                        .warn("the Anthropic judge has its own switch, jev.semanticJudge, which is still on");
                }
                report.json(&json!({"ok": true}))?;
            }
            Self::Mode { id, mode } => {
                let row = integrations::find(&id)?;
                set(&row.key.spec, &mode)?;
                let mode = row.mode(&Settings::load(jev.env));
                if mode != Mode::Off && !row.sends.is_empty() {
                    report.line(format_args!("it sends {}.", row.sends));
                }
                report.json(&json!({"ok": true, "id": row.id(), "effective": mode}))?;
            }
            Self::SetKey { transport, mistaken } => {
                ensure!(
                    mistaken.is_empty(),
                    "the key is read from stdin, since others can see a command line"
                );
                set_key(jev, transport.as_deref(), report)?;
            }
            Self::BindGenericKey { vendor, confirmed } => {
                if !confirmed {
                    let consequence =
                        format!("the key in jev_api_key or jev.keyFile would be sent to {vendor}");
                    return ask_to_confirm(&consequence, report);
                }
                set(&keys::JEV_GENERIC_KEY_VENDOR.spec, &vendor)?;
                report.json(&json!({"ok": true}))?;
            }
            Self::Test => return test(jev, report),
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn save(jev: &Jev, spec: &Spec, text: &str, report: &mut Report) -> Result<()> {
    settings::save(jev.env, spec, Some(&spec.parse(text)?), true, report)?;
    report.line(format_args!("{} = {}", spec.name, text.to_lowercase()));
    Ok(())
}

/// Where a vendor's key comes from, or why there is none.
fn key_source(jev: &Jev, vendor: Vendor) -> Result<String, String> {
    let key = credentials::find(jev.env, jev.settings, vendor).map_err(|error| format!("{error:#}"))?;
    key.map(|key| key.source).ok_or_else(|| {
        let name = vendor.name();
        format!(
            "none, unless hooks get a plugin option; `anti-hall jev set-key --transport {name}` saves one"
        )
    })
}

/// What leaves the machine from now on, and for where.
fn disclose(jev: &Jev, report: &mut Report) -> Result<()> {
    let vendors = jev::transports(jev.settings);
    let hosts: Vec<_> = vendors.iter().map(|vendor| vendor.host()).collect();
    let sending =
        || integrations::ALL.iter().filter(|row| jev.mode(row) != Mode::Off && !row.sends.is_empty());
    report
        .heading(format_args!("\nsent to {}, redacted, in shadow too:", hosts.join(", or failing that to ")));
    report
        .table(sending().map(|row| (PLAIN, [row.id(), jev.mode(row).label(), row.sends].map(str::to_owned))));
    report.line("\n`anti-hall jev mode ID off` stops one of them.");
    for vendor in vendors {
        if let Err(why) = key_source(jev, vendor) {
            report.warn(format_args!("{} key: {why}", vendor.name()));
        }
    }
    let sends: Vec<_> =
        sending().map(|row| json!({"id": row.id(), "mode": jev.mode(row), "sends": row.sends})).collect();
    report.json(&json!({"ok": true, "hosts": hosts, "integrations": sends}))
}

fn status(jev: &Jev, report: &mut Report) -> Result<()> {
    let (is_enabled, has_judge) =
        (jev.settings.get(&keys::JEV_ENABLED), jev.settings.get(&keys::SEMANTIC_JUDGE));
    let transports = jev::transports(jev.settings);
    let figures = report::build(jev.env, &Filter::since(jev.env.now - DAY))?.integrations;
    let calls: u32 = figures.iter().map(|it| it.calls).sum();
    let balance = jev.balance();

    let switch = |is_on| if is_on { "on" } else { "off" }.to_owned();
    let names: Vec<_> = transports.iter().map(|vendor| vendor.name()).collect();
    let mut rows = vec![
        (HEADING, ["Jev".to_owned(), switch(is_enabled)]),
        (HEADING, ["judge".to_owned(), switch(has_judge)]),
        (HEADING, ["transport".to_owned(), names.join(", then ")]),
    ];
    for vendor in transports.iter().copied().chain(has_judge.then_some(Vendor::Anthropic)) {
        let source = key_source(jev, vendor);
        let style = if source.is_ok() { HEADING } else { NOTABLE };
        rows.push((style, [format!("{} key", vendor.name()), source.unwrap_or_else(|why| why)]));
    }
    rows.push((HEADING, ["calls in 24 h".to_owned(), calls.to_string()]));
    rows.extend(balance.clone().map(|balance| {
        let text = balance.map_or_else(|reason| format!("unknown ({reason})"), |usd| format!("${usd:.2}"));
        (HEADING, ["balance".to_owned(), text])
    }));
    report.table(rows);
    report.heading(if is_enabled { "\nmodes" } else { "\nmodes, once Jev is on" });
    report.table(integrations::ALL.iter().map(|row| {
        let mode = if is_enabled { jev.mode(row).label().to_owned() } else { jev.settings.get(row.key) };
        (PLAIN, [row.id().to_owned(), mode, row.key.spec.about.to_owned()])
    }));

    let has_key = |vendor: Vendor| (vendor.name().to_owned(), Value::from(key_source(jev, vendor).is_ok()));
    let modes: Object =
        integrations::ALL.iter().map(|row| (row.id().into(), jev.mode(row).label().into())).collect();
    report.json(&json!({
        "enabled": is_enabled, "semanticJudge": has_judge, "transports": transports,
        "keys": Vendor::ALL.into_iter().map(has_key).collect::<Object>(), "modes": modes,
        "calls24h": calls, "balanceUsd": balance.and_then(Result::ok),
    }))
}

fn set_key(jev: &Jev, name: Option<&str>, report: &mut Report) -> Result<()> {
    let vendor = name.and_then(Vendor::named).unwrap_or_else(|| jev::transports(jev.settings)[0]);
    let saved = if io::stdin().is_terminal() {
        eprint!("paste your {} key; it is not shown: ", vendor.name());
        credentials::save(jev.env, vendor, read_unseen()?.as_bytes())
    } else {
        credentials::save(jev.env, vendor, io::stdin().lock())
    };
    let path = saved.context("no key was saved")?;
    report.line(format_args!("the key is in {}, and goes only to {}.", path.display(), vendor.host()));
    report.json(&json!({"ok": true, "vendor": vendor, "path": path}))
}

fn read_unseen() -> Result<String> {
    let usual = termios::tcgetattr(io::stdin())?;
    let mut quiet = usual.clone();
    quiet.local_modes = usual.local_modes.difference(LocalModes::ECHO) | LocalModes::ECHONL;
    termios::tcsetattr(io::stdin(), OptionalActions::Now, &quiet)?;
    let line = io::stdin().lines().next().transpose();
    termios::tcsetattr(io::stdin(), OptionalActions::Now, &usual)?;
    Ok(line?.unwrap_or_default())
}

fn test(jev: &Jev, report: &mut Report) -> Result<ExitCode> {
    ensure!(
        jev.settings.get(&keys::JEV_ENABLED),
        "Jev is off, so nothing is sent; run `anti-hall jev enable` first"
    );
    let (mut rows, mut results) = (Vec::new(), Vec::new());
    for vendor in jev::transports(jev.settings) {
        let started = Instant::now();
        let (result, ms) = (jev::try_out(jev, vendor), started.elapsed().as_millis());
        let (style, text) = match (&result, key_source(jev, vendor)) {
            (Ok(confidence), _) => (GOOD, format!("answered in {ms} ms, with confidence {confidence:.2}")),
            (Err(reason), Ok(source)) => (BAD, format!("{reason}, with the key from {source}")),
            (Err(reason), Err(why)) => (BAD, format!("{reason}: {why}")),
        };
        rows.push((style, [vendor.name().to_owned(), text]));
        let (confidence, reason) = (result.as_ref().ok(), result.as_ref().err());
        results.push(json!({"transport": vendor, "ms": ms, "confidence": confidence, "reason": reason}));
    }
    let is_ok = rows.iter().all(|(style, _)| *style == GOOD);
    report.table(rows);
    report.json(&json!({"ok": is_ok, "results": results}))?;
    Ok(exit_code(is_ok))
}
