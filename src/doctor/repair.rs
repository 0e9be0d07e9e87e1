//! What `--repair` may do. No repair deletes or ends anything.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::{Finding, Patient, clients, mesh, project, units};

use crate::host::Host;
use crate::install::{self, statusline};
use crate::migrations;
use crate::statusline::base::Base;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Repair {
    Wire(Host),
    /// With the binary that its hooks call.
    Refresh(Host, PathBuf),
    Statusline(statusline::Scope),
    Ignore,
    Migrate(&'static str),
    /// A background job that is installed, by its name.
    Heal(String),
    Reconcile,
}

impl fmt::Display for Repair {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Wire(host) => write!(out, "wire {} to this binary", host.title()),
            Self::Refresh(host, _) => write!(out, "rewrite our files for {}", host.title()),
            Self::Statusline(_) => write!(out, "install the statusline"),
            Self::Ignore => write!(out, "add .anti-hall/ to git's info/exclude"),
            Self::Migrate(name) => write!(out, "run the migration {name}"),
            Self::Heal(unit) => write!(out, "install {unit} afresh"),
            Self::Reconcile => write!(out, "fetch the mail in DevSwarm's own queues"),
        }
    }
}

impl Serialize for Repair {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Repair {
    pub(super) fn apply(&self, patient: &Patient) -> Result<()> {
        let Patient { env, cwd, binary } = patient;
        match self {
            Self::Wire(host) => install::install(env, *host, binary)?.apply(env),
            Self::Refresh(host, wired) => clients::refresh(env, *host, wired)?.apply(env),
            Self::Statusline(scope) => statusline::install(env, cwd, *scope, Base::Whole, binary)?.apply(env),
            Self::Ignore => project::ignore_our_folder(patient),
            Self::Migrate(name) => {
                let mut due = migrations::unstamped(env).into_iter().filter(|it| it.name == *name);
                due.try_for_each(|migration| migration.run(env, Duration::MAX).map(drop))
            }
            Self::Heal(unit) => units::heal(patient, unit),
            Self::Reconcile => mesh::reconcile(patient, Duration::MAX).map(drop),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    WouldFix,
    Fixed,
    Failed,
}

#[derive(Debug, Serialize)]
pub struct Repaired {
    pub repair: Repair,
    pub outcome: Outcome,
    pub error: Option<String>,
}

/// Makes the repairs that `examine` calls for, and returns them with its findings afterwards. A repair counts as
/// fixed only if its fault is no longer found.
pub fn repair(
    patient: &Patient,
    examine: impl Fn() -> Vec<Finding>,
    is_dry_run: bool,
) -> (Vec<Repaired>, Vec<Finding>) {
    let (mut tried, mut findings) = (Vec::<Repaired>::new(), examine());
    // One repair can bring another to light, as wiring a client does its statusline.
    loop {
        let before = tried.len();
        for repair in findings.iter().filter_map(|finding| finding.repair.as_ref()) {
            if tried.iter().all(|it| it.repair != *repair) {
                let error =
                    (!is_dry_run).then(|| repair.apply(patient).err()).flatten().map(|it| format!("{it:#}"));
                tried.push(Repaired { repair: repair.clone(), outcome: Outcome::WouldFix, error });
            }
        }
        if is_dry_run {
            return (tried, findings);
        }
        if tried.len() == before {
            break;
        }
        findings = examine();
    }
    for it in &mut tried {
        if findings.iter().any(|finding| finding.repair.as_ref() == Some(&it.repair)) {
            it.error.get_or_insert_with(|| "the fault is still there".to_owned());
        }
        it.outcome = if it.error.is_some() { Outcome::Failed } else { Outcome::Fixed };
    }
    (tried, findings)
}
