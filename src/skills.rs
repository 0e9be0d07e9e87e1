//! The skills: one embedded source each, rendered for each client at install.
//!
//! In a source, a line that starts with `{{claude}}` or `{{codex}}` is for that client alone. `{{name}}` is the
//! skill's folder, `{{prefix}}` goes before another skill's name, `{{host}}` is the value for `--host`, and
//! `{{instructions}}` is the file of a project's standing rules.

use crate::host::Host;

pub struct Skill {
    pub name: &'static str,
    /// When to use it, for the few that session start names. Codex shows a model nothing but their names.
    pub when: Option<&'static str>,
    only: Option<Host>,
    source: &'static str,
}

macro_rules! skill {
    ($name:literal) => {
        Skill {
            name: $name,
            when: None,
            only: None,
            source: include_str!(concat!("../skills/", $name, "/SKILL.md")),
        }
    };
}

pub static ALL: &[Skill] = &[
    skill!("root-cause").announced("before any fix"),
    skill!("handover").announced("before clearing or compacting"),
    skill!("orchestration").announced("for parallel work"),
    skill!("deadly-loop").announced("before a risky merge"),
    skill!("ship-it").announced("to build a change"),
    skill!("system-briefing").announced("for the rest"),
    skill!("activate"),
    skill!("debt"),
    skill!("defects"),
    skill!("devswarm"),
    skill!("doctor"),
    skill!("flutter-debug"),
    skill!("install-statusline"),
    skill!("jev"),
    skill!("settings"),
    skill!("simplify"),
    skill!("update"),
    skill!("deadly-loop-multi").only(Host::Claude),
    skill!("context-conserve").only(Host::Codex),
    skill!("model-policy").only(Host::Codex),
    skill!("omc").only(Host::Codex),
    skill!("omx").only(Host::Codex),
];

/// The agent and the workflows that skills call in Claude Code, by their path in the plugin.
pub static CLAUDE_FILES: &[(&str, &str)] = &[
    ("agents/flutter-debug.md", include_str!("../agents/flutter-debug.md")),
    ("workflows/deadly-loop-round.js", include_str!("../workflows/deadly-loop-round.js")),
    ("workflows/ship-it.js", include_str!("../workflows/ship-it.js")),
];

pub fn of(host: Host) -> impl Iterator<Item = &'static Skill> {
    ALL.iter().filter(move |skill| skill.only.is_none_or(|only| only == host))
}

impl Skill {
    const fn announced(self, when: &'static str) -> Self {
        Self { when: Some(when), ..self }
    }

    const fn only(self, host: Host) -> Self {
        Self { only: Some(host), ..self }
    }

    pub fn description(&self) -> &'static str {
        let line = self.source.lines().find_map(|line| line.strip_prefix("description:"));
        line.unwrap_or_default().trim().trim_matches('"')
    }

    /// Its folder. Claude Code puts the plugin's name in front by itself.
    pub fn folder(&self, host: Host) -> String {
        match host {
            Host::Claude => self.name.to_owned(),
            Host::Codex => host.skill(self.name),
        }
    }

    pub fn render(&self, host: Host) -> String {
        let (own, foreign, instructions) = match host {
            Host::Claude => ("{{claude}}", "{{codex}}", "CLAUDE.md"),
            Host::Codex => ("{{codex}}", "{{claude}}", "AGENTS.md"),
        };
        let lines = self.source.split_inclusive('\n').filter(|line| !line.starts_with(foreign));
        let text: String = lines.map(|line| line.trim_start_matches(own)).collect();
        text.replace("{{name}}", &self.folder(host))
            .replace("{{prefix}}", &host.skill(""))
            .replace("{{host}}", host.program())
            .replace("{{instructions}}", instructions)
    }
}
