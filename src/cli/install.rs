//! `install` and `uninstall`.

use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::ValueEnum;
use serde::Serialize;
use serde_json::json;

use super::report::{BAD, GOOD, HEADING, NOTABLE, Report, exit_code};
use crate::host::Host;
use crate::install::{self, Plan, Preset, Step};
use crate::os::Env;
use crate::text::counted;

const PRESETS: [[&str; 2]; 3] = [
    ["  team", "The main thread only reads, answers and decides, and it keeps a task list."],
    ["", "Its own edits, builds and tests are refused, so that it hands them to subagents."],
    ["  solo", "One agent does it all. The truth and safety checks stay on."],
];

#[derive(Default, clap::Args)]
pub struct Clients {
    /// Only Claude Code, whether or not it is found
    #[arg(long)]
    claude: bool,
    /// Only Codex, whether or not it is found
    #[arg(long)]
    codex: bool,
    /// Links in DIR that each run one check alone. A client is then changed only if it is named
    #[arg(long, value_name = "DIR")]
    links: Option<PathBuf>,
    /// List the changes without making them
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct Install {
    #[command(flatten)]
    clients: Clients,
    /// How the main thread works. Without it a terminal asks, and a script leaves the settings alone
    #[arg(long, value_enum, ignore_case = true)]
    preset: Option<Preset>,
    /// Let commands in Codex's sandbox send and acknowledge DevSwarm mail
    #[arg(long, requires = "codex")]
    mesh: bool,
    /// Do not run the checks on their examples afterwards
    #[arg(long)]
    no_self_tests: bool,
}

/// What happened to one client. A failure with one does not stop the other.
#[derive(Serialize)]
struct Part {
    name: &'static str,
    #[serde(flatten)]
    plan: Plan,
    error: Option<String>,
}

impl Part {
    fn show(&self, is_dry_run: bool, report: &mut Report) {
        let Self { name, plan, error } = self;
        report.heading(format_args!("{name}{}", if is_dry_run { " (dry run)" } else { "" }));
        // A few dozen files that are ours alone would bury the changes to the user's own.
        let is_folded = |step: &&Step| !is_dry_run && step.path.ends_with("SKILL.md");
        // A receipt is written twice.
        let mut seen = HashSet::new();
        let steps = plan.steps.iter().filter(|step| seen.insert(&step.path));
        let (skills, others): (Vec<_>, Vec<_>) = steps.partition(is_folded);
        let steps = others.iter().map(|step| {
            let detail = step.detail.as_ref().map(|detail| format!(" ({detail})")).unwrap_or_default();
            (GOOD, [format!("  {}", step.action), format!("{}{detail}", step.path.display())])
        });
        let steps = steps.chain(skills.first().map(|first| {
            let dir = first.path.ancestors().nth(2).unwrap_or(&first.path).display();
            (GOOD, ["  write".to_owned(), format!("{} in {dir}", counted(skills.len(), "skill"))])
        }));
        let notes = plan.notes.iter().map(|note| (NOTABLE, ["  note".to_owned(), note.clone()]));
        let errors = error.iter().map(|error| (BAD, ["  error".to_owned(), error.clone()]));
        if plan.steps.is_empty() && error.is_none() {
            report.line("  nothing to change");
        }
        report.table(steps.chain(notes).chain(errors));
    }
}

impl Clients {
    /// The clients named, or `None` if nothing was.
    fn named(&self) -> Option<Vec<Host>> {
        let flags = Host::ALL.into_iter().zip([self.claude, self.codex]);
        let hosts: Vec<_> = flags.filter_map(|(host, is_named)| is_named.then_some(host)).collect();
        (!hosts.is_empty() || self.links.is_some()).then_some(hosts)
    }

    fn carry_out(&self, name: &'static str, plan: Result<Plan>, env: &Env, report: &mut Report) -> Part {
        let (error, plan) = match plan {
            Ok(plan) if self.dry_run => (None, plan),
            Ok(mut plan) => (plan.apply(env).err(), plan),
            Err(error) => (Some(error), Plan::default()),
        };
        let part = Part { name, plan, error: error.map(|error| format!("{error:#}")) };
        part.show(self.dry_run, report);
        part
    }

    pub fn uninstall(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        let (binary, mut parts) = (std::env::current_exe()?, Vec::new());
        // The jobs serve both clients. They go first, while the wiring still says which program is ours.
        if self.named().is_none()
            && let Some(plan) = install::jobs::uninstall(env, &binary)
        {
            parts.push(self.carry_out("Background jobs", Ok(plan), env, report));
        }
        for host in self.named().unwrap_or_else(|| Host::ALL.to_vec()) {
            // Carried out first, since both plans may change the same file.
            if host == Host::Claude
                && let Some(plan) = install::statusline::uninstall_everywhere(env)
            {
                parts.push(self.carry_out("Statusline", plan, env, report));
            }
            parts.push(self.carry_out(host.title(), install::uninstall(env, host), env, report));
        }
        if let Some(dir) = &self.links {
            let plan = install::remove_links(dir, &binary);
            parts.push(self.carry_out("Links", Ok(plan), env, report));
        }
        report.line(format_args!("Your settings and logs stay in {}.", env.data_dir().display()));
        let is_ok = parts.iter().all(|part| part.error.is_none());
        report.json(&json!({"ok": is_ok, "dryRun": self.dry_run, "parts": parts}))?;
        Ok(exit_code(is_ok))
    }
}

/// Carries out and reports one plan, for a verb that wires something other than the hooks.
pub fn carry_out_alone(
    name: &'static str,
    plan: Plan,
    dry_run: bool,
    env: &Env,
    report: &mut Report,
) -> Result<ExitCode> {
    let part = Clients { dry_run, ..Clients::default() }.carry_out(name, Ok(plan), env, report);
    report.json(&json!({"ok": part.error.is_none(), "dryRun": dry_run, "parts": [part]}))?;
    Ok(exit_code(part.error.is_none()))
}

impl Install {
    pub fn run(self, env: &Env, report: &mut Report) -> Result<ExitCode> {
        let clients = &self.clients;
        let binary = std::env::current_exe()?;
        let hosts = clients.named().unwrap_or_else(|| install::hosts_found(env));
        if hosts.is_empty() && clients.links.is_none() {
            report.line("Neither Claude Code nor Codex is on this machine. Run this again once one is.");
        }
        let preset = self.choose_preset(env, !hosts.is_empty(), report)?;

        let mut parts = Vec::new();
        parts.extend(preset.map(|preset| clients.carry_out("Settings", preset.plan(env), env, report)));
        for &host in &hosts {
            let plan = install::install_with(env, host, &binary, preset);
            parts.push(clients.carry_out(host.title(), plan, env, report));
        }
        if self.mesh {
            parts.push(clients.carry_out("Codex's sandbox", install::codex::open_mesh(env), env, report));
        }
        if let Some(dir) = &clients.links {
            parts.push(clients.carry_out("Links", install::links(dir, &binary), env, report));
        }

        let mut tests = Vec::new();
        if !clients.dry_run && !self.no_self_tests {
            tests = crate::doctor::self_tests(env, &binary);
            super::doctor::summarise(&tests, report);
        }
        let is_ok = crate::doctor::is_healthy(&tests) && parts.iter().all(|part| part.error.is_none());
        if is_ok && !clients.dry_run && !hosts.is_empty() {
            report.line(closing(env, &hosts));
        }
        report.json(&json!({
            "ok": is_ok, "dryRun": clients.dry_run, "preset": preset, "parts": parts, "selfTests": tests,
        }))?;
        Ok(exit_code(is_ok))
    }

    /// `None` leaves the settings alone.
    fn choose_preset(&self, env: &Env, has_client: bool, report: &mut Report) -> Result<Option<Preset>> {
        report.heading("Presets");
        report.table(PRESETS.map(|row| (HEADING, row.map(str::to_owned))));
        let in_force = Preset::in_force(env);
        let can_ask =
            has_client && !report.is_json() && io::stdin().is_terminal() && io::stdout().is_terminal();
        let preset = if self.preset.is_none() && can_ask { ask(in_force)? } else { self.preset };
        match (preset, in_force.map_or("a mix of the two", Preset::name)) {
            (Some(preset), _) => report.line(format_args!("  You chose {}.", preset.name())),
            (None, name) => {
                report.line(format_args!("  Your settings stay as they are: {name}. --preset changes them."));
            }
        }
        Ok(preset)
    }
}

/// The last line, so that nobody leaves believing that a client is guarded when it is not.
fn closing(env: &Env, hosts: &[Host]) -> String {
    let unguarded = hosts.iter().filter(|&&host| !install::obstacles(env, host).is_empty());
    let titles: Vec<_> = unguarded.map(|host| host.title()).collect();
    if titles.is_empty() {
        return "Ready. Restart any session that is open.".to_owned();
    }
    format!(
        "{NOTABLE}Not ready in {}:{NOTABLE:#} do what the notes above say, then restart it.",
        titles.join(" and ")
    )
}

/// Enter alone gives `default`, and the end of input gives `None`.
fn ask(default: Option<Preset>) -> Result<Option<Preset>> {
    let mut lines = io::stdin().lines();
    loop {
        write!(io::stdout(), "  team or solo? [{}] ", default.map_or("keep my mix", Preset::name))?;
        io::stdout().flush()?;
        let Some(line) = lines.next().transpose()? else { return Ok(None) };
        match (line.trim(), Preset::from_str(line.trim(), true)) {
            ("", _) => return Ok(default),
            (_, Ok(preset)) => return Ok(Some(preset)),
            _ => {}
        }
    }
}
