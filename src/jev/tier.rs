//! How a task is best handed out.

use super::integrations::{DISPATCH_TIER, Mode};
use super::memory::Cache;
use super::{Jev, Query};
use crate::os::{files, paths};
use crate::project::Project;
use crate::settings::keys;

const NO_WORKSPACES: &str = "no workspaces for real work";

impl Jev<'_> {
    /// Has another process ask about those of `subjects` that are new.
    pub fn prepare_tiers<'s>(&self, subjects: impl Iterator<Item = &'s str>) {
        if self.mode(&DISPATCH_TIER) != Mode::Off {
            let cache = Cache::load(self.env);
            let queries = subjects.map(|subject| Query::new(&DISPATCH_TIER, subject, None));
            self.detach(
                &DISPATCH_TIER,
                queries.filter(|it| cache.get(&it.hash(&DISPATCH_TIER)).is_none()).collect(),
            );
        }
    }

    /// The tier of each task that Jev has answered for with confidence. It sends nothing.
    pub fn tiers<'s>(&self, subjects: impl Iterator<Item = &'s str>) -> Vec<Option<String>> {
        if self.mode(&DISPATCH_TIER) != Mode::On {
            return Vec::new();
        }
        let (cache, shuns_workspaces) = (Cache::load(self.env), self.shuns_workspaces());
        let tier = |subject| {
            let answers = cache.get(&Query::new(&DISPATCH_TIER, subject, None).hash(&DISPATCH_TIER))?;
            let tier =
                answers.into_iter().next()?.filter(|it| self.is_sure(&DISPATCH_TIER, it))?.ruling.label()?;
            Some(if tier == "workspace" && shuns_workspaces { "subagent".to_owned() } else { tier })
        };
        subjects.map(tier).collect()
    }

    fn shuns_workspaces(&self) -> bool {
        let root = Project::around(self.cwd, self.env).root;
        let names_it = |entry: &String| {
            let path = self.env.home.join(entry.strip_prefix("~/").unwrap_or(entry));
            let is_above = || entry.contains('/') && paths::real(&root).starts_with(paths::real(&path));
            entry == "*" || root.ends_with(entry) || is_above()
        };
        let says_so = |name: &str| {
            let text = files::read_tail(&root.join(name), 1 << 20).unwrap_or_default();
            let text = String::from_utf8_lossy(&text).to_lowercase();
            text.split_whitespace().collect::<Vec<_>>().join(" ").contains(NO_WORKSPACES)
        };
        self.settings.get(&keys::JEV_NO_WORKSPACE_REPOS).iter().any(names_it)
            || self.settings.get(&keys::JEV_DETECT_NO_WORKSPACES)
                && ["CLAUDE.md", "AGENTS.md"].into_iter().any(says_so)
    }
}
