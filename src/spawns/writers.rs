//! Which agents can change a working tree.

use std::path::Path;

use super::job::Words;
use crate::os::{Env, files};
use crate::text::is_one_of;

const READ_ONLY_TYPES: &str = "explore explorer plan claude-code-guide";

/// Whether an agent of this type has a tool that edits. A type without a definition that we can find has.
pub fn can_write(agent_type: Option<&str>, env: &Env, root: &Path) -> bool {
    let Some(agent_type) = agent_type else { return true };
    !is_one_of(&agent_type.to_lowercase(), READ_ONLY_TYPES)
        && definition(agent_type, env, root).is_none_or(|text| grants_edits(&text))
}

fn definition(agent_type: &str, env: &Env, root: &Path) -> Option<String> {
    let (homes, name) = match agent_type.split_once(':') {
        _ if agent_type.contains('/') => return None,
        Some((plugin, name)) => (vec![env.claude_dir().join("skills").join(plugin)], name),
        None => (vec![root.join(".claude"), env.claude_dir()], agent_type),
    };
    homes.iter().find_map(|home| files::read_text(&home.join(format!("agents/{name}.md"))).ok()?)
}

fn grants_edits(definition: &str) -> bool {
    let is_fence = |line: &&str| line.trim() == "---";
    let front_matter: Vec<_> = definition.lines().skip(1).take_while(|line| !is_fence(line)).collect();
    // A list is on its key's line or on the indented or dashed lines below it.
    let listed = |key: &str| {
        let start = front_matter.iter().position(|line| line.starts_with(key))?;
        let below = front_matter[start + 1..].iter().take_while(|line| line.starts_with([' ', '-']));
        let lines = std::iter::once(&front_matter[start][key.len()..]).chain(below.copied());
        let names = lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '*'));
        Some(names.filter(|name| !name.is_empty()).collect::<Vec<_>>())
    };
    let granted = listed("tools:").filter(|tools| !tools.contains(&"*"));
    let denied = listed("disallowedTools:").unwrap_or_default();
    ["Edit", "Write"]
        .iter()
        .any(|tool| granted.as_ref().is_none_or(|it| it.contains(tool)) && !denied.contains(tool))
}

/// Whether the project's instructions tell agents not to use worktrees.
pub fn forbids_worktrees(root: &Path) -> bool {
    forbids(
        root,
        "worktree, worktrees",
        "worktrees are forbidden, worktrees are banned, worktrees are not allowed",
    )
}

/// Whether they rule out DevSwarm's workspaces, which are worktrees too.
pub fn forbids_workspaces(root: &Path) -> bool {
    let bans = "workspaces are forbidden, workspaces are banned, workspaces are not allowed";
    forbids(root, "workspaces, child workspace, devswarm workspace", bans) || forbids_worktrees(root)
}

fn forbids(root: &Path, names: &'static str, bans: &'static str) -> bool {
    ["CLAUDE.md", "AGENTS.md", ".claude/CLAUDE.md"].iter().any(|name| {
        let text = files::read_text(&root.join(name)).ok().flatten().unwrap_or_default().to_lowercase();
        let words = Words::of(&text);
        words.has_negated(names) || words.has(bans)
    })
}
