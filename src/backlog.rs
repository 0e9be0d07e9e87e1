//! Which of a session's tasks could be worked on now.

use crate::session::{Agent, State, Task, TaskStatus, Tasks};
use crate::settings::{Settings, keys};

pub struct Backlog<'a> {
    tasks: &'a Tasks,
    agents: Vec<&'a Agent>,
    settings: &'a Settings<'a>,
}

/// Ready tasks that no agent has, while there is room for one more agent.
pub struct Demand<'a> {
    pub tasks: Vec<&'a Task>,
    pub running: usize,
    pub cap: usize,
}

impl<'a> Backlog<'a> {
    pub fn new(state: &'a State, settings: &'a Settings<'a>) -> Self {
        Self { tasks: &state.tasks, agents: state.agents.running().collect(), settings }
    }

    fn awaits_owner(&self, task: &Task) -> bool {
        task.awaits_owner() && self.settings.get(&keys::OWNER_BLOCKED_MARKER)
    }

    fn is_ready(&self, task: &Task) -> bool {
        task.status == TaskStatus::Pending
            && task.owner.is_none()
            && task.blocked_by.iter().all(|id| self.tasks.is_finished(id))
            && !self.awaits_owner(task)
            && format!("p{}", task.priority) <= self.settings.get(&keys::IDLE_NEGLECT_MIN_PRIORITY)
    }

    /// The steps of a plan follow one another, so a plan never demands agents.
    pub fn demand(&self) -> Option<Demand<'a>> {
        let is_covered = |task: &Task| self.agents.iter().any(|agent| names(agent, task));
        let uncovered = || self.tasks.open().filter(|task| !is_covered(task) && !self.tasks.is_plan);
        let unlabelled = self
            .agents
            .iter()
            .filter(|agent| !self.tasks.all().iter().any(|task| names(agent, task)))
            .count();
        let under_way = uncovered().filter(|task| task.status == TaskStatus::InProgress).count();
        let mut tasks: Vec<_> = uncovered().filter(|task| self.is_ready(task)).collect();
        tasks.sort_by_key(|task| task.priority);
        tasks.drain(..unlabelled.saturating_sub(under_way).min(tasks.len()));
        if tasks.is_empty() {
            return None;
        }
        let (running, cap) = (self.agents.len(), self.cap());
        (running < cap).then_some(Demand { tasks, running, cap })
    }

    fn cap(&self) -> usize {
        match self.settings.get(&keys::MAX_PARALLEL_DISPATCH) {
            _ if !self.settings.get(&keys::DISPATCH_DEMAND) => 1,
            0 => std::thread::available_parallelism()
                .map_or(1, |cores| cores.get().saturating_sub(2).clamp(1, 16)),
            cap => usize::try_from(cap).unwrap_or(usize::MAX),
        }
    }

    /// The open tasks that wait for nobody and nothing else.
    pub fn unattended(&self) -> Vec<&'a Task> {
        let is_excused = |task: &Task| {
            self.awaits_owner(task) || self.blockers(task).next().is_some() && !self.is_in_cycle(task)
        };
        self.tasks.open().filter(|task| !is_excused(task)).collect()
    }

    fn blockers(&self, task: &Task) -> impl Iterator<Item = &'a Task> {
        task.blocked_by.iter().filter_map(|id| self.tasks.find(id)).filter(|blocker| blocker.is_open())
    }

    fn is_in_cycle(&self, task: &Task) -> bool {
        let mut reached: Vec<_> = self.blockers(task).collect();
        let mut next = 0;
        while let Some(&blocker) = reached.get(next) {
            let further: Vec<_> =
                self.blockers(blocker).filter(|it| reached.iter().all(|known| known.id != it.id)).collect();
            reached.extend(further);
            next += 1;
        }
        reached.iter().any(|blocker| blocker.id == task.id)
    }
}

/// Whether the agent's description has the task's `#id`.
fn names(agent: &Agent, task: &Task) -> bool {
    let mut mentions = agent.brief.description.split('#').skip(1);
    mentions.any(|text| text.split(|c: char| !c.is_alphanumeric()).next() == Some(&task.id))
}

/// The first `limit` tasks, as a message names them.
pub fn listed(tasks: &[&Task], limit: usize) -> String {
    crate::text::list(&tasks.iter().map(ToString::to_string).collect::<Vec<_>>(), limit)
}
