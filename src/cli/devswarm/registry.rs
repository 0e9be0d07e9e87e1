//! Registering workspaces, and the Primary seat.

use std::borrow::Cow;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use serde_json::{Map, json};

use super::{Answer, Call};
use crate::devswarm::store::Workspace;
use crate::devswarm::{Mesh, Registration, refuse};
use crate::settings::keys;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Create or update a workspace, so that it can be sent mail
    Register(Register),
    /// Register a workspace, keeping the values that it has
    Ensure(Register),
    /// Register this checkout as the project's Primary
    RegisterPrimary {
        #[command(flatten)]
        session: Session,
        /// Replace a session that is still running
        #[arg(long)]
        force: bool,
    },
    /// Show or take the Primary seat
    #[command(subcommand)]
    Primary(Primary),
    /// List the workspaces with their counts and gates
    Workspaces {
        #[arg(value_parser = ["list"], hide = true)]
        list: Option<String>,
    },
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Primary {
    /// Show who holds the seat
    Status(Session),
    /// Take the seat from another session
    Takeover(Session),
}

#[derive(clap::Args)]
pub struct Session {
    /// The agent's session; without it, yours
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    session: Option<String>,
}

#[derive(clap::Args)]
pub struct Register {
    /// Its id; without it, the one that this worktree has
    id: Option<String>,
    /// Its worktree; without it, this one
    #[arg(long, value_name = "PATH")]
    worktree: Option<PathBuf>,
    #[command(flatten)]
    session: Session,
    /// One argument of the command that pokes it. Repeatable
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    nudge: Vec<String>,
}

impl Verb {
    pub fn run(self, call: &Call) -> Result<Answer> {
        match self {
            Self::Register(register) => register.run(call, false),
            Self::Ensure(register) => register.run(call, true),
            Self::RegisterPrimary { session, force } => {
                Ok(registered(&session.mesh(call)?.register_primary(force)?.0))
            }
            Self::Primary(Primary::Status(session)) => status(&session.mesh(call)?),
            Self::Primary(Primary::Takeover(session)) => {
                let mesh = session.mesh(call)?;
                if mesh.session.is_none() && mesh.caller()?.is_primary {
                    refuse!(
                        "no-session",
                        "this shell has no session to seat; run it from the agent, or pass --session"
                    );
                }
                let (_, previous) = mesh.register_primary(true)?;
                Ok(status(&mesh)?.and(json!({"previous": previous})))
            }
            Self::Workspaces { .. } => list(&call.mesh()?),
        }
    }
}

impl Session {
    fn mesh<'a>(self, call: &Call<'a>) -> Result<Mesh<'a>> {
        let mut mesh = call.mesh()?;
        mesh.session = self.session.or(mesh.session.take());
        Ok(mesh)
    }
}

impl Register {
    fn run(self, call: &Call, keeps_values: bool) -> Result<Answer> {
        let worktree = self.worktree.as_deref();
        let mesh =
            call.mesh().or_else(|error| Mesh::around(call.env, call.settings, worktree.ok_or(error)?))?;
        let (id, session) = (self.id.as_deref(), self.session.session.as_deref());
        Ok(registered(&mesh.register(&Registration {
            id,
            worktree,
            session,
            nudge: &self.nudge,
            keeps_values,
        })?))
    }
}

pub fn path_of(row: &Workspace) -> Option<Cow<'_, str>> {
    row.worktree.as_ref().map(|path| path.to_string_lossy())
}

fn registered(row: &Workspace) -> Answer {
    Answer::of(
        json!({"id": row.id, "meshId": row.mesh_id(), "worktree": path_of(row), "sessionId": row.session}),
    )
}

fn status(mesh: &Mesh) -> Result<Answer> {
    let caller = mesh.caller()?;
    let primary = mesh.store()?.primary()?;
    let id = primary.as_ref().map(|row| &row.id).or(caller.is_primary.then_some(&caller.label));
    Ok(Answer::of(
        json!({"id": id, "holder": primary.as_ref().and_then(|row| row.session.as_ref()), "state": mesh.seat(&caller)}),
    ))
}

fn list(mesh: &Mesh) -> Result<Answer> {
    let mut workspaces = Vec::new();
    for it in mesh.roster()?.iter().filter(|it| it.workspace.archived.is_none()) {
        let row = &it.workspace;
        let questions = mesh.store()?.open_questions(row.key)?;
        let questions: Vec<_> =
            questions.iter().map(|it| json!({"from": it.sender, "seq": it.seq, "ts": it.ts})).collect();
        workspaces.push(json!({
            "id": row.id,
            "worktreePath": path_of(row),
            "sessionId": row.session,
            "total": row.total,
            "cursor": row.total - it.unread,
            "unread": it.unread,
            "gates": it.gates.iter().map(|gate| (gate.name.clone(), gate.is_set.into())).collect::<Map<_, _>>(),
            "archive_ready": it.is_archive_ready,
            "pendingQuestions": questions,
        }));
    }
    let required = mesh.settings.get(&keys::REQUIRED_GATES);
    Ok(Answer::of(json!({"requiredGates": *required, "count": workspaces.len(), "workspaces": workspaces})))
}
