//! Having DevSwarm create a workspace, which can be sent mail from then on.

mod args;
mod source;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Serialize, Serializer};

pub use args::Request;
pub use source::SourceCheck;

use super::plan::{Outline, PlanView};
use crate::devswarm::hivecontrol::{Call, Place, Reply};
use crate::devswarm::identity::is_uuid;
use crate::devswarm::store::{Gate, Workspace};
use crate::devswarm::{Mesh, Refusal};
use crate::os::{Millis, paths};
use crate::settings::keys;
use crate::text::excerpt;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Spawned {
    pub branch: String,
    pub id: Option<String>,
    pub worktree_path: Option<PathBuf>,
    pub mesh_id: Option<String>,
    pub registered: bool,
    pub titled: bool,
    pub source_check: SourceCheck,
    pub plan: Option<PlanView>,
    pub warnings: Vec<String>,
    pub submodule_failures: Vec<String>,
    /// An agent that has shown no life may only be starting.
    #[serde(serialize_with = "true_or_unknown")]
    pub launched: bool,
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn true_or_unknown<S: Serializer>(is_known: &bool, serializer: S) -> Result<S::Ok, S::Error> {
    if *is_known { serializer.serialize_bool(true) } else { serializer.serialize_str("unknown") }
}

impl Mesh<'_> {
    pub fn spawn(&self, request: &Request) -> Result<Spawned> {
        self.require_seat(&self.caller()?)?;
        let hive = self.hive_for("create")?;
        let mut warnings = Vec::new();
        let source_check = self.freshen_source(request, &mut warnings)?;
        self.fetch_pinned_submodules(source_check.source.as_deref().unwrap_or("HEAD"), &mut warnings);

        let (place, branch) = (Place::Own(self.here.root()), &request.branch);
        let patience = Duration::from_millis(self.settings.get(&keys::SPAWN_CREATE_TIMEOUT_MS));
        let reply = hive.run(Call::Create(&request.words, patience), place).and_then(Reply::success).map_err(|error| {
            let mut refusal = Refusal::of(&error).with("branch", branch).with("created", false);
            if refusal.reason == "hivecontrol-timeout" {
                refusal.message += "; a partial workspace may exist, and nothing was removed. look in the app before you try again";
            }
            refusal
        })?;

        // The app has been seen to ignore `-t`.
        let retitled = request
            .wanted_title()
            .map(|title| hive.run(Call::UpdateTitle { branch, title }, place)?.success());
        let titled = matches!(retitled, Some(Ok(_)));
        warnings.extend(retitled.and_then(Result::err).map(|error| format!("it has no title: {error:#}")));
        let lines = reply.stdout.lines().chain(reply.stderr.lines());
        let mut spawned = Spawned {
            branch: branch.clone(),
            id: None,
            worktree_path: None,
            mesh_id: None,
            registered: false,
            titled,
            source_check,
            plan: None,
            warnings,
            submodule_failures: lines
                .filter(|line| is_gits_failure(line, request))
                .map(|line| excerpt(line, 300))
                .collect(),
            launched: false,
        };
        // The workspace exists, so whatever fails from here on is only a warning.
        if let Err(error) = self.afresh(|mesh| mesh.welcome(request, &reply, self.env.now, &mut spawned)) {
            spawned.warnings.push(format!("it is not fully registered: {error:#}"));
        }
        Ok(spawned)
    }

    fn welcome(&self, request: &Request, reply: &Reply, began: Millis, spawned: &mut Spawned) -> Result<()> {
        let (builder, path) = reply.created();
        let path = path
            .or_else(|| self.git().checkout_of(&request.branch).ok()?)
            .context("its worktree cannot be found")?;
        let root = paths::real(&path);
        spawned.worktree_path = Some(path);
        // A folder that is not a worktree yet would be taken for the checkout around it.
        self.git_at(Some(&root)).with_context(|| format!("{} is no worktree yet", root.display()))?;
        let builder =
            builder.filter(|id| is_uuid(id)).or_else(|| Some(self.app()?.builder_at(&root)?.id.clone()));
        let row = self.register_spawned(&root, builder.as_deref())?;
        (spawned.id, spawned.mesh_id, spawned.registered) = (Some(row.id.clone()), row.mesh_id(), true);
        spawned.launched = self.has_launched(&row, &root, began);

        self.write(|store| {
            // A path's last tenant may have left its row.
            for gate in store.gates(row.key)?.into_iter().filter(|gate| gate.at < began) {
                store.set_gate(row.key, &Gate { is_set: false, ..gate })?;
            }
            store.update(row.key, |row| {
                row.title = request.wanted_title().map(str::to_owned).or(row.title.take());
            })
        })?;
        let prompt = request.prompt.as_deref().filter(|_| self.settings.get(&keys::PLAN_TRACKING));
        if let Some(outline) = prompt.and_then(Outline::in_prompt) {
            spawned.plan = Some(self.set_plan(&row, &outline)?.view());
        }
        Ok(())
    }

    fn has_launched(&self, row: &Workspace, root: &Path, began: Millis) -> bool {
        let mut sessions = self.sessions.files().unwrap_or_default().iter();
        row.heartbeat_at >= Some(began)
            || sessions.any(|it| {
                it.started_at >= Some(began) && it.cwd.as_deref().is_some_and(|cwd| paths::real(cwd) == root)
            })
    }
}

/// The only sign that a submodule has no worktree, unless the line only repeats our own words.
fn is_gits_failure(line: &str, request: &Request) -> bool {
    let Some((before, said)) = line.split_once("fatal:") else { return false };
    !(before.contains('"')
        && request
            .words
            .iter()
            .any(|word| word.contains(&format!("fatal:{}", said.split(['"', '\\']).next().unwrap_or(said)))))
}
