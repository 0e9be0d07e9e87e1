//! Which model does which work, among those that can answer now.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::account::Account;
use crate::host::Host;
use crate::host::claude::plugins;
use crate::os::{Env, process};
use crate::quota::Outage;
use crate::text::{excerpt, is_one_of, iso_time};

const CODEX: &str = "codex";
/// The agent through which Claude Code reaches Codex. Codex's plugin supplies it.
const CODEX_AGENT: &str = "codex:codex-rescue";
const PATIENCE: Duration = Duration::from_secs(15);
/// Codex has no field for a model's size, so its name and description must tell.
const SMALL_WORDS: &str = "mini nano luna affordable cheap cheaper cheapest simpler easier";

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Roster {
    pub roles: Vec<Role>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub codex_available: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fable_available: Option<bool>,
    /// Why a role does not have its first choice.
    pub notes: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Role {
    pub role: &'static str,
    pub model: String,
    pub effort: Option<&'static str>,
    /// Spawn this agent, and name no model.
    pub agent_type: Option<&'static str>,
    /// The size of its context in tokens, where the client tells.
    pub window: Option<u64>,
}

impl Roster {
    /// For the project at `root`. `author` wrote the code under review, and gets no seat.
    pub fn for_claude(env: &Env, root: &Path, author: Option<&str>) -> Self {
        let has_fable = Account::current(env).fable.is_some_and(|access| access.is_granted);
        let obstacle = codex_obstacle(env, root);
        let has_codex = obstacle.is_none();
        let reviewer = if has_fable { "fable" } else { "sonnet" };
        let seat = |first| {
            [first, "opus", reviewer].into_iter().find(|&model| Some(model) != author).unwrap_or("opus")
        };
        let role = |role, model: &str, effort| Role {
            role,
            model: model.to_owned(),
            effort,
            agent_type: (model == CODEX).then_some(CODEX_AGENT),
            window: None,
        };
        Self {
            roles: vec![
                role("planning", "opus", None),
                role("coding", if has_codex { CODEX } else { "sonnet" }, None),
                role("lookups", "haiku", None),
                role("reviewer", seat(reviewer), Some("xhigh")),
                role("auditor", seat("opus"), Some("high")),
                role("critic", seat(if has_codex { CODEX } else { "opus" }), Some("xhigh")),
            ],
            codex_available: Some(has_codex),
            fable_available: Some(has_fable),
            notes: obstacle.into_iter().map(|it| format!("{it}, so its work falls to Claude")).collect(),
        }
    }

    pub fn for_codex(env: &Env) -> Result<Self> {
        let models = codex_models(env)?;
        let flagship = models.first().context("Codex lists no model; check `codex debug models`")?;
        let mid = models[1..].iter().find(|it| !it.is_small() && it.family() != flagship.family());
        let small = models[1..].iter().find(|it| it.is_small());
        let missing = [("mid", mid), ("small", small)].into_iter().filter(|(_, model)| model.is_none());
        let notes =
            missing.map(|(tier, _)| format!("Codex lists no {tier} model, so the next one up stands in"));
        let notes = notes.collect();
        let mid = mid.unwrap_or(flagship);
        let roles = vec![
            flagship.as_role("planning", "xhigh"),
            mid.as_role("coding", "medium"),
            small.unwrap_or(mid).as_role("lookups", "low"),
            flagship.as_role("reviewer", "xhigh"),
            flagship.as_role("auditor", "high"),
            flagship.as_role("critic", "xhigh"),
        ];
        Ok(Self { roles, notes, ..Self::default() })
    }
}

/// Why Claude Code cannot hand work to Codex now.
fn codex_obstacle(env: &Env, root: &Path) -> Option<String> {
    if env.which(Host::Codex.program()).is_none() {
        return Some("Codex is not on PATH".to_owned());
    }
    if let Some(outage) = Outage::current(env) {
        return Some(format!("Codex is out of quota until {}", iso_time(outage.until)));
    }
    let has_plugin = plugins::enabled(env, root).iter().any(|plugin| plugin.name() == CODEX);
    (!has_plugin).then(|| "Claude Code lacks the Codex plugin".to_owned())
}

#[derive(Deserialize)]
struct Model {
    slug: String,
    description: Option<String>,
    visibility: Option<String>,
    priority: Option<i64>,
    /// Its successor.
    upgrade: Option<IgnoredAny>,
    context_window: Option<u64>,
    #[serde(default)]
    supported_reasoning_levels: Vec<Level>,
}

#[derive(Deserialize)]
struct Level {
    effort: String,
}

/// The current models that Codex offers, in its own order, which puts the best first.
fn codex_models(env: &Env) -> Result<Vec<Model>> {
    #[derive(Deserialize)]
    struct Catalog {
        models: Vec<Model>,
    }
    let codex = env.which(Host::Codex.program()).context("Codex is not on PATH")?;
    let output = process::run(Command::new(codex).args(["debug", "models"]), b"", PATIENCE)?;
    let complaint = excerpt(&String::from_utf8_lossy(&output.stderr), 200);
    ensure!(output.status.success(), "`codex debug models` failed ({complaint}); take the names from /model");
    let Catalog { mut models } = serde_json::from_slice(&output.stdout)
        .context("`codex debug models` printed no catalogue that we know; take the names from /model")?;
    models.retain(|it| it.visibility.as_deref().is_none_or(|it| it == "list") && it.upgrade.is_none());
    models.sort_by_key(|model| model.priority.unwrap_or(i64::MAX));
    Ok(models)
}

impl Model {
    fn is_small(&self) -> bool {
        let text = format!("{} {}", self.slug, self.description.as_deref().unwrap_or_default());
        text.to_lowercase().split(|c: char| !c.is_alphabetic()).any(|word| is_one_of(word, SMALL_WORDS))
    }

    /// Its name without the version. Last year's flagship is no cheaper tier.
    fn family(&self) -> String {
        self.slug.chars().filter(|c| c.is_alphabetic()).collect()
    }

    /// With `effort`, or the nearest below it that the model has.
    fn as_role(&self, role: &'static str, effort: &str) -> Role {
        let mut efforts = ["xhigh", "high", "medium", "low"].into_iter().skip_while(|&it| it != effort);
        let effort =
            efforts.find(|&it| self.supported_reasoning_levels.iter().any(|level| level.effort == it));
        Role { role, model: excerpt(&self.slug, 80), effort, agent_type: None, window: self.context_window }
    }
}
