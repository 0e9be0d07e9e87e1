//! The skills: one embedded source each, rendered for each client at install.

use crate::host::Host;

pub struct Skill {
    pub name: &'static str,
    /// When to use it. Codex shows a model only the names of skills, so session start says this.
    pub when: &'static str,
    source: &'static str,
}

pub static ALL: &[Skill] = &[
    Skill {
        name: "root-cause",
        when: "before fixing any bug or failing test",
        source: include_str!("../skills/root-cause/SKILL.md"),
    },
    Skill {
        name: "handover",
        when: "before clearing or compacting",
        source: include_str!("../skills/handover/SKILL.md"),
    },
    Skill {
        name: "install-statusline",
        when: "to add the statusline",
        source: include_str!("../skills/install-statusline/SKILL.md"),
    },
    Skill {
        name: "devswarm",
        when: "in a DevSwarm workspace",
        source: include_str!("../skills/devswarm/SKILL.md"),
    },
    Skill { name: "jev", when: "to set up or assess Jev", source: include_str!("../skills/jev/SKILL.md") },
];

impl Skill {
    /// Its folder. Claude Code puts the plugin's name in front by itself.
    pub fn folder(&self, host: Host) -> String {
        match host {
            Host::Claude => self.name.to_owned(),
            Host::Codex => host.skill(self.name),
        }
    }

    pub fn render(&self, host: Host) -> String {
        let instructions = if host == Host::Claude { "CLAUDE.md" } else { "AGENTS.md" };
        self.source.replace("{{name}}", &self.folder(host)).replace("{{instructions}}", instructions)
    }
}
