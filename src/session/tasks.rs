//! The session's task list.

use serde::{Deserialize, Serialize};

use super::ring::Ring;
use crate::host::{Outcome, Status, TaskCall, TaskFields};
use crate::os::Millis;
use crate::text::is_one_of;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Tasks {
    list: Ring<Task, 96>,
    /// Changes do not commute, so a second report of one that is older than this is dropped.
    pub(super) changed_at: Millis,
    /// The highest number among the tasks that were finished and then deleted or forgotten.
    forgotten_up_to: u32,
    /// A task was created or updated at some time.
    pub was_used: bool,
    /// The client lost the list, and nothing has been added since.
    pub was_reset: bool,
    /// The list is a plan: steps in order, without ids, owners or a `deleted` status.
    pub is_plan: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    pub id: String,
    /// One harmless line.
    pub subject: String,
    pub status: TaskStatus,
    /// From 0, the most urgent, to 3.
    pub priority: u8,
    /// Someone other than the main thread.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_marked_blocked: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocked_by: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    #[default]
    Pending,
    InProgress,
    Completed,
    Cancelled,
}

impl TaskStatus {
    pub fn label(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::InProgress => "in progress",
            Self::Completed => "completed",
            Self::Cancelled => "cancelled",
        }
    }
}

impl std::fmt::Display for Task {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "#{} \"{}\"", self.id, self.subject)
    }
}

impl Task {
    fn new(id: String, fields: &TaskFields) -> Self {
        let mut task = Self { id, priority: 1, ..Self::default() };
        task.change(fields);
        task
    }

    pub fn is_open(&self) -> bool {
        matches!(self.status, TaskStatus::Pending | TaskStatus::InProgress)
    }

    /// Whether it is marked as waiting for a person.
    pub fn awaits_owner(&self) -> bool {
        let subject = self.subject.to_ascii_uppercase();
        self.is_marked_blocked || subject.starts_with("OWNER:") || subject.starts_with("OWNER DECISION")
    }

    fn change(&mut self, fields: &TaskFields) {
        let lower = |text: &Option<String>| text.as_deref().map(str::to_ascii_lowercase);
        if let Some(subject) = &fields.subject {
            self.subject.clone_from(subject);
        }
        self.status = match lower(&fields.status).as_deref() {
            None => self.status,
            Some("pending") => TaskStatus::Pending,
            Some("in_progress") => TaskStatus::InProgress,
            Some("completed") => TaskStatus::Completed,
            Some(_) => TaskStatus::Cancelled,
        };
        self.priority = match lower(&fields.priority).as_deref() {
            None => self.priority,
            Some("p0") => 0,
            Some("p2" | "low" | "deferred") => 2,
            Some("p3") => 3,
            Some(_) => 1,
        };
        if let Some(owner) = lower(&fields.owner) {
            self.owner = fields
                .owner
                .clone()
                .filter(|_| !owner.is_empty() && !is_one_of(&owner, "main orchestrator coordinator"));
        }
        if let Some(marker) = lower(&fields.blocked_on) {
            self.is_marked_blocked = is_one_of(&marker, "owner user human external");
        }
        if let Some(blockers) = &fields.blocked_by {
            self.blocked_by.clone_from(blockers);
        }
        fields.also_blocked_by.iter().for_each(|id| self.wait_for(id));
    }

    fn wait_for(&mut self, id: &str) {
        if self.blocked_by.iter().all(|known| known != id) {
            self.blocked_by.push(id.to_owned());
        }
    }
}

impl Tasks {
    pub fn all(&self) -> &[Task] {
        &self.list
    }

    pub fn open(&self) -> impl Iterator<Item = &Task> {
        self.list.iter().filter(|task| task.is_open())
    }

    pub fn find(&self, id: &str) -> Option<&Task> {
        self.list.iter().find(|task| task.id == id)
    }

    /// Whether the task with this id is known to be over.
    pub fn is_finished(&self, id: &str) -> bool {
        self.find(id).map_or_else(
            || id.parse().is_ok_and(|number: u32| number <= self.forgotten_up_to),
            |task| !task.is_open(),
        )
    }

    pub(super) fn record(&mut self, call: &TaskCall, outcome: &Outcome, at: Millis) {
        if at < self.changed_at || outcome.status == Status::Abandoned && !outcome.found_no_task {
            return;
        }
        self.changed_at = at;
        match call {
            TaskCall::List if outcome.found_no_task => self.reset(),
            TaskCall::Get(id) | TaskCall::Update(id, _) if outcome.found_no_task => self.forget(id),
            TaskCall::Update(id, fields) if fields.status.as_deref() == Some("deleted") => self.forget(id),
            TaskCall::Update(id, fields) => self.update(id, fields),
            TaskCall::Create(fields) if let Some(id) = &outcome.started => self.create(id, fields),
            TaskCall::Replace(steps) => {
                self.list = Ring::default();
                steps
                    .iter()
                    .zip(1..)
                    .for_each(|(fields, number): (_, u32)| self.add(Task::new(number.to_string(), fields)));
                self.is_plan = true;
            }
            _ => {}
        }
    }

    fn reset(&mut self) {
        self.was_reset |= self.list.drain().iter().any(Task::is_open);
        self.forgotten_up_to = 0;
    }

    fn forget(&mut self, id: &str) {
        self.list.retain(|task| task.id != id);
        self.forgotten_up_to = self.forgotten_up_to.max(id.parse().unwrap_or(0));
    }

    fn create(&mut self, id: &str, fields: &TaskFields) {
        match self.find(id) {
            Some(known) if Some(&known.subject) == fields.subject.as_ref() && known.is_open() => return,
            // The numbering has started again.
            Some(_) => self.reset(),
            None => {}
        }
        self.is_plan = false;
        self.add(Task::new(id.to_owned(), fields));
    }

    fn add(&mut self, task: Task) {
        if let Some(spare) = self.list.iter().find(|task| !task.is_open()).filter(|_| self.list.is_full()) {
            self.forget(&spare.id.clone());
        }
        self.list.push(task);
        (self.was_used, self.was_reset) = (true, false);
    }

    fn update(&mut self, id: &str, fields: &TaskFields) {
        if self.find(id).is_none() {
            self.add(Task::new(id.to_owned(), &TaskFields::default()));
        }
        for task in self.list.iter_mut() {
            if task.id == id {
                task.change(fields);
            } else if fields.also_blocks.contains(&task.id) {
                task.wait_for(id);
            }
        }
    }
}
