//! `wake-directive`, `wake-watch` and `inbox tick`.

use anyhow::Result;
use serde_json::json;

use super::answer::print_line;
use super::inbox::{Whose, counted, unknown};
use super::{Answer, Call, roster};
use crate::settings::keys;
use crate::text::excerpt;

#[derive(clap::Args)]
pub struct Directive {
    /// The workspace; without it, yours
    id: Option<String>,
}

impl Directive {
    pub fn run(self, call: &Call) -> Result<Answer> {
        let mesh = call.mesh()?;
        let caller = mesh.caller()?;
        let row = self.id.as_deref().map_or(Ok(caller.workspace), |id| mesh.lookup(id))?;
        let is_child = !row.as_ref().map_or(caller.is_primary, |row| row.is_primary);
        let agent = mesh.agent().or_else(|| row.as_ref()?.agent.clone());
        let id = row.map(|row| row.id).or(self.id).unwrap_or(caller.label);
        let directive =
            agent.as_ref().map(|agent| mesh.wake_directive(&mesh.launcher(), &id, is_child, agent));
        Ok(Answer::of(
            json!({"id": id, "isChild": is_child, "agent": agent, "directive": directive.unwrap_or_default()}),
        ))
    }
}

#[derive(clap::Args)]
pub struct Tick {
    #[command(flatten)]
    whose: Whose,
    /// First fetch mail from DevSwarm's own queue
    #[arg(long)]
    child: bool,
    /// Print one line
    #[arg(long)]
    quiet: bool,
}

impl Tick {
    pub fn run(self, call: &Call) -> Result<Answer> {
        self.tick(call).or_else(|error| {
            let (id, cause) =
                (excerpt(self.whose.id.as_deref().unwrap_or("-"), 200), excerpt(&format!("{error:#}"), 400));
            let line = format!("tick {id}: unread unknown, known false, ok:false {cause}");
            Ok(if self.quiet {
                call.text(unknown(&error), |report| report.line(line))
            } else {
                unknown(&error)
            })
        })
    }

    fn tick(&self, call: &Call) -> Result<Answer> {
        let mesh = call.mesh()?;
        let row = self.whose.ensured(&mesh)?;
        // The app may be closed, and the mesh's own mail still counts.
        let trouble = self.child.then(|| mesh.pull(&row).err()).flatten().map(|error| format!("{error:#}"));
        let (row, count) = mesh.tick(&row)?;
        let watcher = mesh.watcher(&row)?;
        let answer = counted(&row.id, count)
            .and(json!({"meshGap": false, "watcherArmed": watcher, "pullError": trouble}));
        if !self.quiet {
            return Ok(answer);
        }
        let every = call.settings.get(&keys::TICK_ROSTER_EVERY);
        let is_due = row.is_primary
            && count.unread() == 0
            && row.tick.is_some_and(|tick| tick.count.is_multiple_of(every));
        let table = if is_due && mesh.has_open_child()? {
            roster::table(&mesh, &mesh.roster()?, false)
        } else {
            Vec::new()
        };
        Ok(call.text(answer, |report| {
            let (id, unread, watcher) = (&row.id, count.unread(), watcher.label());
            report.line(format_args!(
                "tick {id}: unread {unread}, known true, meshGap false, watcherArmed {watcher}"
            ));
            report.table(table);
        }))
    }
}

#[derive(clap::Args)]
pub struct Watch {
    /// The workspace; without it, yours
    id: Option<String>,
}

impl Watch {
    pub fn run(self, call: &Call) -> Result<Answer> {
        let mesh = call.mesh()?;
        let row = mesh.own_mailbox(&mesh.caller()?, self.id.as_deref())?;
        mesh.watch(&row, print_line)?;
        Ok(Answer::default().shown())
    }
}
